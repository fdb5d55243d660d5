package vec

import "math"

const powersPerOctave = 256

var powersOfTwo = func() (bits [powersPerOctave]uint64) {
	for i := range bits {
		bits[i] = math.Float64bits(math.Exp2(float64(i) / powersPerOctave))
	}
	return bits
}()

// ExpOne returns exp(x) to about 13 digits, several times sooner than math.Exp. It is for chains
// of single values, which the vector kernel cannot serve.
func ExpOne(x float64) float64 {
	if !(x > -700 && x < 700) {
		return math.Exp(x)
	}
	// x = n·ln2/256 + rest. Adding the shifter rounds to the whole number n and leaves it in the low bits.
	const shifter = 3 << 51
	shifted := float64(x*(powersPerOctave/math.Ln2)) + shifter
	n := math.Float64bits(shifted)
	rest := x - (shifted-shifter)*(math.Ln2/powersPerOctave)
	power := math.Float64frombits(powersOfTwo[n%powersPerOctave] + n/powersPerOctave<<52)
	return power + power*(rest+rest*rest*(1./2+rest*(1./6)))
}
