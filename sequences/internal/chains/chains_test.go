package chains

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/simulated/clicks"
	"github.com/habitcast/habitcast/internal/vec"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func planted(p clicks.Population, users, steps int) (shard.Slice[Shard], Alphabet) {
	drawn, _ := p.Draw(users, steps, 1)
	var cutter Cutter
	var shards shard.Slice[Shard]
	for user, names := range drawn {
		var sequence Sequence
		for _, name := range names {
			sequence.Events = append(sequence.Events, Symbol(slices.Index(p.Symbols, name)))
		}
		if cutter.Add(sequence) || user == users-1 {
			shards = append(shards, cutter.Cut())
		}
	}
	return shards, Alphabet{Size: len(p.Symbols) + 1}
}

func training(tb testing.TB, p clicks.Population, users, steps int) *Training {
	tb.Helper()
	source, alphabet := planted(p, users, steps)
	return must(Prepare(tb.Context(), source, alphabet))
}

// The steps are taken here without Refit, which would take back one that fell. Each pass infers
// the proportions afresh and stops at the inner tolerance, which may cost a little.
func TestTheObjectiveNeverFalls(t *testing.T) {
	data := training(t, clicks.Random(8, 3, 0.3, 1), 300, 30)
	for _, method := range []Method{SingleCause, MAP, Variational} {
		start := data.perturbed(3)
		pass, first, last := expectPass{method, data.chainsOf(start.Counts, 3), start.Prior}, 0.0, math.Inf(-1)
		for step := range 40 {
			e := must(data.expect(t.Context(), pass))
			if !(e.Objective >= last-tolerance) {
				t.Errorf("method %d: step %d lowered the objective from %v to %v", method, step, last, e.Objective)
			}
			if last, pass = e.Objective, data.maximise(pass, e); step == 0 {
				first = last
			}
		}
		fitted := must(data.Fit(t.Context(), method, 3, 200))
		if last < first+0.1 || !slices.IsSorted(fitted.Objectives) || slices.Max(fitted.Objectives) < last-0.01 {
			t.Errorf("method %d: plain steps went from %v to %v, and the fit through %v", method, first, last, fitted.Objectives)
		}
	}
}

func TestObjectivesAgainstQuadrature(t *testing.T) {
	chains, alpha := []float64{0.7, 0.1, 0.2, 0.3, 0.1, 0.6}, []float64{2, 3}
	user := Counted{Pairs: []int32{0, 1, 2}, Users: []CountedUser{{0, 3, 1}}, Cells: []Cell{{0, 4}, {1, 1}, {2, 3}}}
	likelihood := func(share float64) float64 {
		product := 1.0
		for _, cell := range user.Cells {
			product *= math.Pow(share*chains[2*cell.Pair]+(1-share)*chains[2*cell.Pair+1], float64(cell.Count))
		}
		return product
	}
	objective := func(method Method, prior []float64) float64 {
		table := slices.Clone(chains)
		if method == SingleCause {
			vec.Log(table, table)
		}
		return must(expectPass{method, table, prior}.Run(t.Context(), user)).Objective
	}
	density := distuv.Beta{Alpha: alpha[0], Beta: alpha[1]}.Prob
	evidence := math.Log(quad.Fixed(func(x float64) float64 { return density(x) * likelihood(x) }, 0, 1, 50, nil, 0))
	if bound := objective(Variational, alpha); bound > evidence || bound < evidence-0.3 {
		t.Errorf("the bound is %v, and the evidence %v", bound, evidence)
	}
	if got, want := objective(SingleCause, []float64{0.4, 0.6}), math.Log(0.4*likelihood(1)+0.6*likelihood(0)); math.Abs(got-want) > 1e-12 {
		t.Errorf("the single cause has %v, want %v", got, want)
	}
	highest := 0.0
	for i := range 1001 {
		highest = max(highest, likelihood(float64(i)/1000))
	}
	if got := objective(MAP, alpha); math.Abs(got-math.Log(highest)) > 1e-4 {
		t.Errorf("MAP has %v, want %v", got, math.Log(highest))
	}
}

// inferPlainly is the inference of Blei, Ng and Jordan (2003), one user at a time.
func inferPlainly(alpha []float64, table vec.Matrix, cells []Cell) []float64 {
	weights := slices.Repeat([]float64{1}, len(alpha))
	for step := 1; ; step++ {
		next, shares := slices.Clone(alpha), make([]float64, len(alpha))
		for _, cell := range cells {
			for k, likelihood := range table.Row(int(cell.Pair)) {
				shares[k] = likelihood * math.Exp(mathext.Digamma(weights[k]))
			}
			floats.AddScaled(next, float64(cell.Count)/floats.Sum(shares), shares)
		}
		if step == innerSteps || step > 1 && floats.Distance(next, weights, 1) < innerTolerance*float64(len(alpha)) {
			return next
		}
		weights = next
	}
}

func TestLanesGiveEachUserTheirOwnAnswer(t *testing.T) {
	data := training(t, clicks.Random(10, 5, 0.3, 2), 100, 15)
	estimate := must(data.Fit(t.Context(), Variational, 5, 10))
	chains, counted := data.chainsOf(estimate.Counts, 5), must(data.Shards.Load(0))
	table, settled := vec.NewMatrix(len(counted.Pairs), 5), 0
	for i, pair := range counted.Pairs {
		copy(table.Row(i), chains[pair*5:])
	}
	infer(Variational, estimate.Prior, vec.View(len(chains)/5, 5, chains), counted, func(in *inference, lane int) {
		got, want := column(make([]float64, 5), in.weights, lane), inferPlainly(estimate.Prior, table, counted.cellsOf(in.user[lane]))
		if settled++; !floats.EqualApprox(got, want, 1e-5) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
	if settled != len(counted.Users) {
		t.Errorf("%d of %d users settled", settled, len(counted.Users))
	}
}

func TestLogGamma(t *testing.T) {
	x := []float64{0.01, 0.5, 1, 2, 7.3, 1e3, 1e9}
	for i, got := range logGamma(x) {
		if want, _ := math.Lgamma(x[i]); math.Abs(got-want) > 1e-9*max(1, want) {
			t.Errorf("log Γ(%v) = %v, want %v", x[i], got, want)
		}
	}
}

func TestAlphaIsLearnedFromItsOwnStatistics(t *testing.T) {
	want, logShares := []float64{0.05, 0.4, 1.5}, make([]float64, 3)
	for k, alpha := range want {
		logShares[k] = 10 * (mathext.Digamma(alpha) - mathext.Digamma(floats.Sum(want)))
	}
	got := []float64{1, 1, 1}
	for range 5 {
		got = learnAlpha(got, logShares, 10)
	}
	if !floats.EqualApprox(got, want, 1e-5) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFoldsDivideTheUsersEvenly(t *testing.T) {
	source, alphabet := planted(clicks.Random(5, 1, 1, 3), 100, 5)
	all, heldOut := must(TakeCensus(t.Context(), source, alphabet)), map[Pair]int{}
	for fold := range 5 {
		split := Split{Fold: fold, Folds: 5}
		train, test := must(TakeCensus(t.Context(), split.Train(source), alphabet)), must(TakeCensus(t.Context(), split.Test(source), alphabet))
		for pair, count := range test.Pairs {
			heldOut[pair] += count
		}
		if test.Users != 20 || train.Transitions+test.Transitions != all.Transitions {
			t.Errorf("fold %d has %+v and %+v", fold, train.Totals, test.Totals)
		}
	}
	if !maps.Equal(heldOut, all.Pairs) {
		t.Error("the folds do not add up to the data")
	}
	sample := must(TakeCensus(t.Context(), must(Sample(t.Context(), source, all.Totals, 300)), alphabet))
	if sample.Transitions < 100 || sample.Transitions > 350 {
		t.Errorf("a sample of 300 transitions has %d", sample.Transitions)
	}
}

func BenchmarkVariationalPass(b *testing.B) {
	data := training(b, clicks.Random(87, 10, 0.2, 1), 20_000, 12)
	for _, components := range []int{10, 20} {
		estimate := must(data.Fit(b.Context(), Variational, components, 3))
		pass := expectPass{Variational, data.chainsOf(estimate.Counts, components), estimate.Prior}
		b.Run(fmt.Sprint(components), func(b *testing.B) {
			for b.Loop() {
				must(data.expect(b.Context(), pass))
			}
		})
	}
}
