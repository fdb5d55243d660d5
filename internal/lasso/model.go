package lasso

import (
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

const (
	// ridge makes the model strictly convex where features repeat each other. It changes the steps
	// of a search, not where they end.
	ridge = 1e-9
	// leastCurvature, as a share of the largest, stands in for a feature that a sample missed.
	leastCurvature = 1e-9
	maxRounds      = 50
)

// quadraticModel is g·d + ½ dᵀH d + penalty·|w + d|₁, the objective near the weights w.
type quadraticModel struct {
	hessian vec.Matrix
	penalty penalty
	x       []float64 // w + d
	slope   []float64 // g + H d
}

// minimiseModel returns the weights that minimise the quadratic model. Coordinate descent finds
// which weights are not zero; it crawls on nested windows, so exact solves on those weights finish.
func minimiseModel(hessian, gradient, weights, guess []float64, penalty penalty, tolerance float64) []float64 {
	n := len(weights)
	m := quadraticModel{vec.View(n, n, slices.Clone(hessian)), penalty, slices.Clone(weights), slices.Clone(gradient)}
	largest := math.SmallestNonzeroFloat32
	for j := range n {
		largest = max(largest, hessian[j*n+j])
	}
	for j := range n {
		m.hessian.Row(j)[j] = max(0, hessian[j*n+j])*(1+ridge) + leastCurvature*largest
	}
	for j, value := range guess {
		m.set(j, value)
	}
	for range maxRounds {
		if penalty.violation(m.x, m.slope) <= tolerance {
			break
		}
		m.sweep()
		m.sweep()
		m.solveActive()
	}
	return m.x
}

func (m *quadraticModel) set(j int, value float64) {
	if value != m.x[j] {
		vec.Axpy(m.slope, value-m.x[j], m.hessian.Row(j))
		m.x[j] = value
	}
}

// sweep minimises over each weight in turn, by soft thresholding.
func (m *quadraticModel) sweep() {
	for j := range m.x {
		curvature := m.hessian.Row(j)[j]
		pull := curvature*m.x[j] - m.slope[j]
		if math.Abs(pull) <= m.penalty.of(j) {
			m.set(j, 0)
		} else {
			m.set(j, (pull-math.Copysign(m.penalty.of(j), pull))/curvature)
		}
	}
}

// solveActive minimises over the weights that are not zero, keeping their signs. A weight that
// reaches zero on the way stays there, and the rest go on.
func (m *quadraticModel) solveActive() {
	var active []int
	for j, value := range m.x {
		if value != 0 {
			active = append(active, j)
		}
	}
	var factor vec.Cholesky
	for i, j := range active {
		row, source := make([]float64, i+1), m.hessian.Row(j)
		for k := range row {
			row[k] = source[active[k]]
		}
		if !factor.Grow(row, 0) {
			return
		}
	}
	for len(active) > 0 {
		step := make([]float64, len(active))
		for i, j := range active {
			step[i] = -m.slope[j] - math.Copysign(m.penalty.of(j), m.x[j])
		}
		factor.Solve(step)
		share, blocker := 1.0, -1
		for i, j := range active {
			if reach := -m.x[j] / step[i]; reach >= 0 && reach < share && m.penalty.of(j) > 0 {
				share, blocker = reach, i
			}
		}
		for i, j := range active {
			m.set(j, m.x[j]+share*step[i])
		}
		if blocker < 0 {
			return
		}
		m.set(active[blocker], 0)
		active = slices.Delete(active, blocker, blocker+1)
		factor.Remove(blocker)
	}
}
