package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// forEachSet runs the test with every set of kernels that this processor has.
func forEachSet(t *testing.T, test func(*testing.T)) {
	t.Helper()
	defer func(previous kernelSet) { active = previous }(active)
	for set := range bestSet() + 1 {
		active = set
		t.Run(Kernels(), test)
	}
}

// longestTail covers every remainder of the unrolled loops, twice.
const longestTail = 80

var specialValues = []float64{
	math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1), 1, -1, 5e-324, -5e-324, 1e-310, 0x1p-1022,
	math.MaxFloat64, -math.MaxFloat64, 709.5, 709.78, 709.79, -708.5, -745, -745.2, 1e-17, 1 - 0x1p-53, math.Sqrt2,
}

// guard is a NaN with a mark of its own. Reading it spoils a result, and writing over it shows.
const guard = 0x7ff8_0000_0000_beef

// guarded returns a copy of the values between guards, which are checked when the test ends.
func guarded(t *testing.T, values []float64) []float64 {
	t.Helper()
	const margin = 9
	whole := slices.Repeat([]float64{math.Float64frombits(guard)}, len(values)+2*margin)
	copy(whole[margin:], values)
	t.Cleanup(func() {
		for _, v := range slices.Concat(whole[:margin], whole[margin+len(values):]) {
			if math.Float64bits(v) != guard {
				t.Fatalf("%v was written outside a slice of length %d", v, len(values))
			}
		}
	})
	return whole[margin:][:len(values):len(values)]
}

func normals(random *rand.Rand, count int) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = random.NormFloat64()
	}
	return values
}

// requireClose compares to within tolerance × max(1, |want|). NaN and infinities must match.
func requireClose(t *testing.T, name string, got, want []float64, tolerance float64) {
	t.Helper()
	for i, w := range want {
		same := got[i] == w || math.IsNaN(got[i]) && math.IsNaN(w)
		if !same && !(math.Abs(got[i]-w)/max(1, math.Abs(w)) <= tolerance) {
			t.Fatalf("%s: element %d of %d is %v, want %v", name, i, len(want), got[i], w)
		}
	}
}

func TestElementKernelsMatchTheirTwins(t *testing.T) {
	type operation func(dst, x, y []float64)
	kernels := map[string][2]operation{
		"Mul":       {Mul, mulGo},
		"Div":       {Div, divGo},
		"Greater":   {Greater, greaterGo},
		"Affine":    {func(dst, x, _ []float64) { Affine(dst, x, -2, 3) }, func(dst, x, _ []float64) { affineGo(dst, x, -2, 3) }},
		"ZeroBelow": {func(dst, x, _ []float64) { ZeroBelow(dst, x, 0.5) }, func(dst, x, _ []float64) { zeroBelowGo(dst, x, 0.5) }},
		"Exp":       {func(dst, x, _ []float64) { Exp(dst, x) }, func(dst, x, _ []float64) { expGo(dst, x) }},
		"Log":       {func(dst, x, _ []float64) { Log(dst, x) }, func(dst, x, _ []float64) { logGo(dst, x) }},
		"Axpy":      {func(dst, x, _ []float64) { Axpy(dst, 0.3, x) }, func(dst, x, _ []float64) { axpyGo(dst, 0.3, x) }},
		"Shift":     {func(dst, x, _ []float64) { Shift(dst, x, 3) }, func(dst, x, _ []float64) { shiftGo(dst, x, 3) }},
	}
	forEachInput(t, func(t *testing.T, x, y []float64) {
		for name, pair := range kernels {
			got, want := guarded(t, y), slices.Clone(y)
			pair[0](got, x, y)
			pair[1](want, x, y)
			requireClose(t, name, got, want, 1e-15)

			got, want = guarded(t, x), slices.Clone(x)
			pair[0](got, got, y)
			pair[1](want, want, y)
			requireClose(t, name+" in place", got, want, 1e-15)
		}
	})
}

func TestReductionsMatchDefinitions(t *testing.T) {
	forEachInput(t, func(t *testing.T, x, y []float64) {
		want := []float64{0, 0, math.Inf(1), math.Inf(-1)}
		for i, v := range x {
			want[0] += v
			want[1] += v * y[i]
			if !math.IsNaN(v) {
				want[2], want[3] = min(want[2], v), max(want[3], v)
			}
		}
		low, high := Bounds(x)
		requireClose(t, "Sum, Dot, Bounds", []float64{Sum(x), Dot(x, y), low, high}, want, 1e-13)
	})
}

// forEachInput gives the test vectors of every length, plain and with each special value.
func forEachInput(t *testing.T, test func(t *testing.T, x, y []float64)) {
	t.Helper()
	forEachSet(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		for length := range longestTail {
			x, y := normals(random, length), guarded(t, normals(random, length))
			test(t, guarded(t, x), y)
			for _, special := range specialValues[:min(length*len(specialValues), len(specialValues))] {
				spiked := guarded(t, x)
				spiked[random.IntN(length)] = special
				test(t, spiked, y)
			}
		}
	})
}

func TestBoundsIgnoresLanesPastTheEnd(t *testing.T) {
	forEachSet(t, func(t *testing.T) {
		for _, value := range []float64{-2, 2} {
			for length := 1; length < longestTail; length++ {
				x := append(slices.Repeat([]float64{value}, length), 9, -9)
				if low, high := Bounds(x[:length]); low != value || high != value {
					t.Fatalf("%d times %v has bounds %v and %v", length, value, low, high)
				}
			}
		}
	})
}

func TestTheEnvironmentOnlyLowersTheSet(t *testing.T) {
	for name, want := range map[string]kernelSet{"": setAVX2, "go": setGo, "avx2": setAVX2, "avx512": setAVX2, "?": setAVX2} {
		if got := lowerTo(name, setAVX2); got != want {
			t.Errorf("%q gives %s, want %s", name, setNames[got], setNames[want])
		}
	}
}
