package vec

import "math"

// NormalCDF sets dst[i] to the chance that a standard normal variable is below x[i], within 1e-14.
// dst may be x.
func NormalCDF(dst, x []float64) { normalCDF(dst[:len(x)], x) }

func normalCDFGo(dst, x []float64) {
	for i, v := range x {
		dst[i] = math.Erfc(-v/math.Sqrt2) / 2
	}
}
