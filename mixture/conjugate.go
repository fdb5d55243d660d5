package mixture

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

const maxProducts = 300 // for one Newton step

// conjugateSearch roughly minimises the same quadratic as activeSet, with only products by the
// Hessian. It alternates projected gradient steps, which settle which columns are at zero, with
// conjugate gradients on the others. Both are scaled by the diagonal.
type conjugateSearch struct {
	view     *view
	at       point
	v        []float64
	descent  []float64 // −∇q(v)
	damping  []float64 // added to the diagonal
	products int       // how many more may be made
}

func solveByConjugateGradients(ctx context.Context, v *view, at point) ([]float64, error) {
	s := conjugateSearch{v, at, slices.Clone(at.weights), make([]float64, v.width), slices.Repeat([]float64{flat}, v.width), maxProducts}
	// Far from the optimum, damping costs little and makes the search much shorter.
	vec.Axpy(s.damping, ridge+0.3*min(1, at.gap()), at.diagonal)
	vec.Shift(s.descent, at.gradient, -1)
	vec.Axpy(at.diagonal, 1, s.damping)
	goal := s.violation() * 0.3
	for s.products > 0 && s.violation() > goal {
		if err := s.improve(ctx, 1, goal, func(i int) bool { return s.v[i] > 0 || s.descent[i] > 0 }); err != nil {
			return nil, err
		}
		if err := s.improve(ctx, s.products, goal, func(i int) bool { return s.v[i] > 0 }); err != nil {
			return nil, err
		}
	}
	return s.v, nil
}

// violation is the steepest slope along which v can still move.
func (s *conjugateSearch) violation() (worst float64) {
	for i, slope := range s.descent {
		worst = max(worst, slope, min(-slope, s.v[i]*s.at.diagonal[i]))
	}
	return worst
}

func (s *conjugateSearch) times(ctx context.Context, x []float64) ([]float64, error) {
	s.products--
	product, err := s.view.hessianTimes(ctx, s.at, x)
	for i, damping := range s.damping {
		product[i] += damping * x[i]
	}
	return product, err
}

// improve runs conjugate gradients on the free columns, heedless of the bounds, and moves that way.
func (s *conjugateSearch) improve(ctx context.Context, steps int, goal float64, isFree func(int) bool) error {
	size := len(s.v)
	move, direction, scaled := make([]float64, size), make([]float64, size), make([]float64, size)
	residual, free := slices.Clone(s.descent), make([]float64, size)
	for i := range free {
		if isFree(i) {
			free[i] = 1
		}
	}
	previous, bestGain := math.Inf(1), 0.0
	for range steps {
		vec.Mul(residual, residual, free)
		vec.Div(scaled, residual, s.at.diagonal)
		norm := vec.Dot(residual, scaled)
		if low, high := vec.Bounds(residual); max(-low, high) <= goal/2 || norm == 0 {
			break
		}
		vec.Axpy(scaled, norm/previous, direction)
		direction, scaled, previous = scaled, direction, norm
		product, err := s.times(ctx, direction)
		if err != nil {
			return err
		}
		length := norm / vec.Dot(direction, product)
		vec.Axpy(move, length, direction)
		vec.Axpy(residual, -length, product)
		// Slow progress outside the bounds is wasted, since the free columns are about to change.
		if bestGain = max(bestGain, length*norm); length*norm < 0.5*bestGain && s.leavesBounds(move) {
			break
		}
	}
	return s.projectedSearch(ctx, move)
}

func (s *conjugateSearch) leavesBounds(move []float64) bool {
	for i, v := range s.v {
		if v+move[i] < 0 {
			return true
		}
	}
	return false
}

// projectedSearch shortens the move, cut off at zero, until q falls enough.
func (s *conjugateSearch) projectedSearch(ctx context.Context, move []float64) error {
	change := make([]float64, len(move))
	for length := 1.0; length > 1e-9; length /= 2 {
		for i, v := range s.v {
			change[i] = max(length*move[i], -v)
		}
		product, err := s.times(ctx, change)
		if err != nil {
			return err
		}
		if slope := vec.Dot(s.descent, change); slope-vec.Dot(change, product)/2 >= 0.01*slope {
			vec.Axpy(s.v, 1, change)
			vec.Axpy(s.descent, -1, product)
			break
		}
	}
	return nil
}
