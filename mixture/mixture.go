// Package mixture finds the maximum-likelihood weights of a mixture whose components are fixed.
package mixture

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// Likelihoods is a table with a row for each observation and a column for each component.
type Likelihoods interface {
	kernel() Kernel
}

// Dense is a table held in memory, row after row. Solve does not change it.
type Dense struct {
	Rows, Columns int
	Values        []float64
	Log           bool // the values are log-likelihoods
}

// Kernel is a table that is computed block by block and never stored.
type Kernel struct {
	Rows, Columns int
	// Fill writes the rows from from up to to into dst, row after row. It writes the given columns,
	// or all of them if columns is nil. It must be safe for concurrent use.
	Fill func(dst []float64, from, to int, columns []int)
	Log  bool // Fill writes log-likelihoods
}

func (k Kernel) kernel() Kernel { return k }

func (d Dense) kernel() Kernel {
	return Kernel{d.Rows, d.Columns, func(dst []float64, from, to int, _ []int) {
		copy(dst, d.Values[from*d.Columns:to*d.Columns])
	}, d.Log}
}

// Options are the settings of Solve. The zero value is the recommended setting.
type Options struct {
	RowWeights    []float64 // how often each row counts; default 1
	Start         []float64 // weights to start from
	Tolerance     float64   // the gap to reach; default 1e-8
	MaxIterations int
}

// Stop says why Solve stopped.
type Stop int

// The reasons to stop.
const (
	Converged Stop = iota
	IterationLimit
)

// Result is the outcome of Solve.
type Result struct {
	Weights       []float64
	Gap           float64 // bounds the distance of LogLikelihood from the optimum
	LogLikelihood float64 // the weighted mean over rows
	Iterations    int
	Stop          Stop
}

// Solve maximises the mean log-likelihood over the weights on the simplex.
func Solve(ctx context.Context, likelihoods Likelihoods, options Options) (Result, error) {
	k := likelihoods.kernel()
	table := vec.NewMatrix(k.Rows, k.Columns)
	k.Fill(table.Data, 0, k.Rows, nil)
	share := slices.Repeat([]float64{1}, k.Rows)
	copy(share, options.RowWeights)
	total, shift := vec.Sum(share), 0.0
	for row := range k.Rows {
		share[row] /= total
		if values := table.Row(row); k.Log {
			top := slices.Max(values)
			shift += share[row] * top
			for i := range values {
				values[i] = math.Exp(values[i] - top)
			}
		}
	}
	if options.Tolerance == 0 {
		options.Tolerance = 1e-8
	}
	if options.MaxIterations == 0 {
		options.MaxIterations = 500
	}
	r := Result{Weights: slices.Repeat([]float64{1 / float64(k.Columns)}, k.Columns)}
	if options.Start != nil {
		for i := range r.Weights {
			r.Weights[i] = r.Weights[i]/100 + 0.99*options.Start[i]
		}
	}
	mixed := make([]float64, k.Rows)
	for ; ctx.Err() == nil; r.Iterations++ {
		vec.MatVec(mixed, table, r.Weights)
		r.LogLikelihood = shift
		for row, v := range mixed {
			if !(v > 0) {
				return Result{}, fmt.Errorf("row %d has no positive likelihood", row+1)
			}
			r.LogLikelihood += share[row] * math.Log(v)
			mixed[row] = share[row] / v
		}
		gradient := make([]float64, k.Columns)
		vec.AddMatTVec(gradient, table, mixed)
		if r.Gap = slices.Max(gradient) - 1; r.Gap <= options.Tolerance {
			return r, nil
		}
		if r.Iterations == options.MaxIterations {
			r.Stop = IterationLimit
			return r, nil
		}
		vec.Mul(r.Weights, r.Weights, gradient)
	}
	return Result{}, ctx.Err()
}
