package table

import (
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

func (t *Table) alignedStyle() lineStyle {
	style := lineStyle{end: "\n"}
	var header []byte
	before := ""
	for i := range t.Columns {
		column := &t.Columns[i]
		appendCell := column.appender(printable, "", "")
		if column.Type == Number {
			appendCell = column.roundedAppender()
		}
		name := printable(column.Name)
		width := uniseg.StringWidth(name)
		for row := range column.Len() {
			width = max(width, uniseg.StringWidth(string(appendCell(nil, row))))
		}
		pad := func(line []byte, cell string) []byte {
			spaces := strings.Repeat(" ", width-uniseg.StringWidth(cell))
			if column.Type == Number || column.Type == Whole {
				cell = spaces + cell
			} else if i < len(t.Columns)-1 {
				cell += spaces
			}
			return append(line, cell...)
		}
		header = pad(append(header, before...), name)
		style.before = append(style.before, before)
		style.cells = append(style.cells, func(line []byte, row int) []byte { return pad(line, string(appendCell(nil, row))) })
		before = "  "
	}
	style.header = string(header) + style.end
	return style
}

// printable keeps users' text from moving the cursor or changing the terminal's colours.
func printable(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}

// roundedAppender gives the column's numbers equally many decimals: none if they are all whole, and
// else from two to four. A number that this would turn into zero gets an exponent.
func (c *Column) roundedAppender() cellAppender {
	largest, whole := 0.0, true
	for _, value := range c.Numbers {
		if !math.IsNaN(value) {
			largest, whole = max(largest, math.Abs(value)), whole && value == math.Trunc(value)
		}
	}
	decimals := 4
	if whole {
		decimals = 0
	} else if largest >= 100 {
		decimals = 2
	}
	return func(line []byte, row int) []byte {
		switch size := math.Abs(c.Numbers[row]); {
		case c.Missing(row):
			return line
		case size >= 1e15 || size != 0 && size < math.Pow10(-decimals):
			return strconv.AppendFloat(line, c.Numbers[row], 'e', 1, 64)
		}
		return strconv.AppendFloat(line, c.Numbers[row], 'f', decimals, 64)
	}
}
