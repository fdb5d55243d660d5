package vec

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestExpOneMatchesTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 100_000 {
		x := 1500 * (random.Float64() - 0.5) * math.Pow(random.Float64(), 4)
		if got, want := ExpOne(x), math.Exp(x); got != want && !(math.Abs(got/want-1) < 5e-13) {
			t.Fatalf("exp(%v) = %v, want %v", x, got, want)
		}
	}
	for _, x := range specialValues {
		requireClose(t, "ExpOne", []float64{ExpOne(x)}, []float64{math.Exp(x)}, 5e-13)
	}
}
