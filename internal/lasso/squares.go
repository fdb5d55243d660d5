package lasso

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// Squares is the loss of least squares: half the mean squared residual. It needs only sums of
// products, in which the target is the last feature.
type Squares struct {
	Train   Spread
	HeldOut Spread // optional
}

// Size returns the number of features, the target aside.
func (s Squares) Size() int { return len(s.Train.Features) - 1 }

// Evaluate answers the queries from the sums alone.
func (s Squares) Evaluate(ctx context.Context, queries []Query) ([]Point, error) {
	n, covariance := s.Size(), s.Train.Covariance()
	points := make([]Point, len(queries))
	for i, query := range queries {
		residual := append(slices.Clone(query.Weights), -1) // w·x − y, as a combination of features
		slope := times(covariance, residual)
		points[i] = Point{
			Value: vec.Dot(residual, slope) / 2, Gradient: slope[:n],
			Intercept: -vec.Dot(residual, s.Train.Features) / s.Train.Mass,
		}
		if query.Effort > 0 {
			for row := range n {
				points[i].Hessian = append(points[i].Hessian, covariance[row*(n+1):][:n]...)
			}
		}
		if s.HeldOut.Mass > 0 {
			// The negative log-likelihood of normal residuals, at their own mean and variance.
			variance := vec.Dot(residual, times(s.HeldOut.Covariance(), residual))
			points[i].HeldOut = s.HeldOut.Mass / 2 * logFloored(variance)
		}
	}
	return points, ctx.Err()
}

// logFloored is the logarithm of a variance that rounding may have taken to zero or below.
func logFloored(variance float64) float64 { return math.Log(max(variance, 1e-12)) }
