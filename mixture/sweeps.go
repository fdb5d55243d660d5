package mixture

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
)

// sweepsUpdate returns the update that first sweeps, and leaves what remains to Newton's method.
func sweepsUpdate(t *table, tolerance float64) update {
	newton, swept := newtonUpdate(t, tolerance), false
	return func(ctx context.Context, current point) ([]float64, error) {
		if swept {
			return newton(ctx, current)
		}
		swept = true
		d, err := newDescent(t, current.blended(0.01))
		if err != nil {
			return nil, err
		}
		d.sweep(ctx, tolerance)
		return normalise(d.weights), ctx.Err()
	}
}

func (d *descent) sweep(ctx context.Context, tolerance float64) {
	const mostRounds, mostSweeps = 40, 100
	var open []int
	for round := 0; round < mostRounds && ctx.Err() == nil; round++ {
		open = open[:0]
		worst := 0.0
		for column := range d.weights {
			if worst = max(worst, d.step(column)); d.weights[column] > 0 {
				open = append(open, column)
			}
		}
		if worst < tolerance/2 {
			break
		}
		// Later sweeps return only to the columns that were still far from their optimum.
		for range min(10*round, mostSweeps) {
			open = slices.DeleteFunc(open, func(column int) bool { return d.step(column) < max(min(worst, 1)/100, tolerance/10) })
		}
	}
}

// descent maximises Σⱼ shareⱼ log zⱼ − Σᵢ weightᵢ, whose optimum is that on the simplex.
type descent struct {
	starts  []int
	cells   []cell
	rows    []row
	weights []float64
}

type cell struct {
	row   int
	value float64
}

type row struct{ share, likelihood float64 }

// newDescent turns the table's rows into columns. It leaves out zeros, and rows that do not count.
func newDescent(t *table, weights []float64) (*descent, error) {
	d := &descent{starts: make([]int, t.columns+1), rows: make([]row, t.rows), weights: weights}
	err := t.eachBlock(func(b *block, first int) {
		for j := range b.rows {
			d.rows[first+j].share = t.shares[first+j]
			for place, value := range b.row(j) {
				if column := b.column(j, place); value > 0 && t.shares[first+j] > 0 {
					d.starts[column+1]++
					d.rows[first+j].likelihood += weights[column] * value
				}
			}
		}
	})
	if err != nil {
		return nil, err
	}
	for column := range t.columns {
		d.starts[column+1] += d.starts[column]
	}
	next := slices.Clone(d.starts)
	d.cells = make([]cell, d.starts[t.columns])
	return d, t.eachBlock(func(b *block, first int) {
		for j := range b.rows {
			for place, value := range b.row(j) {
				if column := b.column(j, place); value > 0 && t.shares[first+j] > 0 {
					d.cells[next[column]] = cell{first + j, value}
					next[column]++
				}
			}
		}
	})
}

// eachBlock visits the scaled table in order.
func (t *table) eachBlock(visit func(b *block, firstRow int)) error {
	scratch := borrowBuffer()
	defer buffers.Put(scratch)
	for _, rows := range shard.Ranges(t.rows, t.view(nil).blockRows) {
		b, err := t.read(rows, nil, scratch)
		if err != nil {
			return err
		}
		visit(&b, rows.From)
	}
	return nil
}

// step moves one weight, and returns how far its gradient was from where the optimum has it.
func (d *descent) step(column int) float64 {
	cells := d.cells[d.starts[column]:d.starts[column+1]]
	gradient, curvature, largest := 0.0, 0.0, 0.0
	for _, c := range cells {
		r := d.rows[c.row]
		ratio := c.value / r.likelihood
		gradient, curvature = gradient+r.share*ratio, curvature+r.share*ratio*ratio
		if ratio > largest {
			largest = ratio
		}
	}
	weight := d.weights[column]
	if weight == 0 && gradient <= 1 {
		return 0
	}
	// Newton's step on 1/gradient, which is nearly linear. No row may lose most of its likelihood.
	change := -weight
	if curvature > 0 {
		change = max(gradient*(gradient-1)/curvature, -weight, -0.9/largest)
	}
	d.weights[column] += change
	for _, c := range cells {
		d.rows[c.row].likelihood += change * c.value
	}
	return math.Abs(gradient - 1)
}
