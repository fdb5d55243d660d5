// Package modelfile stores models with a kind, a version and checksums.
//
// A file is a fixed header, the payload as deterministic CBOR (RFC 8949), and the SHA-256 of the
// payload. The header has a checksum of its own, so that damage to it is not taken for another kind
// or a newer version. Equal payloads give equal bytes, and floats keep their exact values.
package modelfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"

	"github.com/fxamacker/cbor/v2"
)

// The reasons for refusing a file, for use with errors.Is.
var (
	ErrNotModel  = errors.New("not a habitcast model")
	ErrTruncated = errors.New("the model file is truncated")
	ErrAltered   = errors.New("the model file was altered or damaged")
	ErrNewer     = errors.New("the model was written by a newer habitcast")
	ErrWrongKind = errors.New("wrong kind of model")
)

const (
	magic   = "habitcast model\n"
	restore = "copy it again, or fit the model again"
)

// header follows the magic text, in little-endian order.
type header struct {
	Kind     [32]byte
	Version  uint32
	Length   uint64
	Checksum uint32
}

func (h header) checksum() uint32 {
	fields := binary.LittleEndian.AppendUint32(h.Kind[:], h.Version)
	return crc32.ChecksumIEEE(binary.LittleEndian.AppendUint64(fields, h.Length))
}

// Info is what a file says of itself.
type Info struct {
	Kind    string
	Version int
}

// Write stores the exported fields of the payload. They are stored by name, so a field can be added
// without a new version if its zero value means what older files meant.
func Write(w io.Writer, kind string, version int, payload any) error {
	body, err := encode(payload)
	if err != nil {
		return fmt.Errorf("encoding a %s model: %w", kind, err)
	}
	head := header{Version: uint32(version), Length: body.size()}
	if copy(head.Kind[:], kind) < len(kind) {
		return fmt.Errorf("the model kind %q is longer than %d bytes", kind, len(head.Kind))
	}
	head.Checksum = head.checksum()
	start, err := binary.Append([]byte(magic), binary.LittleEndian, head)
	if err != nil {
		return err
	}
	sum := sha256.New()
	if _, err = w.Write(start); err == nil {
		err = body.write(io.MultiWriter(w, sum))
	}
	if err == nil {
		_, err = w.Write(sum.Sum(nil))
	}
	return err
}

// Read fills the payload, a pointer, from a file of that kind and of that version or an older one.
// The checksums catch accidents, not intent: callers still check the payload's dimensions.
func Read(r io.Reader, kind string, version int, payload any) error {
	info, length, err := readHeader(r)
	switch {
	case err != nil:
		return err
	case info.Kind != kind:
		return fmt.Errorf("%w: the file holds a %q model, and a %q model is needed here", ErrWrongKind, info.Kind, kind)
	case info.Version > version:
		return fmt.Errorf("%w: it has version %d, and this one reads up to version %d; upgrade habitcast", ErrNewer, info.Version, version)
	}
	body, err := readBody(r, length)
	if err != nil {
		return err
	}
	if err := decode(body, payload); err != nil {
		return fmt.Errorf("%w (%w); %s", ErrAltered, err, restore)
	}
	return nil
}

// ReadInfo reads only the header of a file.
func ReadInfo(r io.Reader) (Info, error) {
	info, _, err := readHeader(r)
	return info, err
}

func readHeader(r io.Reader) (info Info, length int64, err error) {
	var head header
	start, err := io.ReadAll(io.LimitReader(r, int64(len(magic)+binary.Size(head))))
	if err != nil {
		return info, 0, err
	}
	seen := min(len(start), len(magic))
	if seen == 0 || string(start[:seen]) != magic[:seen] {
		return info, 0, fmt.Errorf("%w; give the file that a fit command wrote with -o", ErrNotModel)
	}
	if _, err := binary.Decode(start[seen:], binary.LittleEndian, &head); err != nil {
		return info, 0, fmt.Errorf("%w: it ends inside its header; %s", ErrTruncated, restore)
	}
	if head.Checksum != head.checksum() || head.Length > math.MaxInt64/2 {
		return info, 0, fmt.Errorf("%w: its header does not match its checksum; %s", ErrAltered, restore)
	}
	return Info{string(bytes.TrimRight(head.Kind[:], "\x00")), int(head.Version)}, int64(head.Length), nil
}

// readAtMost reserves room only for what a file really holds, so that a false length takes no memory.
func readAtMost(r io.Reader, most int64) ([]byte, error) {
	if file, isFile := r.(fs.File); isFile {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			buffer := bytes.NewBuffer(make([]byte, 0, min(info.Size(), most)+bytes.MinRead))
			_, err := buffer.ReadFrom(io.LimitReader(r, most))
			return buffer.Bytes(), err
		}
	}
	return io.ReadAll(io.LimitReader(r, most))
}

func readBody(r io.Reader, length int64) ([]byte, error) {
	rest, err := readAtMost(r, length+sha256.Size+1)
	if err != nil {
		return nil, err
	}
	if lacking := length + sha256.Size - int64(len(rest)); lacking > 0 {
		return nil, fmt.Errorf("%w: its last %d bytes are missing; %s", ErrTruncated, lacking, restore)
	}
	if sum := sha256.Sum256(rest[:length]); !bytes.Equal(sum[:], rest[length:]) {
		return nil, fmt.Errorf("%w: its content does not match its checksum; %s", ErrAltered, restore)
	}
	return rest[:length], nil
}

func decode(body []byte, payload any) error {
	options := cbor.DecOptions{MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32, UTF8: cbor.UTF8DecodeInvalid}
	mode, err := options.DecMode()
	if err != nil {
		return err
	}
	return mode.Unmarshal(body, payload)
}
