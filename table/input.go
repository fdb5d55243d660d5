package table

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"

	"github.com/habitcast/habitcast/internal/expansion"
)

// input is the bytes of a table, after gzip.
type input struct {
	*bufio.Reader
	name string
	// file is set if the bytes are those of a regular file, which can be read in any order.
	file io.ReaderAt
	// size is that of the stored bytes, or 0 if it is unknown. stored counts those read so far.
	size   int64
	stored *meter
}

// meter counts the bytes of a reader, and stops it when there are too many or the work is cancelled.
type meter struct {
	ctx    context.Context
	reader io.Reader
	count  atomic.Int64
	limit  int64
	err    error
}

func (m *meter) Read(buffer []byte) (int, error) {
	if err := cmp.Or(m.err, m.ctx.Err()); err != nil {
		return 0, err
	}
	n, err := m.reader.Read(buffer)
	m.err = err
	if count := m.count.Add(int64(n)); m.limit > 0 && count > m.limit {
		return n, &Error{Problem: fmt.Sprintf("the data is larger than the limit of %d GiB", m.limit>>30), Mend: "split it, or give it as an uncompressed CSV or Parquet file"}
	}
	return n, err
}

// withFile calls read on the bytes at path.
func withFile[T any](ctx context.Context, path string, options Options, read func(*input) (T, error)) (none T, err error) {
	if path == "-" {
		if options.Stdin == nil {
			options.Stdin = os.Stdin
		}
		return withInput(ctx, options.Stdin, &input{name: "standard input"}, read)
	}
	in := &input{name: path}
	file, err := os.Open(path)
	if err != nil {
		return none, explain(in.name, err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		in.file, in.size = file, info.Size()
	}
	return withInput(ctx, file, in, read)
}

func withInput[T any](ctx context.Context, r io.Reader, in *input, read func(*input) (T, error)) (none T, err error) {
	const bufferBytes = 64 << 10
	in.stored = &meter{ctx: ctx, reader: r}
	in.Reader = bufio.NewReaderSize(in.stored, bufferBytes)
	if in.startsWith("\x1f\x8b") {
		expanded, err := expansion.Reader(in.Reader, gzip.NewReader)
		if err != nil {
			return none, explain(in.name, err)
		}
		in.file = nil
		in.Reader = bufio.NewReaderSize(&meter{ctx: ctx, reader: expanded, limit: MaxExpandedBytes}, bufferBytes)
	}
	result, err := read(in)
	if err != nil {
		return none, explain(in.name, err)
	}
	return result, nil
}

// startsWith leaves a failure to read for the next Read to meet again.
func (in *input) startsWith(magic string) bool {
	start, _ := in.Peek(len(magic))
	return string(start) == magic
}

// whole returns the bytes for a format that is not read from start to end.
func (in *input) whole(ctx context.Context) (*io.SectionReader, error) {
	if in.file != nil {
		return io.NewSectionReader(in.file, 0, in.size), nil
	}
	data, err := io.ReadAll(&meter{ctx: ctx, reader: in, limit: MaxBufferedBytes})
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), err
}

// explain names the input in an error, and gives common faults a mend.
func explain(name string, err error) error {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	explained := readFault(err, 0)
	explained.File = cmp.Or(explained.File, name)
	return explained
}

func readFault(err error, line int) *Error {
	if fault, ok := errors.AsType[*Error](err); ok {
		return fault
	}
	fault := &Error{Line: line, Problem: "the file cannot be read (" + err.Error() + ")", Mend: "download or export it again", cause: err}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		fault.Line, fault.Problem, fault.Mend = 0, pathError.Err.Error(), "check the path"
	} else if errors.Is(err, io.ErrUnexpectedEOF) {
		fault.Problem = "the file is cut off"
	} else if errors.Is(err, expansion.ErrTooLarge) {
		fault.Line, fault.Problem, fault.Mend = 0, err.Error(), expansion.Mend
	}
	return fault
}
