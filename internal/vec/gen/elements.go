package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// unrolled vectors in flight hide the latency of a running sum.
const unrolled = 4

var elementKernels = []kernel{
	{"dot", "(x, y []float64) (total float64)", dot},
	{"distance", "(x, y []float64) (total float64)", distance},
	{"sum", "(x []float64) (total float64)", sum},
	{"bounds", "(x []float64) (low, high float64)", bounds},
	{"axpy", "(dst []float64, a float64, x []float64)", axpy},
	{"shift", "(dst, x []float64, offset float64)", shift},
	{"affine", "(dst, x []float64, factor, offset float64)", affine},
	{"zeroBelow", "(dst, x []float64, limit float64)", zeroBelow},
	{"greater", "(dst, x, y []float64)", func(a *assembler) { pairwise(a, a.VMAXPD) }},
	{"mul", "(dst, x, y []float64)", func(a *assembler) { pairwise(a, a.VMULPD) }},
	{"div", "(dst, x, y []float64)", func(a *assembler) { pairwise(a, a.VDIVPD) }},
}

func dot(a *assembler) {
	x, y, totals := a.pointer("x"), a.pointer("y"), several(unrolled, a.zero)
	a.span(a.length("x")).each(unrolled, func(c chunk) { a.VFMADD231PD(c.load(x), c.load(y), totals[c.slot]) })
	a.result("total", a.reduce(a.VADDPD, totals...))
}

func distance(a *assembler) {
	x, y, totals, magnitude := a.pointer("x"), a.pointer("y"), several(2, a.zero), a.bits(math.MaxInt64)
	a.span(a.length("x")).each(len(totals), func(c chunk) {
		a.VADDPD(a.apply(a.VANDPD, magnitude, a.apply(a.VSUBPD, c.load(y), c.load(x))), totals[c.slot], totals[c.slot])
	})
	a.result("total", a.reduce(a.VADDPD, totals...))
}

func sum(a *assembler) {
	x, totals := a.pointer("x"), several(unrolled, a.zero)
	a.span(a.length("x")).each(unrolled, func(c chunk) { a.VADDPD(c.load(x), totals[c.slot], totals[c.slot]) })
	a.result("total", a.reduce(a.VADDPD, totals...))
}

// bounds skips NaN because VMINPD and VMAXPD then return their first operand.
func bounds(a *assembler) {
	filled := func(value float64) func() reg.VecVirtual {
		source := a.constant(value)
		return func() reg.VecVirtual { return a.copyOf(source) }
	}
	x, skipped := a.pointer("x"), filled(math.NaN())()
	lows, highs := several(2, filled(math.Inf(1))), several(2, filled(math.Inf(-1)))
	a.span(a.length("x")).each(len(lows), func(c chunk) {
		v := c.loadOr(x, skipped)
		a.VMINPD(lows[c.slot], v, lows[c.slot])
		a.VMAXPD(highs[c.slot], v, highs[c.slot])
	})
	a.result("low", a.reduce(a.VMINPD, lows...))
	a.result("high", a.reduce(a.VMAXPD, highs...))
}

func axpy(a *assembler) {
	dst, factor := a.pointer("dst"), a.scalar("a")
	a.mapElements(unrolled, func(c chunk, x reg.VecVirtual) reg.VecVirtual {
		a.VFMADD213PD(c.load(dst), factor, x)
		return x
	})
}

func shift(a *assembler) {
	offset := a.scalar("offset")
	a.mapElements(unrolled, func(_ chunk, x reg.VecVirtual) reg.VecVirtual { return a.apply(a.VADDPD, offset, x) })
}

func affine(a *assembler) {
	factor, offset := a.scalar("factor"), a.scalar("offset")
	a.mapElements(unrolled, func(_ chunk, x reg.VecVirtual) reg.VecVirtual {
		return a.apply(a.VADDPD, offset, a.apply(a.VMULPD, factor, x))
	})
}

func zeroBelow(a *assembler) {
	limit, zero := a.scalar("limit"), a.zero()
	a.mapElements(unrolled, func(_ chunk, x reg.VecVirtual) reg.VecVirtual {
		a.replaceWhere(x, zero, x, lessThan, limit)
		return x
	})
}

func pairwise(a *assembler, instruction func(...operand.Op)) {
	y := a.pointer("y")
	a.mapElements(unrolled, func(c chunk, x reg.VecVirtual) reg.VecVirtual { return a.apply(instruction, c.load(y), x) })
}
