package table

import (
	"context"
	"io"

	"github.com/habitcast/habitcast/internal/shard"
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
// The path is as for [ReadFile].
func ReadMatrixFile(ctx context.Context, path string, options Options) (*Matrix, error) {
	if files, err := Files(path); err != nil {
		return nil, err
	} else if files[0] != path {
		t, err := matrixAssembly(path, options).readPath(ctx)
		if err != nil {
			return nil, err
		}
		return t.matrix(ctx)
	}
	return withFile(ctx, path, options, func(in *input) (*Matrix, error) { return readMatrix(ctx, in, options) })
}

// ReadMatrix is [ReadMatrixFile] for a reader. The name is for errors.
func ReadMatrix(ctx context.Context, r io.Reader, name string, options Options) (*Matrix, error) {
	return withInput(ctx, r, &input{name: name}, func(in *input) (*Matrix, error) { return readMatrix(ctx, in, options) })
}

func readMatrix(ctx context.Context, in *input, options Options) (*Matrix, error) {
	if in.startsWith(npyMagic) {
		return readNpy(ctx, in)
	}
	t, err := matrixAssembly(in.name, options).readInput(ctx, in)
	if err != nil {
		return nil, err
	}
	return t.matrix(ctx)
}

func matrixAssembly(source string, options Options) *assembly {
	a := newAssembly(source, Schema{}, options)
	a.headerOptional = true
	return a
}

func (t *Table) matrix(ctx context.Context) (_ *Matrix, err error) {
	m := &Matrix{Rows: t.Len(), Table: &Table{Source: t.Source, Notes: t.Notes, lines: t.lines}}
	var numeric [][]float64
	for _, column := range t.Columns {
		if column.Type == Number {
			numeric, m.Names = append(numeric, column.Numbers), append(m.Names, column.Name)
		} else {
			m.Table.Columns = append(m.Table.Columns, column)
		}
	}
	m.Columns = len(numeric)
	m.Values, err = interleave(ctx, numeric, m.Rows)
	return m, err
}

// interleave turns columns into rows, a few at a time so that they stay in the cache.
func interleave(ctx context.Context, columns [][]float64, rows int) ([]float64, error) {
	const rowsPerShard = 64
	values := make([]float64, rows*len(columns))
	return values, shard.Each(ctx, shard.Ranges(rows, rowsPerShard), func(part shard.Range) error {
		for j, column := range columns {
			for i := part.From; i < part.To; i++ {
				values[i*len(columns)+j] = column[i]
			}
		}
		return nil
	})
}
