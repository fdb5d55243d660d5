package osm

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/klauspost/compress/zlib"

	"github.com/habitcast/habitcast/internal/expansion"
	"github.com/habitcast/habitcast/internal/shard"
)

// The PBF format is read here because the usual Go reader needs zlib's C headers wherever cgo is on.
// A file is a series of blobs, each after a header and that header's length.

const (
	// The format's own limits.
	maxHeaderBytes, maxBlobBytes = 64 << 10, 32 << 20
	// batchBytes of blobs are read ahead and decoded in parallel.
	batchBytes = 16 << 20
)

// The numbers of fields in the format's BlobHeader, Blob and HeaderBlock.
const (
	headerType, headerSize = 1, 3
	blobRaw, blobZlib      = 1, 3
	requiredFeature        = 4
)

func scanPBF(ctx context.Context, r io.Reader, want wanted, add func(*elements)) error {
	stored := &expansion.Counter{Reader: r}
	var expanded atomic.Int64
	if err := readFileHeader(stored); err != nil {
		return err
	}
	decode := shard.Func[[]byte, *elements](func(_ context.Context, blob []byte) (*elements, error) {
		data, err := expand(blob)
		if err == nil {
			err = expansion.Check(stored.Bytes.Load(), expanded.Add(int64(len(data))))
		}
		if err != nil {
			return nil, err
		}
		return decodeBlock(data, want)
	})
	for {
		batch, err := readBatch(stored)
		if err != nil || len(batch) == 0 {
			return err
		}
		if err := shard.Fold(ctx, batch, decode, add); err != nil {
			return err
		}
	}
}

func readFileHeader(r io.Reader) error {
	kind, blob, err := readBlob(r)
	if err != nil {
		return err
	}
	if kind != "OSMHeader" {
		return errors.New("it does not start with a header")
	}
	data, err := expand(blob)
	if err != nil {
		return err
	}
	var d decoder
	for f := range d.fields(data) {
		if name := string(f.bytes); f.number == requiredFeature && name != "OsmSchema-V0.6" && name != "DenseNodes" {
			return fmt.Errorf("it needs the feature %q, which a plain extract does not", name)
		}
	}
	return d.err
}

func readBatch(r io.Reader) (batch shard.Slice[[]byte], err error) {
	for size := 0; size < batchBytes; {
		kind, blob, err := readBlob(r)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if kind == "OSMData" {
			batch, size = append(batch, blob), size+len(blob)+1
		}
	}
	return batch, nil
}

// readBlob returns io.EOF only where the file ends between two blobs.
func readBlob(r io.Reader) (kind string, blob []byte, err error) {
	var headerBytes uint32
	if err := binary.Read(r, binary.BigEndian, &headerBytes); err != nil {
		return "", nil, err
	}
	header, err := readBytes(r, uint64(headerBytes), maxHeaderBytes)
	if err != nil {
		return "", nil, err
	}
	var d decoder
	var size uint64
	for f := range d.fields(header) {
		switch f.number {
		case headerType:
			kind = string(f.bytes)
		case headerSize:
			size = f.value
		}
	}
	if d.err != nil {
		return "", nil, d.err
	}
	blob, err = readBytes(r, size, maxBlobBytes)
	return kind, blob, err
}

func readBytes(r io.Reader, size, limit uint64) ([]byte, error) {
	if size > limit {
		return nil, errDamaged
	}
	data := make([]byte, size)
	_, err := io.ReadFull(r, data)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return data, err
}

func expand(blob []byte) ([]byte, error) {
	var d decoder
	for f := range d.fields(blob) {
		switch f.number {
		case blobRaw:
			return f.bytes, nil
		case blobZlib:
			reader, err := zlib.NewReader(bytes.NewReader(f.bytes))
			if err != nil {
				return nil, err
			}
			data := bytes.NewBuffer(make([]byte, 0, min(4*len(f.bytes), maxBlobBytes)))
			if size, err := data.ReadFrom(io.LimitReader(reader, maxBlobBytes+1)); err != nil || size > maxBlobBytes {
				return nil, errDamaged
			}
			return data.Bytes(), nil
		}
	}
	if d.err != nil {
		return nil, d.err
	}
	return nil, errors.New("it is not compressed with zlib, as osmium does by default")
}
