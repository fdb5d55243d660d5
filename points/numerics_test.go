package points

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/habitcast/habitcast/internal/property"
	"github.com/habitcast/habitcast/internal/simulated/planted"
	"github.com/habitcast/habitcast/internal/vec"
)

func sampleOf(drawn planted.Points) sample {
	rows, width := len(drawn.Labels), len(drawn.Names)
	return sample{vec.View(rows, width, drawn.Values), slices.Repeat([]float64{1}, rows), make([]float64, width)}
}

func span(from, to int) (m members) {
	for row := from; row < to; row++ {
		m.add(int32(row), 1)
	}
	return m
}

func studentOf(mean []float64, spread spread, dof float64) *distmv.StudentsT {
	full := newSpread(len(mean), true)
	full.add(1/dof, spread)
	student, _ := distmv.NewStudentsT(mean, mat.NewSymDense(len(mean), full.Values), dof, nil)
	return student
}

func TestEvaluatorMatchesStudentT(t *testing.T) {
	tilted := component{0.3, []float64{1, -2, 0}, spread{3, []float64{4, 1, -1, 1, 3, 0.5, -1, 0.5, 2}}, 5}
	upright := component{0.7, []float64{0, 3, 1}, spread{3, []float64{30, 90, 10}}, 40}
	points := sampleOf(planted.Mixture{Rows: 20, Columns: 3, Clusters: 1, Noise: 3}.Draw(1)).points
	for _, components := range [][]component{{upright}, {tilted, upright}} {
		newEvaluator(components).each(points, func(first int, _ vec.Matrix, totals []float64) {
			for i, got := range totals {
				want := 0.0
				for _, c := range components {
					want += c.Weight * studentOf(c.Mean, c.Spread, c.Dof).Prob(points.Row(first+i))
				}
				if math.Abs(got-math.Log(want)) > 1e-8 {
					t.Errorf("got %g, want %g", got, math.Log(want))
				}
			}
		})
	}
}

// The marginal likelihood of observations is the product of each one's prediction from those before.
func TestShrinkFollowsTheChainRule(t *testing.T) {
	points := sampleOf(planted.Mixture{Rows: 9, Columns: 3, Clusters: 1, Noise: 3}.Draw(2)).points
	guess := spread{3, []float64{20, 5, 0, 5, 30, -4, 0, -4, 10}}
	want, scatter := 0.0, newSpread(3, true)
	for _, strength := range strengths {
		posterior, logChance := guess.times(strength), 0.0
		for i := range points.Rows {
			logChance += studentOf(make([]float64, 3), posterior, strength+2+float64(i)).LogProb(points.Row(i))
			posterior.addOuter(1, points.Row(i))
		}
		want += math.Exp(logChance) / float64(len(strengths))
	}
	for i := range points.Rows {
		scatter.addOuter(1, points.Row(i))
	}
	if got := shrink(scatter, guess, float64(points.Rows)).evidence; math.Abs(got-math.Log(want)) > 1e-6 {
		t.Errorf("got %g, want %g", got, math.Log(want))
	}
}

func TestUnionOfMomentsEqualsMomentsOfUnion(t *testing.T) {
	s := sampleOf(planted.Mixture{Rows: 1500, Columns: 3, Clusters: 3, Noise: 1}.Draw(3))
	a, b := span(0, 900), span(700, 1500)
	for _, full := range []bool{false, true} {
		got, want := s.moments(a, full).union(s.moments(b, full)), s.moments(a.union(b), full)
		near := func(x, y float64) bool { return math.Abs(x-y) <= 1e-10*math.Abs(y) }
		if got.count != 1700 || !slices.EqualFunc(got.mean, want.mean, near) || !slices.EqualFunc(got.scatter.Values, want.scatter.Values, near) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestLeaveOutMatchesRefitting(t *testing.T) {
	const rows = 30
	s := sampleOf(planted.Mixture{Rows: rows, Columns: 100, Clusters: 1, Noise: 2}.Draw(4))
	logOfFirst := func(of members, leaveOut bool) float64 {
		c := newCluster(of, s.moments(of, false))
		firstPrior(Spherical, s.width()).fit(c)
		e := newEvaluator([]component{c.predictive})
		b := e.evaluate(s.points.Slice(0, 1))
		if leaveOut {
			c.leaveOut(b.logs.Row(0), b.distances.Row(0), e.peaks[0], e.blocks(1)[0])
		}
		return b.logs.Data[0]
	}
	got, plain, want := logOfFirst(span(0, rows), true), logOfFirst(span(0, rows), false), logOfFirst(span(1, rows), false)
	if math.Abs(got-want) > 0.05 || plain-want < 2 {
		t.Errorf("got %g, want %g; without the correction it is %g", got, want, plain)
	}
}

func TestExemplarWeightsAreOptimal(t *testing.T) {
	const variance, tempering = 2.0, 0.5
	s := sampleOf(planted.Mixture{Rows: 60, Columns: 2, Clusters: 3, Noise: 1}.Draw(5))
	pool, err := newCandidates(t.Context(), s, s.size(), isotropic(2, 1))
	if err != nil {
		t.Fatal(err)
	}
	kernels, _, err := pool.exemplars(t.Context(), slices.Repeat([]float64{variance}, s.size()), tempering)
	if err != nil {
		t.Fatal(err)
	}
	kernel := func(centre, point []float64) float64 {
		distance := math.Hypot(centre[0]-point[0], centre[1]-point[1])
		return math.Exp(-tempering * distance * distance / (2 * variance))
	}
	for candidate := range s.size() {
		gradient := 0.0
		for i := range s.size() {
			mixed := 0.0
			for _, c := range kernels {
				mixed += c.Weight * kernel(c.Mean, s.points.Row(i))
			}
			gradient += kernel(s.points.Row(candidate), s.points.Row(i)) / mixed / float64(s.size())
		}
		if gradient > 1+1e-7 {
			t.Errorf("candidate %d has the gradient %g", candidate, gradient)
		}
	}
}

func TestLocalVarianceIsTheMeanOverNeighbours(t *testing.T) {
	s := sample{vec.View(4, 1, []float64{0, 1, 3, 7}), []float64{1, 1, 1, 1}, []float64{0}}
	pool, _ := newCandidates(t.Context(), s, 4, isotropic(1, 1))
	got, err := pool.localVariances(t.Context(), 2)
	if err != nil || !slices.Equal(got[0], []float64{5, 2.5, 6.5, 26}) || !slices.Equal(pool.nearest, []float64{1, 1, 4, 16}) {
		t.Errorf("got %v and %v: %v", got, pool.nearest, err)
	}
}

func TestSmallestAgreesWithSorting(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.SampledFrom([]float64{0, 1, 2, 3, 4, 5, 6}), 1, 30).Draw(t, "values")
		count := rapid.IntRange(1, len(values)).Draw(t, "count")
		want := slices.Sorted(slices.Values(values))[:count]
		if got := slices.Sorted(slices.Values(smallest(values, count))); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestQuantilesInvertTheDensity(t *testing.T) {
	components := []studentT{{0.5, -3, 0.1, 4}, {0.2, 0, 2, 60}, {0.2, 40, 1, gaussianDof}, {0.1, 41, 3, gaussianDof}}
	mixed := newOutcome(len(components))
	for _, c := range components {
		mixed.add(c)
	}
	for _, level := range []float64{0.001, 0.25, 0.69, 0.71, 0.999} {
		at, got := mixed.quantiles()(level), 0.0
		for _, c := range components {
			density := distuv.StudentsT{Mu: c.centre, Sigma: c.scale, Nu: c.dof}.Prob
			low, high := min(at, c.centre), max(at, c.centre)
			got += c.weight * (0.5 + math.Copysign(quad.Fixed(density, low, high, 2000, nil, 0), at-c.centre))
		}
		if math.Abs(got-level) > 1e-5 {
			t.Errorf("%g has %g below it, not %g", at, got, level)
		}
	}
}
