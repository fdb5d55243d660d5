package vec

import "slices"

// Steps is a matrix stored as the differences between consecutive rows, starting from a row of
// zeros. Products with it cost one operation per difference, however wide and dense the rows are.
type Steps struct {
	// Columns holds the column of each difference. RowEnd is added to the last one of each row.
	Columns []uint16
	Deltas  []float32
}

// RowEnd marks the last difference of a row. Columns must be below it.
const RowEnd = 1 << 15

// Lanes is the number of right-hand sides that the vector kernels for Steps take at once.
const Lanes = 8

// LaneWidth returns the quickest number of columns in which to hold n ≤ Lanes right-hand sides.
func LaneWidth(n int) int {
	if n == 1 || Kernels() == "go" {
		return n
	}
	return Lanes
}

// The matrices below have no gaps between their rows. The assembly checks no bounds: the columns of
// s must exist, and s must end as many rows as the matrix that has one for each.

// MulSteps sets dst = S W.
func MulSteps(dst Matrix, s Steps, w Matrix) {
	switch deltas := s.Deltas[:len(s.Columns)]; w.Cols {
	case Lanes:
		mulSteps(dst.Data, s.Columns, deltas, w.Data, Lanes)
	case 1:
		mulStepsOne(dst.Data, s.Columns, deltas, w.Data, 1)
	default:
		mulStepsGo(dst.Data, s.Columns, deltas, w.Data, w.Cols)
	}
}

var mulStepsOneGo, addStepsTMulOneGo = mulStepsGo, addStepsTMulGo

func mulStepsGo(dst []float64, columns []uint16, deltas []float32, w []float64, width int) {
	deltas = deltas[:len(columns)]
	for lane := range width {
		sum, cell := 0.0, lane
		for i, column := range columns {
			sum += float64(deltas[i]) * w[int(column%RowEnd)*width+lane]
			dst[cell] = sum
			cell += int(column/RowEnd) * width
		}
	}
}

// SuffixSums replaces each row of m by the sum of it and all later rows, row i scaled by scales[i].
func SuffixSums(m Matrix, scales []float32) {
	if cells := m.Data[:len(scales)*m.Cols]; m.Cols == Lanes {
		suffixSums(cells, scales, Lanes)
	} else {
		suffixSumsGo(cells, scales, m.Cols)
	}
}

func suffixSumsGo(m []float64, scales []float32, width int) {
	for lane := range width {
		sum := 0.0
		for row, scale := range slices.Backward(scales) {
			sum += float64(scale) * m[row*width+lane]
			m[row*width+lane] = sum
		}
	}
}

// AddStepsTMul adds Sᵀ R to dst, given the suffix sums of R: a difference reaches all later rows.
func AddStepsTMul(dst Matrix, s Steps, suffixSums Matrix) {
	switch deltas := s.Deltas[:len(s.Columns)]; dst.Cols {
	case Lanes:
		addStepsTMul(dst.Data, s.Columns, deltas, suffixSums.Data, Lanes)
	case 1:
		addStepsTMulOne(dst.Data, s.Columns, deltas, suffixSums.Data, 1)
	default:
		addStepsTMulGo(dst.Data, s.Columns, deltas, suffixSums.Data, dst.Cols)
	}
}

func addStepsTMulGo(dst []float64, columns []uint16, deltas []float32, sums []float64, width int) {
	deltas = deltas[:len(columns)]
	for lane := range width {
		cell := lane
		for i, column := range columns {
			dst[int(column%RowEnd)*width+lane] += float64(deltas[i]) * sums[cell]
			cell += int(column/RowEnd) * width
		}
	}
}

// AddStepsGram adds to dst a matrix A for which A + Aᵀ = Sᵀ diag(r) S, given the suffix sums of r.
// A difference δ in column j changes x xᵀ by δ(e_j mᵀ + m e_jᵀ), where m is the row halfway through
// the change, so it costs one row of dst. scratch needs a place for each column.
func AddStepsGram(dst Matrix, s Steps, suffixSums, scratch []float64) {
	x, row := scratch[:dst.Cols], 0
	clear(x)
	for i, marked := range s.Columns {
		column, delta := int(marked%RowEnd), float64(s.Deltas[i])
		out, scale := dst.Row(column), delta*suffixSums[row]
		Axpy(out, scale, x)
		out[column] += scale * delta / 2
		x[column] += delta
		row += int(marked / RowEnd)
	}
}

// Cursor reads the rows of Steps in order.
type Cursor struct {
	rest   Steps
	values []float64
	row    int // the next one
}

// Cursor returns a cursor before the first row.
func (s Steps) Cursor(columns int) *Cursor { return &Cursor{rest: s, values: make([]float64, columns)} }

// Row returns a row that is not before the one last returned. It is valid until the next call.
func (c *Cursor) Row(row int) []float64 {
	used := 0
	for ; c.row <= row; used++ {
		column := c.rest.Columns[used]
		c.values[column%RowEnd] += float64(c.rest.Deltas[used])
		c.row += int(column / RowEnd)
	}
	c.rest = Steps{c.rest.Columns[used:], c.rest.Deltas[used:]}
	return c.values
}

// Rows returns the rows from from up to, but not including, to. They must follow any row last returned.
func (c *Cursor) Rows(from, to int) Steps {
	before := slices.Clone(c.Row(from - 1))
	rest := c.rest
	c.Row(to - 1)
	used := len(rest.Columns) - len(c.rest.Columns)
	if from == 0 {
		return Steps{rest.Columns[:used], rest.Deltas[:used]}
	}
	part := Steps{make([]uint16, 0, len(before)+used), make([]float32, 0, len(before)+used)}
	for column, value := range before {
		if value != 0 {
			part.Columns, part.Deltas = append(part.Columns, uint16(column)), append(part.Deltas, float32(value))
		}
	}
	return Steps{append(part.Columns, rest.Columns[:used]...), append(part.Deltas, rest.Deltas[:used]...)}
}
