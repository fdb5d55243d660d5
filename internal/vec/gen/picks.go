package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var pickKernels = []kernel{
	{"addPicked", "(dst, a []float64, stride int, picks []struct{ Row int; Weight float64 })", addPicked},
	{"addToPicked", "(a []float64, stride int, picks []struct{ Row int; Weight float64 }, x []float64)", addToPicked},
}

// eachPick emits body for each pick, with the address of its row of the matrix a.
func (a *assembler) eachPick(body func(row reg.Register, weight reg.VecVirtual)) {
	const pickBytes = 16
	pick, first, stride := a.pointer("picks"), a.pointer("a"), a.byteStride("stride")
	a.countDown(a.length("picks"), 1, func() {
		row := a.GP64()
		a.MOVQ(operand.Mem{Base: pick}, row)
		a.IMULQ(stride, row)
		a.ADDQ(first, row)
		body(row, a.broadcast(operand.Mem{Base: pick, Disp: 8}))
		a.ADDQ(operand.U8(pickBytes), pick)
	})
}

func addPicked(a *assembler) {
	dst := a.pointer("dst")
	a.span(a.length("dst")).each(1, func(c chunk) {
		total := c.load(dst)
		a.eachPick(func(row reg.Register, weight reg.VecVirtual) { a.VFMADD231PD(c.load(row), weight, total) })
		c.store(total, dst)
	})
}

func addToPicked(a *assembler) {
	x := a.pointer("x")
	a.span(a.length("x")).each(1, func(c chunk) {
		values := c.load(x)
		a.eachPick(func(row reg.Register, weight reg.VecVirtual) {
			total := c.load(row)
			a.VFMADD231PD(values, weight, total)
			c.store(total, row)
		})
	})
}
