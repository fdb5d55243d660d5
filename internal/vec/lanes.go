package vec

import "math"

// The kernels below work on Lanes small problems at once. Each element of a vector or matrix is
// Lanes values in a row, one for each problem, so no sum has to cross a register.

// LaneMatVec sets dst = A x in each lane. A is stored row after row.
func LaneMatVec(dst, a, x []float64) {
	laneProducts(dst, a[:len(dst)/Lanes*len(x)], len(x), Lanes, x)
}

// LaneMatTVec sets dst = Aᵀ r in each lane. A is stored row after row.
func LaneMatTVec(dst, a, r []float64) {
	laneProducts(dst, a[:len(r)/Lanes*len(dst)], Lanes, len(dst), r)
}

func laneProductsGo(dst, a []float64, rowStride, columnStride int, x []float64) {
	const half = Lanes / 2 // as many sums as stay in registers
	for out := 0; out+half <= len(dst); out += half {
		var s0, s1, s2, s3 float64
		cell := out/Lanes*rowStride + out%Lanes
		for in := out % Lanes; in+half <= len(x); in, cell = in+Lanes, cell+columnStride {
			u, v := (*[half]float64)(a[cell:]), (*[half]float64)(x[in:])
			s0, s1, s2, s3 = s0+u[0]*v[0], s1+u[1]*v[1], s2+u[2]*v[2], s3+u[3]*v[3]
		}
		*(*[half]float64)(dst[out:]) = [half]float64{s0, s1, s2, s3}
	}
}

// LaneDistances sets dst to Σ |x[i] − y[i]| in each lane.
func LaneDistances(dst *[Lanes]float64, x, y []float64) { laneDistances(dst[:], x, y[:len(x)]) }

func laneDistancesGo(dst, x, y []float64) {
	clear(dst)
	for i, v := range x {
		dst[i%Lanes] += math.Abs(v - y[i])
	}
}

// ExpDigamma sets dst[i] = exp ψ(x[i]) for 0 < x[i] < 1e40, to nine digits. dst may be x.
func ExpDigamma(dst, x []float64) { expDigamma(dst[:len(x)], x) }

// expDigammaGo uses ψ(x) = ψ(x+6) − Σ 1/(x+i) over i < 6, with the terms paired from both ends so
// that one division serves, and the asymptotic series of exp ψ(y+½), which needs no logarithm.
func expDigammaGo(dst, x []float64) {
	for i, v := range x {
		first := v * (v + 5)
		second, third := first+4, first+6
		sum := (2*v + 5) * (first*(second+third) + second*third) / (first * second * third)
		y := v + 5.5
		t := 1 / (y * y)
		dst[i] = y * (1 + t*(1.0/24+t*(-37.0/5760+t*(10313.0/2903040-t*(5509121.0/1393459200))))) * math.Exp(-sum)
	}
}
