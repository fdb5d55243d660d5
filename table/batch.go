package table

import (
	"fmt"
	"slices"
)

// collector turns the cells of one column into values.
type collector interface {
	// add appends a cell, which it does not keep. It returns a shared error that lacks the place.
	// With errMissing, the cell has been appended as missing.
	add(cell []byte, line int) *Error
	// absorb moves the values of the rows that follow to this collector, which expects that many
	// rows in the end. The other collector can then be used again.
	absorb(later collector, expected int)
	// finish returns the column. The table gives the line of each row.
	finish(t *Table) (Column, *Error)
}

var errMissing = &Error{Problem: "stands where a value is needed", Mend: "fill it in, or delete the row"}

// example is the first cell that showed something about a column.
type example struct {
	line  int
	value string
}

func (e *example) found() bool { return e.line > 0 }

func (e *example) offer(cell []byte, line int) {
	if !e.found() {
		*e = example{line, string(cell)}
	}
}

func (e *example) absorb(later example) {
	if !e.found() {
		*e = later
	}
}

// conflict reports the later of two cells that cannot be in one column.
func conflict(a, b example, what, mend string) *Error {
	if a.line > b.line {
		a, b = b, a
	}
	return &Error{Line: b.line, Value: b.value, Problem: fmt.Sprintf("has another %s than %s on line %d", what, quote(a.value), a.line), Mend: mend}
}

// extend appends with room for the expected length, which saves copying as a column grows.
func extend[T any](values, more []T, expected int) []T {
	if len(values)+len(more) > cap(values) {
		values = slices.Grow(values, max(len(more), expected-len(values)))
	}
	return append(values, more...)
}

// batch is a run of rows, in columns.
type batch struct {
	selected   []selection
	collectors []collector
	rows       int
	lines      lineIndex
	// storedEnd is that of the block that the rows came from.
	storedEnd int64
	// shortRows counts the rows with fewer cells than the header.
	shortRows  int
	firstShort example
}

func (r *reader) newBatch() *batch {
	b := &batch{selected: r.selected, collectors: make([]collector, len(r.selected))}
	for i, selected := range r.selected {
		b.collectors[i] = r.newCollector(selected)
	}
	return b
}

func (r *reader) newCollector(selected selection) collector {
	switch selected.storage {
	case Number, Whole:
		return &numberCollector{reader: r, field: selected.Field}
	case Time:
		return &timeCollector{reader: r, clock: wallClock{location: r.options.Clock()}}
	default:
		return &textCollector{}
	}
}

// addRow appends a row, unless it is blank.
func (b *batch) addRow(cells [][]byte, line int) error {
	if isBlank(cells) {
		return nil
	}
	for i := range b.selected {
		selected := &b.selected[i]
		var cell []byte
		if selected.index < len(cells) {
			cell = cells[selected.index]
		}
		if fault := b.collectors[i].add(cell, line); fault != nil {
			if err := selected.place(fault, cell, line); err != nil {
				if slices.ContainsFunc(cells, func(cell []byte) bool { return isTotalsLabel(string(cell)) }) {
					err.Mend = "this looks like a totals row, so delete it"
				}
				return err
			}
		}
	}
	b.lines.add(b.rows, line)
	b.rows++
	return nil
}

func isBlank(cells [][]byte) bool {
	for _, cell := range cells {
		if len(cell) > 0 {
			return false
		}
	}
	return true
}

// place gives a collector's fault its place, or returns nil if the field allows it.
func (s *selection) place(fault *Error, cell []byte, line int) *Error {
	if fault == errMissing && s.AllowEmpty {
		return nil
	}
	placed := *fault
	placed.Line, placed.Column, placed.Value = line, s.header, string(cell)
	if len(cell) == 0 {
		placed.Problem = "the cell is empty"
	}
	return &placed
}

// absorb moves the rows of a later batch to this one.
func (b *batch) absorb(later *batch, expected int) {
	for i, c := range b.collectors {
		c.absorb(later.collectors[i], expected)
	}
	for _, jump := range later.lines {
		b.lines.add(b.rows+jump.row, jump.line)
	}
	b.rows += later.rows
	b.shortRows += later.shortRows
	b.firstShort.absorb(later.firstShort)
	*later = batch{selected: later.selected, collectors: later.collectors}
}

func (r *reader) noteShortRows() {
	if r.all.shortRows > 0 {
		r.note(fmt.Sprintf("rows with fewer cells than the header: %d, the first on line %d; their last cells count as empty", r.all.shortRows, r.all.firstShort.line))
	}
}

func tooManyRows() *Error {
	return &Error{Problem: fmt.Sprintf("the table has more than the limit of %d rows", MaxRows), Mend: "split it"}
}
