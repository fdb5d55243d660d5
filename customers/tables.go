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
		values[i] = significantTo(7, cell(row))
	}
	return table.Numbers(name, values)
}

// significantTo rounds to some digits, or to a whole number if that is finer. What is too small to matter becomes zero.
func significantTo(digits int, value float64) float64 {
	const least = 1e-15
	size := math.Abs(value)
	if size < least {
		return 0
	}
	if !(size < math.Pow10(digits-1)) {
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
