package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type instructionSet struct {
	name  string
	lanes int // float64 values in a vector
}

var instructionSets = []instructionSet{{"AVX512", 8}, {"AVX2", 4}}

// constantPool holds the data symbols of one assembly file by name.
type constantPool map[string]operand.Mem

// assembler emits one kernel for one instruction set, and hides the differences between the sets.
// As everywhere in Go assembly, the destination is the last operand.
type assembler struct {
	*build.Context
	instructionSet
	constants constantPool
	labels    int
}

// Predicates of VCMPPD.
const (
	equal    = operand.U8(0x00)
	lessThan = operand.U8(0x11)
	notLess  = operand.U8(0x15) // also true for NaN
)

func (a *assembler) wide() bool { return a.lanes == 8 }

func (a *assembler) vector() reg.VecVirtual {
	if a.wide() {
		return a.ZMM()
	}
	return a.YMM()
}

func (a *assembler) zero() reg.VecVirtual {
	v := a.vector()
	a.VXORPD(v, v, v)
	return v
}

func (a *assembler) copyOf(source operand.Op) reg.VecVirtual {
	v := a.vector()
	a.VMOVUPD(source, v)
	return v
}

func (a *assembler) broadcast(source operand.Op) reg.VecVirtual {
	v := a.vector()
	a.VBROADCASTSD(source, v)
	return v
}

// apply emits a two-operand instruction into a new vector.
func (a *assembler) apply(instruction func(...operand.Op), second, first operand.Op) reg.VecVirtual {
	v := a.vector()
	instruction(second, first, v)
	return v
}

// data returns a read-only symbol that holds the words.
func (a *assembler) data(name string, words ...uint64) operand.Mem {
	if _, ok := a.constants[name]; !ok {
		a.constants[name] = a.StaticGlobal(name)
		a.DataAttributes(attr.RODATA | attr.NOPTR)
		for _, word := range words {
			a.AppendDatum(operand.U64(word))
		}
	}
	return a.constants[name]
}

// bits returns an operand with the word in every lane. Call it before the loop that uses it:
// AVX-512 has the registers to hold it, while AVX2 reads it from memory.
func (a *assembler) bits(word uint64) operand.Op {
	symbol := a.data(fmt.Sprintf("bits%016x", word), word, word, word, word)
	if a.wide() {
		return a.broadcast(symbol)
	}
	return symbol
}

func (a *assembler) constant(value float64) operand.Op { return a.bits(math.Float64bits(value)) }

// replaceWhere sets the lanes of dst to those of value where "left predicate right" holds.
func (a *assembler) replaceWhere(dst reg.VecVirtual, value operand.Op, left reg.VecVirtual, predicate operand.U8, right operand.Op) {
	if a.wide() {
		mask := a.K()
		a.VCMPPD(predicate, right, left, mask)
		a.VBLENDMPD(value, dst, mask, dst)
		return
	}
	mask := a.vector()
	a.VCMPPD(predicate, right, left, mask)
	a.VBLENDVPD(mask, value, dst, dst)
}

// toFourLanes combines the halves of a vector until four lanes are left.
func (a *assembler) toFourLanes(combine func(...operand.Op), v reg.VecVirtual) reg.VecVirtual {
	if !a.wide() {
		return v
	}
	half := a.YMM()
	a.VEXTRACTF64X4(operand.U8(1), v, half)
	combine(v.AsY(), half, half)
	return half
}

// reduce combines all lanes of the vectors into the first lane of the result.
func (a *assembler) reduce(combine func(...operand.Op), vectors ...reg.VecVirtual) reg.VecVirtual {
	for _, v := range vectors[1:] {
		combine(v, vectors[0], vectors[0])
	}
	four, two, swapped := a.toFourLanes(combine, vectors[0]), a.XMM(), a.XMM()
	a.VEXTRACTF128(operand.U8(1), four, two)
	combine(four.AsX(), two, two)
	a.VPERMILPD(operand.U8(1), two, swapped)
	combine(swapped, two, two)
	return two
}

// pointer loads the address of a slice parameter.
func (a *assembler) pointer(name string) reg.Register { return a.Load(a.Param(name).Base(), a.GP64()) }

// length loads the length of a slice parameter.
func (a *assembler) length(name string) reg.Register { return a.Load(a.Param(name).Len(), a.GP64()) }

// integer loads an int parameter.
func (a *assembler) integer(name string) reg.Register { return a.Load(a.Param(name), a.GP64()) }

// byteStride loads an int parameter that counts float64 values, as a count of bytes.
func (a *assembler) byteStride(name string) reg.Register {
	stride := a.integer(name)
	a.SHLQ(operand.U8(3), stride)
	return stride
}

// scalar loads a float64 parameter into every lane.
func (a *assembler) scalar(name string) reg.VecVirtual {
	parameter, err := a.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return a.broadcast(parameter.Addr)
}

// result stores the first lane of v in a named float64 result.
func (a *assembler) result(name string, v reg.VecVirtual) {
	place, err := a.Return(name).Resolve()
	if err != nil {
		panic(err)
	}
	a.VMOVSD(v, place.Addr)
}
