package vec

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// randomSteps returns steps and the dense matrix that they stand for.
func randomSteps(random *rand.Rand, rows, cols int) (Steps, Matrix) {
	var steps Steps
	dense, values := NewMatrix(rows, cols), make([]float64, cols)
	for row := range rows {
		for range 1 + random.IntN(4) {
			column, delta := random.IntN(cols), float32(random.NormFloat64())
			steps.Columns, steps.Deltas = append(steps.Columns, uint16(column)), append(steps.Deltas, delta)
			values[column] += float64(delta)
		}
		steps.Columns[len(steps.Columns)-1] += RowEnd
		copy(dense.Row(row), values)
	}
	return steps, dense
}

func TestStepsMatchTheDenseMatrix(t *testing.T) {
	forEachSet(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(3, 4))
		for trial := range 4 * longestTail {
			rows, cols, width := 1+trial/4, 1+random.IntN(20), []int{1, 3, Lanes, Lanes}[trial%4]
			steps, dense := randomSteps(random, rows, cols)
			w, r := normals(random, cols*width), normals(random, rows*width)
			if trial%8 == 7 {
				r[random.IntN(len(r))] = specialValues[0]
			}
			scales, product, transposed := make([]float32, rows), make([]float64, rows*width), make([]float64, cols*width)
			for row := range rows {
				scales[row] = random.Float32()
				for cell := range transposed {
					col, lane := cell/width, cell%width
					product[row*width+lane] += dense.Row(row)[col] * w[cell]
					transposed[cell] += dense.Row(row)[col] * float64(scales[row]) * r[row*width+lane]
				}
			}

			got := View(rows, width, guarded(t, make([]float64, rows*width)))
			MulSteps(got, steps, View(cols, width, guarded(t, w)))
			requireClose(t, "MulSteps", got.Data, product, 1e-12)

			sums, plain := View(rows, width, guarded(t, r)), slices.Clone(r)
			SuffixSums(sums, scales)
			suffixSumsGo(plain, scales, width)
			requireClose(t, "SuffixSums", sums.Data, plain, 1e-13)
			if trial%8 != 7 {
				got = View(cols, width, guarded(t, make([]float64, cols*width)))
				AddStepsTMul(got, steps, sums)
				requireClose(t, "AddStepsTMul", got.Data, transposed, 1e-11)
			}
		}
	})
}

func TestStepsGramMatchesTheDenseMatrix(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	const rows, cols = 60, 11
	steps, dense := randomSteps(random, rows, cols)
	weights, want := normals(random, rows), NewMatrix(cols, cols)
	AddGram(want, dense, weights)
	MirrorLower(want)

	SuffixSums(View(rows, 1, weights), slices.Repeat([]float32{1}, rows))
	halves, got := NewMatrix(cols, cols), make([]float64, cols*cols)
	AddStepsGram(halves, steps, weights, make([]float64, cols))
	for cell := range got {
		got[cell] = halves.Data[cell] + halves.Row(cell % cols)[cell/cols]
	}
	requireClose(t, "AddStepsGram", got, want.Data, 1e-11)
	for _, from := range []int{0, 1, 20} {
		part := steps.Cursor(cols).Rows(from, from+5).Cursor(cols)
		for row := range 5 {
			requireClose(t, "Rows", part.Row(row), dense.Row(from+row), 1e-6)
		}
		if left := len(part.rest.Columns); left > 0 {
			t.Errorf("%d steps follow the last row", left)
		}
	}
	cursor := steps.Cursor(cols)
	for _, row := range []int{0, 0, 1, 7, rows - 1} {
		requireClose(t, "Cursor", cursor.Row(row), dense.Row(row), 0)
	}
}
