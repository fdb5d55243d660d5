package vec

import "math"

// The length of x decides the work in this file. The assembly checks no bounds, so the exported
// functions cut the other slices to that length. dst may be one of the inputs.

// Dot returns Σ x[i] y[i].
func Dot(x, y []float64) float64 { return dot(x, y[:len(x)]) }

func dotGo(x, y []float64) float64 {
	var s0, s1, s2, s3 float64
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		s0 += x[0] * y[0]
		s1 += x[1] * y[1]
		s2 += x[2] * y[2]
		s3 += x[3] * y[3]
	}
	for i, v := range x {
		s0 += v * y[i]
	}
	return s0 + s1 + s2 + s3
}

// Distance returns Σ |x[i] − y[i]|.
func Distance(x, y []float64) float64 { return distance(x, y[:len(x)]) }

func distanceGo(x, y []float64) (total float64) {
	for i, v := range x {
		total += math.Abs(v - y[i])
	}
	return total
}

// Sum returns Σ x[i].
func Sum(x []float64) float64 { return sum(x) }

func sumGo(x []float64) (total float64) {
	for _, v := range x {
		total += v
	}
	return total
}

// Bounds returns the least and the greatest value that is not NaN, or +Inf and −Inf without any.
func Bounds(x []float64) (low, high float64) { return bounds(x) }

func boundsGo(x []float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, v := range x {
		if v < low {
			low = v
		}
		if v > high {
			high = v
		}
	}
	return low, high
}

// Axpy adds a x to dst.
func Axpy(dst []float64, a float64, x []float64) { axpy(dst[:len(x)], a, x) }

func axpyGo(dst []float64, a float64, x []float64) {
	for i, v := range x {
		dst[i] += a * v
	}
}

// Shift sets dst[i] = x[i] + offset.
func Shift(dst, x []float64, offset float64) { shift(dst[:len(x)], x, offset) }

func shiftGo(dst, x []float64, offset float64) {
	for i, v := range x {
		dst[i] = v + offset
	}
}

// Affine sets dst[i] = factor x[i] + offset.
func Affine(dst, x []float64, factor, offset float64) { affine(dst[:len(x)], x, factor, offset) }

func affineGo(dst, x []float64, factor, offset float64) {
	for i, v := range x {
		dst[i] = factor*v + offset
	}
}

// ZeroBelow sets dst[i] to 0 where x[i] < limit, and to x[i] elsewhere.
func ZeroBelow(dst, x []float64, limit float64) { zeroBelow(dst[:len(x)], x, limit) }

func zeroBelowGo(dst, x []float64, limit float64) {
	for i, v := range x {
		if dst[i] = v; v < limit {
			dst[i] = 0
		}
	}
}

// Greater sets dst[i] to x[i] where that is greater than y[i], and to y[i] elsewhere.
func Greater(dst, x, y []float64) { greater(dst[:len(x)], x, y[:len(x)]) }

func greaterGo(dst, x, y []float64) {
	for i, v := range x {
		if dst[i] = y[i]; v > y[i] {
			dst[i] = v
		}
	}
}

// Mul sets dst[i] = x[i] y[i].
func Mul(dst, x, y []float64) { mul(dst[:len(x)], x, y[:len(x)]) }

func mulGo(dst, x, y []float64) {
	for i, v := range x {
		dst[i] = v * y[i]
	}
}

// Div sets dst[i] = x[i] / y[i].
func Div(dst, x, y []float64) { div(dst[:len(x)], x, y[:len(x)]) }

func divGo(dst, x, y []float64) {
	for i, v := range x {
		dst[i] = v / y[i]
	}
}
