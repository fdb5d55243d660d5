// Package sweep solves sparse mixture problems whose columns each touch only a neighbourhood of rows,
// as the links of a road network do.
//
// There one column barely moves the others, so coordinate steps come close to the optimum in a few
// sweeps, most of which skip the columns at zero. Package mixture finishes and certifies the result.
package sweep

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/mixture"
)

// Solve is [mixture.Solve] from the weights that sweeps reach. The table holds plain likelihoods, with
// a positive one in each row, and the options have row weights and a tolerance.
func Solve(ctx context.Context, table mixture.Sparse, options mixture.Options) (mixture.Result, error) {
	const mostRounds, mostSweeps = 40, 100
	d := newDescent(table, options.RowWeights)
	var open []int
	for round := 0; round < mostRounds && ctx.Err() == nil; round++ {
		open = open[:0]
		worst := 0.0
		for column := range d.weights {
			if worst = max(worst, d.step(column)); d.weights[column] > 0 {
				open = append(open, column)
			}
		}
		if worst < options.Tolerance/2 {
			break
		}
		// Later sweeps return only to the columns that were still far from their optimum.
		for range min(10*round, mostSweeps) {
			open = slices.DeleteFunc(open, func(column int) bool { return d.step(column) < max(min(worst, 1)/100, options.Tolerance/10) })
		}
	}
	options.Start = d.weights
	return mixture.Solve(ctx, table, options)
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

func newDescent(table mixture.Sparse, rowWeights []float64) *descent {
	d := &descent{make([]int, table.Columns+1), make([]cell, len(table.Values)), make([]row, len(rowWeights)), make([]float64, table.Columns)}
	for _, column := range table.Indices {
		d.starts[column+1]++
	}
	for column := range table.Columns {
		d.starts[column+1] += d.starts[column]
		d.weights[column] = 1 / float64(table.Columns)
	}
	next, total := slices.Clone(d.starts), vec.Sum(rowWeights)
	for j, weight := range rowWeights {
		from, to := table.Starts[j], table.Starts[j+1]
		d.rows[j] = row{weight / total, vec.Sum(table.Values[from:to]) / float64(table.Columns)}
		for i, column := range table.Indices[from:to] {
			d.cells[next[column]] = cell{j, table.Values[from+i]}
			next[column]++
		}
	}
	return d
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
