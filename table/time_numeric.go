package table

import (
	"math"
	"strconv"
)

var errNumericTime = &Error{
	Problem: "is a number, but no Unix time, spreadsheet serial or date like 20241231",
	Mend:    "write it like 2024-12-31 17:07:00, or delete the row",
}

// parseNumericTime tells the layouts apart by size: for times since 1973 their ranges do not meet.
func parseNumericTime(text []byte, serialEpoch int64) (moment, *Error) {
	s := scanner{text: text}
	_, digits := s.number()
	var millionths int64
	if s.skip('.') || s.skip(',') {
		millionths = s.fraction()
	}
	whole, err := strconv.ParseInt(string(text[:digits]), 10, 64)
	if err != nil || !s.done() {
		return moment{}, errNotTime
	}
	if m, ok := parseCompactTime(text[:digits]); ok && millionths == 0 {
		return m, nil
	}
	m := moment{zoned: true}
	switch {
	case whole >= 1e17:
		m.layout, m.micros = unixNanoseconds, whole/1000
	case whole >= 1e14:
		m.layout, m.micros = unixMicroseconds, whole
	case whole >= 1e11:
		m.layout, m.micros = unixMilliseconds, 1000*whole+millionths/1000
	case whole >= 1e8:
		m.layout, m.micros = unixSeconds, microsPerSecond*whole+millionths
	case whole >= 1e4 && whole < 1e5:
		m = moment{layout: serialDays, micros: (whole+serialEpoch)*microsPerDay + dayFraction(text[digits:])}
	default:
		return m, errNumericTime
	}
	if !plausibleTime(m.micros) {
		return m, errImplausible
	}
	return m, nil
}

// parseCompactTime reads 20241231, 202412311707 and 20241231170700.
func parseCompactTime(digits []byte) (moment, bool) {
	const dateDigits = 8
	if len(digits) != dateDigits && len(digits) != dateDigits+4 && len(digits) != dateDigits+6 {
		return moment{}, false
	}
	date, _ := (&scanner{text: digits[:dateDigits]}).number()
	m, err := (&scanner{text: digits[dateDigits:]}).timeOn(compactDate, date/10000, date/100%100, date%100)
	return m, err == nil
}

// dayFraction rounds a serial's mark and decimals to the precision that they can carry.
func dayFraction(text []byte) int64 {
	if len(text) < 2 {
		return 0
	}
	unit := 1e3
	if len(text) < 10 {
		unit = microsPerSecond
	}
	fraction, _ := strconv.ParseFloat("."+string(text[1:]), 64) // The caller saw only digits.
	return int64(unit * math.Round(fraction*microsPerDay/unit))
}
