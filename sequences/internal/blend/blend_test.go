package blend

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/habitcast/habitcast/sequences/internal/chains"
)

func TestMatchesAgreeWithASearchOfTheWindow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	h := history{trail: newTrail()}
	var all []chains.Symbol
	for range 2*window + 500 {
		symbol := []chains.Symbol{0, 0, 0, 1, chains.Break, chains.Symbol(random.IntN(100))}[random.IntN(6)]
		h.observe(symbol)
		if all = append(all, symbol); symbol == chains.Break || len(all)%7 != 0 {
			continue
		}
		kept := all[max(0, len(all)-window):]
		var want []match
		for at := len(kept) - 2; at >= 0 && len(want) < mostMatches; at-- {
			length := 0
			for length < longestMatch && length <= at && kept[at-length] == kept[len(kept)-1-length] {
				length++
			}
			if length > 0 && kept[at+1] != chains.Break {
				want = append(want, match{kept[at+1], uint8(length)})
			}
		}
		if got := h.matches(nil); !slices.Equal(got, want) {
			t.Fatalf("after %d events: got %v, want %v", len(all), got, want)
		}
	}
}

func TestHistoryIsBounded(t *testing.T) {
	h := history{trail: newTrail()}
	for i := range 100_000 {
		h.observe(chains.Symbol(i % 1000))
	}
	if len(h.ring) != window || len(h.habits) != mostHabits {
		t.Errorf("it keeps %d events and %d habits", len(h.ring), len(h.habits))
	}
}

func TestGateFindsPlantedWeights(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	trials, shareOfStay := make([]Trial, 4000), []float64{0.8, 0.1}
	for i := range trials {
		trials[i].Signs[3], trials[i].Chances[simplicial] = uint8(i%2), roughen(0.01)
		if trials[i].Chances[goBack] = roughen(1); random.Float64() < shareOfStay[i%2] {
			trials[i].Chances[goBack], trials[i].Chances[stay] = roughen(0), roughen(1)
		}
	}
	gate, err := FitGate(t.Context(), trials)
	if err != nil || !gate.valid() {
		t.Fatalf("got an invalid gate, and the error %v", err)
	}
	for level, want := range shareOfStay {
		if got := gate.weigh(signs{3: uint8(level)})[stay]; math.Abs(got-want) > 0.04 {
			t.Errorf("at level %d the weight is %v, want %v", level, got, want)
		}
	}
}

func TestRoughChancesKeepThreeDigits(t *testing.T) {
	for chance := 1.0; chance > 1e-18; chance *= 0.7 {
		if got := roughen(chance).value(); math.Abs(got/chance-1) > 5e-4 {
			t.Errorf("%v became %v", chance, got)
		}
	}
}
