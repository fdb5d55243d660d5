package main

import (
	"math"

	"github.com/mmcloughlin/avo/reg"
)

var normalKernels = []kernel{
	{"normalCDF", "(dst, x []float64)", func(a *assembler) { a.mapWith(a.normalDistribution()) }},
}

// normalDistribution uses Φ(−t) = exp(−t²/2) P(t) / Q(t) for t ≥ 0, with Hart's rational function 5666.
func (a *assembler) normalDistribution() function {
	series := func(coefficients ...float64) function {
		return a.polynomial(len(coefficients)-1, func(power int) float64 { return coefficients[power] })
	}
	above := series(220.206867912376, 221.213596169931, 112.079291497871, 33.912866078383, 6.37396220353165, 0.700383064443688, 0.0352624965998911)
	below := series(440.413735824752, 793.826512519948, 637.333633378831, 296.564248779674, 86.7807322029461, 16.064177579207, 1.75566716318264, 0.0883883476483184)
	// The tail beyond farthest is less than 1e-197, and so still clear of subnormal numbers, which are slow.
	exp, magnitude, farthest := a.exponential(), a.bits(math.MaxInt64), a.copyOf(a.constant(30))
	minusHalf, one, zero := a.constant(-0.5), a.copyOf(a.constant(1)), a.constant(0)
	return func(x reg.VecVirtual) reg.VecVirtual {
		t := a.apply(a.VMINPD, a.apply(a.VANDPD, magnitude, x), farthest) // in this order of operands NaN passes through
		tail := exp(a.apply(a.VMULPD, minusHalf, a.apply(a.VMULPD, t, t)))
		a.VMULPD(a.apply(a.VDIVPD, below(t), above(t)), tail, tail)
		a.replaceWhere(tail, a.apply(a.VSUBPD, tail, one), x, notLess, zero)
		return tail
	}
}
