package report

import (
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/number"
)

// missing stands for a number that is not finite.
const missing = "–"

// Fixed writes a number with thousands separators and the given decimals: 1,234.50.
func Fixed(value float64, decimals int) string {
	if !finite(value) {
		return missing
	}
	digits := message.NewPrinter(language.English).Sprint(number.Decimal(math.Abs(value), number.Scale(decimals)))
	if value < 0 && strings.Trim(digits, "0.") != "" {
		return "−" + digits
	}
	return digits
}

// Count writes a whole number: 1,234.
func Count(count int) string { return Fixed(float64(count), 0) }

// Counted writes a count with its noun, adding "s" where needed: 1 cluster, 1,234 rows.
func Counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return Count(count) + " " + noun
}

// Number writes three significant digits, or the whole part if that is longer: 0.0123, 4.5, 12,345.
func Number(value float64) string {
	size := math.Abs(value)
	switch {
	case !finite(value) || size == 0:
		return Fixed(value, 0)
	case size < 1e-5 || size >= 1e15:
		return strconv.FormatFloat(value, 'g', 3, 64)
	}
	return trimmed(value, max(0, 2-int(math.Floor(math.Log10(size)))))
}

// Compact writes three significant digits with a suffix for large numbers: 987, 12.3k, 4.5M.
func Compact(value float64) string {
	unit, suffix := compactUnit(math.Abs(value) / 0.9995) // 999,600 rounds to 1M, not to 1,000k
	return Number(value/unit) + suffix
}

// Percent writes a share, with a decimal only where rounding would hide it: 45%, 2.5%, 99.7%.
func Percent(share float64) string {
	percent := 100 * share
	switch size := math.Abs(percent); {
	case !finite(percent):
		return missing
	case percent > 0 && percent < 0.05:
		return "<0.1%"
	case size < 10 || (size > 99 && size < 100):
		return trimmed(percent, 1) + "%"
	}
	return Fixed(percent, 0) + "%"
}

// List joins words as prose does: a, b and c.
func List(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}

func compactUnit(size float64) (unit float64, suffix string) {
	if size >= 1e3 && size < 1e15 {
		thousands := int(math.Log10(size) / 3)
		return math.Pow10(3 * thousands), []string{"", "k", "M", "B", "T", "Q"}[thousands]
	}
	return 1, ""
}

// trimmed is Fixed without trailing zeros.
func trimmed(value float64, decimals int) string {
	text := Fixed(value, decimals)
	if decimals == 0 {
		return text
	}
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}

func finite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }
