package roads

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// Convergence says how a fit by L-BFGS on so many cases ended.
type Convergence struct {
	Cases      int `json:"cases"`
	Iterations int `json:"iterations"`
	// Slope is the largest derivative of the loss per case.
	Slope float64 `json:"largest_slope"`
}

// lossFunc returns the loss of a range of cases at some parameters, and adds its gradient.
type lossFunc func(gradient, at []float64, from, to int) float64

// minimise runs L-BFGS on the loss of all cases, with a normal prior of these deviations around the start.
func minimise(ctx context.Context, start, deviations []float64, cases, iterations int, loss lossFunc) ([]float64, Convergence, error) {
	if cases == 0 {
		return start, Convergence{}, nil
	}
	size := len(start)
	var latest []float64
	sums := make([]float64, size+1) // the gradient, and then the value
	evaluate := func(at []float64) []float64 {
		if slices.Equal(at, latest) {
			return sums
		}
		latest, sums[size] = append(latest[:0], at...), 0
		for i, deviation := range deviations {
			sums[i] = (at[i] - start[i]) / (deviation * deviation) / float64(cases)
			sums[size] += sums[i] * (at[i] - start[i]) / 2
		}
		pass := shard.Func[shard.Range, []float64](func(_ context.Context, part shard.Range) ([]float64, error) {
			own := make([]float64, size+1)
			own[size] = loss(own[:size], at, part.From, part.To)
			return own, nil
		})
		// The pass fails only when ctx is cancelled, which Status reports.
		_ = shard.Fold(ctx, shard.Ranges(cases, 1024), pass, func(own []float64) { vec.Axpy(sums, 1/float64(cases), own) })
		return sums
	}
	problem := optimize.Problem{
		Func:   func(at []float64) float64 { return evaluate(at)[size] },
		Grad:   func(dst, at []float64) { copy(dst, evaluate(at)) },
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, ctx.Err() },
	}
	// A line search that stalls is an error to gonum, but its best point is still the answer.
	result, _ := optimize.Minimize(problem, start, &optimize.Settings{MajorIterations: iterations, GradientThreshold: 1e-4}, &optimize.LBFGS{})
	if ctx.Err() != nil || result == nil || result.Gradient == nil {
		return start, Convergence{}, ctx.Err()
	}
	low, high := vec.Bounds(result.Gradient)
	return result.X, Convergence{cases, result.MajorIterations, max(high, -low)}, nil
}
