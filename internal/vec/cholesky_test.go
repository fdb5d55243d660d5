package vec

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestCholeskySolvesAfterLosingAVariable(t *testing.T) {
	var factor Cholesky
	for _, row := range [][]float64{{4}, {1, 3}, {2, -1, 5}} {
		if !factor.Grow(slices.Clone(row), 0) {
			t.Fatalf("the row %v was refused", row)
		}
	}
	factor.Remove(0)
	x := []float64{3*1 - 1*2, -1*1 + 5*2}
	if factor.Solve(x); !floats.EqualApprox(x, []float64{1, 2}, 1e-14) {
		t.Errorf("the solution is %v, want 1 and 2", x)
	}
	if factor.Grow([]float64{3, -1, 2}, 0) {
		t.Error("an indefinite matrix was accepted")
	}
}
