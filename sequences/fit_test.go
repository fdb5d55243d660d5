package sequences

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/habitcast/habitcast/internal/modelfile"
	"github.com/habitcast/habitcast/internal/simulated/clicks"
)

var allKinds = []Kind{Blend, Simplicial, SimplicialMAP, Mixture, Individual, Global}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func lines(text string) *Data {
	return must(Read(context.Background(), strings.NewReader(text), "test.seq", ReadOptions{}))
}

func drawn(p clicks.Population, users, steps int, seed uint64) *Data {
	sequences, _ := p.Draw(users, steps, seed)
	return must(New(sequences))
}

// shopModels has a model of each kind.
var shopModels = sync.OnceValue(func() (models []*Model) {
	for _, kind := range allKinds {
		options := Options{Model: kind, Components: 4}
		if kind == Individual || kind == Global {
			options.Components = 0
		}
		models = append(models, must(Fit(context.Background(), drawn(clicks.Shop(), 300, 20, 1), options)))
	}
	return models
})

func saved(m *Model) []byte {
	var file bytes.Buffer
	if err := m.Save(&file); err != nil {
		panic(err)
	}
	return file.Bytes()
}

// nearestBasis returns the basis with the least mean total variation from a planted one.
func nearestBasis(bases Bases, symbols []string, planted [][]float64) (index int, distance float64) {
	distances := make([]float64, len(bases))
	for k, basis := range bases {
		for i, from := range symbols {
			for j, to := range symbols {
				distances[k] += math.Abs(basis.Probability(from, to)-planted[i][j]) / float64(2*len(symbols))
			}
		}
	}
	return floats.MinIdx(distances), floats.Min(distances)
}

func TestPlantedBasesAndProportionsAreRecovered(t *testing.T) {
	// Under MAP's flat prior, the bases may stop short of the corners of the simplex.
	tolerances := map[Kind]float64{Simplicial: 0.07, SimplicialMAP: 0.12}
	for seed, kind := range []Kind{Simplicial, Simplicial, Simplicial, SimplicialMAP} {
		population := clicks.Random(12, 4, 0.3, uint64(seed))
		sequences, truth := population.Draw(400, 80, 1)
		data, options := must(New(sequences)), Options{Model: kind, Components: 4}
		if seed == 0 {
			options.Components = 0
		}
		model := must(Fit(t.Context(), data, options))
		bases, profiles := model.Bases(0), must(model.Profile(t.Context(), data))
		if len(bases) != 4 {
			t.Fatalf("%v chose %d components, want 4", kind, len(bases))
		}
		for k, planted := range population.Bases {
			found, distance := nearestBasis(bases, population.Symbols, planted)
			miss := 0.0
			for user, proportions := range truth {
				miss += math.Abs(profiles.Of(user)[found]-proportions[k]) / float64(len(truth))
			}
			if distance > tolerances[kind] || miss > 0.06 {
				t.Errorf("%v, seed %d: basis %d is off by %.3f, and its proportions by %.3f", kind, seed, k, distance, miss)
			}
		}
		if alpha := model.Summary().Alpha; kind == Simplicial && (slices.Min(alpha) < 0.12 || slices.Max(alpha) > 0.4) {
			t.Errorf("α is %v, want 0.3 or, by the bias of the bound, somewhat less", alpha)
		}
	}
}

func TestPlantedClustersAreRecovered(t *testing.T) {
	population := clicks.Random(10, 3, 0.02, 5)
	bases := must(Fit(t.Context(), drawn(population, 300, 40, 1), Options{Model: Mixture, Components: 3})).Bases(0)
	for k, planted := range population.Bases {
		if _, distance := nearestBasis(bases, population.Symbols, planted); distance > 0.12 {
			t.Errorf("cluster %d is off by %.3f", k, distance)
		}
	}
}

func TestMemorylessModelFindsTopics(t *testing.T) {
	topics := clicks.Random(20, 3, 0.3, 6).Memoryless()
	bases := must(Fit(t.Context(), drawn(topics, 400, 60, 1), Options{Model: Simplicial, Components: 3, Memoryless: true})).Bases(0)
	for k, planted := range topics.Bases {
		if _, distance := nearestBasis(bases, topics.Symbols, planted); distance > 0.05 {
			t.Errorf("topic %d is off by %.3f", k, distance)
		}
	}
}

func TestModelsRankAsTheDataWasMade(t *testing.T) {
	test, perplexities := drawn(clicks.Shop(), 300, 20, 2), map[Kind]float64{}
	for i, model := range shopModels() {
		perplexities[allKinds[i]] = must(model.Score(t.Context(), test)).Perplexity
	}
	if p := perplexities; !slices.IsSorted([]float64{p[Blend], p[Simplicial], p[Mixture], p[Individual], p[Global]}) {
		t.Errorf("the perplexities are %v", p)
	}
}

func TestBlendLosesLittleWhereOneChainIsTrue(t *testing.T) {
	population := clicks.Random(6, 1, 1, 7)
	train, test := drawn(population, 300, 30, 1), drawn(population, 300, 30, 2)
	blend := must(must(Fit(t.Context(), train, Options{})).Score(t.Context(), test))
	global := must(must(Fit(t.Context(), train, Options{Model: Global})).Score(t.Context(), test))
	if blend.Perplexity > 1.003*global.Perplexity {
		t.Errorf("the blend has %v, and the global chain %v", blend.Perplexity, global.Perplexity)
	}
}

func TestThreadsDoNotChangeTheModel(t *testing.T) {
	data := drawn(clicks.Random(5, 2, 0.3, 8), 700, 50, 1)
	fit := func(threads int) []byte {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		return saved(must(Fit(t.Context(), data, Options{Components: 2})))
	}
	if !bytes.Equal(fit(1), fit(3)) {
		t.Error("one thread and three give different files")
	}
}

func TestLoadedModelsPredictAlike(t *testing.T) {
	test := drawn(clicks.Shop(), 20, 20, 2)
	for _, model := range shopModels() {
		loaded := must(Load(bytes.NewReader(saved(model))))
		if got, want := must(loaded.Score(t.Context(), test)), must(model.Score(t.Context(), test)); !slices.Equal(got.probabilities, want.probabilities) {
			t.Errorf("%v predicts differently once loaded", model.predictor.Kind)
		}
		loaded.predictor.Bases.Own = loaded.predictor.Bases.Own[1:]
		if _, err := Load(bytes.NewReader(saved(loaded))); !errors.Is(err, modelfile.ErrAltered) {
			t.Errorf("%v with a short table gives %v", model.predictor.Kind, err)
		}
	}
}

func TestMemoryFollowsTheTransitionsSeen(t *testing.T) {
	const symbols, users, components = 5000, 30_000, 8
	var text strings.Builder
	for user := range users {
		fmt.Fprintln(&text, user%symbols, (user*7+user/symbols)%symbols, user*13%symbols)
	}
	data := lines(text.String())
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	model := must(Fit(t.Context(), data, Options{Model: Simplicial, Components: components, Smoothing: 1, MaxPasses: 3}))
	runtime.ReadMemStats(&after)
	if allocated, dense := after.TotalAlloc-before.TotalAlloc, uint64(8*symbols*symbols*components); allocated > dense/4 || len(saved(model)) > 10<<20 {
		t.Errorf("the fit allocated %d bytes in all, and its file has %d; dense chains take %d", allocated, len(saved(model)), dense)
	}
}

func TestFitRefusesAndStops(t *testing.T) {
	for _, options := range []Options{{Model: 9}, {Components: -1}, {Components: 129}, {Model: Global, Components: 2}, {Smoothing: math.NaN()}, {MaxPasses: -1}, {Memoryless: true}} {
		if _, err := Fit(t.Context(), lines("a b"), options); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
	if _, err := Fit(t.Context(), lines("\n\n"), Options{}); err == nil {
		t.Error("data without events was accepted")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Fit(ctx, lines("a b"), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled fit gives %v", err)
	}
}
