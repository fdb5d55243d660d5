package plan

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/budget"
)

// rules are a scenario with everything worked out that depends on the log.
type rules struct {
	Terms  budget.Terms
	Start  Date
	Days   int // of a period
	Margin float64
	Values map[string]float64

	Channels []string
	// Unproven are the channels whose effect the log cannot support.
	Unproven budget.Set
	Segments segmentation
	Caps     []contactCap
	Excluded []string // sorted
	Control  float64
	Seed     uint64
}

type contactCap struct {
	Most     int
	Channels budget.Set
	Days     int // 0 for the whole plan
}

// newRules works out what it can without the customers.
func newRules(s *Scenario, start Date, seed uint64) *rules {
	r := &rules{
		Start: start, Days: s.days(), Margin: float64(valueOr(s.Margin, 1)), Values: s.Values, Channels: s.channelNames(),
		Excluded: slices.Compact(slices.Sorted(slices.Values(s.DoNotContact))), Control: float64(s.Control), Seed: seed,
	}
	r.Terms = budget.Terms{Segments: len(s.segmentNames()), Discount: r.discountFactor(s.Discount)}
	for period := range s.Periods {
		var tariffs []budget.Tariff
		for _, name := range r.Channels {
			tariffs = append(tariffs, s.Channels[name].tariffOn(r.startOf(period)))
		}
		r.Terms.Tariffs = append(r.Terms.Tariffs, tariffs)
	}
	for _, c := range s.Caps {
		r.Caps = append(r.Caps, contactCap{*c.Max, setOf(c.Channels, r.Channels), int(c.Per)})
	}
	return r
}

func (r *rules) discountFactor(yearlyRate Share) float64 {
	return math.Pow(1+float64(yearlyRate), -float64(r.Days)/365.25)
}

func (r *rules) periods() int { return r.Terms.Periods() }

func (r *rules) startOf(period int) Date { return r.Start.plus(period * r.Days) }

func (d Date) within(from, to Date) bool { return d >= from && (to == "" || d <= to) }

func (c Channel) tariffOn(date Date) budget.Tariff {
	cost, tiers := c.Cost, c.Tiers
	for _, season := range c.Seasons {
		if date.within(season.From, season.To) {
			cost, tiers = season.Cost, season.Tiers
		}
	}
	tariff := budget.Tariff{{Cost: *cost}}
	for _, tier := range tiers {
		tariff = append(tariff, budget.Tier{Above: float64(tier.Above), Cost: tier.Cost})
	}
	return tariff
}

// setOf returns the numbers of some names, or of all if none is given.
func setOf(names, known []string) (set budget.Set) {
	if len(names) == 0 {
		return budget.All(len(known))
	}
	for _, name := range names {
		set |= 1 << slices.Index(known, name)
	}
	return set
}

// population returns the customers of a log as they stand at the start of a day of the plan.
func (r *rules) population(ctx context.Context, model *customers.Model, log *events.Parted, day int) (*customers.Population, error) {
	return model.Population(ctx, log, day, customers.Campaign{
		Start: r.Start.Time(log.Location), Days: r.Days, Periods: r.periods(),
		Channels: r.Channels, Values: r.Values, Discount: r.Terms.Discount, Seed: r.Seed,
	})
}

func (r *rules) isExcluded(user string) bool {
	_, found := slices.BinarySearch(r.Excluded, user)
	return found
}

// isControl depends on the id and the seed alone, so a customer who arrives later is drawn as fairly.
func (r *rules) isControl(user string) bool {
	if r.Control == 0 {
		return false
	}
	hash := sha256.Sum256(append(binary.LittleEndian.AppendUint64(make([]byte, 0, 64), r.Seed), user...))
	return float64(binary.LittleEndian.Uint64(hash[:]))/(1<<64) < r.Control && !r.isExcluded(user)
}

// blockedFor returns the channels that a customer cannot get on a day.
func (r *rules) blockedFor(panel *customers.Panel, customer, day int) budget.Set {
	blocked := r.Unproven
	for _, c := range r.Caps {
		first, had := 0, 0
		if c.Days > 0 {
			first = day - c.Days + 1
		}
		for e := range panel.Before(customer, day) {
			if e.Day < first {
				break
			}
			if c.Channels.Has(e.Event) {
				had++
			}
		}
		if had >= c.Most {
			blocked |= c.Channels
		}
	}
	return blocked
}

// tally counts a panel's contacts into the periods of a grid, the first of which starts on a day.
// Each counts towards the segment that its customer was in at the start of the period.
func (r *rules) tally(into budget.Grid, panel *customers.Panel, first int, weight float64) {
	for customer := range panel.Len() {
		for e := range panel.Before(customer, first+len(into)*r.Days) {
			if e.Day < first {
				break
			}
			if period := (e.Day - first) / r.Days; e.Event < len(r.Channels) {
				into[period][r.Segments.of(panel, customer, first+period*r.Days)][e.Event] += weight
			}
		}
	}
}
