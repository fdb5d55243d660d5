package customers

import "slices"

// knownFactors are a calendar's factors for the days from an origin on.
type knownFactors struct {
	origin  int64
	factors []float64
}

// during returns those of a period, or nil if some are not known.
func (k knownFactors) during(p period) []float64 {
	first := int((p.origin() - k.origin) / day)
	if k.factors == nil || first < 0 || first+p.days() > len(k.factors) {
		return nil
	}
	return slices.Clone(k.factors[first:][:p.days()])
}

// knowCalendars works out the days that most forecasts cover, which is otherwise a large part of
// the work for a single customer. The calendars must not change afterwards.
func (p *parameters) knowCalendars() {
	const ahead = 6 * year
	usual := period{p.Space.Opening, min(max(p.Until, p.Space.Opening), p.Space.Opening+maxSpan) + ahead}
	for response := range p.Responses {
		c := &p.Responses[response].Calendar
		c.known = knownFactors{usual.origin(), c.factors(usual)}
	}
}
