package customers

import (
	"math"

	"github.com/habitcast/habitcast/table"
)

func textColumn[R any](name string, rows []R, cell func(R) string) table.Column {
	values := make([]string, len(rows))
	for i, row := range rows {
		values[i] = cell(row)
	}
	return table.Texts(name, values)
}

func numberColumn[R any](name string, rows []R, cell func(R) float64) table.Column {
	values := make([]float64, len(rows))
	for i, row := range rows {
		values[i] = significant(cell(row))
	}
	return table.Numbers(name, values)
}

// significant rounds to seven digits, and what is too small to matter to zero.
func significant(value float64) float64 {
	const digits, least = 7, 1e-15
	size := math.Abs(value)
	if size < least {
		return 0
	}
	if !(size < 1e6) {
		return math.Round(value)
	}
	scale := math.Pow10(digits - 1 - int(math.Floor(math.Log10(size))))
	return math.Round(value*scale) / scale
}

// orEmpty returns a number that may be absent as a cell.
func orEmpty(value *float64) float64 {
	if value == nil {
		return math.NaN()
	}
	return *value
}
