package vec

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// guardedMatrix returns random values with guards between the rows and around them.
func guardedMatrix(t *testing.T, random *rand.Rand, rows, cols int) Matrix {
	t.Helper()
	stride := cols + random.IntN(3)
	m := Matrix{rows, cols, stride, guarded(t, normals(random, rows*stride))}
	isGap := func(index int) bool { return index%stride >= cols }
	for i := range m.Data {
		if isGap(i) {
			m.Data[i] = math.Float64frombits(guard)
		}
	}
	t.Cleanup(func() {
		for i, v := range m.Data {
			if isGap(i) && math.Float64bits(v) != guard {
				t.Fatalf("%v was written between the rows of a %d×%d matrix", v, rows, cols)
			}
		}
	})
	return m
}

// forEachShape covers every edge of the row groups, tiles and panels.
func forEachShape(t *testing.T, test func(t *testing.T, random *rand.Rand, a Matrix)) {
	t.Helper()
	forEachSet(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(7, 8))
		shapes := [][2]int{{panelDepth + 3, 50}, {panelWidth + 5, panelDepth + 17}}
		for cols := 1; cols <= 50; cols++ {
			for _, rows := range []int{0, 1, 2, 3, 4, 9} {
				shapes = append(shapes, [2]int{rows, cols})
			}
		}
		for _, shape := range shapes {
			test(t, random, guardedMatrix(t, random, shape[0], shape[1]))
		}
	})
}

func TestMatrixTimesVector(t *testing.T) {
	forEachShape(t, func(t *testing.T, random *rand.Rand, a Matrix) {
		x, r := guarded(t, normals(random, a.Cols)), guarded(t, normals(random, a.Rows))
		wantRows, wantCols := make([]float64, a.Rows), slices.Clone(x)
		for row := range a.Rows {
			for col, v := range a.Row(row) {
				wantRows[row] += v * x[col]
				wantCols[col] += v * r[row]
			}
		}
		gotRows, gotCols := guarded(t, r), guarded(t, x)
		MatVec(gotRows, a, x)
		AddMatTVec(gotCols, a, r)
		requireClose(t, "MatVec", gotRows, wantRows, 1e-13)
		requireClose(t, "AddMatTVec", gotCols, wantCols, 1e-13)
	})
}

func TestAddGram(t *testing.T) {
	forEachShape(t, func(t *testing.T, random *rand.Rand, a Matrix) {
		w, got := guarded(t, normals(random, a.Rows)), guardedMatrix(t, random, a.Cols, a.Cols)
		MirrorLower(got)
		want := Matrix{got.Rows, got.Cols, got.Stride, slices.Clone(got.Data)}
		for row := range a.Rows {
			for i, v := range a.Row(row) {
				axpyGo(want.Row(i), v*w[row], a.Row(row))
			}
		}
		AddGram(got, a, w)
		MirrorLower(got)
		requireClose(t, fmt.Sprintf("%d×%d", a.Rows, a.Cols), got.Data, want.Data, 1e-12)
	})
}

func TestMatMulT(t *testing.T) {
	forEachShape(t, func(t *testing.T, random *rand.Rand, a Matrix) {
		b := guardedMatrix(t, random, a.Rows+random.IntN(30), a.Cols)
		got, want := guardedMatrix(t, random, a.Rows, b.Rows), make([]float64, b.Rows)
		MatMulT(got, a, b)
		for row := range a.Rows {
			matVecGo(want, b.Data, b.Stride, a.Row(row))
			requireClose(t, fmt.Sprintf("%d×%d by %d", a.Rows, a.Cols, b.Rows), got.Row(row), want, 1e-12)
		}
	})
}

func TestAShortMatrixPanicsBeforeTheAssemblyRuns(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	MatVec(make([]float64, 3), Matrix{3, 4, 4, make([]float64, 11)}, make([]float64, 4))
}
