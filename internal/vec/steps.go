package vec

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

// MulSteps sets dst = S W. Neither matrix may have gaps between its rows.
func MulSteps(dst Matrix, s Steps, w Matrix) { mulStepsGo(dst, s, w) }

// SuffixSums replaces each row of m by the sum of it and all later rows, row i scaled by scales[i].
func SuffixSums(m Matrix, scales []float32) { suffixSumsGo(m, scales) }

// AddStepsTMul adds Sᵀ R to dst, given the suffix sums of R: a difference reaches all later rows.
func AddStepsTMul(dst Matrix, s Steps, suffixSums Matrix) { addStepsTMulGo(dst, s, suffixSums) }

func mulStepsGo(dst Matrix, s Steps, w Matrix) {
	deltas, width, row := s.Deltas[:len(s.Columns)], w.Cols, 0
	if width == 1 {
		sum := 0.0
		for i, column := range s.Columns {
			sum += float64(deltas[i]) * w.Data[column%RowEnd]
			dst.Data[row] = sum
			row += int(column / RowEnd)
		}
		return
	}
	var sums [Lanes]float64
	for i, column := range s.Columns {
		for lane, weight := range w.Row(int(column % RowEnd)) {
			sums[lane] += float64(deltas[i]) * weight
		}
		if column >= RowEnd {
			copy(dst.Row(row), sums[:width])
			row++
		}
	}
}

func suffixSumsGo(m Matrix, scales []float32) {
	for lane := range m.Cols {
		sum := 0.0
		for row := m.Rows - 1; row >= 0; row-- {
			cell := &m.Data[row*m.Cols+lane]
			sum += float64(scales[row]) * *cell
			*cell = sum
		}
	}
}

func addStepsTMulGo(dst Matrix, s Steps, suffixSums Matrix) {
	deltas, row := s.Deltas[:len(s.Columns)], 0
	if dst.Cols == 1 {
		for i, column := range s.Columns {
			dst.Data[column%RowEnd] += float64(deltas[i]) * suffixSums.Data[row]
			row += int(column / RowEnd)
		}
		return
	}
	for i, column := range s.Columns {
		out := dst.Row(int(column % RowEnd))
		for lane, sum := range suffixSums.Row(row) {
			out[lane] += float64(deltas[i]) * sum
		}
		row += int(column / RowEnd)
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

// EachRow calls visit with every row in turn. The row is only valid during the call.
func (s Steps) EachRow(columns int, visit func(row int, values []float64)) {
	values, row := make([]float64, columns), 0
	for i, column := range s.Columns {
		values[column%RowEnd] += float64(s.Deltas[i])
		if column >= RowEnd {
			visit(row, values)
			row++
		}
	}
}
