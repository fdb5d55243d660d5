package mixture_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/habitcast/habitcast/internal/property"
	"github.com/habitcast/habitcast/mixture"
)

func TestKnownOptima(t *testing.T) {
	for name, c := range map[string]struct {
		table            mixture.Dense
		rowWeights, want []float64
	}{
		"shares of counts":  {fromRows([]float64{1, 0}, []float64{5, 0}, []float64{0, 1}), nil, []float64{2.0 / 3, 1.0 / 3}},
		"row weights":       {fromRows([]float64{1, 0}, []float64{0, 1}), []float64{1e308, 1e308 / 3}, []float64{0.75, 0.25}},
		"overlap":           {fromRows([]float64{3, 1}, []float64{1, 2}), nil, []float64{0.75, 0.25}},
		"one row":           {fromRows([]float64{1, 3, 2}), nil, []float64{0, 1, 0}},
		"one column":        {fromRows([]float64{2}, []float64{7}), nil, []float64{1}},
		"zero column":       {fromRows([]float64{3, 0, 1}, []float64{1, 0, 2}), nil, []float64{0.75, 0, 0.25}},
		"extreme scales":    {fromRows([]float64{3e-300, 1e-300}, []float64{8e307, 16e307}), nil, []float64{0.75, 0.25}},
		"subnormal":         {fromRows([]float64{3 * 5e-324, 5e-324}, []float64{1, 2}), nil, []float64{0.75, 0.25}},
		"zero row left out": {fromRows([]float64{3, 1}, []float64{0, 0}, []float64{1, 2}), []float64{1, 0, 1}, []float64{0.75, 0.25}},
	} {
		for form, likelihoods := range forms(c.table) {
			for _, method := range []mixture.Method{mixture.Newton, mixture.EM, mixture.Pairwise, mixture.Sweeps} {
				t.Run(name+"/"+form+"/"+method.String(), func(t *testing.T) {
					result := solve(t, likelihoods, mixture.Options{RowWeights: c.rowWeights, Method: method})
					requireOptimal(t, c.table, c.rowWeights, result)
					if !floats.EqualApprox(result.Weights, c.want, 1e-6) {
						t.Errorf("weights %v, want %v", result.Weights, c.want)
					}
				})
			}
		}
	}
}

func TestHardTables(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	smooth := locations(300, 40, 1)
	for name, d := range map[string]mixture.Dense{
		"tall":          locations(9000, 60, 1),
		"very narrow":   locations(400, 700, 0.01),
		"more columns":  tabulate(20, 1500, func(_, _ int) float64 { return math.Pow(random.ExpFloat64(), 3) }),
		"equal columns": tabulate(300, 120, func(row, column int) float64 { return rowOf(smooth, row)[column%40] }),
		"nearly equal":  tabulate(200, 50, func(_, _ int) float64 { return 1 + 1e-6*random.Float64() }),
		"near identity": tabulate(300, 300, func(row, column int) float64 { return math.Pow(1e-4*random.Float64(), math.Abs(float64(row-column))) }),
		"one rare row": tabulate(9000, 30, func(row, column int) float64 {
			if (row == 77) != (column == 29) {
				return 1e-200
			}
			return random.Float64()
		}),
	} {
		for form, likelihoods := range forms(d) {
			t.Run(name+"/"+form, func(t *testing.T) { requireOptimal(t, d, nil, solve(t, likelihoods, mixture.Options{})) })
		}
	}
}

// band has a support too large for the Hessian to be formed.
func band() mixture.Dense {
	const columns = 1400
	random := rand.New(rand.NewPCG(5, 6))
	return tabulate(1500, columns, func(row, column int) float64 {
		if distance := math.Abs(float64(row%columns - column)); distance < 3 {
			return random.Float64() * math.Pow(0.2, distance)
		}
		return 0
	})
}

func TestALargeSupport(t *testing.T) {
	d := band()
	for _, likelihoods := range []mixture.Likelihoods{d, asSparse(d)} {
		result := solve(t, likelihoods, mixture.Options{})
		requireOptimal(t, d, nil, result)
		if support := floats.Count(func(weight float64) bool { return weight > 0 }, result.Weights); support <= 1000 {
			t.Errorf("the support has only %d columns", support)
		}
	}
}

func TestRandomProblemsReachTheOptimum(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		spread := rapid.SampledFrom([]float64{0.01, 1, 5, 100})
		cells, rows, starts := spread.Draw(t, "cells"), rapid.Float64Range(0, 6).Draw(t, "rows"), spread.Draw(t, "starts")
		zeros := rapid.SampledFrom([]float64{0, 0.5, 0.95}).Draw(t, "zeros")
		draw := func(count int, spread float64) []float64 {
			values := make([]float64, count)
			for i := range values {
				if random.Float64() >= zeros {
					values[i] = math.Exp(spread * random.NormFloat64())
				}
			}
			values[random.IntN(count)] = 1
			return values
		}
		d := mixture.Dense{Rows: 1 + random.IntN(80), Columns: 1 + random.IntN(80)}
		for range d.Rows {
			d.Values = append(d.Values, draw(d.Columns, cells)...)
		}
		options := mixture.Options{RowWeights: draw(d.Rows, rows)}
		if rapid.Bool().Draw(t, "warm") {
			options.Start = draw(d.Columns, starts)
		}
		for form, likelihoods := range forms(d) {
			result, err := mixture.Solve(context.Background(), likelihoods, options)
			if err != nil {
				t.Fatalf("%s: %v", form, err)
			}
			requireOptimal(t, d, options.RowWeights, result)
		}
	})
}

func TestEveryStopReportsTheTrueGap(t *testing.T) {
	smooth, narrow := locations(500, 200, 1), locations(300, 400, 0.01)
	corner := append([]float64{1}, make([]float64, narrow.Columns-1)...)
	for name, c := range map[string]struct {
		table   mixture.Dense
		options mixture.Options
		want    mixture.Stop
	}{
		"EM to a loose gap":   {smooth, mixture.Options{Method: mixture.EM, Tolerance: 1e-3}, mixture.Converged},
		"EM from a corner":    {narrow, mixture.Options{Method: mixture.EM, Tolerance: 1e-3, Start: corner}, mixture.Converged},
		"EM cut short":        {smooth, mixture.Options{Method: mixture.EM, MaxIterations: 7}, mixture.IterationLimit},
		"pairwise":            {smooth, mixture.Options{Method: mixture.Pairwise}, mixture.Stalled},
		"rows not yet served": {narrow, mixture.Options{MaxIterations: 1}, mixture.IterationLimit},
	} {
		t.Run(name, func(t *testing.T) {
			result, best := solve(t, c.table, c.options), solve(t, c.table, mixture.Options{})
			requireHonest(t, c.table, nil, result)
			if result.Stop != c.want {
				t.Errorf("%s at gap %v, want %s", result.Stop, result.Gap, c.want)
			}
			if loss := best.LogLikelihood - result.LogLikelihood; loss > result.Gap+1e-12 || loss < -best.Gap-1e-12 {
				t.Errorf("%v below the optimum, with a gap of %v", loss, result.Gap)
			}
		})
	}
}

func TestAToleranceBelowRoundingEndsEarly(t *testing.T) {
	result := solve(t, locations(300, 400, 0.01), mixture.Options{Tolerance: 1e-30})
	if result.Gap > 1e-12 || result.Gap > 0 && result.Stop != mixture.Stalled {
		t.Errorf("%s at gap %v after %d iterations", result.Stop, result.Gap, result.Iterations)
	}
}

func TestAWarmStartSavesIterations(t *testing.T) {
	d := locations(2000, 300, 0.3)
	cold := solve(t, d, mixture.Options{})
	if again := solve(t, d, mixture.Options{Start: cold.Weights}); again.Iterations != 0 {
		t.Errorf("%d iterations from the optimum", again.Iterations)
	}
	rowWeights := slices.Repeat([]float64{1, 1.001}, d.Rows/2)
	warm := solve(t, d, mixture.Options{Start: cold.Weights, RowWeights: rowWeights})
	requireOptimal(t, d, rowWeights, warm)
	if warm.Iterations >= cold.Iterations {
		t.Errorf("%d iterations from nearby, and %d from nothing", warm.Iterations, cold.Iterations)
	}
}

func TestThreadsChangeNoBitAndTheTableIsLeftAlone(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	logs := logarithms(locations(9000, 100, 0.5))
	before := slices.Clone(logs.Values)
	for _, likelihoods := range []mixture.Likelihoods{logs, band()} {
		runtime.GOMAXPROCS(1)
		want := solve(t, likelihoods, mixture.Options{})
		runtime.GOMAXPROCS(5)
		if got := solve(t, likelihoods, mixture.Options{}); !reflect.DeepEqual(got, want) {
			t.Errorf("gap %v on five threads, and %v on one", got.Gap, want.Gap)
		}
	}
	if !slices.Equal(logs.Values, before) {
		t.Error("the table changed")
	}
}

func TestSolveAllAgreesWithSolve(t *testing.T) {
	var problems []mixture.Problem
	for rows := 1; rows < 30; rows++ {
		problems = append(problems, mixture.Problem{Likelihoods: locations(rows, 100, 0.5)})
	}
	results, err := mixture.SolveAll(t.Context(), problems)
	if err != nil {
		t.Fatal(err)
	}
	for i, problem := range problems {
		if !reflect.DeepEqual(results[i], solve(t, problem.Likelihoods, problem.Options)) {
			t.Errorf("problem %d differs", i+1)
		}
	}
	problems[20].Likelihoods = fromRows([]float64{0})
	if _, err := mixture.SolveAll(t.Context(), problems); err == nil || !strings.HasPrefix(err.Error(), "problem 21: row 1:") {
		t.Errorf("got the error %v", err)
	}
}

func TestCancellingStopsEveryMethod(t *testing.T) {
	for _, method := range []mixture.Method{mixture.Newton, mixture.EM, mixture.Pairwise, mixture.Sweeps} {
		ctx, cancel := context.WithCancel(t.Context())
		kernel := asKernel(locations(100, 50, 1))
		var calls atomic.Int32
		fill := kernel.Fill
		kernel.Fill = func(dst []float64, from, to int, columns []int) {
			if fill(dst, from, to, columns); calls.Add(1) == 2 {
				cancel()
			}
		}
		if _, err := mixture.Solve(ctx, kernel, mixture.Options{Method: method}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got the error %v", method, err)
		}
		cancel()
	}
}
