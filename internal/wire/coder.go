package wire

import (
	"cmp"
	"reflect"
	"slices"
	"sync"
	"time"
	"unsafe"
)

// coder copies values of one type, given their address.
type coder struct {
	encode func(*encoder, unsafe.Pointer)
	decode func(*decoder, unsafe.Pointer)
}

var coders sync.Map // of coder, by reflect.Type

func coderOf(t reflect.Type) coder {
	if known, found := coders.Load(t); found {
		return known.(coder)
	}
	made := newCoder(t)
	coders.Store(t, made)
	return made
}

// later puts off making a coder, since a type may lead back to itself.
func later(t reflect.Type) func() coder { return sync.OnceValue(func() coder { return coderOf(t) }) }

func newCoder(t reflect.Type) coder {
	switch kind := t.Kind(); {
	case kind == reflect.Struct:
		return structCoder(t)
	case isFlat(t):
		return rawCoder(t.Size())
	case kind == reflect.String:
		return coder{
			func(e *encoder, p unsafe.Pointer) { e.string(*(*string)(p)) },
			func(d *decoder, p unsafe.Pointer) { *(*string)(p) = d.string() },
		}
	case kind == reflect.Array:
		return arrayCoder(t)
	case kind == reflect.Slice:
		return sliceCoder(t)
	case kind == reflect.Pointer:
		return pointerCoder(t)
	case kind == reflect.Interface:
		return interfaceCoder(t)
	case kind == reflect.Map:
		return mapCoder(t)
	}
	return coder{func(_ *encoder, p unsafe.Pointer) {
		if !reflect.NewAt(t, p).Elem().IsNil() {
			panic(unsupported(t, "it is not data"))
		}
	}, func(*decoder, unsafe.Pointer) {}}
}

// isFlat reports whether a type's bytes are all there is to it.
func isFlat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isFlat(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if isLocal(field) || !isFlat(field.Type) {
				return false
			}
		}
		return true
	default:
		return t.Kind() <= reflect.Complex128
	}
}

func isLocal(field reflect.StructField) bool { return field.Tag.Get("wire") == "-" }

func rawCoder(size uintptr) coder {
	return coder{
		func(e *encoder, p unsafe.Pointer) { e.raw(p, int(size)) },
		func(d *decoder, p unsafe.Pointer) { d.raw(p, int(size)) },
	}
}

// structCoder copies each run of neighbouring flat fields at once. It skips padding, whose bytes may be anything.
func structCoder(t reflect.Type) coder {
	type part struct {
		coder
		offset, flatBytes uintptr
	}
	var parts []part
	for field := range t.Fields() {
		switch last := len(parts) - 1; {
		case isLocal(field):
			parts = append(parts, part{localCoder(field.Type), field.Offset, 0})
		case field.Type.Size() == 0:
		case !isFlat(field.Type) || field.Type.Kind() == reflect.Struct:
			parts = append(parts, part{coderOf(field.Type), field.Offset, 0})
		case last >= 0 && parts[last].flatBytes > 0 && parts[last].offset+parts[last].flatBytes == field.Offset:
			parts[last].flatBytes += field.Type.Size()
			parts[last].coder = rawCoder(parts[last].flatBytes)
		default:
			parts = append(parts, part{rawCoder(field.Type.Size()), field.Offset, field.Type.Size()})
		}
	}
	return coder{func(e *encoder, p unsafe.Pointer) {
		for i := range parts {
			parts[i].encode(e, unsafe.Add(p, parts[i].offset))
		}
	}, func(d *decoder, p unsafe.Pointer) {
		for i := range parts {
			parts[i].decode(d, unsafe.Add(p, parts[i].offset))
		}
	}}
}

func localCoder(t reflect.Type) coder {
	return coder{func(*encoder, unsafe.Pointer) {}, func(d *decoder, p unsafe.Pointer) {
		if d.local.IsValid() && d.local.Type() == t {
			reflect.NewAt(t, p).Elem().Set(d.local)
		}
	}}
}

func (c coder) encodeMany(e *encoder, first unsafe.Pointer, count int, size uintptr) {
	for i := range uintptr(count) {
		c.encode(e, unsafe.Add(first, i*size))
	}
}

func (c coder) decodeMany(d *decoder, first unsafe.Pointer, count int, size uintptr) {
	for i := range uintptr(count) {
		c.decode(d, unsafe.Add(first, i*size))
	}
}

func arrayCoder(t reflect.Type) coder {
	element, count, size := coderOf(t.Elem()), t.Len(), t.Elem().Size()
	return coder{
		func(e *encoder, p unsafe.Pointer) { element.encodeMany(e, p, count, size) },
		func(d *decoder, p unsafe.Pointer) { element.decodeMany(d, p, count, size) },
	}
}

// sliceHeader is how Go lays out a slice.
type sliceHeader struct {
	first            unsafe.Pointer
	length, capacity int
}

// sliceCoder stores 0 for nil, and else the length plus 1.
func sliceCoder(t reflect.Type) coder {
	element, size := later(t.Elem()), t.Elem().Size()
	flat := isFlat(t.Elem()) && size > 0
	return coder{func(e *encoder, p unsafe.Pointer) {
		s := (*sliceHeader)(p)
		if s.first == nil {
			e.count(0)
		} else if e.count(s.length + 1); flat && s.length > 0 {
			e.align()
			e.raw(s.first, s.length*int(size))
		} else {
			element().encodeMany(e, s.first, s.length, size)
		}
	}, func(d *decoder, p unsafe.Pointer) {
		if length := d.count() - 1; flat && length > 0 {
			d.align()
			*(*sliceHeader)(p) = sliceHeader{unsafe.Pointer(&d.take(length * int(size))[0]), length, length}
		} else if length >= 0 {
			made := reflect.MakeSlice(t, length, length)
			*(*sliceHeader)(p) = sliceHeader{made.UnsafePointer(), length, length}
			element().decodeMany(d, made.UnsafePointer(), length, size)
		}
	}}
}

// What a pointer can be. UTC is known by its address.
const (
	nilPointer = iota
	plainPointer
	utcPointer
)

func pointerCoder(t reflect.Type) coder {
	target, isLocation := later(t.Elem()), t == reflect.TypeFor[*time.Location]()
	return coder{func(e *encoder, p unsafe.Pointer) {
		switch address := *(*unsafe.Pointer)(p); address {
		case nil:
			e.count(nilPointer)
		case unsafe.Pointer(time.UTC):
			e.count(utcPointer)
		default:
			if isLocation {
				_ = (*time.Location)(address).String() // This loads time.Local.
			}
			e.count(plainPointer)
			target().encode(e, address)
		}
	}, func(d *decoder, p unsafe.Pointer) {
		if kind := d.count(); kind == utcPointer && isLocation {
			*(**time.Location)(p) = time.UTC
		} else if kind != nilPointer {
			*(*unsafe.Pointer)(p) = reflect.New(t.Elem()).UnsafePointer()
			target().decode(d, *(*unsafe.Pointer)(p))
		}
	}}
}

// copyOf returns a pointer to a copy of a value that has no address.
func copyOf(value reflect.Value) reflect.Value {
	pointer := reflect.New(value.Type())
	pointer.Elem().Set(value)
	return pointer
}

func (d *decoder) value(t reflect.Type) reflect.Value {
	pointer := reflect.New(t)
	coderOf(t).decode(d, pointer.UnsafePointer())
	return pointer.Elem()
}

func interfaceCoder(t reflect.Type) coder {
	return coder{func(e *encoder, p unsafe.Pointer) {
		held := reflect.NewAt(t, p).Elem().Elem()
		if !held.IsValid() {
			e.string("")
			return
		}
		if known, _ := named.Load(nameOf(held.Type())); known != held.Type() {
			panic(unsupported(held.Type(), "its type is not registered"))
		}
		e.string(nameOf(held.Type()))
		e.value(copyOf(held))
	}, func(d *decoder, p unsafe.Pointer) {
		name := d.string()
		if held, found := named.Load(name); found && held.(reflect.Type).Implements(t) {
			reflect.NewAt(t, p).Elem().Set(d.value(held.(reflect.Type)))
		} else if name != "" {
			panic(fault{ErrDamaged})
		}
	}}
}

// mapCoder sorts keys that are numbers or strings, so that equal maps give equal bytes.
func mapCoder(t reflect.Type) coder {
	return coder{func(e *encoder, p unsafe.Pointer) {
		m := reflect.NewAt(t, p).Elem()
		if m.IsNil() {
			e.count(0)
			return
		}
		e.count(m.Len() + 1)
		for _, key := range slices.SortedFunc(slices.Values(m.MapKeys()), compareKeys) {
			e.value(copyOf(key))
			e.value(copyOf(m.MapIndex(key)))
		}
	}, func(d *decoder, p unsafe.Pointer) {
		if length := d.count() - 1; length >= 0 {
			m := reflect.MakeMapWithSize(t, length)
			for range length {
				m.SetMapIndex(d.value(t.Key()), d.value(t.Elem()))
			}
			reflect.NewAt(t, p).Elem().Set(m)
		}
	}}
}

func compareKeys(a, b reflect.Value) int {
	switch {
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	}
	return cmp.Compare(a.String(), b.String())
}
