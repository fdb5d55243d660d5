package table

// textCollector holds the keys of a batch's cells. They get their codes as they are absorbed, so
// that the codes follow the order of the file.
type textCollector struct {
	keys []labelKey
	// long holds, end to end, the cells that do not fit in their keys.
	long []byte

	dictionary
	codes []int32
}

func (c *textCollector) add(cell []byte, _ int) *Error {
	c.keys = append(c.keys, keyOf(cell))
	switch {
	case len(cell) == 0:
		return errMissing
	case len(cell) > shortLabel:
		c.long = append(c.long, cell...)
	}
	return nil
}

func (c *textCollector) absorb(other collector, expected int) {
	later := other.(*textCollector)
	start := len(c.codes)
	c.codes = reserve(c.codes, len(later.keys), expected)[:start+len(later.keys)]
	c.encode(later.keys, later.long, c.codes[start:])
}

func (c *textCollector) reset() { c.keys, c.long = c.keys[:0], c.long[:0] }

func (c *textCollector) learn(collector) {}

func (c *textCollector) settled() bool { return true }

func (c *textCollector) finish(*Table) (Column, *Error) {
	column := Coded("", c.labels, c.codes)
	c.codes = nil
	c.restart()
	return column, nil
}
