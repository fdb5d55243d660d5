package table

import (
	"context"
	"errors"
)

// Matrix is the numeric part of a table, row by row.
type Matrix struct {
	Rows, Columns int
	// Names are the headers, or x1, x2, ... if the file has none.
	Names []string
	// Values holds row i at [i*Columns, (i+1)*Columns). Missing cells are NaN.
	Values []float64
	// Table gives the source, the notes and the line of each row. Its columns are those that are
	// not numeric.
	Table *Table
}

// ReadMatrixFile reads the numeric columns of a table, with or without a header, or a .npy array.
func ReadMatrixFile(ctx context.Context, path string, options Options) (*Matrix, error) {
	return nil, errors.ErrUnsupported
}
