package table

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
)

const npyMagic = "\x93NUMPY"

// npyHeader matches the dictionary that numpy.save writes for one or two dimensions.
var npyHeader = regexp.MustCompile(`'descr':\s*'[<|](\w\d)',\s*'fortran_order':\s*(True|False),\s*'shape':\s*\((\d{1,10}),\s*(\d{0,10})\)`)

var npyDecoders = map[string]func([]byte) float64{
	"f8": func(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) },
	"f4": func(b []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(b))) },
	"i8": func(b []byte) float64 { return float64(int64(binary.LittleEndian.Uint64(b))) },
	"i4": func(b []byte) float64 { return float64(int32(binary.LittleEndian.Uint32(b))) },
	"i2": func(b []byte) float64 { return float64(int16(binary.LittleEndian.Uint16(b))) },
	"i1": func(b []byte) float64 { return float64(int8(b[0])) },
	"u8": func(b []byte) float64 { return float64(binary.LittleEndian.Uint64(b)) },
	"u4": func(b []byte) float64 { return float64(binary.LittleEndian.Uint32(b)) },
	"u2": func(b []byte) float64 { return float64(binary.LittleEndian.Uint16(b)) },
	"u1": func(b []byte) float64 { return float64(b[0]) },
	"b1": func(b []byte) float64 { return float64(b[0]) },
}

func readNpy(ctx context.Context, in *input) (*Matrix, error) {
	header, err := readNpyHeader(in)
	if err != nil {
		return nil, err
	}
	fields := npyHeader.FindStringSubmatch(header)
	if fields == nil || npyDecoders[fields[1]] == nil {
		return nil, &Error{Problem: "the array does not hold plain numbers in one or two dimensions", Mend: `save it as array.reshape(len(array), -1).astype("float64")`}
	}
	m := &Matrix{Columns: 1, Table: &Table{Source: in.name}}
	m.Rows, _ = strconv.Atoi(fields[3]) // The pattern matched digits.
	if fields[4] != "" {
		m.Columns, _ = strconv.Atoi(fields[4])
	}
	if m.Rows > MaxRows || m.Columns > MaxColumns {
		return nil, &Error{Problem: fmt.Sprintf("the array is %d by %d, and the limit is %d by %d", m.Rows, m.Columns, MaxRows, MaxColumns), Mend: "check that its rows are the observations"}
	}
	m.Names = numberedNames(m.Columns)
	m.Values, err = readNpyValues(in, fields[1], m.Rows*m.Columns)
	if byColumn := fields[2] == "True"; err == nil && byColumn && m.Rows > 0 {
		m.Values, err = interleave(ctx, slices.Collect(slices.Chunk(m.Values, m.Rows)), m.Rows)
	}
	return m, err
}

// readNpyHeader returns the text from the magic to the line end that closes the header.
func readNpyHeader(in *input) (string, error) {
	const fixedBytes = 12 // The version and the header's length may contain a line end.
	if _, err := in.Discard(fixedBytes); err != nil {
		return "", io.ErrUnexpectedEOF
	}
	header, err := in.ReadSlice('\n')
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	// In version 1, the dictionary's first two letters are among the fixed bytes.
	return "{'" + string(header), err
}

// readNpyValues reserves no more memory than the file can fill.
func readNpyValues(in *input, dtype string, count int) ([]float64, error) {
	decode, size := npyDecoders[dtype], int(dtype[1]-'0')
	values := make([]float64, 0, min(count, int(in.size)/size))
	buffer := make([]byte, blockBytes)
	for len(values) < count {
		part := buffer[:min(len(buffer), size*(count-len(values)))]
		if _, err := io.ReadFull(in, part); errors.Is(err, io.EOF) {
			return nil, io.ErrUnexpectedEOF
		} else if err != nil {
			return nil, err
		}
		for at := 0; at < len(part); at += size {
			values = append(values, decode(part[at:]))
		}
	}
	return values, nil
}
