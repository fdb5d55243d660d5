package vec

// The kernels below weigh a mixture of gamma distributions by a Poisson count, for Lanes exposures at
// once. Their matrices have a row of Lanes values for each component, and no gaps.

// Gammas are distributions with densities proportional to r^(shape−1) exp(−decay·r).
type Gammas struct{ Shapes, Decays []float64 }

// Logs sets dst[i][lane] = constants[i] + offsets[lane] − (shape + count) log(decay + x[lane]).
func (g *Gammas) Logs(dst, constants []float64, count float64, x, offsets *[Lanes]float64) {
	n := len(g.Shapes)
	gammaLogs(dst[:n*Lanes], constants[:n], g.Shapes, g.Decays[:n], count, x[:], offsets[:])
}

func gammaLogsGo(dst, constants, shapes, decays []float64, count float64, x, offsets []float64) {
	outer := func(i int) (row, lane int) { return i / Lanes, i % Lanes }
	for i := range dst {
		row, lane := outer(i)
		dst[i] = decays[row] + x[lane]
	}
	logGo(dst, dst)
	for i, logarithm := range dst {
		row, lane := outer(i)
		dst[i] = constants[row] + offsets[lane] - (shapes[row]+count)*logarithm
	}
}

// Moments sets row k of dst, for k = 0, 1 and 2, to Σ u[i] v[i] E[rᵏ] in each lane, where r has the
// distribution gamma(shape + count, decay + x[lane]).
func (g *Gammas) Moments(dst *[3 * Lanes]float64, u, v []float64, count float64, x *[Lanes]float64) {
	n := len(g.Shapes)
	gammaMoments(dst[:], u[:n*Lanes], v[:n*Lanes], g.Shapes, g.Decays[:n], count, x[:])
}

func gammaMomentsGo(dst, u, v, shapes, decays []float64, count float64, x []float64) {
	for lane, exposure := range x {
		var total, first, second float64
		for i, shape := range shapes {
			weight, scale := u[i*Lanes+lane]*v[i*Lanes+lane], 1/(decays[i]+exposure)
			mean := (shape + count) * scale
			total, first, second = total+weight, first+weight*mean, second+weight*mean*(mean+scale)
		}
		dst[lane], dst[Lanes+lane], dst[2*Lanes+lane] = total, first, second
	}
}

// ExpAbove sets dst[i] = exp(max(x[i] + offset, floor)). dst may be x.
func ExpAbove(dst, x []float64, offset, floor float64) { expAbove(dst[:len(x)], x, offset, floor) }

func expAboveGo(dst, x []float64, offset, floor float64) {
	for i, v := range x {
		dst[i] = max(v+offset, floor)
	}
	expGo(dst, dst)
}

// OuterRows sets dst[i][lane] = factors[i] x[lane].
func OuterRows(dst, factors []float64, x *[Lanes]float64) {
	outerRows(dst[:len(factors)*Lanes], factors, x[:])
}

func outerRowsGo(dst, factors, x []float64) {
	for i := range dst {
		dst[i] = factors[i/Lanes] * x[i%Lanes]
	}
}

// MixRows multiplies weights, which is not empty and has no gaps, by a matrix of Lanes columns. It
// writes the rows of the product in order and stride apart, so a stride below Lanes drops columns.
func MixRows(dst []float64, stride int, weights Matrix, rows []float64) {
	mixRows(dst[:(weights.Rows-1)*stride+Lanes], stride, weights.Data[:weights.Rows*weights.Cols], rows[:weights.Cols*Lanes])
}

func mixRowsGo(dst []float64, stride int, weights, rows []float64) {
	for out, columns := 0, len(rows)/Lanes; len(weights) > 0; out, weights = out+stride, weights[columns:] {
		var sums [Lanes]float64
		for i, weight := range weights[:columns] {
			if weight != 0 {
				axpyGo(sums[:], weight, rows[i*Lanes:][:Lanes])
			}
		}
		copy(dst[out:], sums[:])
	}
}
