package mixture_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/habitcast/habitcast/mixture"
)

func tabulate(rows, columns int, value func(row, column int) float64) mixture.Dense {
	d := mixture.Dense{Rows: rows, Columns: columns}
	for row := range rows {
		for column := range columns {
			d.Values = append(d.Values, value(row, column))
		}
	}
	return d
}

func fromRows(rows ...[]float64) mixture.Dense {
	return mixture.Dense{Rows: len(rows), Columns: len(rows[0]), Values: slices.Concat(rows...)}
}

func rowOf(d mixture.Dense, row int) []float64 { return d.Values[row*d.Columns:][:d.Columns] }

// locations holds Gaussian kernels of the given width on a grid from −5 to 5, for three groups of points.
func locations(rows, columns int, width float64) mixture.Dense {
	random, x := rand.New(rand.NewPCG(1, 2)), 0.0
	return tabulate(rows, columns, func(_, column int) float64 {
		if column == 0 {
			x = min(max(float64(3*random.IntN(3)-3)+random.NormFloat64(), -5), 5)
		}
		distance := (x + 5 - 10*float64(column)/float64(columns-1)) / width
		return math.Exp(-distance * distance / 2)
	})
}

func logarithms(d mixture.Dense) mixture.Dense {
	logs := tabulate(d.Rows, d.Columns, func(row, column int) float64 {
		fraction, exponent := math.Frexp(rowOf(d, row)[column]) // right for subnormal numbers too
		return math.Log(fraction) + float64(exponent)*math.Ln2
	})
	logs.Log = true
	return logs
}

func asKernel(d mixture.Dense) mixture.Kernel {
	return mixture.Kernel{Rows: d.Rows, Columns: d.Columns, Log: d.Log, Fill: func(dst []float64, from, to int, columns []int) {
		if columns == nil {
			copy(dst, d.Values[from*d.Columns:to*d.Columns])
		}
		for row := from; row < to; row++ {
			for i, column := range columns {
				dst[(row-from)*len(columns)+i] = rowOf(d, row)[column]
			}
		}
	}}
}

func asSparse(d mixture.Dense) mixture.Sparse {
	s := mixture.Sparse{Columns: d.Columns, Starts: []int{0}, Log: d.Log}
	for row := range d.Rows {
		for column, v := range rowOf(d, row) {
			if d.Log && !math.IsInf(v, -1) || !d.Log && v != 0 {
				s.Indices, s.Values = append(s.Indices, int32(column)), append(s.Values, v)
			}
		}
		s.Starts = append(s.Starts, len(s.Values))
	}
	return s
}

// forms returns the same likelihoods in each form that Solve takes.
func forms(d mixture.Dense) map[string]mixture.Likelihoods {
	logs := logarithms(d)
	return map[string]mixture.Likelihoods{
		"dense": d, "kernel": asKernel(d), "sparse": asSparse(d),
		"log dense": logs, "log kernel": asKernel(logs), "log sparse": asSparse(logs),
	}
}

// certificate computes the gap and the log-likelihood from their definitions.
func certificate(d mixture.Dense, rowWeights, weights []float64) (gap, logLikelihood float64) {
	gradient, total := make([]float64, d.Columns), 0.0
	for row := range d.Rows {
		count, mixed, top := 1.0, 0.0, slices.Max(rowOf(d, row))
		if rowWeights != nil {
			count = rowWeights[row]
		}
		if count == 0 {
			continue
		}
		for column, v := range rowOf(d, row) {
			mixed += weights[column] * (v / top)
		}
		for column, v := range rowOf(d, row) {
			gradient[column] += count * (v / top) / mixed
		}
		fraction, exponent := math.Frexp(top)
		logLikelihood += count * (math.Log(mixed*fraction) + float64(exponent)*math.Ln2)
		total += count
	}
	return slices.Max(gradient)/total - 1, logLikelihood / total
}

// failer is a testing.T or a rapid.T.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// requireHonest checks that a result is on the simplex, and that its figures are those of its weights.
func requireHonest(t failer, d mixture.Dense, rowWeights []float64, r mixture.Result) {
	t.Helper()
	total := 0.0
	for _, weight := range r.Weights {
		total += weight
	}
	if len(r.Weights) != d.Columns || slices.Min(r.Weights) < 0 || !(math.Abs(total-1) < 1e-12) {
		t.Fatalf("the weights are not on the simplex: %v", r.Weights)
	}
	gap, logLikelihood := certificate(d, rowWeights, r.Weights)
	if !(math.Abs(r.Gap-gap) <= 1e-11*(1+gap)) || !(math.Abs(r.LogLikelihood-logLikelihood) <= 1e-11*(1+math.Abs(logLikelihood))) {
		t.Fatalf("claimed gap %v and log-likelihood %v, but they are %v and %v", r.Gap, r.LogLikelihood, gap, logLikelihood)
	}
}

func requireOptimal(t failer, d mixture.Dense, rowWeights []float64, r mixture.Result) {
	t.Helper()
	requireHonest(t, d, rowWeights, r)
	if r.Stop != mixture.Converged || r.Gap > mixture.DefaultTolerance {
		t.Fatalf("%s at gap %v after %d iterations", r.Stop, r.Gap, r.Iterations)
	}
}

func solve(t *testing.T, likelihoods mixture.Likelihoods, options mixture.Options) mixture.Result {
	t.Helper()
	result, err := mixture.Solve(t.Context(), likelihoods, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}
