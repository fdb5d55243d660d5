package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These kernels work on rows of exactly eight values, or one, and so ignore the width that their twins take.
var stepKernels = []kernel{
	{"mulSteps", "(dst []float64, columns []uint16, deltas []float32, w []float64, width int)", mulSteps},
	{"suffixSums", "(m []float64, scales []float32, width int)", suffixSums},
	{"addStepsTMul", "(dst []float64, columns []uint16, deltas []float32, sums []float64, width int)", addStepsTMul},
	{"mulStepsOne", "(dst []float64, columns []uint16, deltas []float32, w []float64, width int)", mulStepsOne},
	{"addStepsTMulOne", "(dst []float64, columns []uint16, deltas []float32, sums []float64, width int)", addStepsTMulOne},
}

const (
	rowValues = 8
	rowBytes  = 8 * rowValues
)

func (a *assembler) vectorsPerRow() int { return rowValues / a.lanes }

// part returns one vector's worth of the row at base.
func (a *assembler) part(base reg.Register, index int) operand.Mem {
	return operand.Mem{Base: base, Disp: 8 * a.lanes * index}
}

// widened loads a float32 into every lane of float64.
func (a *assembler) widened(source operand.Mem) reg.VecVirtual {
	narrow, v := a.XMM(), a.vector()
	if a.wide() {
		narrow = a.YMM()
	}
	a.VBROADCASTSS(source, narrow)
	a.VCVTPS2PD(narrow, v)
	return v
}

// eachStep emits body for each difference, with the address of its column's row in byColumn.
// After the last difference of a row, byRow moves on. There is no branch to mispredict.
func (a *assembler) eachStep(byColumn, byRow reg.Register, body func(delta reg.VecVirtual, column reg.Register)) {
	columns, deltas := a.pointer("columns"), a.pointer("deltas")
	a.countDown(a.length("columns"), 1, func() {
		column, advance := a.GP64(), a.GP64()
		a.MOVWQZX(operand.Mem{Base: columns}, column)
		a.MOVQ(column, advance)
		a.ANDQ(operand.U32(1<<15-1), column)
		a.SHLQ(operand.U8(6), column)
		a.ADDQ(byColumn, column)
		body(a.widened(operand.Mem{Base: deltas}), column)
		a.SHRQ(operand.U8(15), advance)
		a.SHLQ(operand.U8(6), advance)
		a.ADDQ(advance, byRow)
		a.ADDQ(operand.U8(2), columns)
		a.ADDQ(operand.U8(4), deltas)
	})
}

// mulSteps multiplies and adds apart, since a running sum waits less for an add than for a fused one.
func mulSteps(a *assembler) {
	dst, sums := a.pointer("dst"), several(a.vectorsPerRow(), a.zero)
	a.eachStep(a.pointer("w"), dst, func(delta reg.VecVirtual, weights reg.Register) {
		for i, sum := range sums {
			a.VADDPD(a.apply(a.VMULPD, a.part(weights, i), delta), sum, sum)
			a.VMOVUPD(sum, a.part(dst, i))
		}
	})
}

func suffixSums(a *assembler) {
	row, scale, rows := a.pointer("m"), a.pointer("scales"), a.length("scales")
	sums := several(a.vectorsPerRow(), a.zero)
	a.LEAQ(operand.Mem{Base: row, Index: a.length("m"), Scale: 8}, row)
	a.LEAQ(operand.Mem{Base: scale, Index: rows, Scale: 4}, scale)
	a.countDown(rows, 1, func() {
		a.SUBQ(operand.U8(rowBytes), row)
		a.SUBQ(operand.U8(4), scale)
		factor := a.widened(operand.Mem{Base: scale})
		for i, sum := range sums {
			a.VADDPD(a.apply(a.VMULPD, a.part(row, i), factor), sum, sum)
			a.VMOVUPD(sum, a.part(row, i))
		}
	})
}

func addStepsTMul(a *assembler) {
	sums := a.pointer("sums")
	a.eachStep(a.pointer("dst"), sums, func(delta reg.VecVirtual, out reg.Register) {
		for i := range a.vectorsPerRow() {
			total := a.copyOf(a.part(out, i))
			a.VFMADD231PD(a.part(sums, i), delta, total)
			a.VMOVUPD(total, a.part(out, i))
		}
	})
}

// eachSingleStep is eachStep for rows of one value. It gives body the places of the column and the row.
func (a *assembler) eachSingleStep(byColumn, byRow reg.Register, body func(delta reg.VecVirtual, column, row operand.Mem)) {
	columns, deltas := a.pointer("columns"), a.pointer("deltas")
	a.countDown(a.length("columns"), 1, func() {
		column, advance, delta := a.GP64(), a.GP64(), a.XMM()
		a.MOVWQZX(operand.Mem{Base: columns}, column)
		a.MOVQ(column, advance)
		a.ANDQ(operand.U32(1<<15-1), column)
		a.VMOVSS(operand.Mem{Base: deltas}, delta)
		a.VCVTPS2PD(delta, delta)
		body(delta, operand.Mem{Base: byColumn, Index: column, Scale: 8}, operand.Mem{Base: byRow})
		a.SHRQ(operand.U8(15), advance)
		a.LEAQ(operand.Mem{Base: byRow, Index: advance, Scale: 8}, byRow)
		a.ADDQ(operand.U8(2), columns)
		a.ADDQ(operand.U8(4), deltas)
	})
}

func mulStepsOne(a *assembler) {
	sum := a.XMM()
	a.VXORPD(sum, sum, sum)
	a.eachSingleStep(a.pointer("w"), a.pointer("dst"), func(delta reg.VecVirtual, weight, dst operand.Mem) {
		a.VMULSD(weight, delta, delta)
		a.VADDSD(delta, sum, sum)
		a.VMOVSD(sum, dst)
	})
}

func addStepsTMulOne(a *assembler) {
	a.eachSingleStep(a.pointer("dst"), a.pointer("sums"), func(delta reg.VecVirtual, dst, sum operand.Mem) {
		a.VMULSD(sum, delta, delta)
		a.VADDSD(dst, delta, delta)
		a.VMOVSD(delta, dst)
	})
}
