package customers

import (
	"context"
	"slices"
	"time"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// CountRepeats returns how many of a response the log has in each of some weeks from a day, counted as
// forecasts count them: merged if the model merges, and without the events that customers arrived with.
// Only customers who were seen before the day known count.
func (m *Model) CountRepeats(ctx context.Context, data events.Data, response string, from, known time.Time, weeks int) ([]float64, error) {
	log := data.InParts()
	pass := repeatsPass{m.Space, slices.Index(m.Space.Words.Responses, response), dayStart(from, log.Location), dayStart(known, log.Location), weeks}
	source, _, err := m.historiesUntil(ctx, log, pass.Start+int64(weeks)*week)
	if err != nil {
		return nil, err
	}
	counts := make([]float64, weeks)
	return counts, shard.Fold(ctx, source, pass, func(part []float64) { vec.Axpy(counts, 1, part) })
}

type repeatsPass struct {
	Space          *space
	Response       int
	Start, KnownBy int64
	Weeks          int
}

// Run implements shard.Pass.
func (p repeatsPass) Run(_ context.Context, histories []history) ([]float64, error) {
	counts := make([]float64, p.Weeks)
	for _, h := range histories {
		watched := max(p.Start, p.Space.arrival(h))
		for _, r := range h.Records {
			if int(r.Kind) == p.Response && r.Time >= watched && h.Records[0].Time < p.KnownBy {
				counts[(r.Time-p.Start)/week]++
			}
		}
	}
	return counts, nil
}
