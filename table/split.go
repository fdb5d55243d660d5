package table

import (
	"bytes"
	"encoding/binary"
	"math/bits"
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
		start := at
		at = cellEnd(text, at, separator)
		cell := text[start:at]
		if separator == ' ' || len(cell) > 0 && (!isPlain(cell[0]) || !isPlain(cell[len(cell)-1])) {
			var err error
			if cell, at, err = s.unusualCell(start); err != nil {
				return row, err
			}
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

// isPlain reports whether a letter at either end of a cell is sure to be no space, quotation mark or guard.
func isPlain(letter byte) bool { return letter-'(' <= '~'-'(' }

// unusualCell returns the cell that starts at a place in the text, and where it ends.
func (s *splitter) unusualCell(at int) (cell []byte, end int, err error) {
	for at < len(s.text) && s.text[at] == ' ' {
		at++
	}
	length := 0
	if at < len(s.text) && s.text[at] == '"' {
		cell, length, err = s.quotedCell(s.text[at:])
	}
	if end = at + length; length == 0 {
		end = cellEnd(s.text, at, s.separator)
		cell = trimCell(s.text[at:end])
	}
	if len(cell) > 0 && cell[0] == formulaGuard && needsGuard(string(cell)) {
		cell = cell[1:]
	}
	return cell, end, err
}

// cellEnd returns the place of the next separator or line end, looking at eight bytes at a time.
func cellEnd(text []byte, at int, separator byte) int {
	for ; at+8 <= len(text); at += 8 {
		if found := endMarks(binary.LittleEndian.Uint64(text[at:]), separator); found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(text) && text[at] != separator && text[at] != '\n' {
		at++
	}
	return at
}

const (
	eachByte = 0x0101010101010101
	topBits  = 0x80 * eachByte
)

// endMarks sets the top bit of the word's first separator or line end, and of no byte before it.
func endMarks(word uint64, separator byte) uint64 {
	separators, lineEnds := word^eachByte*uint64(separator), word^eachByte*'\n'
	return ((separators-eachByte)&^separators | (lineEnds-eachByte)&^lineEnds) & topBits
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
