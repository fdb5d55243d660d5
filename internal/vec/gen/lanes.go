package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var laneKernels = []kernel{
	{"laneProducts", "(dst, a []float64, rowStride, columnStride int, x []float64)", laneProducts},
	{"laneDistances", "(dst, x, y []float64)", laneDistances},
	{"expDigamma", "(dst, x []float64)", func(a *assembler) { a.mapWith(a.expDigamma()) }},
}

// problems is vec.Lanes, the number of small problems that lie side by side.
const problems = 8

func laneProducts(a *assembler) {
	dst, first, remaining := a.pointer("dst"), a.pointer("a"), a.length("dst")
	rowStride, columnStride, parts := a.byteStride("rowStride"), a.byteStride("columnStride"), problems/a.lanes
	threeRows := a.GP64()
	a.LEAQ(operand.Mem{Base: rowStride, Index: rowStride, Scale: 2}, threeRows)
	for _, size := range []int{rowsAtOnce, 1} {
		a.countDown(remaining, size*problems, func() {
			x, columns, cell, totals := a.pointer("x"), a.length("x"), a.GP64(), several(size*parts, a.zero)
			a.MOVQ(first, cell)
			rows := []operand.Mem{{Base: cell}, {Base: cell, Index: rowStride, Scale: 1}, {Base: cell, Index: rowStride, Scale: 2}, {Base: cell, Index: threeRows, Scale: 1}}
			a.countDown(columns, problems, func() {
				for part := range parts {
					factor := a.copyOf(operand.Mem{Base: x, Disp: 8 * a.lanes * part})
					for i, row := range rows[:size] {
						a.VFMADD231PD(row.Offset(8*a.lanes*part), factor, totals[i*parts+part])
					}
				}
				a.ADDQ(operand.U8(8*problems), x)
				a.ADDQ(columnStride, cell)
			})
			for _, total := range totals {
				a.VMOVUPD(total, operand.Mem{Base: dst})
				a.ADDQ(operand.U8(8*a.lanes), dst)
			}
			a.LEAQ(operand.Mem{Base: first, Index: rowStride, Scale: uint8(size)}, first)
		})
	}
}

func laneDistances(a *assembler) {
	dst, x, y := a.pointer("dst"), a.pointer("x"), a.pointer("y")
	totals, magnitude := several(problems/a.lanes, a.zero), a.bits(math.MaxInt64)
	a.countDown(a.length("x"), problems, func() {
		for _, total := range totals {
			difference := a.apply(a.VSUBPD, operand.Mem{Base: y}, a.copyOf(operand.Mem{Base: x}))
			a.VADDPD(a.apply(a.VANDPD, magnitude, difference), total, total)
			a.ADDQ(operand.U8(8*a.lanes), x)
			a.ADDQ(operand.U8(8*a.lanes), y)
		}
	})
	for part, total := range totals {
		a.VMOVUPD(total, operand.Mem{Base: dst, Disp: 8 * a.lanes * part})
	}
}

// expDigamma follows expDigammaGo in package vec, which gives the formula.
func (a *assembler) expDigamma() function {
	exponential := a.exponential()
	terms := []float64{1, 1.0 / 24, -37.0 / 5760, 10313.0 / 2903040, -5509121.0 / 1393459200}
	series := a.polynomial(len(terms)-1, func(power int) float64 { return terms[power] })
	return func(x reg.VecVirtual) reg.VecVirtual {
		plus := func(value float64, v reg.VecVirtual) reg.VecVirtual { return a.apply(a.VADDPD, a.constant(value), v) }
		first := a.apply(a.VMULPD, plus(5, x), x)
		second, third := plus(4, first), plus(6, first)
		both := a.apply(a.VMULPD, second, third)
		sum := a.apply(a.VADDPD, second, third)
		a.VFMADD213PD(both, first, sum)
		slope := a.copyOf(a.constant(-5))
		a.VFNMADD231PD(a.constant(2), x, slope)
		a.VMULPD(slope, sum, sum)
		a.VDIVPD(a.apply(a.VMULPD, first, both), sum, sum)
		y := plus(5.5, x)
		inverse := a.copyOf(a.constant(1))
		a.VDIVPD(a.apply(a.VMULPD, y, y), inverse, inverse)
		a.VMULPD(series(inverse), y, y)
		return a.apply(a.VMULPD, y, exponential(sum))
	}
}
