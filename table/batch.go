package table

import (
	"cmp"
	"fmt"
	"slices"
)

// collector turns the cells of one column into values.
type collector interface {
	// add appends a cell, which it does not keep. It returns a shared error that lacks the place.
	// With errMissing, the cell has been appended as missing.
	add(cell []byte, line int) *Error
	// learn takes over what other cells show about the column. Learning twice changes nothing.
	learn(other collector)
	// absorb appends the values of the rows that follow, and expects that many rows in the end.
	absorb(later collector, expected int)
	// reset drops the values, so that the collector can take another batch.
	reset()
	// settled reports whether the values held are safe from whatever cells are still to come.
	settled() bool
	// finish gives the values away as a column. The table tells the place of each row.
	finish(t *Table) (Column, *Error)
}

// numberTaker is a collector for which it matters that a format stored a cell as a number: the point
// of 1.234 is then a decimal point, whatever the column's text cells have.
type numberTaker interface {
	addStored(cell []byte, line int) *Error
}

func addCell(to collector, cell []byte, stored bool, line int) *Error {
	if stored {
		if taker, ok := to.(numberTaker); ok {
			return taker.addStored(cell, line)
		}
	}
	return to.add(cell, line)
}

var errMissing = &Error{Problem: "stands where a value is needed", Mend: "fill it in, or delete the row"}

// example is the first cell that showed something about a column.
type example struct {
	from  *reader
	line  int
	value string
}

func (e *example) found() bool { return e.line > 0 }

func (e *example) offer(from *reader, cell []byte, line int) {
	if !e.found() {
		*e = example{from, line, string(cell)}
	}
}

func (e *example) absorb(later example) {
	if !e.found() {
		*e = later
	}
}

func (e *example) compare(other *example) int {
	return cmp.Or(e.from.place-other.from.place, e.line-other.line)
}

// seenFrom gives the cell's place, for a message about the given file.
func (e *example) seenFrom(file string) string { return placeText(e.from.in.name, e.line, file) }

func (e *example) fault(problem, mend string) *Error {
	return &Error{File: e.from.in.name, Line: e.line, Value: e.value, Problem: problem, Mend: mend}
}

// conflict reports the later of two cells that cannot be in one column.
func conflict(a, b example, what, mend string) *Error {
	if a.compare(&b) > 0 {
		a, b = b, a
	}
	return b.fault(fmt.Sprintf("has another %s than %s on %s", what, quote(a.value), a.seenFrom(b.from.in.name)), mend)
}

// reserve makes room for more values, and for the expected length, which saves copying as a column
// grows. Unlike slices.Grow, it leaves fresh memory untouched until it is used.
func reserve[T any](values []T, more, expected int) []T {
	if len(values)+more <= cap(values) {
		return values
	}
	return append(make([]T, 0, max(len(values)+max(more, len(values)/4), expected)), values...)
}

func extend[T any](values, more []T, expected int) []T {
	return append(reserve(values, len(more), expected), more...)
}

// batch is a run of rows, in columns.
type batch struct {
	selected   []selection
	collectors []collector
	rows       int
	// room, if it is set, bounds the rows.
	room  int
	lines lineIndex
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
	case Inferred:
		return &inferredCollector{numbers: numberCollector{reader: r, field: selected.Field}}
	default:
		return &textCollector{}
	}
}

// addRow appends a row, unless it is blank.
func (b *batch) addRow(row record) error {
	cells, line := row.cells, row.line
	if isBlank(cells) {
		return nil
	}
	for i := range b.selected {
		selected := &b.selected[i]
		cell := selected.constant
		if selected.index < len(cells) {
			cell = cells[selected.index]
		}
		if fault := addCell(b.collectors[i], cell, selected.index < len(row.stored) && row.stored[selected.index], line); fault != nil {
			if err := selected.place(fault, cell, line); err != nil {
				if slices.ContainsFunc(cells, func(cell []byte) bool { return isTotalsLabel(string(cell)) }) {
					err.Mend = "this looks like a totals row, so delete it"
				}
				return err
			}
		}
	}
	b.lines.add(b.rows, "", line)
	if b.rows++; b.room > 0 && b.rows > b.room {
		return &Error{Line: line, Problem: fmt.Sprintf("the rows are so short that they make more than the limit of %d cells a byte", maxCellsPerByte), Mend: "check the header"}
	}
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

func (b *batch) reset() {
	for _, c := range b.collectors {
		c.reset()
	}
	*b = batch{selected: b.selected, collectors: b.collectors}
}
