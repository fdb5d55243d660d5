package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var expLogKernels = []kernel{
	{"exp", "(dst, x []float64)", func(a *assembler) { a.mapWith(a.exponential()) }},
	{"log", "(dst, x []float64)", func(a *assembler) { a.mapWith(a.logarithm()) }},
}

const (
	// ln 2 in two parts; the first is short enough that its multiples by exponents are exact.
	ln2High = 0x1.62e42feep-1
	ln2Low  = math.Ln2 - ln2High
	// Adding roundingShift rounds to an integer, and leaves that integer in the low bits.
	roundingShift = 0x1.8p52
	mantissaBits  = operand.U8(52)
	exponentBias  = 1023
)

// function emits the evaluation of a function in every lane, and leaves its argument as it was.
type function func(x reg.VecVirtual) reg.VecVirtual

func (a *assembler) mapWith(f function) {
	a.mapElements(1, func(_ chunk, x reg.VecVirtual) reg.VecVirtual { return f(x) })
}

// polynomial returns Σ coefficient(i) xⁱ for i up to degree. The higher terms run as two chains, of
// even and of odd powers, to halve the latency. The two lowest follow Horner's rule, for accuracy.
func (a *assembler) polynomial(degree int, coefficient func(power int) float64) function {
	term := func(power int) operand.Op { return a.constant(coefficient(power)) } // too many to keep in registers
	return func(x reg.VecVirtual) reg.VecVirtual {
		square := a.apply(a.VMULPD, x, x)
		var chains [2]reg.VecVirtual
		for power := degree; power >= 2; power-- {
			if chain := &chains[power%2]; *chain == nil {
				*chain = a.copyOf(term(power))
			} else {
				a.VFMADD213PD(term(power), square, *chain)
			}
		}
		a.VFMADD231PD(chains[1], x, chains[0])
		a.VFMADD213PD(term(1), x, chains[0])
		a.VFMADD213PD(term(0), x, chains[0])
		return chains[0]
	}
}

// exponential uses exp x = 2ᵏ exp r, with k an integer and |r| ≤ ln 2 / 2.
func (a *assembler) exponential() function {
	lowest, highest := a.copyOf(a.constant(-746)), a.copyOf(a.constant(710))
	log2e, shift := a.constant(math.Log2E), a.constant(roundingShift)
	high, low := a.constant(ln2High), a.constant(ln2Low)
	series := a.polynomial(13, func(power int) float64 { return 1 / math.Gamma(float64(power+1)) })
	return func(x reg.VecVirtual) reg.VecVirtual {
		r := a.apply(a.VMAXPD, x, lowest) // in this order of operands NaN passes through
		a.VMINPD(r, highest, r)
		k := a.copyOf(shift)
		a.VFMADD231PD(log2e, r, k)
		a.VSUBPD(shift, k, k)
		a.VFNMADD231PD(high, k, r)
		a.VFNMADD231PD(low, k, r)
		return a.timesPowerOfTwo(series(r), k)
	}
}

// timesPowerOfTwo multiplies v by 2ᵏ. AVX2 takes two steps, since 2ᵏ itself may be out of range.
func (a *assembler) timesPowerOfTwo(v, k reg.VecVirtual) reg.VecVirtual {
	if a.wide() {
		return a.apply(a.VSCALEFPD, k, v)
	}
	biased := a.constant(roundingShift + exponentBias)
	first := a.copyOf(biased)
	a.VFMADD231PD(a.constant(0.5), k, first)
	second := a.apply(a.VSUBPD, a.apply(a.VSUBPD, biased, first), k)
	a.VADDPD(biased, second, second)
	for _, half := range []reg.VecVirtual{first, second} {
		a.VMULPD(a.apply(a.VPSLLQ, mantissaBits, half), v, v)
	}
	return v
}

// logarithm uses log x = k ln 2 + log(1+f) with √½ ≤ 1+f < √2. With s = f/(2+f),
// log(1+f) = 2 artanh s = f − s (f − s² P(s²)), where P(t) = Σ 2tⁱ/(2i+3).
func (a *assembler) logarithm() function {
	split := a.splitExponent()
	one, two, zero := a.constant(1), a.constant(2), a.constant(0)
	high, low := a.constant(ln2High), a.constant(ln2Low)
	infinity, minusInfinity, nan := a.constant(math.Inf(1)), a.constant(math.Inf(-1)), a.constant(math.NaN())
	series := a.polynomial(9, func(power int) float64 { return 2 / float64(2*power+3) })
	return func(x reg.VecVirtual) reg.VecVirtual {
		f, k := split(x)
		a.VSUBPD(one, f, f)
		s := a.apply(a.VDIVPD, a.apply(a.VADDPD, two, f), f)
		square := a.apply(a.VMULPD, s, s)
		y := series(square)
		a.VFMSUB213PD(f, square, y)
		a.VFMADD213PD(a.apply(a.VMULPD, low, k), s, y)
		a.VADDPD(f, y, y)
		a.VFMADD231PD(high, k, y)
		a.replaceWhere(y, x, x, notLess, infinity)
		a.replaceWhere(y, minusInfinity, x, equal, zero)
		a.replaceWhere(y, nan, x, lessThan, zero)
		return y
	}
}

// splitExponent writes a positive finite x as 2ᵏ mantissa, with √½ ≤ mantissa < √2.
func (a *assembler) splitExponent() func(x reg.VecVirtual) (mantissa, k reg.VecVirtual) {
	const lift = 54 // makes a subnormal number normal
	rootHalf := math.Float64bits(math.Sqrt2 / 2)
	smallestNormal, lifted := a.constant(0x1p-1022), a.constant(1<<lift)
	carry, base, fraction := a.bits(math.Float64bits(1)-rootHalf), a.bits(rootHalf), a.bits(1<<mantissaBits-1)
	shift, biased := a.constant(roundingShift), a.constant(roundingShift+exponentBias)
	liftedBiased := a.constant(roundingShift + exponentBias + lift)
	return func(x reg.VecVirtual) (mantissa, k reg.VecVirtual) {
		mantissa, bias := a.copyOf(x), a.copyOf(biased)
		a.replaceWhere(mantissa, a.apply(a.VMULPD, lifted, x), x, lessThan, smallestNormal)
		a.replaceWhere(bias, liftedBiased, x, lessThan, smallestNormal)
		a.VPADDQ(carry, mantissa, mantissa)
		k = a.apply(a.VORPD, shift, a.apply(a.VPSRLQ, mantissaBits, mantissa))
		a.VSUBPD(bias, k, k)
		a.VANDPD(fraction, mantissa, mantissa)
		a.VPADDQ(base, mantissa, mantissa)
		return mantissa, k
	}
}
