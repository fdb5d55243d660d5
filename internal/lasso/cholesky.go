package lasso

import (
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// cholesky holds the rows of L, where L Lᵀ is part of a Hessian. Unlike gonum's factorisation it can
// lose a variable in quadratic time, which an active-set method does all the time.
type cholesky [][]float64

// factorise factorises the rows and columns listed, and reports whether they are positive definite.
func factorise(hessian vec.Matrix, listed []int) (cholesky, bool) {
	factor, storage := make(cholesky, len(listed)), make([]float64, len(listed)*(len(listed)+1)/2)
	for i, from := range listed {
		row, source := storage[:i+1], hessian.Row(from)
		factor[i], storage = row, storage[i+1:]
		for j := range i {
			row[j] = (source[listed[j]] - vec.Dot(row[:j], factor[j][:j])) / factor[j][j]
		}
		pivot := source[from] - vec.Dot(row[:i], row[:i])
		if pivot <= 0 {
			return nil, false
		}
		row[i] = math.Sqrt(pivot)
	}
	return factor, true
}

// solve overwrites b with the solution of L Lᵀ x = b.
func (c cholesky) solve(b []float64) {
	for i, row := range c {
		b[i] = (b[i] - vec.Dot(row[:i], b[:i])) / row[i]
	}
	for i, row := range slices.Backward(c) {
		b[i] /= row[i]
		vec.Axpy(b[:i], -b[i], row[:i])
	}
}

// remove drops one variable. Later rows are left one entry too long, and Givens rotations clear it.
func (c *cholesky) remove(variable int) {
	*c = slices.Delete(*c, variable, variable+1)
	rows := *c
	for i := variable; i < len(rows); i++ {
		length := math.Hypot(rows[i][i], rows[i][i+1])
		cos, sin := rows[i][i]/length, rows[i][i+1]/length
		for _, row := range rows[i:] {
			row[i], row[i+1] = cos*row[i]+sin*row[i+1], cos*row[i+1]-sin*row[i]
		}
		rows[i] = rows[i][:i+1]
	}
}
