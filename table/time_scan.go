package table

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// scanner walks through the text of a time without allocating.
type scanner struct {
	text []byte
	at   int
}

func (s *scanner) done() bool { return s.at >= len(s.text) }

func (s *scanner) peek() byte {
	if s.done() {
		return 0
	}
	return s.text[s.at]
}

func (s *scanner) atLetter() bool { return s.peek()|0x20-'a' < 26 }

func (s *scanner) skip(letter byte) bool {
	if s.peek() != letter {
		return false
	}
	s.at++
	return true
}

func (s *scanner) skipWord(word string) bool {
	end := s.at + len(word)
	if end > len(s.text) || !strings.EqualFold(string(s.text[s.at:end]), word) {
		return false
	}
	s.at = end
	return true
}

// skipSpaces also skips the no-break spaces that some systems put before AM and PM.
func (s *scanner) skipSpaces() {
	for s.peek() == ' ' || s.peek() >= utf8.RuneSelf {
		letter, size := utf8.DecodeRune(s.text[s.at:])
		if !unicode.IsSpace(letter) {
			return
		}
		s.at += size
	}
}

func (s *scanner) skipDateSeparator() bool {
	start := s.at
	if s.skip('-') || s.skip('/') {
		return true
	}
	s.skip('.')
	s.skip(',')
	s.skipSpaces()
	return s.at > start
}

func (s *scanner) skipOrdinal() {
	_ = s.skipWord("st") || s.skipWord("nd") || s.skipWord("rd") || s.skipWord("th")
}

func (s *scanner) word() []byte {
	start := s.at
	for s.atLetter() {
		s.at++
	}
	return s.text[start:s.at]
}

// number reads a run of digits. Its value stops growing before it can overflow.
func (s *scanner) number() (value, digits int) {
	start := s.at
	for ; isDigit(s.peek()); s.at++ {
		if value < 1e8 {
			value = 10*value + int(s.text[s.at]-'0')
		}
	}
	return value, s.at - start
}

// fraction reads the digits after a decimal mark as millionths.
func (s *scanner) fraction() (millionths int64) {
	for worth := int64(100_000); isDigit(s.peek()); s.at++ {
		millionths += worth * int64(s.peek()-'0')
		worth /= 10
	}
	return millionths
}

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
