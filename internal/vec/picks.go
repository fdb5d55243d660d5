package vec

// Pick is an entry of a sparse vector over the rows of a matrix. The row must exist. It is an alias
// because the generator of the assembly knows no named types.
type Pick = struct {
	Row    int
	Weight float64
}

// AddPicked adds Σ Weight × a.Row(Row) to dst.
func AddPicked(dst []float64, a Matrix, picks []Pick) {
	addPicked(dst[:a.Cols], a.Data, a.Stride, picks)
}

func addPickedGo(dst, a []float64, stride int, picks []Pick) {
	for _, pick := range picks {
		axpyGo(dst, pick.Weight, a[pick.Row*stride:][:len(dst)])
	}
}

// AddToPicked adds Weight × x to each a.Row(Row).
func AddToPicked(a Matrix, picks []Pick, x []float64) {
	addToPicked(a.Data, a.Stride, picks, x[:a.Cols])
}

func addToPickedGo(a []float64, stride int, picks []Pick, x []float64) {
	for _, pick := range picks {
		axpyGo(a[pick.Row*stride:][:len(x)], pick.Weight, x)
	}
}
