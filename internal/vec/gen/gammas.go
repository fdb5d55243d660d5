package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These kernels work on rows of eight values. Their twins in package vec give the formulas.
var gammaKernels = []kernel{
	{"gammaLogs", "(dst, constants, shapes, decays []float64, count float64, x, offsets []float64)", gammaLogs},
	{"gammaMoments", "(dst, u, v, shapes, decays []float64, count float64, x []float64)", gammaMoments},
	{"expAbove", "(dst, x []float64, offset, floor float64)", expAbove},
	{"outerRows", "(dst, factors, x []float64)", outerRows},
	{"mixRows", "(dst []float64, stride int, weights []float64, rows []float64)", mixRows},
}

// eachRow emits body for each element of the slice parameter named. It gives body a way to load the
// current element of any slice into every lane, and moves the pointers on by a row after each.
func (a *assembler) eachRow(name string, pointers []reg.Register, body func(element func(base reg.Register) reg.VecVirtual)) {
	index := a.GP64()
	a.XORQ(index, index)
	a.countDown(a.length(name), 1, func() {
		body(func(base reg.Register) reg.VecVirtual {
			return a.broadcast(operand.Mem{Base: base, Index: index, Scale: 8})
		})
		a.INCQ(index)
		for _, pointer := range pointers {
			a.ADDQ(operand.U8(rowBytes), pointer)
		}
	})
}

func gammaLogs(a *assembler) {
	dst, x, offsets, count := a.pointer("dst"), a.pointer("x"), a.pointer("offsets"), a.scalar("count")
	constants, shapes, decays, logarithm := a.pointer("constants"), a.pointer("shapes"), a.pointer("decays"), a.logarithm()
	a.eachRow("shapes", []reg.Register{dst}, func(element func(reg.Register) reg.VecVirtual) {
		for i := range a.vectorsPerRow() {
			logs := logarithm(a.apply(a.VADDPD, a.part(x, i), element(decays)))
			result := a.apply(a.VADDPD, a.part(offsets, i), element(constants))
			a.VFNMADD231PD(logs, a.apply(a.VADDPD, count, element(shapes)), result)
			a.VMOVUPD(result, a.part(dst, i))
		}
	})
}

func gammaMoments(a *assembler) {
	dst, x, shapes, decays := a.pointer("dst"), a.pointer("x"), a.pointer("shapes"), a.pointer("decays")
	count, one := a.scalar("count"), a.copyOf(a.constant(1))
	for i := range a.vectorsPerRow() {
		u, v, sums := a.pointer("u"), a.pointer("v"), several(3, a.zero)
		a.eachRow("shapes", []reg.Register{u, v}, func(element func(reg.Register) reg.VecVirtual) {
			scale := a.apply(a.VDIVPD, a.apply(a.VADDPD, a.part(x, i), element(decays)), one)
			mean := a.apply(a.VMULPD, scale, a.apply(a.VADDPD, count, element(shapes)))
			weight := a.apply(a.VMULPD, a.part(u, i), a.copyOf(a.part(v, i)))
			a.VADDPD(weight, sums[0], sums[0])
			a.VMULPD(mean, weight, weight)
			a.VADDPD(weight, sums[1], sums[1])
			a.VFMADD231PD(a.apply(a.VADDPD, scale, mean), weight, sums[2])
		})
		for power, sum := range sums {
			a.VMOVUPD(sum, a.part(dst, i).Offset(power*rowBytes))
		}
	}
}

func expAbove(a *assembler) {
	offset, floor, exponential := a.scalar("offset"), a.scalar("floor"), a.exponential()
	a.mapWith(func(x reg.VecVirtual) reg.VecVirtual {
		return exponential(a.apply(a.VMAXPD, a.apply(a.VADDPD, offset, x), floor))
	})
}

func outerRows(a *assembler) {
	dst, factors, x := a.pointer("dst"), a.pointer("factors"), a.pointer("x")
	a.eachRow("factors", []reg.Register{dst}, func(element func(reg.Register) reg.VecVirtual) {
		for i := range a.vectorsPerRow() {
			a.VMOVUPD(a.apply(a.VMULPD, a.part(x, i), element(factors)), a.part(dst, i))
		}
	})
}

func mixRows(a *assembler) {
	dst, stride, weight, remaining := a.pointer("dst"), a.byteStride("stride"), a.pointer("weights"), a.length("weights")
	loop := a.newLabel("loop")
	a.Label(loop)
	row, sums := a.pointer("rows"), several(a.vectorsPerRow(), a.zero)
	a.countDown(a.length("rows"), rowValues, func() {
		factor := a.broadcast(operand.Mem{Base: weight})
		for i, sum := range sums {
			a.VFMADD231PD(a.part(row, i), factor, sum)
		}
		a.ADDQ(operand.U8(rowBytes), row)
		a.ADDQ(operand.U8(8), weight)
		a.DECQ(remaining)
	})
	for i, sum := range sums {
		a.VMOVUPD(sum, a.part(dst, i))
	}
	a.ADDQ(stride, dst)
	a.TESTQ(remaining, remaining)
	a.JG(operand.LabelRef(loop))
}
