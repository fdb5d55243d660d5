package blend

import (
	"math"
	"slices"

	"github.com/habitcast/habitcast/sequences/internal/chains"
)

// The bounds on what is kept of a user, and on the work for one event.
const (
	window       = 4096 // events
	mostHabits   = 128  // distinct symbols
	mostMatches  = 48   // earlier occurrences of the last symbol
	longestMatch = 12
)

// history is a user's recent events.
type history struct {
	trail
	// ring holds the event number n at n % window.
	ring   []event
	length int
	// habits has the user's symbols, the latest first.
	habits []habit
	// visit counts the events since the last break.
	visit int
	// Running means of how often an event was a repeat, was the user's first of its symbol, and was
	// what had followed the last symbol the time before.
	repeats, novelty, echoes float32
}

type event struct {
	symbol chains.Symbol
	// back is the distance to the previous event of this symbol, or 0.
	back uint16
}

type habit struct {
	symbol chains.Symbol
	// runs counts the times that the user came to the symbol, and events all of its events.
	runs, events float32
	// last is the number of its latest event.
	last int
}

func (h *history) at(number int) event { return h.ring[number%window] }

func (h *history) oldest() int { return max(0, h.length-window) }

// previous returns the number of the event before this one with the same symbol.
func (h *history) previous(number int) (earlier int, found bool) {
	earlier = number - int(h.at(number).back)
	return earlier, earlier < number && earlier >= h.oldest()
}

func (h *history) observe(symbol chains.Symbol) {
	next := event{symbol: symbol}
	h.trail.observe(symbol)
	if h.visit++; symbol == chains.Break {
		h.visit = 0
	}
	if !chains.IsMark(symbol) {
		next.back = h.promote(symbol)
		h.track(next)
	}
	if len(h.ring) < window {
		h.ring = append(h.ring, next)
	}
	h.ring[h.length%window] = next
	h.length++
}

// promote moves a symbol to the front of the habits, and returns the distance to its last event.
func (h *history) promote(symbol chains.Symbol) uint16 {
	place := slices.IndexFunc(h.habits, func(known habit) bool { return known.symbol == symbol })
	if place < 0 {
		h.habits = append(h.habits[:min(len(h.habits), mostHabits-1)], habit{symbol: symbol, last: h.length})
		place = len(h.habits) - 1
	}
	promoted := h.habits[place]
	distance := min(h.length-promoted.last, math.MaxUint16)
	kept := fading(distance)
	promoted.runs, promoted.events, promoted.last = promoted.runs*kept+share(h.run == 1), promoted.events*kept+1, h.length
	copy(h.habits[1:], h.habits[:place])
	h.habits[0] = promoted
	return uint16(distance)
}

// fading is the weight left to a count after so many events.
func fading(age int) float32 {
	const halfLife = 200
	return halfLife / float32(halfLife+age)
}

func (h *history) track(next event) {
	const memory = 16
	if chains.IsMark(h.last[1]) {
		return
	}
	rate := 1 / float32(min(h.length+1, memory))
	h.repeats += rate * (share(h.run > 1) - h.repeats)
	h.novelty += rate * (share(next.back == 0) - h.novelty)
	if earlier, found := h.previous(h.length - 1); found {
		h.echoes += rate * (share(h.at(earlier+1).symbol == next.symbol) - h.echoes)
	}
}

func share(happened bool) float32 {
	if happened {
		return 1
	}
	return 0
}

// match is an earlier time at which the user was where they are now.
type match struct {
	next chains.Symbol
	// length counts the events up to then that agree with the latest ones.
	length uint8
}

// matches appends the latest matches to dst, the latest first.
func (h *history) matches(dst []match) []match {
	latest := h.length - 1
	for number, found := h.previous(latest); found && len(dst) < mostMatches; number, found = h.previous(number) {
		length, reach := 1, min(longestMatch, number-h.oldest()+1)
		for length < reach && h.at(number-length).symbol == h.at(latest-length).symbol {
			length++
		}
		if next := h.at(number + 1).symbol; !chains.IsMark(next) {
			dst = append(dst, match{next, uint8(length)})
		}
	}
	return dst
}

func (h *history) set(other *history) {
	ring, habits := h.ring[:0], h.habits[:0]
	*h = *other
	ring, habits = append(ring, other.ring...), append(habits, other.habits...)
	h.ring, h.habits = ring, habits
}
