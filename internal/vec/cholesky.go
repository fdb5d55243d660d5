package vec

import (
	"math"
	"slices"
)

// Cholesky is the rows of the lower triangular factor L of a matrix L Lᵀ. Unlike gonum's factor it can
// lose a variable in quadratic time, which active-set methods do all the time.
type Cholesky [][]float64

// Grow adds a last row and column to the matrix, and keeps row as its own. It raises the pivot to at
// least ridge times the diagonal, and reports whether that was needless: the matrix is positive definite.
func (c *Cholesky) Grow(row []float64, ridge float64) (definite bool) {
	last := len(*c)
	c.solveLower(row)
	pivot, least := row[last]-Dot(row[:last], row), ridge*row[last]
	row[last] = math.Sqrt(max(pivot, least))
	*c = append(*c, row)
	return pivot > least
}

// Remove deletes a row and column of the matrix, and rotates the later rows back into a triangle.
func (c *Cholesky) Remove(index int) {
	*c = slices.Delete(*c, index, index+1)
	rows := *c
	for i := index; i < len(rows); i++ {
		length := math.Hypot(rows[i][i], rows[i][i+1])
		cos, sin := rows[i][i]/length, rows[i][i+1]/length
		for _, row := range rows[i:] {
			row[i], row[i+1] = cos*row[i]+sin*row[i+1], cos*row[i+1]-sin*row[i]
		}
		rows[i] = rows[i][:i+1]
	}
}

func (c *Cholesky) solveLower(x []float64) {
	for i, row := range *c {
		x[i] = (x[i] - Dot(row[:i], x)) / row[i]
	}
}

// Solve overwrites x with (L Lᵀ)⁻¹ x.
func (c *Cholesky) Solve(x []float64) {
	c.solveLower(x)
	for i, row := range slices.Backward(*c) {
		x[i] /= row[i]
		Axpy(x, -x[i], row[:i])
	}
}
