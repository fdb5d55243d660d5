package mixture

import (
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
)

// candidates gathers the columns that the next Newton steps may use.
type candidates struct {
	table    *table
	gradient []float64
	chosen   []bool
	room     int
}

// chooseColumns returns the support and some columns that promise to join it. The steepest columns
// tend to be neighbours on one peak of the gradient, so most of the room goes to other peaks.
func (t *table) chooseColumns(support []int, gradient []float64, round int) ([]int, error) {
	// With about this many columns, a few Newton steps cost as much as a pass over the table.
	room := max(int(2*math.Sqrt(float64(t.columns)))+int(4), int(1*float64(len(support))))
	c := candidates{t, gradient, make([]bool, t.columns), room + len(support)}
	for _, column := range support {
		c.admit(column)
	}
	phase := math.Mod(float64(round)*math.Phi+0.5, 1) // different rows and columns in each round
	c.admitSteepest(max(1, int(float64(room)*0.125)))
	if err := c.admitPeaks(int(float64(room)*0.5), phase); err != nil {
		return nil, err
	}
	c.admitSpread(int(float64(c.room)*0.5), phase)
	c.admitSteepest(c.room)
	return indicesWhere(c.chosen, func(chosen bool) bool { return chosen }), nil
}

func (c *candidates) admit(column int) {
	if !c.chosen[column] && c.room > 0 {
		c.chosen[column] = true
		c.room--
	}
}

// admitSteepest also takes gradients below 1, which may well rise above it after the next steps.
func (c *candidates) admitSteepest(count int) {
	var slopes []float64
	for column, slope := range c.gradient {
		if !c.chosen[column] && slope > 0 {
			slopes = append(slopes, slope)
		}
	}
	if count = min(count, len(slopes)); count == 0 {
		return
	}
	slices.Sort(slopes)
	threshold := slopes[len(slopes)-count]
	for column, slope := range c.gradient {
		if slope > threshold && !c.chosen[column] {
			c.admit(column)
			count--
		}
	}
	for column, slope := range c.gradient {
		if slope == threshold && !c.chosen[column] && count > 0 {
			c.admit(column)
			count--
		}
	}
}

// admitPeaks lets rows from all over the table name a column that is both steep and near to them.
func (c *candidates) admitPeaks(count int, phase float64) error {
	scratch := borrowBuffer()
	defer buffers.Put(scratch)
	for _, row := range spread(min(count, c.table.rows), c.table.rows, phase) {
		b, err := c.table.read(shard.Range{From: row, To: row + 1}, nil, scratch)
		if err != nil {
			return err
		}
		best, bestScore := -1, 0.0
		for place, likelihood := range b.row(0) {
			column := b.column(0, place)
			if score := likelihood * (c.gradient[column] - 1); score > bestScore && !c.chosen[column] {
				best, bestScore = column, score
			}
		}
		if best >= 0 {
			c.admit(best)
		}
	}
	return nil
}

// admitSpread takes columns at equal steps from all those whose gradient is above 1.
func (c *candidates) admitSpread(count int, phase float64) {
	rising := indicesWhere(c.gradient, func(slope float64) bool { return slope > 1 })
	rising = slices.DeleteFunc(rising, func(column int) bool { return c.chosen[column] })
	for _, place := range spread(min(count, len(rising)), len(rising), phase) {
		c.admit(rising[place])
	}
}

// spread returns an index from each of count equal parts of total. The place within a part varies,
// so that the indices do not keep step with a period in the data.
func spread(count, total int, phase float64) []int {
	indices := make([]int, count)
	for i := range indices {
		_, within := math.Modf(phase + float64(i)*math.Phi)
		indices[i] = min(int((float64(i)+within)*float64(total)/float64(count)), total-1)
	}
	return indices
}

func indicesWhere[T any](values []T, holds func(T) bool) []int {
	var indices []int
	for i, v := range values {
		if holds(v) {
			indices = append(indices, i)
		}
	}
	return indices
}

func positive(weights []float64) []int {
	return indicesWhere(weights, func(weight float64) bool { return weight > 0 })
}
