package customers

import (
	"slices"
	"time"

	"github.com/habitcast/habitcast/events"
)

// CountRepeats returns how many of a response the log has in each of some weeks from a day, counted as
// forecasts count them: merged if the model merges, and without the events that customers arrived with.
// Only customers who were seen before the day known count.
func (m *Model) CountRepeats(log *events.Log, response string, from, known time.Time, weeks int) []float64 {
	counts, start, kind := make([]float64, weeks), dayStart(from, log.Location), slices.Index(m.Space.Words.Responses, response)
	knownBy := dayStart(known, log.Location)
	source := newLogSource(m.Space.Words, m.Space.Merge, m.Space.Tick, newExcerpt(log, -never, start+int64(weeks)*week, m.Space.Words.types(), 0))
	for index := range source.Len() {
		for _, h := range source.histories(index) {
			watched := max(start, m.Space.arrival(h))
			for _, r := range h.Records {
				if int(r.Kind) == kind && r.Time >= watched && h.Records[0].Time < knownBy {
					counts[(r.Time-start)/week]++
				}
			}
		}
	}
	return counts
}
