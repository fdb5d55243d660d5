package table

import (
	"io"
	"slices"
	"time"
)

// Options say how to read a table. The zero value finds everything from the data.
type Options struct {
	// Columns maps the name of a field to the header that the file has for it.
	Columns map[string]string
	// Encoding names the character set of a text file, such as "windows-1252". By default it is
	// UTF-8, or UTF-16 after a byte-order mark.
	Encoding string
	// Location is the clock of times that carry no offset. The default is UTC.
	Location *time.Location
	// DateOrder settles dates such as 01/02/2024.
	DateOrder DateOrder
	// Decimal is the decimal mark, '.' or ','. It settles numbers such as 1,234.
	Decimal byte
	// Sheet names the sheet of a workbook. The default is the first visible one with the columns.
	Sheet string
	// Stdin is what the path "-" reads. The default is the standard input of the process.
	Stdin io.Reader
}

// Clock returns the location of times that carry no offset.
func (o Options) Clock() *time.Location {
	if o.Location == nil {
		return time.UTC
	}
	return o.Location
}

// DateOrder is the order of day, month and year in dates that are written as three numbers.
type DateOrder string

// The orders of a date. The empty order is found from the data.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
	YearFirst  DateOrder = "ymd"
)

// Schema says which columns to read. The zero value reads all of them, with inferred types.
type Schema struct {
	// Fields come first in the table, in this order and under these names.
	Fields []Field
	// Others keeps the columns that no field names, with inferred types.
	Others bool
	// Shared says that Options.Columns also serves other files. This one may then have a field under
	// its own name, or lack an optional one, although the field is mapped.
	Shared bool
}

// Field asks for one column. Headers match whatever their case, spaces and punctuation.
type Field struct {
	Name string
	Type Type
	// Optional lets the file lack the column; the table then lacks it too.
	Optional bool
	// AllowEmpty lets cells be missing.
	AllowEmpty bool
	// AllowInfinite lets numbers be infinite, as they may be in an inferred column.
	AllowInfinite bool
}

// The limits of the reader. Input past one of them is refused.
const (
	// MaxLineBytes bounds one row of a text file.
	MaxLineBytes = 16 << 20
	// MaxColumns bounds the width of a table.
	MaxColumns = 100_000
	// MaxRows bounds the length of a table.
	MaxRows = 2_000_000_000
	// MaxExpandedBytes bounds what a gzipped file expands to.
	MaxExpandedBytes = 64 << 30
	// MaxBufferedBytes bounds what has to be held whole: a workbook once unzipped, and Parquet
	// that comes through a pipe or gzip.
	MaxBufferedBytes = 2 << 30
	// MinYear is the first year of a date. Earlier ones are placeholders or typing errors.
	MinYear = 1901
	// MaxYear is the last year of a date.
	MaxYear = 2199
)

func (o Options) check() error {
	if !slices.Contains([]DateOrder{"", DayFirst, MonthFirst, YearFirst}, o.DateOrder) {
		return &Error{Value: string(o.DateOrder), Problem: "is not a date order", Mend: "use dmy, mdy or ymd"}
	}
	if o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',' {
		return &Error{Value: string(rune(o.Decimal)), Problem: "is not a decimal mark", Mend: "use a point or a comma"}
	}
	return nil
}
