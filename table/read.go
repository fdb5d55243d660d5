package table

import (
	"context"
	"io"
	"path/filepath"
	"slices"

	"github.com/habitcast/habitcast/internal/progress"
)

// ReadFile reads the table at path, where "-" is the standard input.
func ReadFile(ctx context.Context, path string, schema Schema, options Options) (*Table, error) {
	return withFile(ctx, path, options, func(in *input) (*Table, error) {
		return newReader(in, schema, options).read(ctx)
	})
}

// Read reads a table in any of the formats, which it tells from the content. The name is for errors.
func Read(ctx context.Context, r io.Reader, name string, schema Schema, options Options) (*Table, error) {
	return withInput(ctx, r, &input{name: name}, func(in *input) (*Table, error) {
		return newReader(in, schema, options).read(ctx)
	})
}

// reader is the state of one reading. Each format selects its columns, turns runs of rows into
// batches, and has them absorbed in order.
type reader struct {
	in      *input
	schema  Schema
	options Options
	// headerOptional lets the first row be data.
	headerOptional bool
	// separator is 0 unless the table is delimited text.
	separator byte
	// serialEpoch is the day, counted from 1970, of a spreadsheet's serial number 0.
	serialEpoch int64

	selected []selection
	// unused are the headers that no field asks for.
	unused []string
	all    *batch
	notes  []string
}

func newReader(in *input, schema Schema, options Options) *reader {
	schema.Others = schema.Others || len(schema.Fields) == 0
	return &reader{in: in, schema: schema, options: options, serialEpoch: serialEpoch1900}
}

func (r *reader) read(ctx context.Context) (*Table, error) {
	if err := r.options.check(); err != nil {
		return nil, err
	}
	var err error
	switch {
	case r.in.startsWith("PAR1"):
		err = r.readParquet(ctx)
	case r.in.startsWith("PK\x03\x04"):
		err = r.readWorkbook(ctx)
	case r.in.startsWith("\xd0\xcf\x11\xe0"):
		err = &Error{Problem: "this is an old .xls workbook, or one with a password", Mend: "save it as .xlsx or CSV, without a password"}
	case r.in.startsWith(npyMagic):
		err = &Error{Problem: "a .npy array has no column names", Mend: "save the data as CSV or Parquet"}
	default:
		err = r.readText(ctx)
	}
	if err != nil {
		return nil, err
	}
	return r.finish()
}

func (r *reader) note(text string) { r.notes = append(r.notes, r.in.name+": "+text) }

func (r *reader) startTask(ctx context.Context, total int) *progress.Task {
	return progress.Start(ctx, "reading "+filepath.Base(r.in.name), total)
}

// finish settles each column's convention, now that all of its values are known.
func (r *reader) finish() (*Table, error) {
	t := &Table{Source: r.in.name, lines: r.all.lines}
	for i, selected := range r.selected {
		column, err := r.all.collectors[i].finish(t)
		if err == nil && selected.Type == Inferred && column.Type == Text {
			column, err = r.promote(column, selected, t)
		}
		if err != nil {
			err.Column = selected.header
			return nil, err
		}
		column.Name = selected.Name
		if !selected.unseen || column.hasValues() {
			t.Columns = append(t.Columns, column)
		}
	}
	if err := r.refuseTotals(t); err != nil {
		return nil, err
	}
	r.noteShortRows()
	r.noteAbsentFields(t)
	t.Notes = r.notes
	return t, nil
}

// refuseTotals finds a last row that sums the others. Where a time is required, its empty cell has
// already given such a row away.
func (r *reader) refuseTotals(t *Table) error {
	last := t.Len() - 1
	if last < 1 || slices.ContainsFunc(r.schema.Fields, func(f Field) bool { return f.Type == Time }) {
		return nil
	}
	for i := range t.Columns {
		column := &t.Columns[i]
		if column.Type == Text && isTotalsLabel(column.Text(last)) && slices.Index(column.Codes, column.Codes[last]) == last {
			return t.ErrorAt(last, column.Name, "marks a totals row", "delete the row")
		}
	}
	return nil
}

func isTotalsLabel(text string) bool {
	return slices.Contains([]string{"total", "totals", "grandtotal", "sum", "summe", "gesamt"}, headerKey(text))
}
