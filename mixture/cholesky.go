package mixture

import (
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// cholesky is the lower triangular factor L of a matrix L Lᵀ that gains and loses rows. gonum's
// factor cannot lose one.
type cholesky [][]float64

// grow adds a last row and column to the matrix. It overwrites row.
func (c *cholesky) grow(row []float64) {
	last := len(*c)
	c.solveLower(row[:last])
	row[last] = math.Sqrt(max(row[last]-vec.Dot(row[:last], row), ridge*row[last]))
	*c = append(*c, slices.Clone(row))
}

// remove deletes a row and column of the matrix, and rotates the later rows back into a triangle.
func (c *cholesky) remove(index int) {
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

func (c *cholesky) solveLower(x []float64) {
	for i, row := range *c {
		x[i] = (x[i] - vec.Dot(row[:i], x)) / row[i]
	}
}

// solve overwrites x with (L Lᵀ)⁻¹ x.
func (c *cholesky) solve(x []float64) {
	c.solveLower(x)
	for i, row := range slices.Backward(*c) {
		x[i] /= row[i]
		vec.Axpy(x, -x[i], row[:i])
	}
}
