package mixture

import (
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// With up to fewColumns, choosing and copying some costs more than working on all.
const fewColumns = 32

// candidates gathers the columns that the next Newton steps may use. The steepest columns tend to
// be neighbours on one peak of the gradient, so it looks for other peaks in several ways.
type candidates struct {
	table    *table
	gradient []float64
	chosen   []bool
	room     int
	phase    float64 // makes each round try other rows and columns
}

// chooseColumns returns the support and some columns that promise to join it, in ascending order.
func (t *table) chooseColumns(support []int, gradient []float64, round int) ([]int, error) {
	c := candidates{table: t, gradient: gradient, chosen: make([]bool, t.columns), phase: float64(round) * math.Phi}
	for _, column := range support {
		c.chosen[column] = true
	}
	if t.columns <= fewColumns {
		return indicesWhere(t.columns, func(int) bool { return true }), nil
	}
	growth, err := c.growth(len(support))
	if err != nil {
		return nil, err
	}
	// With 1.5 √columns, a few Newton steps cost as much as a pass over the table.
	room := max(int(1.5*math.Sqrt(float64(t.columns)))+4, growth)
	c.room = room
	c.admitSpread(room/2, c.isLocalPeak)
	c.admitSteepest(room / 5)
	if err := c.admitNearRows(room / 2); err != nil {
		return nil, err
	}
	c.admitSpread(c.room/2, c.rises)
	// Gradients below 1 may well rise above it after the next steps.
	c.admitSpread(c.room/2, func(column int) bool { return gradient[column] > 0.5 })
	c.admitSteepest(c.room)
	return indicesWhere(t.columns, func(column int) bool { return c.chosen[column] }), nil
}

func (c *candidates) rises(column int) bool { return c.gradient[column] > 1 }

// isLocalPeak finds the peaks where the columns are a grid in order.
func (c *candidates) isLocalPeak(column int) bool {
	return c.rises(column) && c.gradient[column] == slices.Max(c.gradient[max(column-1, 0):min(column+2, len(c.gradient))])
}

func (c *candidates) unchosen(holds func(column int) bool) []int {
	return indicesWhere(len(c.chosen), func(column int) bool { return !c.chosen[column] && holds(column) })
}

func (c *candidates) admit(column int) {
	if !c.chosen[column] {
		c.chosen[column] = true
		c.room--
	}
}

// admitSpread takes columns at equal steps from all those that qualify.
func (c *candidates) admitSpread(count int, qualifies func(column int) bool) {
	columns := c.unchosen(qualifies)
	for _, place := range c.spread(min(count, c.room), len(columns)) {
		c.admit(columns[place])
	}
}

func (c *candidates) admitSteepest(count int) {
	columns := c.unchosen(func(column int) bool { return c.gradient[column] > 0 })
	if count = min(count, len(columns)); count <= 0 {
		return
	}
	slopes := make([]float64, len(columns))
	pick(slopes, c.gradient, columns)
	slices.Sort(slopes) // several times faster than sorting the columns
	threshold, room := slopes[len(slopes)-count], c.room
	c.admitSpread(count, func(column int) bool { return c.gradient[column] > threshold })
	c.admitSpread(count-(room-c.room), func(column int) bool { return c.gradient[column] == threshold })
}

// growth is the room that a large support needs. One that exists may double. The first is guessed
// from the number of columns over the number that share a typical row.
func (c *candidates) growth(support int) (int, error) {
	if support > 0 {
		return min(support, 2*len(c.unchosen(c.rises))), nil
	}
	const probes, margin = 32, 4
	rows, share := c.spread(probes, c.table.rows), 0.0
	err := c.eachRow(rows, func(b *block) {
		if _, greatest := vec.Bounds(b.row(0)); greatest > 0 {
			share += greatest / vec.Sum(b.row(0)) / float64(len(rows))
		}
	})
	return min(int(margin*share*float64(c.table.columns)), 2*c.table.rows), err
}

func (c *candidates) eachRow(rows []int, visit func(*block)) error {
	scratch := borrowBuffer()
	defer buffers.Put(scratch)
	for _, row := range rows {
		b, err := c.table.read(shard.Range{From: row, To: row + 1}, nil, scratch)
		if err != nil {
			return err
		}
		visit(&b)
	}
	return nil
}

// admitNearRows lets rows from all over the table name a column that is both steep and likely for them.
func (c *candidates) admitNearRows(count int) error {
	return c.eachRow(c.spread(min(count, c.room), c.table.rows), func(b *block) {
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
	})
}

// spread returns an index from each of count equal parts of total. The place within a part
// varies, so that the indices do not keep step with a period in the data.
func (c *candidates) spread(count, total int) []int {
	indices := make([]int, min(count, total))
	for i := range indices {
		from, to := i*total/len(indices), (i+1)*total/len(indices)
		_, within := math.Modf(c.phase + float64(i)*math.Phi)
		indices[i] = from + int(within*float64(to-from))
	}
	return indices
}

func indicesWhere(count int, holds func(index int) bool) []int {
	var indices []int
	for i := range count {
		if holds(i) {
			indices = append(indices, i)
		}
	}
	return indices
}

func positive(weights []float64) []int {
	return indicesWhere(len(weights), func(i int) bool { return weights[i] > 0 })
}
