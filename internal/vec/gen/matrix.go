package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var matrixKernels = []kernel{
	{"matVec", "(dst, a []float64, stride int, x []float64)", matVec},
	{"addMatTVec", "(dst, a []float64, stride int, r []float64)", addMatTVec},
}

// rowsAtOnce rows share each load of the vector.
const rowsAtOnce = 4

// eachRowGroup walks down the matrix a, in groups of rows and then row by row. perRow names the
// parameter with one element for each row; body gets the address of the group's elements in it.
func (a *assembler) eachRowGroup(perRow string, body func(rows []reg.Register, elements operand.Mem)) {
	first, stride := a.pointer("a"), a.byteStride("stride")
	elements, remaining := a.pointer(perRow), a.length(perRow)
	for _, size := range []int{rowsAtOnce, 1} {
		a.countDown(remaining, size, func() {
			rows := []reg.Register{first}
			for len(rows) < size {
				next := a.GP64()
				a.LEAQ(operand.Mem{Base: rows[len(rows)-1], Index: stride, Scale: 1}, next)
				rows = append(rows, next)
			}
			body(rows, operand.Mem{Base: elements})
			a.LEAQ(operand.Mem{Base: first, Index: stride, Scale: uint8(size)}, first)
			a.ADDQ(operand.U8(8*size), elements)
		})
	}
}

func matVec(a *assembler) {
	x, columns := a.pointer("x"), a.span(a.length("x"))
	a.eachRowGroup("dst", func(rows []reg.Register, dst operand.Mem) {
		totals := several(rowsAtOnce, a.zero)
		columns.each(1, func(c chunk) {
			factor := c.load(x)
			for i, row := range rows {
				a.VFMADD231PD(c.load(row), factor, totals[i])
			}
		})
		if sums := a.sumEachOfFour(totals); len(rows) == 1 {
			a.VMOVSD(sums.AsX(), dst)
		} else {
			a.VMOVUPD(sums, dst)
		}
	})
}

// sumEachOfFour returns the sums of the lanes of four vectors, in four lanes.
func (a *assembler) sumEachOfFour(vectors []reg.VecVirtual) reg.VecVirtual {
	first, second, crossed := a.YMM(), a.YMM(), a.YMM()
	a.VHADDPD(a.toFourLanes(a.VADDPD, vectors[1]), a.toFourLanes(a.VADDPD, vectors[0]), first)
	a.VHADDPD(a.toFourLanes(a.VADDPD, vectors[3]), a.toFourLanes(a.VADDPD, vectors[2]), second)
	a.VPERM2F128(operand.U8(0x21), second, first, crossed)
	a.VBLENDPD(operand.U8(0b1100), second, first, first)
	a.VADDPD(crossed, first, first)
	return first
}

func addMatTVec(a *assembler) {
	dst, columns := a.pointer("dst"), a.span(a.length("dst"))
	a.eachRowGroup("r", func(rows []reg.Register, r operand.Mem) {
		factors := make([]reg.VecVirtual, len(rows))
		for i := range rows {
			factors[i] = a.broadcast(r.Offset(8 * i))
		}
		columns.each(1, func(c chunk) {
			total := c.load(dst)
			for i, row := range rows {
				a.VFMADD231PD(c.load(row), factors[i], total)
			}
			c.store(total, dst)
		})
	})
}
