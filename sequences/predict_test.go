package sequences

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/habitcast/habitcast/internal/property"
	"github.com/habitcast/habitcast/internal/simulated/clicks"
)

func after(m *Model, events ...string) *State {
	state := m.NewState()
	for _, event := range events {
		state.Observe(event)
	}
	return state
}

func checkDistribution(t rapid.TB, m *Model, state *State) {
	t.Helper()
	all, fresh := state.Predict(nil), state.Probability("never seen")
	for i, symbol := range m.Symbols() {
		if one := state.Probability(symbol); !(one > 0) || !(math.Abs(one-all[i]*(1-fresh)) < 1e-9) {
			t.Fatalf("%v gives %q the chance %v alone and %v among all, and a new event %v", m.predictor.Kind, symbol, one, all[i], fresh)
		}
	}
	if !(fresh > 0) || math.Abs(floats.Sum(all)-1) > 1e-12 {
		t.Fatalf("%v gives %v, and a new event %v", m.predictor.Kind, all, fresh)
	}
}

// Small random data has sequences of one symbol, symbols never left, missing and new ones.
func TestPredictionsAreDistributionsOnAnyData(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		sequences := rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a", "b", "c", "d", ""}), 0, 8), 0, 14).Draw(t, "sequences")
		options := Options{Model: rapid.SampledFrom(allKinds).Draw(t, "kind")}
		options.Memoryless = options.Model != Blend && rapid.Bool().Draw(t, "memoryless")
		if options.Model <= Mixture {
			options.Components = rapid.IntRange(0, 3).Draw(t, "components")
		}
		data := must(New(append(sequences, []string{"e"})))
		model := must(Load(bytes.NewReader(saved(must(Fit(t.Context(), data, options))))))
		state := model.NewState()
		for _, event := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "e", "z", "", "end"}), 0, 12).Draw(t, "history") {
			if checkDistribution(t, model, state); event == "end" {
				state.EndVisit()
			} else {
				state.Observe(event)
			}
		}
		if _, err := json.Marshal([]any{model.Summary(), model.Bases(3), must(model.Profile(t.Context(), data)).Of(0)}); err != nil {
			t.Fatal(err)
		}
	})
}

func TestLongHistoriesKeepGivingDistributions(t *testing.T) {
	sequences, _ := clicks.Shop().Draw(150, 20, 3)
	for _, model := range shopModels() {
		state := model.NewState()
		for i, event := range append(slices.Concat(sequences...), slices.Repeat([]string{"home"}, 5000)...) {
			if state.Observe(event); i%97 == 0 {
				checkDistribution(t, model, state)
			}
		}
	}
}

func TestScorePredictAndStateAgree(t *testing.T) {
	history := []string{"search", "results", "unheard of", "product", "cart", "product", "cart", "checkout"}
	for _, model := range shopModels() {
		scores := must(model.Score(t.Context(), must(New([][]string{{"home"}, history})))).Table()
		for i, event := range history[1:] {
			if got, want := scores.Column("probability").Numbers[i], after(model, history[:i+1]...).Probability(event); got != want {
				t.Errorf("%v scores event %d at %v, want %v", model.predictor.Kind, i+2, got, want)
			}
		}
		chances := after(model, history...).Predict(nil)
		event, chance := must(model.Predict(t.Context(), must(New([][]string{history})), 2)).At(0, 0)
		if event != model.Symbols()[floats.MaxIdx(chances)] || chance != floats.Max(chances) {
			t.Errorf("%v ranks %q first at %v, of %v", model.predictor.Kind, event, chance, chances)
		}
	}
}

func TestPredictionFromAStateAllocatesNothing(t *testing.T) {
	for _, model := range shopModels() {
		state, chances := after(model, "home", "category", "product", "category", "product"), make([]float64, len(model.Symbols()))
		if count := testing.AllocsPerRun(20, func() { state.Predict(chances); state.Probability("cart") }); count != 0 {
			t.Errorf("%v allocates %v times", model.predictor.Kind, count)
		}
	}
}

func TestGlobalChainByHand(t *testing.T) {
	// Counts: a→a 1, a→b 2, b→a 1. The discount is 3/7, and the background of a, b and new is 2.5 : 1.5 : 0.01.
	model := must(Fit(t.Context(), lines("a a b a b"), Options{Model: Global}))
	if got, want := after(model, "a").Probability("b"), (2-3.0/7)/3+2*(3.0/7)/3*1.5/4.01; math.Abs(got-want) > 1e-15 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEntropyRateOfATwoStateChain(t *testing.T) {
	// a stays with chance 3/4 and b never does, so a has 4/5 of the time.
	model := must(Fit(t.Context(), lines(strings.Repeat("a a a a b ", 2000)), Options{Model: Global}))
	basis, want := model.Bases(1)[0], -0.8*(0.75*math.Log2(0.75)+0.25*math.Log2(0.25))
	if step := basis.Strongest[0]; max(math.Abs(basis.EntropyRate-want), math.Abs(basis.StepEntropy-want)) > 2e-3 || step.From+step.To != "aa" || math.Abs(step.Flow-0.6) > 1e-3 {
		t.Errorf("got the rate %v and the step %+v, want %v and a to a at 0.6", basis.EntropyRate, step, want)
	}
}

// enumerate sums over every future.
func enumerate(m *Model, state *State, goal string, steps int) (chance float64) {
	for i, p := range state.Predict(nil) {
		if event := m.Symbols()[i]; event == goal {
			chance += p
		} else if steps > 1 {
			next := state.Clone()
			next.Observe(event)
			chance += p * enumerate(m, next, goal, steps-1)
		}
	}
	return chance
}

func TestReachAgainstEnumeration(t *testing.T) {
	for _, model := range shopModels() {
		state := after(model, "home", "product", "cart", "product")
		for within, tolerance := range map[int]float64{1: 1e-12, 2: 1e-12, 4: 0.02} {
			if model.predictor.Kind == Global {
				tolerance = 1e-12
			}
			got, want := must(state.Reach(Goal{Events: []string{"checkout"}, Within: within})), enumerate(model, state, "checkout", within)
			if !(math.Abs(got-want) < tolerance) {
				t.Errorf("%v within %d: got %v, want %v", model.predictor.Kind, within, got, want)
			}
		}
	}
}

func TestEndsOfVisits(t *testing.T) {
	model := must(Fit(t.Context(), lines(strings.Repeat("a b\na b c\na b\na b\n", 200)), Options{}))
	for _, c := range []struct {
		goal Goal
		want float64
	}{
		{Goal{End: true}, 0}, {Goal{End: true, Within: 2}, 0.75}, {Goal{End: true, Within: 3}, 1},
		{Goal{Events: []string{"c"}, Within: 2}, 1}, {Goal{Events: []string{"c"}, Within: 2, SameVisit: true}, 0.25},
	} {
		if got := must(model.Reach(t.Context(), lines("a"), c.goal)).Probabilities[0]; math.Abs(got-c.want) > 0.01 {
			t.Errorf("%+v: got %v, want %v", c.goal, got, c.want)
		}
	}
	simulated, short := must(model.Simulate(t.Context(), SimulateOptions{Users: 2000})), 0
	for user := range simulated.Len() {
		if slices.Equal(simulated.Events(user), []string{"a", "b"}) {
			short++
		}
	}
	if short < 1420 || short > 1580 {
		t.Errorf("%d of 2000 simulated visits are a b, want about 1500", short)
	}
}

func TestEvaluateAgreesWithFitAndScore(t *testing.T) {
	train, test := drawn(clicks.Shop(), 300, 20, 1), drawn(clicks.Shop(), 50, 20, 2)
	e := must(Evaluate(t.Context(), train, EvaluateOptions{Test: test, Models: []Kind{Simplicial}, Components: []int{4}, Top: 11}))
	want := must(shopModels()[1].Score(t.Context(), test))
	if r := e.Results[0]; math.Abs(r.Perplexity-want.Perplexity) > 1e-9 || e.Transitions != want.Transitions || r.TopAccuracy != 1 {
		t.Errorf("got %+v, want %+v", e, want)
	}
}

func TestEvaluateHoldsOutWhatItSays(t *testing.T) {
	data := lines(strings.Repeat("a b a b a b a b a a\n", 10))
	byUser := must(Evaluate(t.Context(), data, EvaluateOptions{Models: []Kind{Global}}))
	if byUser.Transitions != 90 || math.Abs(byUser.Results[0].ErrorRate-1.0/9) > 1e-12 {
		t.Errorf("by user: %+v", byUser)
	}
	byTime := must(Evaluate(t.Context(), data, EvaluateOptions{Models: []Kind{Global}, ByTime: true}))
	if r := byTime.Results[0]; byTime.Transitions != 20 || r.ErrorRate != 0.5 || r.LastPerplexity < 50 {
		t.Errorf("by time, a to a must be a surprise: %+v", byTime)
	}
	if _, err := Evaluate(t.Context(), lines("a\nb\n"), EvaluateOptions{}); !errors.Is(err, ErrTooLittle) {
		t.Errorf("without transitions: %v", err)
	}
}

func BenchmarkState(b *testing.B) {
	sequences, _ := clicks.Shop().Draw(500, 20, 3)
	events, model := slices.Concat(sequences...), shopModels()[0]
	state, chances := after(model, events...), make([]float64, len(model.Symbols()))
	b.Run("observe", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			state.Observe(events[i%len(events)])
		}
	})
	b.Run("predict", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			state.Predict(chances)
		}
	})
}
