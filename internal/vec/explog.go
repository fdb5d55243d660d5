package vec

import "math"

// Exp sets dst[i] = exp(x[i]), to about one unit in the last place. dst may be x.
func Exp(dst, x []float64) { exp(dst[:len(x)], x) }

func expGo(dst, x []float64) {
	for i, v := range x {
		if v > 709 { // on amd64 math.Exp overflows early, from 709.44 instead of 709.78
			dst[i] = math.Exp(v-1) * math.E
		} else {
			dst[i] = math.Exp(v)
		}
	}
}

// Log sets dst[i] = log(x[i]), to about one unit in the last place. dst may be x.
func Log(dst, x []float64) { log(dst[:len(x)], x) }

func logGo(dst, x []float64) {
	for i, v := range x {
		if v < 0x1p-1022 { // on amd64 math.Log is wrong for subnormal numbers
			dst[i] = math.Log(v*0x1p54) - 54*math.Ln2
		} else {
			dst[i] = math.Log(v)
		}
	}
}
