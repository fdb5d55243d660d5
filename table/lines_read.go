package table

import (
	"bytes"
	"context"
	"errors"
	"io"
)

// ReadLines calls each on every line of a text that is not a table, under the same rules for gzip,
// encodings and line ends. The line comes with its end, and is valid only during the call. The name
// is for errors.
func ReadLines(ctx context.Context, r io.Reader, name string, options Options, each func(line []byte) error) error {
	_, err := withInput(ctx, r, &input{name: name}, func(in *input) (any, error) { return nil, readLines(in, options, each) })
	return err
}

func readLines(in *input, options Options, each func(line []byte) error) error {
	stream, err := newBlockStream(in, options)
	if err != nil {
		return err
	}
	stream.rowsEnd = linesEnd
	_, err = stream.head()
	for err == nil {
		var b block
		if b, err = stream.next(); err == nil {
			err = b.eachLine(each)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (b block) eachLine(each func(line []byte) error) error {
	if err := b.checkText(); err != nil {
		return err
	}
	for line := range bytes.Lines(b.text) {
		if err := each(line); err != nil {
			return &Error{Line: b.line, Problem: err.Error(), cause: err}
		}
		b.line++
	}
	return nil
}
