// Package mixture finds the maximum-likelihood weights of a mixture whose components are fixed.
//
// Given the likelihood L[j][i] of each observation j under each component i, it maximises the mean
// of log Σᵢ w[i] L[j][i] over weights w that are non-negative and sum to one. The problem is convex
// (Takahashi 2014, chapter 3), and every result carries a certificate of how far from the optimum
// it can be.
package mixture

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// Result is the outcome of Solve. Gap and LogLikelihood come from a pass over the whole table with
// exactly these weights, whatever the method and the reason to stop.
type Result struct {
	// Weights has an entry for each column. They sum to one.
	Weights []float64
	// Gap is maxᵢ meanⱼ (L[j][i] / Σₖ w[k] L[j][k]) − 1, over all columns. No weights reach a
	// log-likelihood above LogLikelihood + Gap.
	Gap float64
	// LogLikelihood is the mean over the rows, under their weights.
	LogLikelihood float64
	// Iterations counts the updates of the weights. Each is followed by one pass over the table.
	Iterations int
	// Stop says whether Gap is within the tolerance, and if not, why.
	Stop Stop
}

// Solve maximises the mean log-likelihood over the weights. Missing the tolerance is not an error:
// see Result.Stop. A bad value in the table gives a *ValueError.
func Solve(ctx context.Context, likelihoods Likelihoods, options Options) (Result, error) {
	task := progress.Start(ctx, "fitting mixture weights", 0)
	return solve(ctx, likelihoods, options, func() { task.Advance(1) })
}

// Problem is one input of SolveAll.
type Problem struct {
	Likelihoods Likelihoods
	Options     Options
}

// SolveAll solves many small problems in parallel. Each result is the one that Solve gives.
func SolveAll(ctx context.Context, problems []Problem) ([]Result, error) {
	const problemsPerShard = 8
	task := progress.Start(ctx, "fitting mixture weights", len(problems))
	results := make([]Result, len(problems))
	pass := shard.Func[shard.Range, int](func(ctx context.Context, part shard.Range) (solved int, err error) {
		for i := part.From; i < part.To; i++ {
			if results[i], err = solve(ctx, problems[i].Likelihoods, problems[i].Options, func() {}); err != nil {
				return 0, fmt.Errorf("problem %d: %w", i+1, err)
			}
		}
		return part.To - part.From, nil
	})
	if err := shard.Fold(ctx, shard.Ranges(len(problems), problemsPerShard), pass, task.Advance); err != nil {
		return nil, err
	}
	return results, nil
}

// update is one iteration of a method. It returns better weights than those of the given point.
type update func(ctx context.Context, current point) ([]float64, error)

func solve(ctx context.Context, likelihoods Likelihoods, options Options, iterated func()) (Result, error) {
	options, err := options.withDefaults()
	if err != nil {
		return Result{}, err
	}
	t, err := newTable(likelihoods, options.RowWeights)
	if err != nil {
		return Result{}, err
	}
	start, err := t.startingWeights(ctx, options)
	if err != nil {
		return Result{}, err
	}
	improve := methods[options.Method].prepare(t, options.Tolerance)
	var result Result
	var watch stallWatch
	current, err := t.evaluate(ctx, start)
	for ; err == nil && current.gap() > options.Tolerance; result.Iterations++ {
		if result.Iterations == options.MaxIterations || watch.stalled(current) {
			break
		}
		var weights []float64
		if weights, err = improve(ctx, current); err == nil {
			current, err = t.evaluate(ctx, weights)
		}
		iterated()
	}
	if err == nil && current.starved { // its figures rest on likelihoodFloor, so they certify nothing
		current, err = t.evaluate(ctx, current.blended(1e-12))
	}
	if err != nil {
		return Result{}, err
	}
	result.Weights, result.Gap, result.LogLikelihood = current.weights, current.gap(), current.logLikelihood+t.logScale
	result.Stop = options.reasonToStop(result)
	return result, nil
}

func (t *table) startingWeights(ctx context.Context, options Options) ([]float64, error) {
	if options.Start != nil {
		return proportions("starting weight", options.Start, t.columns)
	}
	if options.Method == Newton {
		if weights := t.solveSample(ctx); weights != nil {
			return weights, nil
		}
	}
	return uniform(t.columns), nil
}

// stallWatch notices when iterations improve neither the gap nor the likelihood.
type stallWatch struct {
	gap, logLikelihood float64
	seen               bool
	idle               int
}

func (w *stallWatch) stalled(p point) bool {
	const patience = 5
	if !w.seen {
		*w = stallWatch{gap: math.Inf(1), logLikelihood: math.Inf(-1), seen: true}
		return false // a dense start may well be better than the first sparse iterates
	}
	w.idle++
	if p.gap() < w.gap*(1-1e-9) || p.logLikelihood > w.logLikelihood+p.roundingError() {
		w.idle = 0
	}
	w.gap, w.logLikelihood = min(w.gap, p.gap()), max(w.logLikelihood, p.logLikelihood)
	return w.idle == patience
}

func uniform(count int) []float64 { return slices.Repeat([]float64{1 / float64(count)}, count) }

// normalise scales the values in place to sum to one, and returns them.
func normalise(values []float64) []float64 {
	total := cmp.Or(vec.Sum(values), 1)
	for i := range values {
		values[i] /= total
	}
	return values
}
