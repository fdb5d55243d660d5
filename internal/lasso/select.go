package lasso

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/habitcast/habitcast/internal/holdout"
	"github.com/habitcast/habitcast/internal/vec"
)

const (
	// The candidates halve, from the penalty that keeps all weights at zero.
	candidates = 18
	// Candidates are compared roughly: a twentieth of the penalty is far less than their spacing.
	candidateTolerance = 0.05
)

// Select chooses each task's penalty by the held-out loss of split along a warm-started path,
// and returns the fit of whole at that penalty.
func Select(ctx context.Context, split, whole Loss, tasks ...Task) ([]Fit, error) {
	var fits []Fit
	// More tasks at once would save no passes of the kernels, and each holds several Hessians.
	for group := range slices.Chunk(tasks, 2*vec.Lanes) {
		chosen, err := Choose(ctx, split, group...)
		if err != nil {
			return nil, err
		}
		paths := make([]Path, len(group))
		for i, fit := range chosen {
			paths[i] = Path{Task: group[i], Penalties: []float64{fit.Penalty}, Start: fit.Weights}
			if floats.Norm(fit.Weights, 1) == 0 {
				// No feature helped, so none may enter on the whole data either.
				paths[i] = Path{Task: group[i], Penalties: []float64{1}, Relative: true}
			}
		}
		solved, err := Solve(ctx, whole, paths...)
		if err != nil {
			return nil, err
		}
		fits = append(fits, slices.Concat(solved...)...)
	}
	return fits, nil
}

// Choose returns each task's rough fit at the penalty with the best held-out loss.
func Choose(ctx context.Context, split Loss, tasks ...Task) ([]Fit, error) {
	choices, paths := make([]holdout.Choice[Fit], len(tasks)), make([]Path, len(tasks))
	for i, task := range tasks {
		paths[i] = Path{
			Task: task, Penalties: Geometric(1, 1.0/(1<<(candidates-1)), candidates), Relative: true,
			Tolerance: candidateTolerance,
			Continue:  func(fit Fit) bool { return choices[i].Consider(fit, fit.HeldOut) },
		}
	}
	_, err := Solve(ctx, split, paths...)
	fits := make([]Fit, len(tasks))
	for i, choice := range choices {
		fits[i] = choice.Best
	}
	return fits, err
}
