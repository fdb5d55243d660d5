package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var productKernels = []kernel{
	{"packRows", "(plain, scaled []float64, packedStride int, a []float64, stride, cols int, w []float64)", packRows},
	{"addTile", "(dst []float64, dstStride, vectors int, left, right []float64, stride, depth int)", addTile},
}

// tileVectors is the widest tile whose sums fit in the registers of both instruction sets.
const tileVectors = 3

// packRows stores whole vectors, which pads each packed row.
func packRows(a *assembler) {
	plain, scaled, packedStride := a.pointer("plain"), a.pointer("scaled"), a.byteStride("packedStride")
	row, stride, columns := a.pointer("a"), a.byteStride("stride"), a.span(a.integer("cols"))
	w := a.pointer("w")
	a.countDown(a.length("w"), 1, func() {
		weight := a.broadcast(operand.Mem{Base: w})
		columns.each(1, func(c chunk) {
			v := c.load(row)
			a.VMOVUPD(v, c.address(plain))
			a.VMOVUPD(a.apply(a.VMULPD, weight, v), c.address(scaled))
		})
		a.ADDQ(operand.U8(8), w)
		a.ADDQ(stride, row)
		a.ADDQ(packedStride, plain)
		a.ADDQ(packedStride, scaled)
	})
}

func addTile(a *assembler) {
	vectors, done := a.integer("vectors"), a.newLabel("done")
	for width := tileVectors; width > 0; width-- {
		narrower := a.newLabel("narrower")
		a.CMPQ(vectors, operand.U8(width))
		a.JNE(operand.LabelRef(narrower))
		addTileOfWidth(a, width)
		a.JMP(operand.LabelRef(done))
		a.Label(narrower)
	}
	a.Label(done)
}

// addTileOfWidth keeps a tile of lanes rows and width vectors in registers for the whole depth.
func addTileOfWidth(a *assembler, width int) {
	left, right, stride := a.pointer("left"), a.pointer("right"), a.byteStride("stride")
	sums := several(a.lanes*width, a.zero)
	a.countDown(a.integer("depth"), 1, func() {
		across := make([]reg.VecVirtual, width)
		for j := range across {
			across[j] = a.copyOf(operand.Mem{Base: right, Disp: 8 * a.lanes * j})
		}
		for i := range a.lanes {
			factor := a.broadcast(operand.Mem{Base: left, Disp: 8 * i})
			for j, v := range across {
				a.VFMADD231PD(v, factor, sums[i*width+j])
			}
		}
		a.ADDQ(stride, left)
		a.ADDQ(stride, right)
	})
	dst, dstStride := a.pointer("dst"), a.byteStride("dstStride")
	for i := range a.lanes {
		for j, total := range sums[i*width:][:width] {
			place := operand.Mem{Base: dst, Disp: 8 * a.lanes * j}
			a.VADDPD(place, total, total)
			a.VMOVUPD(total, place)
		}
		a.ADDQ(dstStride, dst)
	}
}
