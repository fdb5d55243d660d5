package table

import (
	"math"
	"strconv"
	"time"
)

// Type says what a column holds.
type Type uint8

// The types of column.
const (
	// Inferred asks the reader for Number if every cell is a number or missing, and else for Text.
	// A stray word among fractions is an error, and ids such as 007 make a column Text.
	// Columns that Parquet stores as times are Time.
	Inferred Type = iota
	Text
	Number
	Whole
	Time
)

// The marks of a missing cell. In a Number column it is NaN.
const (
	NoCode  int32 = -1
	NoWhole int64 = math.MinInt64
	NoTime  int64 = math.MinInt64
)

// Column is a named list of values. Only the fields of its type are set.
type Column struct {
	Name string
	Type Type

	// Labels and Codes hold Text: row i is Labels[Codes[i]], unless its code is NoCode. The reader
	// gives distinct labels, in order of first appearance.
	Labels []string
	Codes  []int32

	Numbers []float64
	Wholes  []int64

	// Times are Unix microseconds. They are written on the clock of Location, or of UTC if it is nil.
	// The reader sets it to Options.Location, or without one to the commonest offset among the cells.
	Times    []int64
	Location *time.Location
}

// Texts returns a Text column. An empty string is a missing cell.
func Texts(name string, values []string) Column {
	var labels []string
	codeOf := map[string]int32{"": NoCode}
	codes := make([]int32, len(values))
	for i, value := range values {
		code, known := codeOf[value]
		if !known {
			code = int32(len(labels))
			codeOf[value] = code
			labels = append(labels, value)
		}
		codes[i] = code
	}
	return Coded(name, labels, codes)
}

// Coded returns a Text column whose row i is labels[codes[i]].
func Coded(name string, labels []string, codes []int32) Column {
	return Column{Name: name, Type: Text, Labels: labels, Codes: codes}
}

// Numbers returns a Number column. NaN is written as an empty cell or as null.
func Numbers(name string, values []float64) Column {
	return Column{Name: name, Type: Number, Numbers: values}
}

// Wholes returns a column of whole numbers.
func Wholes[I int | int32 | int64](name string, values []I) Column {
	wholes := make([]int64, len(values))
	for i, value := range values {
		wholes[i] = int64(value)
	}
	return Column{Name: name, Type: Whole, Wholes: wholes}
}

// Times returns a Time column of Unix microseconds, to be written on the clock of location.
func Times(name string, microseconds []int64, location *time.Location) Column {
	return Column{Name: name, Type: Time, Times: microseconds, Location: location}
}

// Len returns the number of rows.
func (c *Column) Len() int {
	return len(c.Codes) + len(c.Numbers) + len(c.Wholes) + len(c.Times)
}

// Missing reports whether a cell is empty.
func (c *Column) Missing(row int) bool {
	switch c.Type {
	case Number:
		return math.IsNaN(c.Numbers[row])
	case Whole:
		return c.Wholes[row] == NoWhole
	case Time:
		return c.Times[row] == NoTime
	default:
		return c.Codes[row] == NoCode
	}
}

// Text returns a cell of any type as text, which is empty if the cell is missing.
func (c *Column) Text(row int) string {
	switch {
	case c.Missing(row):
		return ""
	case c.Type == Number:
		return string(appendNumber(nil, c.Numbers[row]))
	case c.Type == Whole:
		return strconv.FormatInt(c.Wholes[row], 10)
	case c.Type == Time:
		return c.time(row).Format(time.RFC3339Nano)
	default:
		return c.Labels[c.Codes[row]]
	}
}

func (c *Column) time(row int) time.Time {
	if c.Location == nil {
		return time.UnixMicro(c.Times[row]).UTC()
	}
	return time.UnixMicro(c.Times[row]).In(c.Location)
}

// appendNumber writes the shortest digits that read back as the same number.
func appendNumber(text []byte, value float64) []byte {
	if size := math.Abs(value); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(text, value, 'e', -1, 64)
	}
	return strconv.AppendFloat(text, value, 'f', -1, 64)
}

func (c *Column) hasValues() bool {
	for row := range c.Len() {
		if !c.Missing(row) {
			return true
		}
	}
	return false
}
