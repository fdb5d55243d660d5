package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (a *assembler) newLabel(purpose string) string {
	a.labels++
	return fmt.Sprint(purpose, a.labels)
}

// countDown repeats body while remaining is at least step, taking step from it each time.
func (a *assembler) countDown(remaining reg.Register, step int, body func()) {
	loop, done := a.newLabel("loop"), a.newLabel("done")
	a.CMPQ(remaining, operand.U8(step))
	a.JL(operand.LabelRef(done))
	a.Label(loop)
	body()
	a.SUBQ(operand.U8(step), remaining)
	a.CMPQ(remaining, operand.U8(step))
	a.JGE(operand.LabelRef(loop))
	a.Label(done)
}

// span is a number of elements, with the mask of those that do not fill a last vector.
type span struct {
	*assembler
	count    reg.Register
	tailMask reg.Register
}

func (a *assembler) span(count reg.Register) span {
	const on = math.MaxUint64
	tail, table := a.GP64(), a.GP64()
	a.MOVQ(count, tail)
	a.ANDQ(operand.U8(a.lanes-1), tail)
	if a.wide() {
		mask := a.K()
		a.LEAQ(a.data("laneMasks", 0, 1, 3, 7, 15, 31, 63, 127), table)
		a.KMOVB(operand.Mem{Base: table, Index: tail, Scale: 8}, mask)
		return span{a, count, mask}
	}
	a.NEGQ(tail)
	a.LEAQ(a.data("laneWindow", on, on, on, on, 0, 0, 0, 0), table)
	return span{a, count, a.copyOf(operand.Mem{Base: table, Index: tail, Scale: 8, Disp: 32})}
}

// chunk is one vector's worth of a span.
type chunk struct {
	span
	index  reg.Register
	slot   int // the place in an unrolled loop
	masked bool
}

// each emits body for all chunks: unroll at a time, then singly, then the masked rest.
func (s span) each(unroll int, body func(chunk)) {
	index, remaining := s.GP64(), s.GP64()
	s.XORQ(index, index)
	s.MOVQ(s.count, remaining)
	loop := func(vectors int) {
		s.countDown(remaining, vectors*s.lanes, func() {
			for slot := range vectors {
				body(chunk{s, index, slot, false})
			}
			s.ADDQ(operand.U8(vectors*s.lanes), index)
		})
	}
	if loop(unroll); unroll > 1 {
		loop(1)
	}
	done := s.newLabel("done")
	s.TESTQ(remaining, remaining)
	s.JZ(operand.LabelRef(done))
	body(chunk{s, index, 0, true})
	s.Label(done)
}

func (c chunk) address(base reg.Register) operand.Mem {
	return operand.Mem{Base: base, Index: c.index, Scale: 8, Disp: 8 * c.lanes * c.slot}
}

// load reads the chunk of the slice at base. Lanes past the end are zero.
func (c chunk) load(base reg.Register) reg.VecVirtual {
	v := c.vector()
	switch {
	case !c.masked:
		c.VMOVUPD(c.address(base), v)
	case c.wide():
		c.VMOVUPD_Z(c.address(base), c.tailMask, v)
	default:
		c.VMASKMOVPD(c.address(base), c.tailMask, v)
	}
	return v
}

// loadOr is load with the lanes past the end taken from fill.
func (c chunk) loadOr(base reg.Register, fill reg.VecVirtual) reg.VecVirtual {
	v := c.load(base)
	switch {
	case !c.masked:
	case c.wide():
		c.VBLENDMPD(v, fill, c.tailMask, v)
	default:
		c.VBLENDVPD(c.tailMask, v, fill, v)
	}
	return v
}

// store writes the chunk of the slice at base, and nothing past the end.
func (c chunk) store(v reg.VecVirtual, base reg.Register) {
	switch {
	case !c.masked:
		c.VMOVUPD(v, c.address(base))
	case c.wide():
		c.VMOVUPD(v, c.tailMask, c.address(base))
	default:
		c.VMASKMOVPD(v, c.tailMask, c.address(base))
	}
}

// mapElements emits dst[i] = f(x[i]) for the parameters dst and x.
func (a *assembler) mapElements(unroll int, f func(chunk, reg.VecVirtual) reg.VecVirtual) {
	dst, x := a.pointer("dst"), a.pointer("x")
	a.span(a.length("x")).each(unroll, func(c chunk) { c.store(f(c, c.load(x)), dst) })
}

// several returns count vectors made by create.
func several(count int, create func() reg.VecVirtual) []reg.VecVirtual {
	vectors := make([]reg.VecVirtual, count)
	for i := range vectors {
		vectors[i] = create()
	}
	return vectors
}
