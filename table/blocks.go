package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/habitcast/habitcast/internal/shard"
)

const (
	blockBytes = 256 << 10
	// maxCellsPerByte keeps short rows under a wide header from filling the memory with empty cells.
	maxCellsPerByte = 64
)

// block is a run of whole rows of a text file.
type block struct {
	text []byte
	line int
	// storedEnd is about how far the stored bytes had been read at the end of the block.
	storedEnd int64
}

// blockStream cuts text into blocks, so that they can be parsed in parallel. As a source of shards
// it does not know its length, and ends with io.EOF.
type blockStream struct {
	reader io.Reader
	stored *meter
	// rowsEnd returns the length of the whole rows with which a text starts.
	rowsEnd func(text []byte) int
	// rest is what has been read but not handed out. It starts on this line.
	rest []byte
	line int
	// carriageReturns says that lines end as on old Macs.
	carriageReturns bool
	err             error

	mutex sync.Mutex
	ready map[int]block
	cut   int
	spare sync.Pool
}

func newBlockStream(in *input, options Options) (*blockStream, error) {
	var decoder transform.Transformer = transform.Nop
	if options.Encoding != "" {
		encoding, err := htmlindex.Get(options.Encoding)
		if err != nil {
			return nil, &Error{Value: options.Encoding, Problem: "is not a known encoding", Mend: "give --encoding a name such as windows-1252, shift_jis or utf-16le"}
		}
		if encoding != unicode.UTF8 { // Its decoder would replace the bad bytes that should be reported.
			decoder = encoding.NewDecoder()
		}
	}
	return &blockStream{reader: transform.NewReader(in, unicode.BOMOverride(decoder)), stored: in.stored, line: 1, ready: map[int]block{}}, nil
}

func (r *reader) readText(ctx context.Context) error {
	stream, err := newBlockStream(r.in, r.options)
	if err != nil {
		return err
	}
	head, err := stream.head()
	if err != nil {
		return err
	}
	if isJSON(head) {
		return r.readJSONLines(ctx, stream, head)
	}
	return r.readDelimited(ctx, stream, head)
}

// head returns the first lines, and leaves them in the stream.
func (s *blockStream) head() ([]byte, error) {
	const fewestLines = 8
	for s.err == nil && len(s.rest) <= MaxLineBytes && bytes.Count(s.rest, newline) < fewestLines {
		s.fill()
		if first, _, _ := bytes.Cut(s.rest, newline); bytes.ContainsRune(bytes.TrimRight(first, "\r"), '\r') {
			s.carriageReturns, s.rest = true, bytes.ReplaceAll(s.rest, []byte{'\r'}, newline)
		}
	}
	head := s.rest
	if !errors.Is(s.err, io.EOF) {
		head = head[:linesEnd(head)]
		if s.err != nil || len(head) == 0 {
			return nil, s.fault()
		}
	}
	return head, block{text: head, line: 1}.checkText()
}

var newline = []byte{'\n'}

func linesEnd(text []byte) int { return bytes.LastIndexByte(text, '\n') + 1 }

// fill reads at least a block more. It does not use io.ReadFull, which would report the end of the
// text with the same error as a gzip stream that is cut off.
func (s *blockStream) fill() {
	start := len(s.rest)
	end := start + max(blockBytes, start/2)
	s.rest = slices.Grow(s.rest, end-start)
	for len(s.rest) < end && s.err == nil {
		var n int
		n, s.err = s.reader.Read(s.rest[len(s.rest):end])
		s.rest = s.rest[:len(s.rest)+n]
	}
	if s.carriageReturns {
		copy(s.rest[start:], bytes.ReplaceAll(s.rest[start:], []byte{'\r'}, newline))
	}
}

func (s *blockStream) fault() error {
	if s.err != nil {
		return readFault(s.err, s.line+bytes.Count(s.rest, newline))
	}
	return &Error{Line: s.line, Problem: fmt.Sprintf("the row is longer than the limit of %d MiB", MaxLineBytes>>20), Mend: "look for a quotation mark that is never closed, or for missing line ends"}
}

func (s *blockStream) next() (block, error) {
	end := s.rowsEnd(s.rest)
	for end == 0 && s.err == nil && len(s.rest) <= MaxLineBytes {
		s.fill()
		end = s.rowsEnd(s.rest)
	}
	if errors.Is(s.err, io.EOF) {
		if end = len(s.rest); end == 0 {
			return block{}, io.EOF
		}
	}
	if end == 0 {
		return block{}, s.fault()
	}
	next := block{s.rest[:end], s.line, s.stored.count.Load()}
	var buffer []byte
	if spare, ok := s.spare.Get().(*[]byte); ok {
		buffer = (*spare)[:0]
	}
	s.rest = append(buffer, s.rest[end:]...)
	s.line += bytes.Count(next.text, newline)
	return next, nil
}

func (s *blockStream) Len() int { return math.MaxInt32 }

func (s *blockStream) Load(index int) (block, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for ; s.cut <= index; s.cut++ {
		next, err := s.next()
		if err != nil {
			return next, err
		}
		s.ready[s.cut] = next
	}
	defer delete(s.ready, index)
	return s.ready[index], nil
}

func (b block) checkText() error {
	if utf8.Valid(b.text) && bytes.IndexByte(b.text, 0) < 0 {
		return nil
	}
	line := b.line
	for text := range bytes.Lines(b.text) {
		if bytes.IndexByte(text, 0) >= 0 {
			return &Error{Line: line, Problem: "the text has a NUL byte", Mend: "remove it or, if the file is UTF-16, set --encoding utf-16le"}
		}
		if !utf8.Valid(text) {
			break
		}
		line++
	}
	return &Error{Line: line, Problem: "the text is not UTF-8", Mend: "name its character set, as in --encoding windows-1252"}
}

// parseBlocks turns the blocks into batches in parallel, and absorbs them in order.
func (r *reader) parseBlocks(ctx context.Context, stream *blockStream, parse func(block, *batch) error) error {
	batches := sync.Pool{New: func() any { return r.newBatch() }}
	pass := shard.Func[block, *batch](func(_ context.Context, b block) (*batch, error) {
		defer stream.spare.Put(&b.text)
		if err := b.checkText(); err != nil {
			return nil, err
		}
		rows := batches.Get().(*batch)
		rows.storedEnd, rows.room = b.storedEnd, maxCellsPerByte*max(len(b.text), blockBytes)/max(len(r.selected), 1)
		return rows, parse(b, rows)
	})
	task, reported := r.startTask(ctx, int(r.in.size)), int64(0)
	parsing, stop := context.WithCancel(ctx)
	defer stop()
	var absorbErr error
	err := shard.Fold(parsing, stream, pass, func(rows *batch) {
		if absorbErr != nil {
			return
		}
		done := rows.storedEnd
		if absorbErr = r.absorb(ctx, rows, expectedRows(r.fileRows+rows.rows, done, r.in.size)); absorbErr != nil {
			stop()
		}
		batches.Put(rows)
		task.Advance(int(done - reported))
		reported = done
	})
	if absorbErr != nil {
		return absorbErr
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// expectedRows extrapolates from the share of the bytes that is read, but never very far.
func expectedRows(rows int, done, size int64) int {
	if size == 0 {
		return 2 * rows
	}
	return int(float64(rows) * min(1.05*float64(size)/float64(done), 32))
}
