package customers

import (
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// scores are the linear predictors of a state: first each response's log rate, then its log amount.
type scores []float64

// add moves the scores by changes of features. weights has a row for each column of the state.
func (s scores) add(weights vec.Matrix, changes []change) {
	// Two sums at a time stay in registers, and there are two scores for each response.
	for i := 0; i+1 < len(s); i += 2 {
		first, second := s[i], s[i+1]
		for _, c := range changes {
			pair := (*[2]float64)(weights.Data[c.column*len(s)+i:])
			first, second = first+pair[0]*c.delta, second+pair[1]*c.delta
		}
		s[i], s[i+1] = first, second
	}
}

// schedule is the part of a customer's future rates that does not depend on what they will do:
// contacts, attributes and the calendar. It is worked out once and serves all simulated paths.
// Times are in days from the start of the simulation.
type schedule struct {
	calendars []*warp   // by response
	starts    []float64 // of each piece, then +Inf
	// The rest has an entry for each piece and response. Within a piece, the count expected so far
	// is offset + rate × warped time.
	rates, offsets, logAmounts []float64
	// By response: the lowest log rate of any piece, the highest rate, and the most that a boosted rate may be.
	lowest, highest, limits []float64
}

// build follows a state that holds the outside events, from one time to another.
func (s *schedule) build(outside *state, weights vec.Matrix, intercepts scores, origin int64, during period) {
	responses, score := len(s.calendars), slices.Clone(intercepts)
	s.starts, s.rates, s.offsets, s.logAmounts = s.starts[:0], s.rates[:0], s.offsets[:0], s.logAmounts[:0]
	s.lowest, s.highest = slices.Repeat([]float64{math.Inf(1)}, responses), make([]float64, responses)
	outside.intervals(during.From, during.To, func(from, _ int64, _ []event) {
		score.add(weights, outside.changes())
		s.starts = append(s.starts, float64(from-origin)/day)
		s.rates, s.logAmounts = append(s.rates, score[:responses]...), append(s.logAmounts, score[responses:]...)
		for response, lowest := range s.lowest {
			s.lowest[response] = min(lowest, score[response])
		}
	})
	vec.Exp(s.rates, s.rates)
	for piece, start := range s.starts {
		for response, calendar := range s.calendars {
			const mostDamping = 1e6 // by own responses; higher rates would swamp the digits of later counts
			rate, soFar := &s.rates[piece*responses+response], 0.0
			*rate = min(*rate, mostDamping*s.limits[response])
			s.highest[response] = max(s.highest[response], *rate)
			if piece > 0 {
				soFar = s.expected(response, piece-1, start)
			}
			s.offsets = append(s.offsets, soFar-*rate*calendar.at(start))
		}
	}
	s.starts = append(s.starts, math.Inf(1))
}

// locate returns the piece that holds a time, looking from a piece that is no later.
func (s *schedule) locate(piece int, t float64) int {
	for s.starts[piece+1] <= t {
		piece++
	}
	return piece
}

// expected returns the count that is expected up to a time within the piece.
func (s *schedule) expected(response, piece int, t float64) float64 {
	i := piece*len(s.calendars) + response
	return s.offsets[i] + s.rates[i]*s.calendars[response].at(t)
}

// reach returns the time at which a count is expected, given that it lies within the pieces named
// and not before the day of now.
func (s *schedule) reach(response, piece, lastPiece int, now, count float64) float64 {
	for piece < lastPiece && s.expected(response, piece, s.starts[piece+1]) < count {
		piece++
	}
	i := piece*len(s.calendars) + response
	return s.calendars[response].inverse((count-s.offsets[i])/s.rates[i], now)
}
