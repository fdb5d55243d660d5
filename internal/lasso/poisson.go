package lasso

import (
	"context"
	"math"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// Observed is all that Poisson regression needs to know of a target's counts y.
type Observed struct {
	Count    float64   // Σ y
	Features []float64 // Σ y x
}

// Add adds other counts to these.
func (o *Observed) Add(other Observed) {
	if o.Features == nil {
		o.Features = make([]float64, len(other.Features))
	}
	o.Count += other.Count
	vec.Axpy(o.Features, 1, other.Features)
}

// Sample is a design, in shards of blocks, and what was observed on it for each target.
type Sample struct {
	Shards   shard.Source[[]Block]
	Observed []Observed
}

// Poisson is the loss of counts y with means τ exp(b + w·x), for exposures τ. It is the negative
// log-likelihood per counted event. At the best b that is, but for a constant,
//
//	log Σ τ exp(w·x) − w·(Σ y x / Σ y).
//
// Every target that is fitted needs a count above zero.
type Poisson struct {
	Train   Sample
	HeldOut Sample // optional
}

// Size returns the number of features.
func (p Poisson) Size() int { return len(p.Train.Observed[0].Features) }

// Evaluate answers the queries with one pass over each sample.
func (p Poisson) Evaluate(ctx context.Context, queries []Query) ([]Point, error) {
	pass := momentsPass{Gradients: true}
	for _, query := range queries {
		pass.Weights = append(pass.Weights, query.Weights)
		pass.Strides = append(pass.Strides, SampleStride(p.Size(), query.Effort))
	}
	sums, err := sumMoments(ctx, p.Train.Shards, pass)
	if err != nil {
		return nil, err
	}
	points := make([]Point, len(queries))
	for i, query := range queries {
		observed, mass := p.Train.Observed[query.Target], sums[i].Mass
		point := &points[i]
		point.Value = math.Log(mass) - vec.Dot(query.Weights, observed.Features)/observed.Count
		if mass == 0 {
			point.Value = math.NaN() // underflow, not a perfect fit
		}
		point.Intercept = math.Log(observed.Count / mass)
		point.Gradient = make([]float64, p.Size())
		vec.Axpy(point.Gradient, 1/mass, sums[i].Features)
		vec.Axpy(point.Gradient, -1/observed.Count, observed.Features)
		if query.Effort > 0 {
			point.Hessian = sums[i].Curvature.Covariance()
		}
	}
	return points, p.scoreHeldOut(ctx, queries, pass.Weights, points)
}

// scoreHeldOut sets each point's held-out negative log-likelihood, summed over the sample. The
// intercept is fitted again there, so that a shift in the overall level does not pick the penalty.
func (p Poisson) scoreHeldOut(ctx context.Context, queries []Query, weights [][]float64, points []Point) error {
	if p.HeldOut.Shards == nil {
		return nil
	}
	sums, err := sumMoments(ctx, p.HeldOut.Shards, momentsPass{Weights: weights, Strides: make([]int, len(weights))})
	if err != nil {
		return err
	}
	for i, query := range queries {
		if observed := p.HeldOut.Observed[query.Target]; observed.Count > 0 {
			points[i].HeldOut = observed.Count*math.Log(sums[i].Mass) - vec.Dot(query.Weights, observed.Features)
		}
	}
	return nil
}

// SampleStride returns s such that every s-th block gives curvature; 0 means none. At the least
// effort the curvature costs about as much as the gradient.
func SampleStride(features, effort int) int {
	if effort == 0 {
		return 0
	}
	const featuresPerStride = 20
	return max(1, features/featuresPerStride>>(effort-1))
}
