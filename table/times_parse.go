package table

// ParseTimes reads texts as the reader does a column of times. An empty text is a missing cell.
// An error's Line counts the texts from 1.
func ParseTimes(name string, texts []string, options Options) (Column, error) {
	if err := options.check(); err != nil {
		return Column{}, err
	}
	const mend = "write it like 2024-12-31 or 2024-12-31T17:07"
	c := newAssembly("", Schema{}, options).newReader(&input{}, 0).newCollector(selection{storage: Time})
	var cell []byte
	for row, text := range texts {
		cell = append(cell[:0], text...)
		if err := c.add(cell, row+1); err != nil && text != "" {
			return Column{}, &Error{Line: row + 1, Column: name, Value: text, Problem: err.Problem, Mend: mend}
		}
	}
	column, err := c.finish(New())
	if err != nil {
		return Column{}, &Error{Line: err.Line, Column: name, Value: err.Value, Problem: err.Problem, Mend: mend}
	}
	column.Name = name
	return column, nil
}
