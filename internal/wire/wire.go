// Package wire copies Go values to bytes and back, for work files that only the same build reads.
//
// A pass reads every shard from such a file, so decoding must cost less than the arithmetic that
// follows. General encodings parse each number; here a slice without pointers is stored as it lies
// in memory, and is decoded by pointing into the bytes. Unexported fields are included.
//
// Values must have no cycles, and what two pointers share becomes two copies. A field tagged
// `wire:"-"` belongs to one process and is left out.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// The header holds the checksum of all that follows it, and the length of the part before the strings.
const (
	headerBytes = 16
	alignment   = 8
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// ErrDamaged says that bytes are not what Marshal wrote for the type.
var ErrDamaged = errors.New("the data is damaged")

// fault carries an error out of the recursion.
type fault struct{ error }

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case fault:
		*err = r.error
	default:
		panic(r)
	}
}

var named sync.Map // of reflect.Type, by nameOf

func nameOf(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		return "*" + nameOf(t.Elem())
	}
	return t.PkgPath() + "." + t.Name()
}

// Register lets values of the example's type be held in interfaces.
func Register(example any) { named.Store(nameOf(reflect.TypeOf(example)), reflect.TypeOf(example)) }

// Marshal returns the bytes of what a pointer points to.
func Marshal(pointer any) (_ []byte, err error) {
	defer catch(&err)
	size := measure(pointer)
	e := encoder{data: make([]byte, headerBytes, size.length+size.textLength), text: make([]byte, 0, size.textLength), length: headerBytes}
	e.value(reflect.ValueOf(pointer))
	binary.LittleEndian.PutUint64(e.data[alignment:], uint64(e.length))
	e.data = append(e.data, e.text...)
	binary.LittleEndian.PutUint64(e.data, uint64(crc32.Checksum(e.data[alignment:], castagnoli)))
	return e.data, nil
}

// Size returns the length that Marshal would give, which is about the memory that the value holds.
func Size(pointer any) (_ int, err error) {
	defer catch(&err)
	size := measure(pointer)
	return size.length + size.textLength, nil
}

func measure(pointer any) encoder {
	e := encoder{length: headerBytes}
	e.value(reflect.ValueOf(pointer))
	return e
}

// Unmarshal sets the zero value that a pointer points to, which then shares memory with the data.
// Fields that were left out stay zero, unless they have the type of local, which they are set to.
func Unmarshal(data []byte, pointer, local any) (err error) {
	defer catch(&err)
	if len(data) < headerBytes || binary.LittleEndian.Uint64(data) != uint64(crc32.Checksum(data[alignment:], castagnoli)) {
		return ErrDamaged
	}
	if uintptr(unsafe.Pointer(&data[0]))%alignment != 0 {
		data = slices.Clone(data)
	}
	end := min(binary.LittleEndian.Uint64(data[alignment:]), uint64(len(data)))
	// Strings get memory of their own, so that keeping an id does not keep its whole shard.
	d := decoder{data: data[:end], at: headerBytes, text: string(data[end:]), local: reflect.ValueOf(local)}
	target := reflect.ValueOf(pointer)
	coderOf(target.Type().Elem()).decode(&d, target.UnsafePointer())
	if d.at != len(d.data) {
		return ErrDamaged
	}
	return nil
}

// encoder only counts if its data is nil.
type encoder struct {
	data, text         []byte
	length, textLength int
}

func (e *encoder) value(pointer reflect.Value) {
	coderOf(pointer.Type().Elem()).encode(e, pointer.UnsafePointer())
}

func (e *encoder) raw(p unsafe.Pointer, size int) {
	if e.length += size; e.data != nil {
		e.data = append(e.data, unsafe.Slice((*byte)(p), size)...)
	}
}

func (e *encoder) count(n int) { e.raw(unsafe.Pointer(&n), int(unsafe.Sizeof(n))) }

func (e *encoder) align() {
	var zeros [alignment]byte
	e.raw(unsafe.Pointer(&zeros), -e.length&(alignment-1))
}

func (e *encoder) string(s string) {
	e.count(len(s))
	if e.textLength += len(s); e.data != nil {
		e.text = append(e.text, s...)
	}
}

type decoder struct {
	data  []byte
	at    int
	text  string
	local reflect.Value
}

func (d *decoder) take(size int) []byte {
	if size < 0 || size > len(d.data)-d.at {
		panic(fault{ErrDamaged})
	}
	d.at += size
	return d.data[d.at-size : d.at]
}

func (d *decoder) raw(p unsafe.Pointer, size int) { copy(unsafe.Slice((*byte)(p), size), d.take(size)) }

// count returns a length, which cannot pass that of the data.
func (d *decoder) count() (n int) {
	if d.raw(unsafe.Pointer(&n), int(unsafe.Sizeof(n))); n < 0 || n > len(d.data)+len(d.text) {
		panic(fault{ErrDamaged})
	}
	return n
}

func (d *decoder) align() { d.take(-d.at & (alignment - 1)) }

func (d *decoder) string() (s string) {
	n := d.count()
	if n > len(d.text) {
		panic(fault{ErrDamaged})
	}
	s, d.text = d.text[:n], d.text[n:]
	return s
}

func unsupported(t reflect.Type, why string) fault {
	return fault{fmt.Errorf("a %v cannot be sent to disk or to another process: %s", t, why)}
}
