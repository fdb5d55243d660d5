package customers

import (
	"fmt"
	"slices"
)

// leastBurst rows of a response in one day always count.
const leastBurst = 10

// dayCount counts a customer's rows of one type, day by day.
type dayCount struct {
	day         int64
	today, peak int // peak is of earlier days
}

func (c *dayCount) turnTo(t int64) {
	if c.today == 0 || t >= c.day+day {
		*c = dayCount{day: floorTo(t, day), peak: max(c.peak, c.today)}
	}
}

// burstLimits returns, by response, the most rows that count on a customer's day. Like the ceiling of
// amounts, only a day that dwarfs those of all but a few customers reaches it.
func (s survey) burstLimits(responses int) (limits []int) {
	for _, t := range s.Types[:responses] {
		limits = append(limits, max(leastBurst, int(t.Peaks.ceiling())))
	}
	return limits
}

// withoutBursts leaves out the responses beyond their day's limit, which are mostly a script or an
// import. A customer may always double their own busiest day, so a really busy one soon counts in full.
func (s *space) withoutBursts(records []record) []record {
	if s.BurstLimits == nil || !hasBusyDay(records) {
		return records
	}
	var counts [MaxEventTypes]dayCount
	return slices.DeleteFunc(slices.Clone(records), func(r record) bool {
		if !s.Words.isResponse(r.Kind) {
			return false
		}
		c := &counts[r.Kind]
		if c.turnTo(r.Time); c.today >= max(s.BurstLimits[r.Kind], 2*c.peak) {
			return true
		}
		c.today++
		return false
	})
}

func hasBusyDay(records []record) bool {
	for i := leastBurst; i < len(records); i++ {
		if records[i].Time-records[i-leastBurst].Time < day {
			return true
		}
	}
	return false
}

func (t *training) burstNotes() (notes []string) {
	for kind, limit := range t.space.BurstLimits {
		if peak := int(t.survey.Types[kind].Peaks.Largest[0]); peak > limit {
			notes = append(notes, fmt.Sprintf("one customer has %d rows of %s in a day, which dwarfs the rest; a sudden burst counts as %d rows",
				peak, t.space.Words.Responses[kind], limit))
		}
	}
	return notes
}
