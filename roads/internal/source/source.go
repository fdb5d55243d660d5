// Package source opens the map and track files that are not tables.
package source

import (
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/habitcast/habitcast/internal/expansion"
	"github.com/habitcast/habitcast/table"
)

// Has reports whether a path ends in one of the extensions, with or without ".gz" or ".bz2" after it.
func Has(path string, extensions ...string) bool {
	name := strings.ToLower(Unpacked(path))
	return slices.ContainsFunc(extensions, func(extension string) bool { return strings.HasSuffix(name, extension) })
}

// Unpacked returns a path without its ".gz" or ".bz2".
func Unpacked(path string) string {
	if extension := filepath.Ext(path); strings.EqualFold(extension, ".gz") || strings.EqualFold(extension, ".bz2") {
		return strings.TrimSuffix(path, extension)
	}
	return path
}

// With calls read on the bytes of a file, which are expanded if its name ends in ".gz" or ".bz2".
// An error names the file and the format that it should have had.
func With(ctx context.Context, path, format string, read func(io.Reader) error) error {
	err := open(path, func(r io.Reader) error { return read(cancellable{ctx, r}) })
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return &table.Error{File: path, Problem: pathError.Err.Error(), Mend: "check the path"}
	}
	if errors.Is(err, expansion.ErrTooLarge) {
		return &table.Error{File: path, Problem: expansion.ErrTooLarge.Error(), Mend: expansion.Mend}
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = errors.New("it is empty or cut off")
	}
	return &table.Error{File: path, Problem: fmt.Sprintf("the file cannot be read as %s (%v)", format, err), Mend: "download or export it again"}
}

func open(path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var expanded io.Reader = file
	switch strings.ToLower(filepath.Ext(path)) {
	case ".gz":
		expanded, err = expansion.Reader(file, gzip.NewReader)
	case ".bz2":
		expanded, err = expansion.Reader(file, func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil })
	}
	if err != nil {
		return err
	}
	return read(expanded)
}

type cancellable struct {
	ctx    context.Context
	reader io.Reader
}

func (c cancellable) Read(buffer []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.reader.Read(buffer)
}
