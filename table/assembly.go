package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
)

// assembly puts the batches of one or more files together, as one table or as pieces. Its
// collectors hold the values since the last piece, and what all cells so far show about a column.
type assembly struct {
	source  string
	files   []string
	schema  Schema
	options Options
	// headerOptional lets the first row of a file be data.
	headerOptional bool
	// take is nil if the table is wanted whole.
	take      func(*Table) error
	pieceRows int
	// scouting says that cells are only read for what they show about their columns.
	scouting bool
	// halt is why reading was stopped, where the fault was not that of the file being read.
	halt error

	columns   []*assembled
	firstFile string
	rows      int
	lines     lineIndex
	// fileEnds are the rows that end a file.
	fileEnds []int
	// mark is the decimal mark that the columns agree on, or 0.
	mark      byte
	markProof example

	// unused are the headers that no field asks for.
	unused     []string
	shortRows  int
	firstShort example
	notes      notes
}

// assembled is a column of the whole table.
type assembled struct {
	selection
	collector
	// file is the first that has the column.
	file string
	// scouted says that the collector has learnt from every cell of the input.
	scouted bool
}

func (c *assembled) decided() bool { return c.scouted || c.settled() }

var (
	errEmptyFile = errors.New("empty file")
	errHalted    = errors.New("the reading was halted")
	errSettled   = errors.New("the conventions are settled")
)

func newAssembly(source string, schema Schema, options Options) *assembly {
	schema.Others = schema.Others || len(schema.Fields) == 0
	return &assembly{source: source, schema: schema, options: options}
}

// readPath returns the rows that were not handed over as pieces.
func (a *assembly) readPath(ctx context.Context) (_ *Table, err error) {
	if err := a.options.check(); err != nil {
		return nil, err
	}
	if a.files, err = Files(a.source); err != nil {
		return nil, err
	}
	if err := a.readFiles(ctx, 0); err != nil {
		return nil, err
	}
	return a.finish()
}

func (a *assembly) readInput(ctx context.Context, in *input) (*Table, error) {
	if err := a.options.check(); err != nil {
		return nil, err
	}
	if err := a.readOne(ctx, in, 0); err != nil {
		return nil, err
	}
	return a.finish()
}

// readFiles passes over a file that holds nothing, such as an empty part in gzip, unless all do.
func (a *assembly) readFiles(ctx context.Context, from int) error {
	for place := from; place < len(a.files); place++ {
		_, err := withFile(ctx, a.files[place], a.options, func(in *input) (any, error) { return nil, a.readOne(ctx, in, place) })
		if err != nil && (!errors.Is(err, errEmptyFile) || place == len(a.files)-1 && a.firstFile == "") {
			return cmp.Or(a.halt, err)
		}
	}
	return nil
}

func (a *assembly) readOne(ctx context.Context, in *input, place int) error {
	if a.source == "-" {
		a.source = in.name
	}
	r := a.newReader(in, place)
	err := r.read(ctx)
	if r.fileRows > 1 {
		a.fileEnds = append(a.fileEnds, a.rows-1)
	}
	return err
}

// absorb takes the next rows of a file that is expected to have that many. The batch can then be
// used again. A piece is handed over only once more rows follow, so the last one is never empty.
func (r *reader) absorb(ctx context.Context, later *batch, expected int) error {
	defer later.reset()
	if r.scouting {
		return r.learnFrom(later)
	}
	if r.take != nil && r.rows >= r.pieceRows && later.rows > 0 {
		if r.halt = r.handOver(ctx); r.halt != nil {
			return errHalted
		}
	}
	if expected += r.rows - r.fileRows; r.take != nil {
		expected = min(expected, r.pieceRows+later.rows)
	} else if r.rows > MaxRows-later.rows {
		return tooManyRows()
	}
	for i, c := range later.collectors {
		column := r.selected[i].column
		column.learn(c)
		column.absorb(c, expected)
	}
	for _, jump := range later.lines {
		r.lines.add(r.rows+jump.row, r.in.name, jump.line)
	}
	r.rows, r.fileRows = r.rows+later.rows, r.fileRows+later.rows
	r.shortRows += later.shortRows
	r.firstShort.absorb(later.firstShort)
	return nil
}

func (r *reader) learnFrom(later *batch) error {
	for i, c := range later.collectors {
		r.selected[i].column.learn(c)
	}
	if r.decided() {
		r.halt = errSettled
		return errHalted
	}
	return nil
}

func (a *assembly) decided() bool {
	return !slices.ContainsFunc(a.columns, func(c *assembled) bool { return !c.decided() })
}

func (r *reader) handOver(ctx context.Context) error {
	if !r.decided() {
		if isStream := r.in.size == 0; isStream {
			return nil
		}
		if err := r.scout(ctx); err != nil {
			return err
		}
	}
	piece, err := r.finish()
	if err != nil {
		return err
	}
	return r.take(piece)
}

// scout reads on from the start of the current file, until the columns' conventions are settled.
func (r *reader) scout(ctx context.Context) error {
	ahead := newAssembly(r.source, r.schema, r.options)
	ahead.scouting, ahead.files, ahead.firstFile, ahead.columns = true, r.files, r.firstFile, slices.Clone(r.columns)
	err := ahead.readFiles(ctx, r.place)
	if errors.Is(err, errSettled) {
		return nil
	}
	for _, column := range r.columns {
		column.scouted = true
	}
	return err
}

// finish applies each column's convention to the rows that are held, and gives them away.
func (a *assembly) finish() (*Table, error) {
	t := &Table{Source: a.source, lines: a.lines}
	a.mark, a.markProof = a.sharedMark()
	for _, c := range a.columns {
		column, err := c.finish(t)
		if err != nil {
			err.Column = c.header
			return nil, err
		}
		column.Name = c.Name
		if c.unseen = c.unseen && !column.hasValues(); !c.unseen {
			t.Columns = append(t.Columns, column)
		}
	}
	if err := a.refuseTotals(t); err != nil {
		return nil, err
	}
	a.rows, a.lines, a.fileEnds = 0, nil, nil
	t.Notes = slices.Concat(a.notes.list(), a.shortRowsNote(), a.absentFieldNotes(t))
	return t, nil
}

// refuseTotals finds a file's last row that sums the others. Among events, only one without a time can be such a row.
func (a *assembly) refuseTotals(t *Table) error {
	for _, last := range a.fileEnds {
		if slices.ContainsFunc(a.schema.Fields, func(f Field) bool {
			return f.Type == Time && (t.Column(f.Name) == nil || !t.Column(f.Name).Missing(last))
		}) {
			continue
		}
		for i := range t.Columns {
			column := &t.Columns[i]
			if column.Type == Text && isTotalsLabel(column.Text(last)) && slices.Index(column.Codes, column.Codes[last]) == last {
				return t.ErrorAt(last, column.Name, "marks a totals row", "delete the row")
			}
		}
	}
	return nil
}

func isTotalsLabel(text string) bool {
	return slices.Contains([]string{"total", "totals", "grandtotal", "sum", "summe", "gesamt"}, headerKey(text))
}

func tooManyRows() *Error {
	return &Error{Problem: fmt.Sprintf("the table has more than the limit of %d rows", MaxRows), Mend: "split it"}
}
