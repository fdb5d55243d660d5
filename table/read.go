package table

import (
	"context"
	"errors"
	"io"
)

// ReadFile reads the table at path, where "-" is the standard input.
func ReadFile(ctx context.Context, path string, schema Schema, options Options) (*Table, error) {
	return nil, errors.ErrUnsupported
}

// Read reads a table in any of the formats, which it tells from the content. The name is for errors.
func Read(ctx context.Context, r io.Reader, name string, schema Schema, options Options) (*Table, error) {
	return nil, errors.ErrUnsupported
}
