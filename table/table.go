// Package table reads and writes tables as compact typed columns.
//
// It reads CSV, TSV, JSON Lines, Parquet and xlsx, plain or gzipped, as people and their tools
// save them. The separator, the header row, and each column's date layout and number convention
// are found from the data. Where the data cannot settle one of them, reading stops with an [Error]
// that names the option to set.
package table

import (
	"cmp"
	"fmt"
	"sort"
)

// Table is a set of columns of equal length.
type Table struct {
	Columns []Column
	// Source names the file, folder or pattern that the table was read from.
	Source string
	// Notes say what the reader skipped or assumed.
	Notes []string

	lines lineIndex
	// origins, if set, take the place of lines.
	origins *origins
}

// New returns a table of the given columns, which it does not copy.
func New(columns ...Column) *Table { return &Table{Columns: columns} }

// Len returns the number of rows.
func (t *Table) Len() int {
	if len(t.Columns) == 0 {
		return 0
	}
	return t.Columns[0].Len()
}

// Column returns the column of that name, or nil.
func (t *Table) Column(name string) *Column {
	for i := range t.Columns {
		if t.Columns[i].Name == name {
			return &t.Columns[i]
		}
	}
	return nil
}

// File returns the file that a row, counted from 0, comes from.
func (t *Table) File(row int) string {
	if t.origins != nil {
		return t.origins.files[t.origins.places[row]>>lineBits]
	}
	return cmp.Or(t.lines.jumpTo(row).file, t.Source)
}

// Line returns the line of its file, counted from 1, on which a row, counted from 0, starts.
func (t *Table) Line(row int) int {
	if t.origins != nil {
		return int(t.origins.places[row] % (1 << lineBits))
	}
	jump := t.lines.jumpTo(row)
	return jump.line + row - jump.row
}

// Place says where a row is, for a message that has named the source: "line 7", or in a table of
// several files "line 7 of orders/may.csv".
func (t *Table) Place(row int) string { return placeText(t.File(row), t.Line(row), t.Source) }

func placeText(file string, line int, named string) string {
	if file == named {
		return fmt.Sprintf("line %d", line)
	}
	return fmt.Sprintf("line %d of %s", line, file)
}

// ErrorAt returns an error about one cell, for checks that are made after reading.
func (t *Table) ErrorAt(row int, column, problem, mend string) *Error {
	err := &Error{File: t.File(row), Line: t.Line(row), Column: column, Problem: problem, Mend: mend}
	if c := t.Column(column); c != nil {
		err.Value = c.Text(row)
	}
	return err
}

func (t *Table) checkLengths() error {
	for i := range t.Columns {
		if c := &t.Columns[i]; c.Len() != t.Len() {
			return fmt.Errorf("column %q has %d rows, but column %q has %d", c.Name, c.Len(), t.Columns[0].Name, t.Len())
		}
	}
	return nil
}

// lineIndex maps rows to lines. It holds only the rows that do not follow on the next line.
type lineIndex []lineJump

type lineJump struct {
	row, line int
	file      string
}

func (index *lineIndex) add(row int, file string, line int) {
	if n := len(*index); n == 0 || (*index)[n-1].line-(*index)[n-1].row != line-row || (*index)[n-1].file != file {
		*index = append(*index, lineJump{row, line, file})
	}
}

// jumpTo returns the last jump at or before the row.
func (index *lineIndex) jumpTo(row int) lineJump {
	jumps := *index
	after := sort.Search(len(jumps), func(i int) bool { return jumps[i].row > row })
	if after == 0 {
		return lineJump{line: 1}
	}
	return jumps[after-1]
}
