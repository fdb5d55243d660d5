package table

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"
	"golang.org/x/text/width"
)

// numberForm is what a cell shows about its column's decimal mark.
type numberForm uint8

const (
	noMark       numberForm = iota
	pointDecimal            // 12.5, 1,234.5 or 1,234,567
	commaDecimal            // 12,5, 1.234,5 or 1.234.567
	unsurePoint             // 1.234
	unsureComma             // 1,234
	numberForms
)

// number is a parsed cell. The value of an unsure form takes its mark as the decimal mark.
type number struct {
	value    float64
	form     numberForm
	currency string
}

func parseNumber(cell []byte) (number, bool) {
	if n, ok := parseShortNumber(cell); ok {
		return n, true
	}
	if value, err := strconv.ParseFloat(string(cell), 64); err == nil && !bytes.ContainsAny(cell, "xX_") {
		if bytes.IndexByte(cell, '.') >= 0 {
			return number{value: value, form: pointDecimal}, true
		}
		return number{value: value}, true
	}
	return parseFormattedNumber(string(cell))
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// parseShortNumber reads a sign and up to 15 digits with one mark. The digits and the power of ten
// are then exact, so their quotient is correctly rounded (Clinger 1990).
func parseShortNumber(cell []byte) (number, bool) {
	sign := 1.0
	if len(cell) > 0 && (cell[0] == '-' || cell[0] == '+') {
		if cell[0] == '-' {
			sign = -1
		}
		cell = cell[1:]
	}
	if len(cell) == 0 || len(cell) >= len(powersOfTen) {
		return number{}, false
	}
	digits, mark := int64(0), -1
	for i, letter := range cell {
		switch {
		case isDigit(letter):
			digits = 10*digits + int64(letter-'0')
		case mark < 0 && (letter == '.' || letter == ',') && len(cell) > 1:
			mark = i
		default:
			return number{}, false
		}
	}
	if mark < 0 {
		return number{value: sign * float64(digits)}, true
	}
	decimals := len(cell) - mark - 1
	form := formOf(cell[mark])
	if decimals == 3 && mark >= 1 && mark <= 3 && cell[0] != '0' {
		form += unsurePoint - pointDecimal
	}
	return number{value: sign * float64(digits) / powersOfTen[decimals], form: form}, true
}

func isDigit(letter byte) bool { return letter-'0' <= 9 }

func formOf(decimalMark byte) numberForm {
	if decimalMark == ',' {
		return commaDecimal
	}
	return pointDecimal
}

// parseFormattedNumber reads what spreadsheets show, such as ($1,234.50) or 1 234,5- €.
func parseFormattedNumber(text string) (number, bool) {
	text = strings.Map(plainLetter, width.Fold.String(text))
	first, last := strings.IndexAny(text, "0123456789"), strings.LastIndexAny(text, "0123456789")
	if first < 0 {
		return number{}, false
	}
	if first > 0 && (text[first-1] == '.' || text[first-1] == ',') {
		if before, _ := utf8.DecodeLastRuneInString(text[:first-1]); !unicode.IsLetter(before) {
			first--
		}
	}
	negative, unit, ok := parseAffixes(text[:first], text[last+1:])
	if !ok {
		return number{}, false
	}
	n, ok := parseShortNumber([]byte(text[first : last+1]))
	if !ok {
		n, ok = parseGroupedDigits(text[first : last+1])
	}
	if n.currency = unit; negative {
		n.value = -n.value
	}
	return n, ok
}

func plainLetter(letter rune) rune {
	switch {
	case letter == '−' || letter == '–':
		return '-'
	case letter == '’':
		return '\''
	case unicode.IsSpace(letter):
		return ' '
	}
	return letter
}

// parseAffixes reads the sign and the currency around a number's digits.
func parseAffixes(before, after string) (negative bool, unit string, ok bool) {
	const signs = " ()+-"
	affixes := before + after
	minuses, opened, closed := strings.Count(affixes, "-"), strings.Count(before, "("), strings.Count(after, ")")
	if opened != closed || minuses+opened+strings.Count(before, "+") > 1 || strings.Contains(after, "+") {
		return false, "", false
	}
	before, after = strings.Trim(before, signs), strings.Trim(after, signs)
	unit = before + after
	return minuses+opened > 0, unit, unit == "" || (before == "" || after == "") && isCurrency(unit)
}

func isCurrency(unit string) bool {
	if sign, size := utf8.DecodeLastRuneInString(unit); unicode.Is(unicode.Sc, sign) {
		country := unit[:len(unit)-size]
		return len(country) <= 2 && !strings.ContainsFunc(country, func(r rune) bool { return !unicode.IsUpper(r) })
	}
	if _, err := currency.ParseISO(unit); err == nil {
		return unit == strings.ToUpper(unit)
	}
	return slices.Contains([]string{"kr", "kr.", "zł", "Kč", "Ft", "Fr.", "Rs", "Rs.", "lei", "円", "元"}, unit)
}

// parseGroupedDigits reads digits with thousands separators, a decimal mark and an exponent.
func parseGroupedDigits(text string) (number, bool) {
	var exponent string
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		text, exponent = text[:at], text[at:]
	}
	var n number
	whole, fraction := text, ""
	if at := strings.LastIndexAny(text, ".,"); at >= 0 {
		if mark := text[at]; strings.IndexByte(text, mark) == at {
			whole, fraction, n.form = text[:at], text[at+1:], formOf(mark)
		} else {
			n.form = pointDecimal + commaDecimal - formOf(mark)
		}
	}
	if at := strings.IndexAny(whole, "., '"); at >= 0 {
		groups := strings.Split(whole, whole[at:at+1])
		if !areThousands(groups, whole[at]) {
			return n, false
		}
		whole = strings.Join(groups, "")
	}
	if strings.Trim(whole+fraction, "0123456789") != "" || strings.Contains(exponent, "_") {
		return n, false
	}
	var err error
	n.value, err = strconv.ParseFloat(whole+"."+fraction+exponent, 64)
	return n, err == nil
}

// areThousands accepts groups of three digits and, between commas, the pairs of Indian usage.
func areThousands(groups []string, separator byte) bool {
	last := len(groups) - 1
	for _, group := range groups[1:last] {
		if len(group) != 3 && (len(group) != 2 || separator != ',') {
			return false
		}
	}
	return len(groups[0]) >= 1 && len(groups[0]) <= 3 && groups[0][0] != '0' && len(groups[last]) == 3
}

// isMissingMark reports whether a cell that is no number or time says that it has no value.
func isMissingMark(cell []byte) bool {
	switch string(bytes.ToLower(bytes.TrimSpace(cell))) {
	case "", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", `\n`, "-":
		return true
	}
	return false
}
