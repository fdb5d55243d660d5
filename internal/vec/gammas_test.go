package vec

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestGammaKernelsMatchDefinitions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	positives := func(n int) []float64 {
		values := normals(random, n)
		expGo(values, values)
		return values
	}
	forEachSet(t, func(t *testing.T) {
		for n := 1; n < 12; n++ {
			const count = 2.5
			g := Gammas{guarded(t, positives(n)), guarded(t, positives(n))}
			x, offsets := (*[Lanes]float64)(positives(Lanes)), (*[Lanes]float64)(normals(random, Lanes))
			constants, u, v := normals(random, n), positives(n*Lanes), positives(n*Lanes)
			logs, floored, outer, moments := make([]float64, len(u)), make([]float64, len(u)), make([]float64, len(u)), make([]float64, 3*Lanes)
			for i := range u {
				row, lane := i/Lanes, i%Lanes
				shape, decay := g.Shapes[row]+count, g.Decays[row]+x[lane]
				logs[i], outer[i] = constants[row]+offsets[lane]-shape*math.Log(decay), constants[row]*x[lane]
				floored[i] = math.Exp(max(logs[i]-3, -7))
				for k := range 3 {
					moments[k*Lanes+lane] += u[i] * v[i] * math.Gamma(shape+float64(k)) / math.Gamma(shape) / math.Pow(decay, float64(k))
				}
			}
			got := guarded(t, make([]float64, len(u)))
			g.Logs(got, guarded(t, constants), count, x, offsets)
			requireClose(t, "Logs", got, logs, 1e-11)
			ExpAbove(got, got, -3, -7)
			requireClose(t, "ExpAbove", got, floored, 1e-9)
			OuterRows(got, guarded(t, constants), x)
			requireClose(t, "OuterRows", got, outer, 1e-12)
			var gotMoments [3 * Lanes]float64
			g.Moments(&gotMoments, guarded(t, u), guarded(t, v), count, x)
			requireClose(t, "Moments", gotMoments[:], moments, 1e-9)
		}
	})
}

func TestMixRowsMatchesDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	forEachSet(t, func(t *testing.T) {
		for size := range 72 {
			height, width, stride := 1+size/9, 1+size%9, Lanes-size%4
			weights, rows := View(height, width, guarded(t, normals(random, height*width))), normals(random, width*Lanes)
			want, got := make([]float64, height*stride), guarded(t, make([]float64, (height-1)*stride+Lanes))
			for i := range want {
				for k, weight := range weights.Row(i / stride) {
					want[i] += weight * rows[k*Lanes+i%stride]
				}
			}
			MixRows(got, stride, weights, guarded(t, rows))
			requireClose(t, "MixRows", got[:len(want)], want, 1e-12)
		}
	})
}
