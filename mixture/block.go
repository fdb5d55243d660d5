package mixture

import (
	"slices"
	"sync"

	"github.com/habitcast/habitcast/internal/vec"
)

// block is some consecutive rows of a table. It is sparse if it has starts.
type block struct {
	rows, columns int
	values        []float64
	starts        []int // counted from starts[0]
	indices       []int32
	borrowed      bool // the values are the user's, and must not be changed
}

// buffer is memory for one block.
type buffer struct {
	values  []float64
	starts  []int
	indices []int32
}

// Fresh memory costs a page fault for each 4 kB, which can take longer than the arithmetic. So
// buffers are reused, and begin large enough for most blocks, so that they seldom move.
var buffers = sync.Pool{New: func() any { return &buffer{values: make([]float64, 0, blockValues)} }}

func borrowBuffer() *buffer { return buffers.Get().(*buffer) }

// floats returns the buffer's memory, with whatever it held.
func (b *buffer) floats(count int) []float64 {
	b.values = slices.Grow(b.values[:0], count)[:count]
	return b.values
}

func (b *buffer) denseBlock(rows, columns int) block {
	return block{rows: rows, columns: columns, values: b.floats(rows * columns)}
}

func (b *buffer) beginSparse() {
	b.starts, b.indices, b.values = append(b.starts[:0], 0), b.indices[:0], b.values[:0]
}

func (b *buffer) addCell(column int32, value float64) {
	b.indices, b.values = append(b.indices, column), append(b.values, value)
}

func (b *buffer) endRow() { b.starts = append(b.starts, len(b.values)) }

func (b *buffer) sparseBlock(columns int) block {
	return block{rows: len(b.starts) - 1, columns: columns, starts: b.starts, indices: b.indices, values: b.values}
}

func (b *block) matrix() vec.Matrix { return vec.View(b.rows, b.columns, b.values) }

// row returns the stored values of a row.
func (b *block) row(row int) []float64 {
	if b.starts != nil {
		_, values := b.sparseRow(row)
		return values
	}
	return b.values[row*b.columns:][:b.columns]
}

func (b *block) sparseRow(row int) ([]int32, []float64) {
	from, to := b.starts[row]-b.starts[0], b.starts[row+1]-b.starts[0]
	return b.indices[from:to], b.values[from:to]
}

// column returns the column of a row's stored value.
func (b *block) column(row, place int) int {
	if b.starts != nil {
		return int(b.indices[b.starts[row]-b.starts[0]+place])
	}
	return place
}

// thinned returns a sparse copy of a dense block, if nearly all of its values are negligible beside
// the greatest of their row, as with narrow kernels. Certificates never rest on such copies.
func (b *block) thinned() (thin block, ok bool) {
	const negligible, minColumns, probes = 1e-20, 128, 4
	if b.starts != nil || b.columns < minColumns {
		return thin, false
	}
	keep := func(row int, kept func(column int32, value float64)) {
		_, greatest := vec.Bounds(b.row(row))
		for column, v := range b.row(row) {
			if v > negligible*greatest {
				kept(int32(column), v)
			}
		}
	}
	count := 0
	for probe := range probes {
		keep(probe*b.rows/probes, func(int32, float64) { count++ })
	}
	if count > probes*b.columns/8 {
		return thin, false
	}
	var memory buffer
	memory.beginSparse()
	for row := range b.rows {
		keep(row, memory.addCell)
		memory.endRow()
	}
	return memory.sparseBlock(b.columns), true
}

// times sets dst = B x.
func (b *block) times(dst, x []float64) {
	if b.starts == nil {
		vec.MatVec(dst, b.matrix(), x)
		return
	}
	for row := range b.rows {
		indices, values := b.sparseRow(row)
		total := 0.0
		for i, index := range indices {
			total += values[i] * x[index]
		}
		dst[row] = total
	}
}

// addRows adds Bᵀ factors to dst.
func (b *block) addRows(dst, factors []float64) {
	if b.starts == nil {
		vec.AddMatTVec(dst, b.matrix(), factors)
		return
	}
	for row, factor := range factors {
		indices, values := b.sparseRow(row)
		for i, index := range indices {
			dst[index] += factor * values[i]
		}
	}
}

// addGram adds Bᵀ diag(factors) B to the lower triangle of dst.
func (b *block) addGram(dst vec.Matrix, factors []float64) {
	if b.starts == nil {
		vec.AddGram(dst, b.matrix(), factors)
		return
	}
	for row, factor := range factors {
		indices, values := b.sparseRow(row)
		for i, index := range indices {
			out, scaled := dst.Row(int(index)), factor*values[i]
			for j, other := range indices[:i+1] {
				out[other] += scaled * values[j]
			}
		}
	}
}

// addGramDiagonal adds the diagonal of Bᵀ diag(factors) B to dst.
func (b *block) addGramDiagonal(dst, factors []float64) {
	scratch := borrowBuffer()
	defer buffers.Put(scratch)
	squares := *b
	squares.values = scratch.floats(len(b.values))
	vec.Mul(squares.values, b.values, b.values)
	squares.addRows(dst, factors)
}
