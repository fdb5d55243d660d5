package vec

import "sync"

// Products of matrices copy their operands into padded, cache-sized panels, and then add up the
// result in tiles that stay in registers. A tile has tileSide rows and up to tileVectors times as
// many columns.
const (
	tileVectors = 3
	maxTileSide = 8
	panelDepth  = 128
	panelWidth  = 8 * tileVectors * maxTileSide // of MatMulT; AddGram packs whole rows
)

func tileSide() int {
	if active == setAVX512 {
		return maxTileSide
	}
	return maxTileSide / 2
}

// panels holds the two operands of leftᵀ right.
type panels struct {
	left, right []float64
	stride      int
}

var panelPool = sync.Pool{New: func() any { return new(panels) }}

// borrowPanels returns panels whose stride is an odd number of cache lines, so that the rows of a
// tile spread over the whole cache.
func borrowPanels(width int) *panels {
	p := panelPool.Get().(*panels)
	p.stride = ((width+maxTileSide-1)/maxTileSide | 1) * maxTileSide
	if size := panelDepth * p.stride; len(p.left) < size {
		p.left, p.right = make([]float64, size), make([]float64, size)
	}
	return p
}

// AddGram adds Aᵀ diag(w) A to the lower triangle of the square matrix dst, diagonal included.
// Entries above the diagonal are left with unspecified values: call MirrorLower after the last block.
func AddGram(dst, a Matrix, w []float64) {
	dst = Matrix{a.Cols, a.Cols, dst.Stride, dst.elements()}
	p := borrowPanels(a.Cols)
	defer panelPool.Put(p)
	for from := 0; from < a.Rows; from += panelDepth {
		to := min(from+panelDepth, a.Rows)
		packRows(p.left, p.right, p.stride, a.Slice(from, to).elements(), a.Stride, a.Cols, w[from:to])
		p.addProduct(dst, to-from, true)
	}
}

// MirrorLower copies the lower triangle of a square matrix onto the upper one.
func MirrorLower(m Matrix) {
	for i := range m.Rows {
		for j, v := range m.Row(i)[:i] {
			m.Data[j*m.Stride+i] = v
		}
	}
}

// MatMulT sets dst = A Bᵀ: the dot product of every row of a with every row of b.
func MatMulT(dst, a, b Matrix) {
	for row := range a.Rows {
		clear(dst.Row(row)[:b.Rows])
	}
	p := borrowPanels(panelWidth)
	defer panelPool.Put(p)
	for first := 0; first < a.Cols; first += panelDepth {
		depth := min(panelDepth, a.Cols-first)
		for row := 0; row < a.Rows; row += panelWidth {
			rows := min(panelWidth, a.Rows-row)
			transpose(p.left, p.stride, a.part(row, first, rows, depth))
			for col := 0; col < b.Rows; col += panelWidth {
				cols := min(panelWidth, b.Rows-col)
				transpose(p.right, p.stride, b.part(col, first, cols, depth))
				p.addProduct(dst.part(row, col, rows, cols), depth, false)
			}
		}
	}
}

func (m Matrix) part(row, col, rows, cols int) Matrix {
	return Matrix{rows, cols, m.Stride, m.Data[row*m.Stride+col:]}
}

func transpose(dst []float64, stride int, m Matrix) {
	row := 0
	for ; row+4 <= m.Rows; row += 4 {
		r0, r1, r2, r3 := m.Row(row), m.Row(row+1), m.Row(row+2), m.Row(row+3)
		for col := range r0 {
			out := (*[4]float64)(dst[col*stride+row:])
			out[0], out[1], out[2], out[3] = r0[col], r1[col], r2[col], r3[col]
		}
	}
	for ; row < m.Rows; row++ {
		for col, v := range m.Row(row) {
			dst[col*stride+row] = v
		}
	}
}

// addProduct adds leftᵀ right to dst, or only the tiles that reach its lower triangle.
func (p *panels) addProduct(dst Matrix, depth int, lower bool) {
	side := tileSide()
	for col := 0; col < dst.Cols; col += tileVectors * side {
		for row := 0; row < dst.Rows; row += side {
			cols := min(tileVectors*side, dst.Cols-col)
			if lower {
				cols = min(cols, row+side-col)
			}
			if cols > 0 {
				p.addTileAt(dst.part(row, col, min(side, dst.Rows-row), cols), row, col, depth)
			}
		}
	}
}

// addTileAt adds one tile. A tile cut off by the edge of the matrix goes through a spare one.
func (p *panels) addTileAt(tile Matrix, row, col, depth int) {
	side := tileSide()
	vectors := (tile.Cols + side - 1) / side
	if tile.Rows == side && tile.Cols == vectors*side {
		addTile(tile.elements(), tile.Stride, vectors, p.left[row:], p.right[col:], p.stride, depth)
		return
	}
	const spareStride = tileVectors * maxTileSide
	var spare [maxTileSide * spareStride]float64
	addTile(spare[:], spareStride, vectors, p.left[row:], p.right[col:], p.stride, depth)
	for i := range tile.Rows {
		Axpy(tile.Row(i), 1, spare[i*spareStride:][:tile.Cols])
	}
}

func packRowsGo(plain, scaled []float64, packedStride int, a []float64, stride, cols int, w []float64) {
	for row, weight := range w {
		for col, v := range a[row*stride:][:cols] {
			plain[row*packedStride+col], scaled[row*packedStride+col] = v, weight*v
		}
	}
}

// addTileGo works on two rows and four columns at a time, which fit in scalar registers.
func addTileGo(dst []float64, dstStride, vectors int, left, right []float64, stride, depth int) {
	side := tileSide()
	for row := 0; row < side; row += 2 {
		for col := 0; col < vectors*side; col += 4 {
			var a0, a1, a2, a3, b0, b1, b2, b3 float64
			for at := 0; at < depth*stride; at += stride {
				l, r := (*[2]float64)(left[at+row:]), (*[4]float64)(right[at+col:])
				a0, a1, a2, a3 = a0+l[0]*r[0], a1+l[0]*r[1], a2+l[0]*r[2], a3+l[0]*r[3]
				b0, b1, b2, b3 = b0+l[1]*r[0], b1+l[1]*r[1], b2+l[1]*r[2], b3+l[1]*r[3]
			}
			axpyGo(dst[row*dstStride+col:], 1, []float64{a0, a1, a2, a3})
			axpyGo(dst[(row+1)*dstStride+col:], 1, []float64{b0, b1, b2, b3})
		}
	}
}
