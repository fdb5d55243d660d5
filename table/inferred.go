package table

import (
	"fmt"
	"regexp"
)

// inferredCollector collects cells both as text, which keeps ids exact, and as numbers, until a
// cell shows that the column is text.
type inferredCollector struct {
	text    textCollector
	numbers numberCollector
	// word is the first cell that is no number, or whose digits would not survive as one.
	word example
	// finished says that a piece has been given away.
	finished bool
}

var idDigits = regexp.MustCompile(`^(0\d+|[1-9]\d{15,})$`)

func isID(cell []byte) bool {
	return len(cell) > 1 && (cell[0] == '0' || len(cell) > 15) && idDigits.Match(cell)
}

func (c *inferredCollector) add(cell []byte, line int) *Error { return c.addBoth(cell, false, line) }

func (c *inferredCollector) addStored(cell []byte, line int) *Error {
	return c.addBoth(cell, true, line)
}

func (c *inferredCollector) addBoth(cell []byte, stored bool, line int) *Error {
	if !c.settled() {
		if fault := addCell(&c.numbers, cell, stored, line); fault != nil && fault != errMissing || isID(cell) {
			c.word.offer(c.numbers.reader, cell, line)
		}
	}
	return c.text.add(cell, line)
}

func (c *inferredCollector) settled() bool { return c.word.found() }

func (c *inferredCollector) learn(other collector) {
	later := other.(*inferredCollector)
	c.word.absorb(later.word)
	c.numbers.learn(&later.numbers)
}

func (c *inferredCollector) absorb(other collector, expected int) {
	later := other.(*inferredCollector)
	c.text.absorb(&later.text, expected)
	if c.settled() {
		c.numbers.values = nil
	} else {
		c.numbers.absorb(&later.numbers, expected)
	}
}

// reset keeps the verdict, which is then the whole column's too.
func (c *inferredCollector) reset() {
	c.text.reset()
	c.numbers.reset()
}

func (c *inferredCollector) finish(t *Table) (Column, *Error) {
	text, _ := c.text.finish(t) // Text has no faults.
	if !c.settled() {
		return c.numbers.finish(t)
	}
	if !c.finished && !isID([]byte(c.word.value)) && startsWithNumbers(&text) {
		c.numbers.reader.notes.add(c.word.from.in.name, fmt.Sprintf("column %s is read as text, since line %d has %s", quote(c.numbers.field.Name), c.word.line, quote(c.word.value)))
	}
	c.finished = true
	return text, nil
}

// startsWithNumbers reports whether most of the first cells are no words.
func startsWithNumbers(text *Column) bool {
	cells := make([][]byte, min(text.Len(), sampleRows))
	for row := range cells {
		cells[row] = []byte(text.Text(row))
	}
	return 2*countCells(cells).words < len(cells)
}
