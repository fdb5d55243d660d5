package table

import (
	"bytes"
	"fmt"
	"strings"
	"time"
)

// layout is a family of ways to write a time. A column keeps to one.
type layout uint8

const (
	calendarDate  layout = iota // the year comes first, or the month has a name
	unorderedDate               // three numbers, whose order the whole column settles
	compactDate                 // 20241231, perhaps followed by the time
	serialDays
	unixSeconds
	unixMilliseconds
	unixMicroseconds
	unixNanoseconds
	layouts
)

// moment is a parsed cell.
type moment struct {
	layout layout
	// micros counts from 1970, or for an unorderedDate from the start of its day.
	micros int64
	// zoned says that micros is on the clock of UTC, and not on the local one.
	zoned bool
	// offset is the one that the cell was written with, in seconds.
	offset int32
	date   threeNumbers
}

// threeNumbers is a date such as 01/02/03.
type threeNumbers struct {
	first, second     uint8
	third             uint16
	shortYear, dashed bool
}

func (d threeNumbers) start(order DateOrder) (int64, bool) {
	first, second, year := int(d.first), int(d.second), int(d.third)
	if d.shortYear {
		year = fullYear(year)
	}
	switch order {
	case DayFirst:
		return dayStart(year, second, first)
	case MonthFirst:
		return dayStart(year, first, second)
	default:
		return dayStart(fullYear(first), second, int(d.third))
	}
}

var (
	errNotTime     = &Error{Problem: "is not a date or time", Mend: "write it like 2024-12-31 or 2024-12-31 17:07:00+01:00, or delete the row"}
	errNoSuchDate  = &Error{Problem: "is not a day of the calendar", Mend: "correct it, or delete the row"}
	errImplausible = &Error{Problem: fmt.Sprintf("is outside the years %d to %d", MinYear, MaxYear), Mend: "correct it, or delete the row"}
)

func parseTime(cell []byte, serialEpoch int64) (moment, *Error) {
	s := scanner{text: bytes.TrimSpace(cell)}
	if s.atLetter() && !s.skipWeekday() {
		return s.dateFromMonthName()
	}
	first, digits := s.number()
	switch {
	case digits == 0:
		return s.dateFromMonthName()
	case digits == 4 && !s.done():
		return s.dateFromYear(first)
	case digits <= 2 && !s.done():
		return s.dateFromSmallNumber(first)
	case digits == 8 && (s.skip('T') || s.skip(' ')):
		return s.timeOn(compactDate, first/10000, first/100%100, first%100)
	}
	return parseNumericTime(s.text, serialEpoch)
}

func (s *scanner) dateFromYear(year int) (moment, *Error) {
	s.skipDateSeparator()
	month, digits := s.number()
	if digits == 0 {
		month = s.month()
	}
	separated := s.skipDateSeparator()
	day, digits := s.number()
	if !separated || digits == 0 || digits > 2 {
		return moment{}, errNotTime
	}
	return s.timeOn(calendarDate, year, month, day)
}

func (s *scanner) dateFromMonthName() (moment, *Error) {
	month := s.month()
	s.skipDateSeparator()
	day, _ := s.number()
	s.skipOrdinal()
	return s.yearAndTime(month, day)
}

func (s *scanner) dateFromSmallNumber(first int) (moment, *Error) {
	s.skipOrdinal()
	dashed := s.peek() == '-'
	s.skipDateSeparator()
	if s.atLetter() {
		return s.yearAndTime(s.month(), first)
	}
	second, secondDigits := s.number()
	s.skipDateSeparator()
	third, digits := s.number()
	m, ok := s.timeOfDay()
	if !ok || secondDigits > 2 || digits != 2 && digits != 4 {
		return m, errNotTime
	}
	if digits == 4 && !plausibleYear(third) {
		return m, errImplausible
	}
	m.layout, m.date = unorderedDate, threeNumbers{uint8(first), uint8(second), uint16(third), digits == 2, dashed}
	return m, nil
}

func (s *scanner) yearAndTime(month, day int) (moment, *Error) {
	s.skipDateSeparator()
	year, digits := s.number()
	if month == 0 || digits != 2 && digits != 4 {
		return moment{}, errNotTime
	}
	if digits == 2 {
		year = fullYear(year)
	}
	return s.timeOn(calendarDate, year, month, day)
}

// timeOn reads the rest of the cell as a time on the given date.
func (s *scanner) timeOn(layout layout, year, month, day int) (moment, *Error) {
	m, ok := s.timeOfDay()
	if !ok {
		return m, errNotTime
	}
	if !plausibleYear(year) {
		return m, errImplausible
	}
	start, ok := dayStart(year, month, day)
	if !ok {
		return m, errNoSuchDate
	}
	m.layout, m.micros = layout, m.micros+start
	return m, nil
}

// month returns the number of an English month name, or 0.
func (s *scanner) month() int {
	word := s.word()
	for month := time.January; month <= time.December; month++ {
		if abbreviates(word, month.String()) {
			return int(month)
		}
	}
	return 0
}

func (s *scanner) skipWeekday() bool {
	ahead := *s
	word := ahead.word()
	for day := time.Sunday; day <= time.Saturday; day++ {
		if abbreviates(word, day.String()) {
			ahead.skipDateSeparator()
			*s = ahead
			return true
		}
	}
	return false
}

func abbreviates(word []byte, name string) bool {
	return len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(string(word), name[:len(word)])
}
