package lasso_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/habitcast/habitcast/internal/lasso"
	"github.com/habitcast/habitcast/internal/property"
	"github.com/habitcast/habitcast/internal/vec"
)

type problem struct {
	features          vec.Matrix
	counts, exposures []float64
}

// plant draws counts from a Poisson regression. Neighbouring features are alike, as nested windows are.
func plant(seed uint64, rows int, weights []float64) problem {
	source := rand.NewPCG(seed, 1)
	random := rand.New(source)
	p := problem{vec.NewMatrix(rows, len(weights)), make([]float64, rows), make([]float64, rows)}
	for row := range rows {
		x, total := p.features.Row(row), 0.0
		for j := range x {
			if j%4 == 0 {
				total = 0
			}
			total += float64(random.IntN(5) / 3)
			x[j] = total / (1 + total)
		}
		p.exposures[row] = 0.1 + random.ExpFloat64()
		p.counts[row] = distuv.Poisson{Lambda: p.exposures[row] * math.Exp(vec.Dot(x, weights)-1), Src: source}.Rand()
	}
	p.counts[0]++
	return p
}

func (p problem) sample() lasso.Sample { return lasso.DenseSample(p.features, p.counts, p.exposures) }

// violation checks the optimality conditions from their definition, the intercept's included.
func (p problem) violation(fit lasso.Fit, factors []float64) float64 {
	gradient, excess := make([]float64, p.features.Cols), 0.0
	for row, count := range p.counts {
		x := p.features.Row(row)
		residual := (p.exposures[row]*math.Exp(fit.Intercept+floats.Dot(x, fit.Weights)) - count) / floats.Sum(p.counts)
		floats.AddScaled(gradient, residual, x)
		excess += residual
	}
	worst := math.Abs(excess)
	for j, g := range gradient {
		if penalty := factors[j] * fit.Penalty; fit.Weights[j] == 0 {
			worst = max(worst, math.Abs(g)-penalty)
		} else {
			worst = max(worst, math.Abs(g+math.Copysign(penalty, fit.Weights[j])))
		}
	}
	return worst / fit.Penalty
}

func TestEveryFitOnAPathIsOptimal(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		weights := rapid.SliceOfN(rapid.Float64Range(-1, 1), 1, 14).Draw(t, "weights")
		factors := rapid.SliceOfN(rapid.SampledFrom([]float64{1, 1, 1, 0.1, math.Inf(1)}), len(weights), len(weights)).Draw(t, "factors")
		p := plant(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(3, 600).Draw(t, "rows"), weights)
		if len(weights) > 2 && rapid.Bool().Draw(t, "repeated and constant features") {
			for row := range p.counts {
				p.features.Row(row)[1], p.features.Row(row)[2] = p.features.Row(row)[0], 1
			}
		}
		path := lasso.Path{Factors: factors, Penalties: lasso.Geometric(1, 1e-3, 7), Relative: true}
		fits, err := lasso.Solve(t.Context(), lasso.Poisson{Train: p.sample()}, path)
		if err != nil || len(fits[0]) != 7 || floats.Norm(fits[0][0].Weights, 1) != 0 {
			t.Fatalf("got %v, %v", fits, err)
		}
		for _, fit := range fits[0] {
			if violation := p.violation(fit, factors); !fit.Converged || !(violation <= 1.05*lasso.DefaultTolerance) {
				t.Fatalf("violation %g in %+v", violation, fit)
			}
		}
	})
}

func TestSelectRecoversPlantedWeights(t *testing.T) {
	truth := make([]float64, 44)
	truth[0], truth[6], truth[21] = 1, -0.8, 0.6
	all, early, late := plant(1, 60000, truth), plant(1, 45000, truth), plant(2, 15000, truth)
	fits, err := lasso.Select(t.Context(), lasso.Poisson{Train: early.sample(), HeldOut: late.sample()}, lasso.Poisson{Train: all.sample()}, lasso.Task{})
	if err != nil {
		t.Fatal(err)
	}
	if worst := floats.Distance(fits[0].Weights, truth, math.Inf(1)); worst > 0.1 || !fits[0].Converged {
		t.Errorf("weights are off by %g: %v", worst, fits[0].Weights)
	}
}

func TestSelectKeepsNothingOfNoise(t *testing.T) {
	none := make([]float64, 12)
	early, late := plant(3, 3000, none), plant(4, 1000, none)
	fits, err := lasso.Select(t.Context(), lasso.Poisson{Train: early.sample(), HeldOut: late.sample()}, lasso.Poisson{Train: early.sample()}, lasso.Task{})
	if err != nil || !slices.Equal(fits[0].Weights, none) {
		t.Errorf("got %v, %v", fits, err)
	}
}

// With uncorrelated features of unit variance, the lasso shrinks each least-squares weight by the penalty.
func TestSquaresMatchSoftThresholding(t *testing.T) {
	spread := lasso.NewSpread(3)
	for _, x := range [][2]float64{{1, 1}, {1, -1}, {-1, 1}, {-1, -1}} {
		row := []float64{x[0], x[1], 5 + 2*x[0] - 0.25*x[1]}
		spread.AddRows(vec.View(1, 3, row), []float64{1})
	}
	fits, err := lasso.Solve(t.Context(), lasso.Squares{Train: spread}, lasso.Path{Penalties: []float64{0.5}})
	if err != nil {
		t.Fatal(err)
	}
	if fit := fits[0][0]; !floats.EqualApprox(append(fit.Weights, fit.Intercept), []float64{1.5, 0, 5}, 1e-4) {
		t.Errorf("got %+v", fit)
	}
}
