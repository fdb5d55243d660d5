// Package vec holds the float64 vector kernels that the solvers spend their time in.
package vec

import "math"

// Matrix is a row-major view: the element at (row, col) is Data[row*Stride+col].
type Matrix struct {
	Rows, Cols, Stride int
	Data               []float64
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, cols int) Matrix { return View(rows, cols, make([]float64, rows*cols)) }

// View returns the matrix whose rows follow each other in data without gaps.
func View(rows, cols int, data []float64) Matrix { return Matrix{rows, cols, cols, data[:rows*cols]} }

// Row returns one row.
func (m Matrix) Row(row int) []float64 { return m.Data[row*m.Stride:][:m.Cols] }

// Slice returns the rows from from up to, but not including, to.
func (m Matrix) Slice(from, to int) Matrix {
	return Matrix{to - from, m.Cols, m.Stride, m.Data[min(from*m.Stride, len(m.Data)):]}
}

// Kernels names the set of kernels in use: avx512, avx2 or go.
func Kernels() string { return "go" }

// Exp sets dst[i] = exp(x[i]). dst may be x.
func Exp(dst, x []float64) {
	for i, v := range x {
		dst[i] = math.Exp(v)
	}
}

// Log sets dst[i] = log(x[i]). dst may be x.
func Log(dst, x []float64) {
	for i, v := range x {
		dst[i] = math.Log(v)
	}
}

// Dot returns Σ x[i] y[i].
func Dot(x, y []float64) (sum float64) {
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

// Sum returns Σ x[i].
func Sum(x []float64) (sum float64) {
	for _, v := range x {
		sum += v
	}
	return sum
}

// Axpy adds a x to dst.
func Axpy(dst []float64, a float64, x []float64) {
	for i, v := range x {
		dst[i] += a * v
	}
}

// Mul sets dst[i] = x[i] y[i]. dst may be x or y.
func Mul(dst, x, y []float64) {
	for i, v := range x {
		dst[i] = v * y[i]
	}
}

// MatVec sets dst = A x.
func MatVec(dst []float64, a Matrix, x []float64) {
	for row := range a.Rows {
		dst[row] = Dot(a.Row(row), x)
	}
}

// AddMatTVec adds Aᵀ r to dst.
func AddMatTVec(dst []float64, a Matrix, r []float64) {
	for row := range a.Rows {
		Axpy(dst, r[row], a.Row(row))
	}
}

// AddGram adds Aᵀ diag(w) A to the lower triangle of the square matrix dst, diagonal included.
// Entries above the diagonal are left with unspecified values: call MirrorLower after the last block.
func AddGram(dst, a Matrix, w []float64) {
	for row := range a.Rows {
		values := a.Row(row)
		for i, v := range values {
			Axpy(dst.Row(i), v*w[row], values[:i+1])
		}
	}
}

// MirrorLower copies the lower triangle of a square matrix onto the upper one.
func MirrorLower(m Matrix) {
	for i := range m.Rows {
		for j := range i {
			m.Data[j*m.Stride+i] = m.Data[i*m.Stride+j]
		}
	}
}

// MatMulT sets dst = A Bᵀ: the dot product of every row of a with every row of b.
func MatMulT(dst, a, b Matrix) {
	for row := range a.Rows {
		MatVec(dst.Row(row), b, a.Row(row))
	}
}
