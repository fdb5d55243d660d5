package table

import (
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
