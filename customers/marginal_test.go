package customers

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/habitcast/habitcast/internal/lasso"
	"github.com/habitcast/habitcast/internal/simulated/market"
)

func TestTheMarginalGradientMatchesFiniteDifferences(t *testing.T) {
	log, err := market.After(market.Shop(1, 150), 30).Log()
	if err != nil {
		t.Fatal(err)
	}
	training, err := prepare(t.Context(), log, Options{Stimuli: []string{"email", "catalog", "sms"}, Synergy: true})
	if err != nil {
		t.Fatal(err)
	}
	model, whole, err := training.fitFull(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	loss, random := marginalLoss{whole, courses(model.Responses, whole.period)}, rand.New(rand.NewPCG(1, 2))
	weights := model.Responses[0].coefficients()
	for j := range weights {
		weights[j] += 0.05 * random.NormFloat64()
	}
	const step = 1e-5
	queries := []lasso.Query{{Weights: weights}}
	for j := range weights {
		for _, sign := range []float64{1, -1} {
			queries = append(queries, lasso.Query{Weights: slices.Clone(weights)})
			queries[len(queries)-1].Weights[j] += sign * step
		}
	}
	points, err := loss.Evaluate(t.Context(), queries)
	if err != nil {
		t.Fatal(err)
	}
	for j, got := range points[0].Gradient {
		if want := (points[1+2*j].Value - points[2+2*j].Value) / (2 * step); !(math.Abs(got-want) < 1e-7) {
			t.Errorf("weight %d has the slope %g, want %g", j, got, want)
		}
	}
}
