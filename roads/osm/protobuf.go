package osm

import (
	"errors"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

var errDamaged = errors.New("it is damaged, or in another format")

// decoder walks protocol buffers. It keeps the first fault, so that callers check once at the end.
type decoder struct{ err error }

// field is one entry of a message. A number has both its value and its bytes, so that it can be read
// as a packed list of one.
type field struct {
	number protowire.Number
	value  uint64
	bytes  []byte
}

func (d *decoder) fields(message []byte) iter.Seq[field] {
	return func(yield func(field) bool) {
		for len(message) > 0 && d.err == nil {
			number, kind, size := protowire.ConsumeField(message)
			if size < 0 {
				d.err = errDamaged
				return
			}
			_, _, tagSize := protowire.ConsumeTag(message)
			f := field{number: number, bytes: message[tagSize:size]}
			if kind == protowire.BytesType {
				f.bytes, _ = protowire.ConsumeBytes(f.bytes)
			} else {
				f.value, _ = protowire.ConsumeVarint(f.bytes)
			}
			if message = message[size:]; !yield(f) {
				return
			}
		}
	}
}

// appendNumbers appends a packed list.
func (d *decoder) appendNumbers(numbers []int64, packed []byte) []int64 {
	for len(packed) > 0 {
		value, size := protowire.ConsumeVarint(packed)
		if size < 0 {
			d.err = errDamaged
			break
		}
		numbers, packed = append(numbers, int64(value)), packed[size:]
	}
	return numbers
}

// accumulate turns a list of signed differences into the values themselves.
func accumulate(differences []int64) []int64 {
	sum := int64(0)
	for i, difference := range differences {
		sum += protowire.DecodeZigZag(uint64(difference))
		differences[i] = sum
	}
	return differences
}
