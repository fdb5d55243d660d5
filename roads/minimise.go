package roads

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
)

// Convergence says how a fit by L-BFGS on so many cases ended.
type Convergence struct {
	Cases      int `json:"cases"`
	Iterations int `json:"iterations"`
	// Slope is the largest derivative of the loss per case.
	Slope float64 `json:"largest_slope"`
}

// minimise runs L-BFGS on a loss that is summed over so many cases, and writes its own gradient.
func minimise(ctx context.Context, start []float64, cases, iterations int, loss func(gradient, at []float64) (float64, error)) ([]float64, Convergence, error) {
	if cases == 0 {
		return start, Convergence{}, nil
	}
	var latest []float64
	var value float64
	var failure error
	gradient := make([]float64, len(start))
	evaluate := func(at []float64) float64 {
		if !slices.Equal(at, latest) && failure == nil {
			value, failure = loss(gradient, at)
			latest = append(latest[:0], at...)
		}
		return value / float64(cases)
	}
	problem := optimize.Problem{
		Func: evaluate,
		Grad: func(dst, at []float64) {
			evaluate(at)
			floats.ScaleTo(dst, 1/float64(cases), gradient)
		},
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, ctx.Err() },
	}
	// A line search that stalls is an error to gonum, but its best point is still the answer.
	result, _ := optimize.Minimize(problem, start, &optimize.Settings{MajorIterations: iterations, GradientThreshold: 1e-4}, &optimize.LBFGS{})
	if err := ctx.Err(); err != nil || failure != nil || result == nil || result.Gradient == nil {
		return start, Convergence{}, cmp.Or(err, failure)
	}
	return result.X, Convergence{cases, result.MajorIterations, max(floats.Max(result.Gradient), -floats.Min(result.Gradient))}, nil
}
