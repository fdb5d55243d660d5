package mixture_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/habitcast/habitcast/mixture"
)

func TestSweepsReachTheOptimumOfABand(t *testing.T) {
	const columns, width = 60, 6
	random, table := rand.New(rand.NewPCG(1, 1)), mixture.Sparse{Columns: columns + 1, Starts: []int{0}} // the last column is empty
	options := mixture.Options{Tolerance: 1e-4}
	for range 1000 {
		first := random.IntN(columns - width + 1)
		for column := first; column < first+width; column++ {
			table.Indices, table.Values = append(table.Indices, int32(column)), append(table.Values, math.Exp(2*random.NormFloat64()))
		}
		table.Starts, options.RowWeights = append(table.Starts, len(table.Values)), append(options.RowWeights, 0.1+random.Float64())
	}
	want, err := mixture.Solve(t.Context(), table, options)
	if err != nil {
		t.Fatal(err)
	}
	options.Method = mixture.Sweeps
	got, err := mixture.Solve(t.Context(), table, options)
	if err != nil || got.Iterations != 1 || math.Abs(got.LogLikelihood-want.LogLikelihood) > options.Tolerance {
		t.Errorf("%v after %d iterations, want %v after one; error %v", got.LogLikelihood, got.Iterations, want.LogLikelihood, err)
	}
}
