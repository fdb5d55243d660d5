package modelfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"reflect"
	"slices"

	"github.com/fxamacker/cbor/v2"
)

// Blob is a long array that is stored as a string of bytes. It goes straight to the file, so that saving
// a model does not double its memory. The exported fields of structs around it must have no tags.
type Blob interface {
	// Len returns the number of bytes that WriteTo writes.
	Len() int
	io.WriterTo
}

// encoding is a payload's CBOR, in pieces.
type encoding struct {
	mode   cbor.EncMode
	pieces []Blob
}

func encode(payload any) (*encoding, error) {
	options := cbor.CoreDetEncOptions()
	options.Time = cbor.TimeRFC3339Nano
	mode, err := options.EncMode()
	if err != nil {
		return nil, err
	}
	e := &encoding{mode: mode}
	return e, e.add(reflect.ValueOf(payload))
}

// The major types of CBOR that blobs and the structs around them have.
const byteString, mapping = 2 << 5, 5 << 5

func (e *encoding) add(value reflect.Value) error {
	if blob, isBlob := reflect.TypeAssert[Blob](value); isBlob {
		e.pieces = append(e.pieces, head(byteString, blob.Len()), blob)
		return nil
	}
	if !holdsBlob(value) {
		data, err := e.mode.Marshal(value.Interface())
		e.pieces = append(e.pieces, bytes.NewReader(data))
		return err
	}
	value = reflect.Indirect(value)
	names := fieldNames(value)
	e.pieces = append(e.pieces, head(mapping, len(names)))
	for _, name := range names {
		if err := cmp.Or(e.add(reflect.ValueOf(name)), e.add(value.FieldByName(name))); err != nil {
			return err
		}
	}
	return nil
}

// fieldNames returns those of a struct's exported fields, in the order of deterministic CBOR.
func fieldNames(value reflect.Value) (names []string) {
	for field := range value.Type().Fields() {
		if field.IsExported() {
			names = append(names, field.Name)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	return names
}

func holdsBlob(value reflect.Value) bool {
	value = reflect.Indirect(value)
	return value.Kind() == reflect.Struct && slices.ContainsFunc(fieldNames(value), func(name string) bool {
		field := value.FieldByName(name)
		return field.Type().Implements(reflect.TypeFor[Blob]()) || holdsBlob(field)
	})
}

// head starts an item of so many bytes or fields, in the shortest form.
func head(major byte, count int) Blob {
	const longestBare = 23
	if count <= longestBare {
		return bytes.NewReader([]byte{major | byte(count)})
	}
	form, size := byte(longestBare+1), 1
	for uint64(count)>>(8*size) != 0 {
		form, size = form+1, 2*size
	}
	digits := binary.BigEndian.AppendUint64(nil, uint64(count))
	return bytes.NewReader(append([]byte{major | form}, digits[len(digits)-size:]...))
}

func (e *encoding) size() (total uint64) {
	for _, piece := range e.pieces {
		total += uint64(piece.Len())
	}
	return total
}

func (e *encoding) write(w io.Writer) error {
	for _, piece := range e.pieces {
		if _, err := piece.WriteTo(w); err != nil {
			return err
		}
	}
	return nil
}
