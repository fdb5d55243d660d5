package lasso

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/habitcast/habitcast/internal/holdout"
)

const (
	// The candidates halve, from the penalty that keeps all weights at zero.
	candidates = 18
	// Candidates are compared roughly: a twentieth of the penalty is far less than their spacing.
	candidateTolerance = 0.05
)

// Select chooses each target's penalty by the held-out loss of split along a warm-started path,
// and returns the fit of whole at that penalty.
func Select(ctx context.Context, split, whole Loss, targets ...int) ([]Fit, error) {
	choices, paths := make([]holdout.Choice[Fit], len(targets)), make([]Path, len(targets))
	for i, target := range targets {
		paths[i] = Path{
			Target: target, Penalties: Geometric(1, 1.0/(1<<(candidates-1)), candidates), Relative: true,
			Tolerance: candidateTolerance,
			Continue:  func(fit Fit) bool { return choices[i].Consider(fit, fit.HeldOut) },
		}
	}
	if _, err := Solve(ctx, split, paths...); err != nil {
		return nil, err
	}
	for i, choice := range choices {
		paths[i] = Path{Target: targets[i], Penalties: []float64{choice.Best.Penalty}, Start: choice.Best.Weights}
		if floats.Norm(choice.Best.Weights, 1) == 0 {
			// No feature helped, so none may enter on the whole data either.
			paths[i] = Path{Target: targets[i], Penalties: []float64{1}, Relative: true}
		}
	}
	solved, err := Solve(ctx, whole, paths...)
	fits := make([]Fit, len(solved))
	for i, path := range solved {
		fits[i] = path[0]
	}
	return fits, err
}
