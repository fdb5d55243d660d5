package mixture_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/habitcast/habitcast/mixture"
)

func TestBadValuesAreFoundAndPlaced(t *testing.T) {
	clean := locations(9000, 11, 1)
	cleanLogs := logarithms(clean)
	for name, c := range map[string]struct {
		table  mixture.Dense
		value  float64
		column int // −1 fills the row
		want   string
	}{
		"NaN":          {clean, math.NaN(), 10, "column 11: the value is missing or NaN"},
		"infinite":     {clean, math.Inf(1), 0, "column 1: the value is infinite"},
		"negative":     {clean, -1e-300, 9, "column 10: the likelihood -1e-300 is negative"},
		"zero row":     {clean, 0, -1, "zero in every column"},
		"log NaN":      {cleanLogs, math.NaN(), 3, "column 4: the value is missing or NaN"},
		"log infinite": {cleanLogs, math.Inf(1), 3, "column 4: the value is infinite"},
		"log zero row": {cleanLogs, math.Inf(-1), -1, "zero in every column"},
	} {
		for _, row := range []int{130, 8999} { // within the sample that a tall table starts from, and outside it
			d := c.table
			d.Values = slices.Clone(d.Values)
			for column := range d.Columns {
				if column == c.column || c.column < 0 {
					rowOf(d, row)[column] = c.value
				}
			}
			for _, likelihoods := range []mixture.Likelihoods{d, asKernel(d), asSparse(d)} {
				_, err := mixture.Solve(t.Context(), likelihoods, mixture.Options{})
				bad, ok := errors.AsType[*mixture.ValueError](err)
				if !ok || bad.Row != row || bad.Column != c.column || !strings.Contains(err.Error(), c.want) {
					t.Errorf("%s at index %d of a %T: got the error %v", name, row, likelihoods, err)
				}
			}
		}
	}
}

func TestBadShapesAndOptions(t *testing.T) {
	good := fromRows([]float64{1, 2}, []float64{2, 1})
	sparse := func(starts []int, indices ...int32) mixture.Sparse {
		return mixture.Sparse{Columns: 2, Starts: starts, Indices: indices, Values: []float64{1, 1}}
	}
	for want, problem := range map[string]mixture.Problem{
		"no table":                   {},
		"0 rows and 0 columns":       {Likelihoods: mixture.Dense{}},
		"3 values do not fill":       {Likelihoods: mixture.Dense{Rows: 1, Columns: 2, Values: []float64{1, 2, 3}}},
		"no Fill":                    {Likelihoods: mixture.Kernel{Rows: 1, Columns: 1}},
		"starts of the rows":         {Likelihoods: sparse([]int{0, 3, 2}, 0, 1)},
		"1 indices for 2 values":     {Likelihoods: sparse([]int{0, 2}, 0)},
		"row 2 has the index 2":      {Likelihoods: sparse([]int{0, 1, 2}, 0, 2)},
		"row 1 has the index 1":      {Likelihoods: sparse([]int{0, 2}, 1, 1)},
		"there are 1 row weights":    {good, mixture.Options{RowWeights: []float64{1}}},
		"row weight 2 is -1":         {good, mixture.Options{RowWeights: []float64{1, -1}}},
		"every row weight is zero":   {good, mixture.Options{RowWeights: []float64{0, 0}}},
		"starting weight 1 is NaN":   {good, mixture.Options{Start: []float64{math.NaN(), 1}}},
		"the tolerance is NaN":       {good, mixture.Options{Tolerance: math.NaN()}},
		"limit on iterations is -1":  {good, mixture.Options{MaxIterations: -1}},
		"no method number 7":         {good, mixture.Options{Method: 7}},
		"pairwise method would need": {locations(1, 20000, 1), mixture.Options{Method: mixture.Pairwise}},
	} {
		if _, err := mixture.Solve(t.Context(), problem.Likelihoods, problem.Options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}
