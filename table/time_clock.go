package table

// timeOfDay reads the rest of the cell: nothing, or a time and perhaps an offset.
func (s *scanner) timeOfDay() (m moment, ok bool) {
	if s.done() {
		return m, true
	}
	if !s.skip('T') {
		s.skip(',')
		s.skipSpaces()
		s.skipWord("at")
		s.skipSpaces()
	}
	if isDigit(s.peek()) {
		if m.micros, ok = s.clock(); !ok {
			return m, false
		}
	} else if s.peek() == '-' {
		// 2024-12-31-17 has an hour, not an offset.
		return m, false
	}
	if s.done() {
		return m, true
	}
	offset, ok := s.offset()
	m.micros, m.zoned, m.offset = m.micros-offset, true, int32(offset/microsPerSecond)
	return m, ok && s.done()
}

func (s *scanner) clock() (micros int64, ok bool) {
	hour, minute, second, ok := s.clockFields()
	if s.skip('.') || s.skip(',') {
		micros = s.fraction()
	}
	s.skipSpaces()
	if s.atLetter() && s.peek() != 'Z' {
		afternoon := s.skipWord("pm") || s.skipWord("p.m.")
		if afternoon || s.skipWord("am") || s.skipWord("a.m.") {
			ok = ok && hour <= 12
			if hour %= 12; afternoon {
				hour += 12
			}
		}
		s.skipSpaces()
	}
	micros += int64(3600*hour+60*minute+second) * microsPerSecond
	// A leap second runs into the next minute, and 24:00 is the end of the day.
	return micros, ok && minute < 60 && second <= 60 && (hour < 24 || micros == microsPerDay)
}

func (s *scanner) clockFields() (hour, minute, second int, ok bool) {
	hour, digits := s.number()
	switch separator := s.peek(); {
	case digits == 6:
		return hour / 10000, hour / 100 % 100, hour % 100, true
	case digits == 4:
		return hour / 100, hour % 100, 0, true
	case digits > 2 || separator != ':' && separator != '.':
		return hour, 0, 0, digits <= 2
	default:
		s.skip(separator)
		minute, digits = s.number()
		if ok = digits == 2; s.skip(separator) {
			second, digits = s.number()
			return hour, minute, second, ok && digits == 2
		}
		return hour, minute, 0, ok && s.peek() != '.' && s.peek() != ','
	}
}

func (s *scanner) offset() (micros int64, ok bool) {
	if s.skip('Z') || (s.skipWord("z") || s.skipWord("utc") || s.skipWord("gmt")) && s.done() {
		return 0, true
	}
	sign := int64(1)
	if s.skip('-') {
		sign = -1
	} else if !s.skip('+') {
		return 0, false
	}
	hours, digits := s.number()
	minutes := 0
	if digits == 4 {
		hours, minutes = hours/100, hours%100
	} else if s.skip(':') {
		minutes, digits = s.number()
	}
	// After an offset, a zone's abbreviation says nothing more.
	s.skipSpaces()
	s.word()
	return sign * int64(60*hours+minutes) * 60 * microsPerSecond, digits > 0 && hours <= 14 && minutes < 60
}
