package table

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
)

// sampleRows is how many rows are searched for the header.
const sampleRows = 200

// record is a row that is not blank, before it is known what its cells mean.
type record struct {
	cells [][]byte
	line  int
	// stored tells which cells the format holds as numbers. It is nil for delimited text.
	stored []bool
}

func (r record) names() []string {
	names := make([]string, len(r.cells))
	for i, cell := range r.cells {
		names[i] = string(cell)
	}
	return names
}

// filled counts the cells with text. An empty first cell counts too, as that of an unnamed index.
func (r record) filled() int {
	count := 1
	for _, cell := range r.cells[1:] {
		if len(cell) > 0 {
			count++
		}
	}
	return count
}

// shape is where a table lies in a sheet or text file.
type shape struct {
	// firstLine is the first that may hold data.
	firstLine int
	// width counts the header's cells, and named those up to the last that has a name.
	width, named int
}

// useHeader selects the columns, given the first rows of a sheet or text file.
func (r *reader) useHeader(sample []record) (shape, error) {
	if len(sample) == 0 {
		return shape{}, &Error{Problem: "the file is empty", Mend: "export it again, with a header row", cause: errEmptyFile}
	}
	at, matches := r.bestNamedRow(sample)
	if matches == 0 {
		at = r.firstFullRow(sample)
	}
	first := sample[at]
	if at > 0 {
		r.note(fmt.Sprintf("the table starts on line %d; what stands above it is skipped", first.line))
	}
	s := shape{firstLine: first.line + 1, width: len(first.cells), named: len(first.cells)}
	for len(first.cells[s.named-1]) == 0 {
		s.named--
	}
	if r.headerOptional && isData(sample[at:]) {
		s.firstLine = first.line
		for _, row := range sample[at:] {
			for s.named < s.width && len(row.cells) > s.named && !isBlank(row.cells[s.named:]) {
				s.named++
			}
		}
		return s, r.selectColumns(numberedNames(s.named), first.line, sample[at:])
	}
	return s, r.selectColumns(first.names(), first.line, sample[at+1:])
}

func numberedNames(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = "x" + strconv.Itoa(i+1)
	}
	return names
}

// bestNamedRow returns the first row that names all required fields, or else the most fields.
func (r *reader) bestNamedRow(sample []record) (at, matches int) {
	searched := 0
	for i, row := range sample {
		if searched += len(row.cells); searched > MaxColumns || len(r.schema.Fields) == 0 {
			break
		}
		names, count, complete := row.names(), 0, true
		for _, field := range r.schema.Fields {
			if len(r.find(field, names)) > 0 {
				count++
			} else if !field.Optional {
				complete = false
			}
		}
		if complete && count > 0 {
			return i, count
		}
		if count > matches {
			at, matches = i, count
		}
	}
	return at, matches
}

// firstFullRow skips titles, which have fewer cells than most rows.
func (r *reader) firstFullRow(sample []record) int {
	counts := make([]int, len(sample))
	for i, row := range sample {
		counts[i] = row.filled()
	}
	usual := slices.Sorted(slices.Values(counts))[len(counts)/2]
	for i, count := range counts {
		if count >= usual || r.headerOptional && len(sample[i].cells) >= usual && isData(sample[i:]) {
			return i
		}
	}
	return 0
}

// isData reports whether the first row is no header: it has a fraction, or only numbers. The
// exception is 0, 1, 2, ... above fractions, which is how pandas names unnamed columns.
func isData(rows []record) bool {
	first := countCells(rows[0].cells)
	if first.fractions > 0 {
		return true
	}
	return first.words == 0 && (len(rows) == 1 || !countsFromZero(rows[0].cells) || countCells(rows[1].cells).fractions == 0)
}

func countsFromZero(cells [][]byte) bool {
	if len(cells[0]) == 0 {
		cells = cells[1:]
	}
	for i, cell := range cells {
		if string(cell) != strconv.Itoa(i) {
			return false
		}
	}
	return len(cells) > 1
}

// cellCounts counts the cells that are not missing. Fractions are among the numbers.
type cellCounts struct{ words, numbers, fractions int }

func countCells(cells [][]byte) (counts cellCounts) {
	for _, cell := range cells {
		if n, ok := parseNumber(cell); ok {
			counts.numbers++
			if n.form != noMark || bytes.Contains(cell, []byte("e-")) {
				counts.fractions++
			}
		} else if !isMissingMark(cell) {
			counts.words++
		}
	}
	return counts
}
