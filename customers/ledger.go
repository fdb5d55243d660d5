package customers

import (
	"context"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// ledger sets what happened on each day of a period beside what a course expects without its calendar.
type ledger struct {
	Observed, Expected []float64
	// Peak is the highest exp(Intercept + w·x) at which a response happened.
	Peak float64
}

func (l *ledger) add(other ledger) {
	if l.Observed == nil {
		l.Observed, l.Expected = make([]float64, len(other.Observed)), make([]float64, len(other.Observed))
	}
	vec.Axpy(l.Observed, 1, other.Observed)
	vec.Axpy(l.Expected, 1, other.Expected)
	l.Peak = max(l.Peak, other.Peak)
}

// followedBy returns the ledger of two periods, the second of which starts where the first ends.
func (l ledger) followedBy(next ledger, nextPeriod period) ledger {
	days := len(l.Observed) + len(next.Observed)
	if nextPeriod.From != nextPeriod.origin() && len(l.Observed) > 0 && len(next.Observed) > 0 {
		days-- // they share a day
	}
	both := ledger{make([]float64, days), make([]float64, days), max(l.Peak, next.Peak)}
	copy(both.Observed, l.Observed)
	copy(both.Expected, l.Expected)
	vec.Axpy(both.Observed[days-len(next.Observed):], 1, next.Observed)
	vec.Axpy(both.Expected[days-len(next.Expected):], 1, next.Expected)
	return both
}

// scaled returns the ledger with each day's expected count multiplied by a factor.
func (l ledger) scaled(factors []float64) ledger {
	expected := make([]float64, len(l.Expected))
	vec.Mul(expected, l.Expected, factors)
	return ledger{l.Observed, expected, l.Peak}
}

// byWeek sums days in sevens, counted back from the last. The days that are left over are dropped.
func byWeek(days []float64) (weeks []float64) {
	for first := len(days) % 7; first < len(days); first += 7 {
		weeks = append(weeks, vec.Sum(days[first:first+7]))
	}
	return weeks
}

// dailySum integrates piecewise constant rates over each day, at a constant cost for each piece.
type dailySum struct {
	part  []float64 // what pieces add to the days in which they start and end
	level []float64 // how the rate of whole days changes from each day to the next
}

func newDailySum(days int) dailySum {
	return dailySum{make([]float64, days+1), make([]float64, days+1)}
}

func (s dailySum) add(from, to, rate float64) {
	first, last := int(from), int(to)
	s.part[first] -= rate * (from - float64(first))
	s.level[first] += rate
	s.part[last] += rate * (to - float64(last))
	s.level[last] -= rate
}

func (s dailySum) totals() []float64 {
	totals, level := make([]float64, len(s.part)-1), 0.0
	for d := range totals {
		level += s.level[d]
		totals[d] = max(0, level+s.part[d])
	}
	return totals
}

type ledgerPass struct {
	During  period
	Courses []course
}

// Run implements shard.Pass.
func (p ledgerPass) Run(_ context.Context, blocks []*block) ([]ledger, error) {
	book := newLedgerBook(len(p.Courses), p.During.days())
	traceAll(blocks, p.Courses, p.During, func(i int, t *tracer) {
		l, sum := &book.ledgers[i], book.sums[i]
		t.eachPiece(t.believe(), func(_ int, from, to, rate float64) { sum.add(from, to, rate) })
		t.eachResponse(func(row, day int) {
			l.Observed[day]++
			l.Peak = max(l.Peak, t.rate(row))
		})
	})
	return book.close(), nil
}

func (d *design) ledgers(ctx context.Context, courses []course) ([]ledger, error) {
	return sumLedgers(ctx, d.shards, ledgerPass{d.period, courses}, len(courses))
}

// ledgerBook is several ledgers in the making.
type ledgerBook struct {
	ledgers []ledger
	sums    []dailySum
}

func newLedgerBook(count, days int) (b ledgerBook) {
	for range count {
		b.ledgers, b.sums = append(b.ledgers, ledger{Observed: make([]float64, days)}), append(b.sums, newDailySum(days))
	}
	return b
}

func (b ledgerBook) close() []ledger {
	for g := range b.ledgers {
		b.ledgers[g].Expected = b.sums[g].totals()
	}
	return b.ledgers
}

func sumLedgers(ctx context.Context, shards shard.Source[[]*block], pass shard.Pass[[]*block, []ledger], count int) ([]ledger, error) {
	ledgers := make([]ledger, count)
	err := shard.Fold(ctx, shards, pass, func(parts []ledger) {
		for i, part := range parts {
			ledgers[i].add(part)
		}
	})
	return ledgers, err
}
