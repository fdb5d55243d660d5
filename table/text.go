package table

import "bytes"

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
}

func (c *textCollector) reset() { c.cells, c.ends, c.codes = c.cells[:0], c.ends[:0], c.codes[:0] }

func (c *textCollector) learn(collector) {}

func (c *textCollector) settled() bool { return true }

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

func (c *textCollector) finish(*Table) (Column, *Error) {
	column := Coded("", c.labels, c.codes)
	*c = textCollector{}
	return column, nil
}
