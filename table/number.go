package table

import (
	"fmt"
	"math"
)

var (
	missingNumber = math.NaN()

	errNotNumber = &Error{Problem: "is not a number", Mend: "correct it, or delete the row"}
	errInfinite  = &Error{Problem: "is not a finite number", Mend: "correct it, or delete the row"}
)

// numberCollector parses numbers, and keeps what they show about the column's decimal mark.
type numberCollector struct {
	reader *reader
	field  Field
	values []float64
	forms  [numberForms]example
	// unsure lists, by form, the rows whose mark may yet turn out to separate thousands.
	unsure [numberForms][]int32
	// currency is the first currency named, and otherCurrency the first cell with another.
	currency                     string
	firstCurrency, otherCurrency example
}

func (c *numberCollector) add(cell []byte, line int) *Error {
	if len(cell) == 0 {
		return c.addValue(missingNumber)
	}
	n, ok := parseNumber(cell)
	if !ok {
		if isMissingMark(cell) {
			return c.addValue(missingNumber)
		}
		return errNotNumber
	}
	c.forms[n.form].offer(c.reader, cell, line)
	if n.form >= unsurePoint && !c.forms[n.form-unsurePoint+pointDecimal].found() {
		c.unsure[n.form] = append(c.unsure[n.form], int32(len(c.values)))
	}
	if n.currency != "" && n.currency != c.currency {
		c.addCurrency(n.currency, example{c.reader, line, string(cell)})
	}
	return c.addValue(n.value)
}

func (c *numberCollector) addStored(cell []byte, _ int) *Error {
	n, ok := parseNumber(cell)
	if !ok {
		return errNotNumber
	}
	return c.addValue(n.value)
}

func (c *numberCollector) addValue(value float64) *Error {
	c.values = append(c.values, value)
	switch {
	case math.IsNaN(value):
		return errMissing
	case math.IsInf(value, 0) && !c.field.AllowInfinite:
		return errInfinite
	}
	return nil
}

func (c *numberCollector) addCurrency(currency string, cell example) {
	if c.currency == "" {
		c.currency, c.firstCurrency = currency, cell
	} else if currency != c.currency {
		c.otherCurrency.absorb(cell)
	}
}

func (c *numberCollector) learn(other collector) {
	later := other.(*numberCollector)
	for form := range numberForms {
		c.forms[form].absorb(later.forms[form])
	}
	c.addCurrency(later.currency, later.firstCurrency)
	c.otherCurrency.absorb(later.otherCurrency)
}

func (c *numberCollector) absorb(other collector, expected int) {
	later := other.(*numberCollector)
	for form := range numberForms {
		for _, row := range later.unsure[form] {
			c.unsure[form] = append(c.unsure[form], int32(len(c.values))+row)
		}
	}
	c.values = extend(c.values, later.values, expected)
}

func (c *numberCollector) reset() {
	*c = numberCollector{reader: c.reader, field: c.field, values: c.values[:0]}
}

func (c *numberCollector) settled() bool {
	return c.reader.options.Decimal != 0 || c.forms[pointDecimal].found() || c.forms[commaDecimal].found() ||
		!c.forms[unsurePoint].found() && !c.forms[unsureComma].found()
}

func (c *numberCollector) finish(t *Table) (Column, *Error) {
	if c.otherCurrency.found() {
		return Column{}, conflict(c.firstCurrency, c.otherCurrency, "currency", "convert the column to one currency")
	}
	mark, err := c.decimalMark()
	if err != nil {
		return Column{}, err
	}
	thousands := unsureComma
	if mark == ',' {
		thousands = unsurePoint
	}
	for _, row := range c.unsure[thousands] {
		c.values[row] = math.Round(1000 * c.values[row])
	}
	values := c.values
	c.values, c.unsure = nil, [numberForms][]int32{}
	if c.field.Type == Whole {
		return wholeColumn(values, t)
	}
	return Numbers("", values), nil
}

func (c *numberCollector) decimalMark() (byte, *Error) {
	point, comma, given := c.forms[pointDecimal], c.forms[commaDecimal], c.reader.options.Decimal
	switch {
	case given == '.' && comma.found():
		return 0, comma.fault("does not have a decimal point", "correct it, or drop --decimal")
	case given == ',' && point.found():
		return 0, point.fault("does not have a decimal comma", "correct it, or drop --decimal")
	case given != 0:
		return given, nil
	case point.found() && comma.found():
		return 0, conflict(point, comma, "decimal mark", "write the column in one way")
	case comma.found():
		return ',', nil
	case point.found():
		return '.', nil
	}
	return c.unprovenMark()
}

// provenMark returns the decimal mark that the cells show, with a cell that does, or else 0.
func (c *numberCollector) provenMark() (byte, example) {
	switch point, comma := c.forms[pointDecimal], c.forms[commaDecimal]; {
	case point.found() == comma.found():
		return 0, example{}
	case point.found():
		return '.', point
	default:
		return ',', comma
	}
}

// sharedMark returns the decimal mark of the columns that show one, or 0 if they differ.
func (a *assembly) sharedMark() (shared byte, proof example) {
	for _, column := range a.columns {
		numbers, _ := column.collector.(*numberCollector)
		if inferred, ok := column.collector.(*inferredCollector); ok && !inferred.settled() {
			numbers = &inferred.numbers
		}
		if numbers == nil {
			continue
		}
		if mark, cell := numbers.provenMark(); shared == 0 {
			shared, proof = mark, cell
		} else if mark != 0 && mark != shared {
			return 0, example{}
		}
	}
	return shared, proof
}

// unprovenMark follows the other columns. Failing that, it takes 1.234 at its word, except among
// the semicolons that come with decimal commas.
func (c *numberCollector) unprovenMark() (byte, *Error) {
	unsure, first := c.forms[unsureComma], c.forms[unsurePoint]
	if mark, proof := c.reader.mark, c.reader.markProof; mark != 0 {
		thousands := unsure
		if mark == ',' {
			thousands = first
		}
		if thousands.found() {
			file := thousands.from.in.name
			c.reader.notes.add(file, fmt.Sprintf("%s on line %d is read with a thousands separator, since another column has %s on %s", quote(thousands.value), thousands.line, quote(proof.value), proof.seenFrom(file)))
		}
		return mark, nil
	}
	if !unsure.found() && first.found() && first.from.separator == ';' {
		unsure = first
	}
	if unsure.found() {
		return 0, unsure.fault("may have a decimal mark or a thousands separator", "name the decimal mark with --decimal point or --decimal comma")
	}
	if first.found() && first.from.separator == '\t' {
		c.reader.notes.add(first.from.in.name, fmt.Sprintf("%s on line %d is read with a decimal point; if the point separates thousands, set --decimal comma", quote(first.value), first.line))
	}
	return '.', nil
}

func wholeColumn(values []float64, t *Table) (Column, *Error) {
	const largestExact = 1<<53 - 1
	wholes := make([]int64, len(values))
	for row, value := range values {
		switch {
		case math.IsNaN(value):
			wholes[row] = NoWhole
		case value != math.Trunc(value) || math.Abs(value) > largestExact:
			return Column{}, &Error{File: t.File(row), Line: t.Line(row), Value: string(appendNumber(nil, value)), Problem: "is not a whole number of up to 15 digits", Mend: "correct it"}
		default:
			wholes[row] = int64(value)
		}
	}
	return Column{Type: Whole, Wholes: wholes}, nil
}
