package table

import (
	"encoding/binary"
	"time"
)

// parsePlainISO is a short cut for the commonest cells: 2024-12-31, and the same with 17:07:00 after a
// T or a space, and then perhaps a fraction and an offset. Its results are those of a moment.
func parsePlainISO(cell []byte) (micros int64, offset int32, zoned, ok bool) {
	const dateLength, fullLength = len(time.DateOnly), len(time.DateTime)
	if len(cell) != dateLength && len(cell) < fullLength {
		return 0, 0, false, false
	}
	year, month, day, isDate := threePairs(cell[2:], '-')
	if micros, ok = dayStart(1000*int(cell[0]-'0')+100*int(cell[1]-'0')+year, month, day); !isDate || !ok || !isDigit(cell[1]) {
		return 0, 0, false, false
	}
	if len(cell) == dateLength {
		return micros, 0, false, true
	}
	hour, minute, second, ok := threePairs(cell[dateLength+1:], ':')
	ok = ok && hour < 24 && minute < 60 && second < 60 && (cell[dateLength] == 'T' || cell[dateLength] == ' ')
	micros += int64(3600*hour+60*minute+second) * microsPerSecond
	if len(cell) == fullLength {
		return micros, 0, false, ok
	}
	s := scanner{text: cell, at: fullLength}
	if s.skip('.') {
		micros += s.fraction()
	}
	if s.done() {
		return micros, 0, false, ok
	}
	shift, isOffset := s.offset()
	return micros - shift, int32(shift / microsPerSecond), true, ok && isOffset && s.done()
}

// threePairs reads eight letters such as 17:07:00 at once.
func threePairs(text []byte, separator byte) (first, second, third int, ok bool) {
	const separators = 1<<16 | 1<<40
	word := binary.LittleEndian.Uint64(text) ^ ('0'*(eachByte-separators) + uint64(separator)*separators)
	// The addition carries any byte above 9, or a separator's above 0, into its top bit.
	ok = (word+(0x76*eachByte+9*separators)|word)&topBits == 0
	pairs := 10*word + word>>8
	return int(uint8(pairs)), int(uint8(pairs >> 24)), int(uint8(pairs >> 48)), ok
}
