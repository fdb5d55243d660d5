package mixture

import (
	"context"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// activeSet minimises q(v) = ½ (v−w)ᵀ H (v−w) − (g−1)ᵀ (v−w) over v ≥ 0, for the weights w, gradient
// g and negated Hessian H of a point. It is an active-set method: solve on the free
// columns, drop those that reach zero, and free the one that gains most.
type activeSet struct {
	hessian vec.Matrix
	v       []float64
	descent []float64 // −∇q(v)
	free    []int     // in the order of the factor's rows
	isFree  []bool
	factor  vec.Cholesky
	scratch []float64
}

// solveByActiveSet begins at start.
func solveByActiveSet(ctx context.Context, at point, start []float64) ([]float64, error) {
	s := newActiveSet(at, start)
	// Gains far below the error of the quadratic model are not worth a column.
	threshold := max(1e-15, 1e-4*min(at.gap(), 1)*min(at.gap(), 1))
	for range 4*len(s.v) + 10 {
		for blocked := true; blocked; {
			blocked = s.step()
		}
		column := s.mostPromising(threshold)
		if column < 0 || ctx.Err() != nil {
			break
		}
		s.release(column)
	}
	return s.v, ctx.Err()
}

func newActiveSet(at point, start []float64) *activeSet {
	size := len(start)
	s := &activeSet{hessian: at.hessian, v: slices.Clone(start), isFree: make([]bool, size)}
	s.descent, s.scratch = make([]float64, size), slices.Clone(at.weights)
	vec.Axpy(s.scratch, -1, start)
	vec.MatVec(s.descent, s.hessian, s.scratch)
	for i, slope := range at.gradient {
		s.descent[i] += slope - 1
	}
	for _, column := range positive(start) {
		s.release(column)
	}
	return s
}

func (s *activeSet) release(column int) {
	s.free, s.isFree[column] = append(s.free, column), true
	row := make([]float64, len(s.free))
	pick(row, s.hessian.Row(column), s.free)
	s.factor.Grow(row, ridge)
}

// step moves towards the minimum over the free columns, and reports whether one of them hit zero.
func (s *activeSet) step() (blocked bool) {
	direction := s.scratch[:len(s.free)]
	pick(direction, s.descent, s.free)
	s.factor.Solve(direction)
	length, blocking := 1.0, -1
	for place, column := range s.free {
		if s.v[column]+length*direction[place] < 0 {
			length, blocking = -s.v[column]/direction[place], place
		}
	}
	for place, column := range s.free {
		s.v[column] = max(0, s.v[column]+length*direction[place])
		vec.Axpy(s.descent, -length*direction[place], s.hessian.Row(column))
	}
	if blocking < 0 {
		return false
	}
	column := s.free[blocking]
	s.v[column], s.isFree[column] = 0, false
	s.free = slices.Delete(s.free, blocking, blocking+1)
	s.factor.Remove(blocking)
	return true
}

// mostPromising returns the column at zero that would lower q most by itself, or −1.
func (s *activeSet) mostPromising(threshold float64) int {
	best, bestGain := -1, 0.0
	for column, slope := range s.descent {
		if slope > threshold && !s.isFree[column] {
			if gain := slope * slope / s.hessian.Row(column)[column]; gain > bestGain {
				best, bestGain = column, gain
			}
		}
	}
	return best
}
