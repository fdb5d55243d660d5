package customers

import (
	"slices"
	"testing"
)

func TestKnownCalendarsGiveTheSameFactors(t *testing.T) {
	const opening = 20_000*day + 7
	plain := calendar{Terms: []term{trendTerm, seasonTerm}, Weights: []float64{0.3, 0.1, -0.2, 0.4, 0.05}, Seen: period{opening, opening + year}}
	p := parameters{Space: &space{Opening: opening}, Until: opening + year, Responses: []responseModel{{Calendar: plain}}}
	p.knowCalendars()
	for _, during := range []period{{opening, opening + year}, {opening + 3*day - 9, opening + 2*year}, {opening - 2*day, opening + week}, {opening + year, opening + 9*year}} {
		if !slices.Equal(p.Responses[0].Calendar.factors(during), plain.factors(during)) {
			t.Errorf("the factors of %v differ", during)
		}
	}
}
