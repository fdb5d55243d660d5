package table

import (
	"bytes"
	"fmt"
	"regexp"
)

// textCollector holds the cells of a batch end to end. They get their codes as they are absorbed,
// so that the codes follow the order of the file.
type textCollector struct {
	cells []byte
	ends  []int

	codeOf map[string]int32
	labels []string
	codes  []int32
}

func (c *textCollector) add(cell []byte, _ int) *Error {
	c.cells = append(c.cells, cell...)
	c.ends = append(c.ends, len(c.cells))
	if len(cell) == 0 {
		return errMissing
	}
	return nil
}

func (c *textCollector) absorb(other collector, expected int) {
	later := other.(*textCollector)
	var previous []byte
	code, start := NoCode, 0
	for _, end := range later.ends {
		if cell := later.cells[start:end]; !bytes.Equal(cell, previous) {
			code, previous = c.code(cell), cell
		}
		later.codes = append(later.codes, code)
		start = end
	}
	c.codes = extend(c.codes, later.codes, expected)
	later.cells, later.ends, later.codes = later.cells[:0], later.ends[:0], later.codes[:0]
}

func (c *textCollector) code(cell []byte) int32 {
	if c.codeOf == nil {
		c.codeOf = map[string]int32{"": NoCode}
	}
	code, known := c.codeOf[string(cell)]
	if !known {
		code = int32(len(c.labels))
		c.labels = append(c.labels, string(cell))
		c.codeOf[c.labels[code]] = code
	}
	return code
}

func (c *textCollector) finish(*Table) (Column, *Error) { return Coded("", c.labels, c.codes), nil }

// idDigits matches digits that would not survive as a number.
var idDigits = regexp.MustCompile(`^(0\d+|[1-9]\d{15,})$`)

// promote turns an inferred column into numbers, if all of its labels are numbers.
func (r *reader) promote(text Column, selected selection, t *Table) (Column, *Error) {
	numbers := &numberCollector{reader: r, field: selected.Field}
	var words int
	var firstWord example
	isWord := make([]bool, 0, len(text.Labels))
	for row, code := range text.Codes {
		if int(code) == len(isWord) {
			label := []byte(text.Labels[code])
			if idDigits.Match(label) {
				return text, nil
			}
			fault := numbers.add(label, t.Line(row))
			isWord = append(isWord, fault != nil && fault != errMissing)
		}
		if code != NoCode && isWord[code] {
			firstWord.offer([]byte(text.Labels[code]), t.Line(row))
			if words++; 2*words >= len(text.Codes) {
				return text, nil
			}
		}
	}
	if words > 0 {
		r.note(fmt.Sprintf("column %s is read as text, since line %d has %s", quote(selected.header), firstWord.line, quote(firstWord.value)))
		return text, nil
	}
	distinct, err := numbers.finish(t)
	if err != nil {
		return text, err
	}
	values := make([]float64, len(text.Codes))
	for row, code := range text.Codes {
		values[row] = missingNumber
		if code != NoCode {
			values[row] = distinct.Numbers[code]
		}
	}
	return Numbers("", values), nil
}
