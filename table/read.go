package table

import (
	"context"
	"io"
	"path/filepath"

	"github.com/habitcast/habitcast/internal/progress"
)

// ReadFile reads the table at path, where "-" is the standard input. A folder or a pattern gives
// its [Files] as one table. They may differ in format and in the order of their columns.
func ReadFile(ctx context.Context, path string, schema Schema, options Options) (*Table, error) {
	return newAssembly(path, schema, options).readPath(ctx)
}

// ReadPieces reads the same rows and values as [ReadFile], however many there are, and hands them
// to take in order. A piece has pieceRows rows, or up to a block of 256 KiB of text more. It has its
// own labels, and take may keep it. It lacks an optional column that only later rows have.
//
// If a piece cannot tell a column's date order or decimal mark, the rest of the input is searched
// first. A pipe cannot be read twice, so there the piece grows until it can tell. A fault may be
// found after some pieces have been handed over. An error of take is returned as it is.
//
// The table that is returned has no rows. It has the notes, all the columns, and the final Location
// of each Time column.
func ReadPieces(ctx context.Context, path string, schema Schema, options Options, pieceRows int, take func(*Table) error) (*Table, error) {
	a := newAssembly(path, schema, options)
	a.pieceRows, a.take = max(pieceRows, 1), take
	last, err := a.readPath(ctx)
	if err != nil {
		return nil, err
	}
	if last.Len() > 0 {
		if err := take(last); err != nil {
			return nil, err
		}
	}
	return a.finish()
}

// Read reads a table in any of the formats, which it tells from the content. The name is for errors.
func Read(ctx context.Context, r io.Reader, name string, schema Schema, options Options) (*Table, error) {
	return withInput(ctx, r, &input{name: name}, func(in *input) (*Table, error) {
		return newAssembly(name, schema, options).readInput(ctx, in)
	})
}

// reader is the state of the reading of one file. Each format selects its columns, turns runs of
// rows into batches, and has them absorbed in order.
type reader struct {
	*assembly
	in *input
	// place is that of the file among those of the table.
	place      int
	partitions []partition
	// separator is 0 unless the table is delimited text.
	separator byte
	// serialEpoch is the day, counted from 1970, of a spreadsheet's serial number 0.
	serialEpoch int64
	selected    []selection
	// fileRows counts the rows that have been absorbed.
	fileRows int
}

func (a *assembly) newReader(in *input, place int) *reader {
	r := &reader{assembly: a, in: in, place: place, serialEpoch: serialEpoch1900}
	if in.name != a.source && len(a.schema.Fields) > 0 {
		r.partitions = partitionsOf(in.name)
	}
	return r
}

const (
	unpack  = "unpack it, or compress it with gzip"
	convert = "save the data as CSV or Parquet"
)

// otherFormats are those that would else be refused as text in a wrong encoding.
var otherFormats = []struct{ magic, problem, mend string }{
	{"\xd0\xcf\x11\xe0", "this is an old .xls workbook, or one with a password", "save it as .xlsx or CSV, without a password"},
	{npyMagic, "a .npy array has no column names", convert},
	{"\x28\xb5\x2f\xfd", "the file is compressed with zstd", unpack},
	{"\xfd7zXZ", "the file is compressed with xz", unpack},
	{"BZh91AY", "the file is compressed with bzip2", unpack},
	{"ARROW1", "this is an Arrow or Feather file", convert},
	{"Obj\x01", "this is an Avro file", convert},
	{"SQLite format 3", "this is an SQLite database", convert},
	{"habitcast model\n", "this is a model, and a table is needed here", "check the order of the arguments"},
}

func (r *reader) read(ctx context.Context) error {
	switch {
	case r.in.startsWith("PAR1"):
		return r.readParquet(ctx)
	case r.in.startsWith("PK\x03\x04"):
		return r.readWorkbook(ctx)
	}
	for _, other := range otherFormats {
		if r.in.startsWith(other.magic) {
			return &Error{Problem: other.problem, Mend: other.mend}
		}
	}
	return r.readText(ctx)
}

func (r *reader) note(text string) { r.notes.add(r.in.name, text) }

func (r *reader) startTask(ctx context.Context, total int) *progress.Task {
	return progress.Start(ctx, "reading "+filepath.Base(r.in.name), total)
}
