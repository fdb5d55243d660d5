package lasso

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/habitcast/habitcast/internal/vec"
)

const (
	maxPasses = 200
	// Distances are in the norm of the Hessian: the root mean square change of the linear predictor.
	maxDistance   = 1.0 // the longest step
	staleDistance = 0.2 // curvature taken further away than this is taken again
	// A step that leaves more than this share of the violation is slow.
	slowShare = 0.5
	// After this many slow steps in a row, curvature is taken again with more effort.
	slowLimit = 3
	// The objective is near 1 and summed over many rows, so smaller rises than this are rounding.
	roundingSlack = 1e-12
)

// search minimises the objective at one penalty. It proposes trial weights and is told the loss there.
type search struct {
	penalty   penalty
	tolerance float64

	weights   []float64 // the best so far
	point     Point     // the loss at weights
	violation float64
	hessian   []float64
	drift     float64 // distance from weights to where curvature was last taken
	effort    int
	followed  bool // a successor exists, and takes over the refreshing of curvature

	trial    []float64
	distance float64 // from weights to trial
	stepSize float64 // the share of the Newton step to take
	slow     int
	passes   int
}

// successor starts the search at the next penalty from what this one knows.
func (s *search) successor(strength float64) *search {
	s.followed = true
	next := &search{
		penalty: penalty{strength, s.penalty.factors}, tolerance: s.tolerance, weights: s.weights, point: s.point,
		hessian: slices.Clone(s.hessian), drift: s.drift, effort: s.effort, stepSize: 1,
	}
	next.violation = next.penalty.violation(next.weights, next.point.Gradient)
	next.propose(s.trial)
	return next
}

func (s *search) finished() bool { return s.violation <= s.tolerance || s.passes >= maxPasses }

// settled reports whether the search is a sound start for the next one.
func (s *search) settled() bool { return s.finished() || s.stepSize == 1 && s.distance < maxDistance }

func (s *search) fit() Fit {
	return Fit{
		Penalty: s.penalty.strength, Weights: s.weights, Intercept: s.point.Intercept,
		Objective: s.objective(s.weights, s.point), HeldOut: s.point.HeldOut,
		Violation: s.violation, Converged: s.violation <= s.tolerance, Passes: s.passes, Hessian: s.hessian,
	}
}

func (s *search) objective(weights []float64, point Point) float64 {
	return point.Value + s.penalty.value(weights)
}

// propose sets the trial weights to the minimum of the quadratic model, or part of the way there.
// The guess, if any, only speeds up finding that minimum.
func (s *search) propose(guess []float64) {
	if s.finished() {
		return
	}
	if guess == nil {
		guess = s.weights
	}
	s.trial = minimiseModel(s.hessian, s.point.Gradient, s.weights, guess, s.penalty, s.tolerance/10)
	step := floats.SubTo(make([]float64, len(s.trial)), s.trial, s.weights)
	length := math.Sqrt(max(0, vec.Dot(step, times(s.hessian, step))))
	share := s.stepSize * min(1, maxDistance/length)
	if s.distance = share * length; share < 1 {
		floats.AddScaledTo(s.trial, s.weights, share, step)
	}
}

// curvatureWanted returns the effort for the coming query.
func (s *search) curvatureWanted() int {
	if s.slow >= slowLimit || !s.followed && s.drift+s.distance > staleDistance {
		return s.effort
	}
	return 0
}

// update takes the loss at the trial weights, and proposes the next.
func (s *search) update(point Point) {
	s.passes++
	before := s.violation
	// Written so that a loss that overflowed to NaN is rejected too.
	accepted := s.objective(s.trial, point) <= s.objective(s.weights, s.point)+roundingSlack
	if accepted && point.Hessian != nil {
		s.hessian, s.drift, s.slow = point.Hessian, -s.distance, 0
	} else {
		s.learnCurvature(point)
	}
	if accepted {
		s.weights, s.point = s.trial, point
		s.drift += s.distance
		s.violation = s.penalty.violation(s.weights, point.Gradient)
		s.stepSize = min(1, 4*s.stepSize)
	} else {
		s.stepSize /= 3
	}
	if s.violation <= slowShare*before {
		s.slow = 0
	} else if s.slow++; s.slow == slowLimit {
		s.effort++
	}
	s.propose(nil)
}

// learnCurvature is the BFGS update: it makes the Hessian agree with the change in gradient
// between the weights and the trial.
func (s *search) learnCurvature(point Point) {
	n := len(s.weights)
	step := floats.SubTo(make([]float64, n), s.trial, s.weights)
	change := floats.SubTo(make([]float64, n), point.Gradient, s.point.Gradient)
	expected := times(s.hessian, step)
	seen, modelled := vec.Dot(step, change), vec.Dot(step, expected)
	// Curvature wildly unlike the model's comes from an overshoot or from rounding.
	if plausible := modelled > 0 && seen > 1e-3*modelled && seen < 1e3*modelled; !plausible {
		return
	}
	for i := range n {
		row := s.hessian[i*n : (i+1)*n]
		vec.Axpy(row, change[i]/seen, change)
		vec.Axpy(row, -expected[i]/modelled, expected)
	}
}

func times(square, x []float64) []float64 {
	product := make([]float64, len(x))
	vec.MatVec(product, vec.View(len(x), len(x), square), x)
	return product
}
