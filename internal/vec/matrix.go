package vec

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

// elements returns the data that the view covers. It is the bounds check for the assembly.
func (m Matrix) elements() []float64 {
	if m.Rows == 0 {
		return nil
	}
	return m.Data[:(m.Rows-1)*m.Stride+m.Cols]
}

// MatVec sets dst = A x.
func MatVec(dst []float64, a Matrix, x []float64) {
	matVec(dst[:a.Rows], a.elements(), a.Stride, x[:a.Cols])
}

func matVecGo(dst, a []float64, stride int, x []float64) {
	for row := range dst {
		dst[row] = dotGo(x, a[row*stride:])
	}
}

// AddMatTVec adds Aᵀ r to dst.
func AddMatTVec(dst []float64, a Matrix, r []float64) {
	addMatTVec(dst[:a.Cols], a.elements(), a.Stride, r[:a.Rows])
}

func addMatTVecGo(dst, a []float64, stride int, r []float64) {
	for ; len(r) >= 2; a, r = a[min(2*stride, len(a)):], r[2:] {
		first, second, r0, r1 := a[:len(dst)], a[stride:][:len(dst)], r[0], r[1]
		for i := range dst {
			dst[i] += r0*first[i] + r1*second[i]
		}
	}
	if len(r) == 1 {
		axpyGo(dst, r[0], a[:len(dst)])
	}
}
