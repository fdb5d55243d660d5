package lasso

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/habitcast/habitcast/internal/holdout"
	"github.com/habitcast/habitcast/internal/shard"
)

// Shared is the Poisson regressions of several samples under one penalty, which is on the scale of
// their summed log-likelihood. It is +Inf if all weights are held at zero.
type Shared struct {
	Penalty float64
	Fits    []Fit
}

// ChooseShared returns rough fits at the penalty with the best held-out loss over all samples.
// One penalty for all keeps many small samples from each overfitting its own hold-out.
func ChooseShared(ctx context.Context, train, heldOut []Sample) (Shared, error) {
	var choice holdout.Choice[Shared]
	current, largest := Shared{math.Inf(1), make([]Fit, len(train))}, make([]float64, len(train))
	for range candidates {
		current.Fits = slices.Clone(current.Fits)
		err := eachSample(ctx, train, current.Fits, func(i int, count float64) (Loss, Path) {
			path := sharedPath(current.Penalty, count)
			path.Start, path.Hessian, path.Tolerance = current.Fits[i].Weights, current.Fits[i].Hessian, candidateTolerance
			return Poisson{train[i], heldOut[i]}, path
		})
		if err != nil {
			return Shared{}, err
		}
		loss := 0.0
		for i, fit := range current.Fits {
			loss, largest[i] = loss+fit.HeldOut, fit.Penalty*train[i].Observed[0].Count
		}
		if !choice.Consider(current, loss) || floats.Max(largest) == 0 {
			break
		}
		current.Penalty = floats.Max(largest) / 2
	}
	return choice.Best, nil
}

// sharedTolerance is ample for a penalty that is known only to a factor of two.
const sharedTolerance = 0.01

// FitShared fits each sample at a shared penalty.
func FitShared(ctx context.Context, samples []Sample, penalty float64) ([]Fit, error) {
	fits := make([]Fit, len(samples))
	return fits, eachSample(ctx, samples, fits, func(i int, count float64) (Loss, Path) {
		path := sharedPath(penalty, count)
		path.Tolerance = sharedTolerance
		return Poisson{Train: samples[i]}, path
	})
}

func sharedPath(penalty, count float64) Path {
	if math.IsInf(penalty, 1) {
		return Path{Penalties: []float64{1}, Relative: true}
	}
	return Path{Penalties: []float64{penalty / count}}
}

// eachSample solves a problem for each sample, in parallel. A sample without counts gets zeros.
func eachSample(ctx context.Context, samples []Sample, fits []Fit, problem func(i int, count float64) (Loss, Path)) error {
	return shard.Each(ctx, shard.Ranges(len(samples), 1), func(one shard.Range) error {
		observed := samples[one.From].Observed[0]
		if observed.Count == 0 {
			fits[one.From] = Fit{Weights: make([]float64, len(observed.Features))}
			return nil
		}
		loss, path := problem(one.From, observed.Count)
		solved, err := Solve(ctx, loss, path)
		if err == nil {
			fits[one.From] = solved[0][0]
		}
		return err
	})
}
