package customers

import (
	"context"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// groupLedgerPass keeps a ledger of predictions for each group, without the calendar.
type groupLedgerPass struct {
	During  period
	Course  course
	Members *membership
	// Groups, if given, multiply expected counts by exp(Deviations·features).
	Groups []group
}

// Run implements shard.Pass.
func (p groupLedgerPass) Run(_ context.Context, blocks []*block) ([]ledger, error) {
	book, deviations := newLedgerBook(p.Members.Count, p.During.days()), deviationScorer{groups: p.Groups}
	traceAll(blocks, []course{p.Course}, p.During, func(_ int, t *tracer) {
		g := p.Members.of(t.user())
		if g == noGroup {
			return
		}
		boost := deviations.boosts(t, g)
		t.predict(
			func(row int, from, to, rate float64) { book.sums[g].add(from, to, rate*boost(row)) },
			func(_, day int, _ float64) { book.ledgers[g].Observed[day]++ })
	})
	return book.close(), nil
}

// groupLedgers returns the groups' ledgers with the calendar's factors.
func (d *design) groupLedgers(ctx context.Context, c course, members *membership, groups []group, calendar []float64) ([]ledger, error) {
	ledgers, err := sumLedgers(ctx, d.shards, groupLedgerPass{d.period, c, members, groups}, members.Count)
	for i := 0; err == nil && i < len(ledgers); i++ {
		ledgers[i] = ledgers[i].scaled(calendar)
	}
	return ledgers, err
}

// deviationScorer computes exp(Deviations·features) for the rows of one customer after another.
type deviationScorer struct {
	groups []group
	block  *block
	stays  []vec.Steps
	values []float64
}

func (d *deviationScorer) boosts(t *tracer, g int) func(row int) float64 {
	if g == noGroup || d.groups == nil || d.groups[g].Deviations == nil {
		return func(int) float64 { return 1 }
	}
	weights, first, rows := d.groups[g].Deviations, t.first, t.last-t.first+1
	if d.block != t.block {
		d.block, d.stays = t.block, t.block.separate(len(weights))
	}
	d.values = slices.Grow(d.values[:0], rows)[:rows]
	vec.MulSteps(vec.View(rows, 1, d.values), d.stays[t.stay], vec.View(len(weights), 1, weights))
	vec.Exp(d.values, d.values)
	return func(row int) float64 { return d.values[row-first] }
}
