package blend

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/habitcast/habitcast/sequences/internal/chains"
)

// sumOfShards adds up shards in which 20 contexts are common and the others rare.
func sumOfShards(limit int) (sum grams, want map[gram]float32) {
	random, s, want := rand.New(rand.NewPCG(1, 2)), gramSum{limit: limit}, map[gram]float32{}
	for range 30 {
		var counter gramCounter
		for user := range int32(1000) {
			g := gram{Key: mix(0, chains.Symbol(random.IntN([]int{20, 50_000}[user%2]))), Next: chains.Symbol(random.IntN(3))}
			counter.add(g.Key, g.Next, user)
			want[g]++
		}
		s.add(counter.sorted())
	}
	return s.total(), want
}

func TestGramsAddUp(t *testing.T) {
	sum, want := sumOfShards(1 << 20)
	got := map[gram]float32{}
	for _, g := range sum {
		got[gram{Key: g.Key, Next: g.Next}] = g.Count
	}
	if len(sum) != len(want) || !maps.Equal(got, want) || !slices.IsSortedFunc(sum, compareGrams) {
		t.Errorf("the sum of %d grams differs from the plain count of %d", len(sum), len(want))
	}
}

func TestALimitCostsOnlyRareContexts(t *testing.T) {
	const limit = 500
	sum, want := sumOfShards(limit)
	common := 0
	for _, g := range sum {
		if g.Count > 100 && g.Count == want[gram{Key: g.Key, Next: g.Next}] {
			common++
		}
	}
	if len(sum) > limit || common != 20*3 {
		t.Errorf("%d grams are kept, with the full counts of %d common ones", len(sum), common)
	}
}
