package vec

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestLaneKernelsMatchDefinitions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	forEachSet(t, func(t *testing.T) {
		for size := range 100 {
			rows, columns := size/10, size%10
			a, x, r := normals(random, rows*columns*Lanes), normals(random, columns*Lanes), normals(random, rows*Lanes)
			product, transposed, distances := make([]float64, len(r)), make([]float64, len(x)), make([]float64, Lanes)
			for i, value := range a {
				row, column := i/len(x)*Lanes+i%Lanes, i%len(x)
				product[row] += value * x[column]
				transposed[column] += value * r[row]
			}
			got := guarded(t, make([]float64, len(r)))
			LaneMatVec(got, guarded(t, a), guarded(t, x))
			requireClose(t, "LaneMatVec", got, product, 1e-12)
			got = guarded(t, make([]float64, len(x)))
			LaneMatTVec(got, guarded(t, a), guarded(t, r))
			requireClose(t, "LaneMatTVec", got, transposed, 1e-12)
			for i := range x {
				distances[i%Lanes] += math.Abs(x[i] - got[i])
			}
			var gotDistances [Lanes]float64
			LaneDistances(&gotDistances, guarded(t, x), got)
			requireClose(t, "LaneDistances", gotDistances[:], distances, 1e-12)
			cut := min(rows, len(x))
			split := Distance(guarded(t, x[:cut]), got) + Distance(guarded(t, x[cut:]), got[cut:])
			requireClose(t, "Distance", []float64{split}, []float64{sumGo(distances)}, 1e-12)
		}
	})
}

// At whole and half numbers, ψ follows from ψ(1) = −γ, ψ(½) = −γ − 2 log 2 and ψ(x+1) = ψ(x) + 1/x.
func TestExpDigammaAgainstClosedForms(t *testing.T) {
	const euler = 0.57721566490153286
	x, want := []float64{0.5, 1}, []float64{-euler - 2*math.Ln2, -euler}
	for i := range 999 {
		x, want = append(x, x[i]+1), append(want, want[i]+1/x[i])
	}
	x, want = append(x, 0.25, 1e12), append(want, -euler-math.Pi/2-3*math.Ln2, math.Log(1e12))
	forEachSet(t, func(t *testing.T) {
		got := guarded(t, x)
		ExpDigamma(got, got)
		for i := range got {
			if !(math.Abs(math.Log(got[i])-want[i]) < 1e-9) {
				t.Errorf("ψ(%v) = %v, want %v", x[i], math.Log(got[i]), want[i])
			}
		}
	})
}
