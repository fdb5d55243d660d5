package table

import (
	"bytes"
	"slices"
)

// splitter cuts delimited text into cells, by RFC 4180 and without copying. Unlike encoding/csv, it
// allocates nothing for a row, and tells quoted cells, which stay exact, from bare ones, which lose
// the spaces around them.
type splitter struct {
	text      []byte
	line      int
	separator byte
	cells     [][]byte
}

// next returns the next row, whose list of cells is valid until the following call.
func (s *splitter) next() (record, error) {
	row := record{cells: s.cells[:0], line: s.line}
	text, separator := s.text, s.separator
	for at := 0; ; at++ {
		for at < len(text) && text[at] == ' ' {
			at++
		}
		var cell []byte
		quoted := false
		if at < len(text) && text[at] == '"' {
			var length int
			var err error
			if cell, length, err = s.quotedCell(text[at:]); err != nil {
				return row, err
			}
			at, quoted = at+length, length > 0
		}
		if !quoted {
			start := at
			for at < len(text) && text[at] != separator && text[at] != '\n' {
				at++
			}
			cell = trimCell(text[start:at])
		}
		if len(cell) > 0 && cell[0] == formulaGuard && needsGuard(string(cell)) {
			cell = cell[1:]
		}
		if len(row.cells) <= MaxColumns {
			row.cells = append(row.cells, cell)
		}
		if at == len(text) || text[at] == '\n' {
			s.text, s.cells = text[min(at+1, len(text)):], row.cells
			s.line++
			return row, nil
		}
	}
}

func trimCell(cell []byte) []byte {
	if len(cell) == 0 || cell[0]-'!' <= '~'-'!' && cell[len(cell)-1]-'!' <= '~'-'!' {
		return cell
	}
	return bytes.TrimSpace(cell)
}

// quotedCell returns the cell with which the text starts, and its length up to the separator. The
// length is 0 for a cell such as `"Big" Joe`, whose quotation marks are only text.
func (s *splitter) quotedCell(text []byte) (cell []byte, length int, err error) {
	closing := closingQuote(text)
	if closing < 0 {
		return nil, 0, s.unclosedQuote()
	}
	cell, length = text[1:closing], closing+1
	for length < len(text) && text[length] != s.separator && (text[length] == ' ' || text[length] == '\r') {
		length++
	}
	lines := bytes.Count(cell, newline)
	if length < len(text) && text[length] != s.separator && text[length] != '\n' {
		if lines > 0 {
			return nil, 0, s.unclosedQuote()
		}
		return nil, 0, nil
	}
	s.line += lines
	if bytes.IndexByte(cell, '"') >= 0 {
		cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
	}
	return cell, length, nil
}

func (s *splitter) unclosedQuote() error {
	return &Error{Line: s.line, Problem: "a quotation mark opens a cell and does not close it", Mend: `close it, and write one inside a cell as ""`}
}

// closingQuote returns the place of the mark that closes the one at the start of the text, or -1.
func closingQuote(text []byte) int {
	for at := 1; at < len(text); at++ {
		if text[at] == '"' {
			if at+1 == len(text) || text[at+1] != '"' {
				return at
			}
			at++
		}
	}
	return -1
}

// rowsEnd returns the length of the whole rows with which the text starts.
func rowsEnd(text []byte, separator byte) (end int) {
	for at := 0; ; {
		bare := bytes.IndexByte(text[at:], '"')
		if bare < 0 {
			bare = len(text) - at
		}
		if lines := linesEnd(text[at : at+bare]); lines > 0 {
			end = at + lines
		}
		if at += bare; at == len(text) {
			return end
		}
		if opensCell(text[:at], separator) {
			closing := closingQuote(text[at:])
			if closing < 0 {
				return end
			}
			at += closing
		}
		at++
	}
}

func opensCell(before []byte, separator byte) bool {
	for _, letter := range slices.Backward(before) {
		if letter != ' ' || separator == ' ' {
			return letter == separator || letter == '\n'
		}
	}
	return true
}
