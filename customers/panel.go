package customers

import (
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/shard"
)

// Campaign is the frame within which contacts are decided, period by period. Package plan builds on
// it, and so can a policy of your own.
type Campaign struct {
	// Start is the first day, and Days the length of each period.
	Start         time.Time
	Days, Periods int
	// Channels are the stimuli that may be sent. No others are.
	Channels []string
	// Values gives responses a fixed revenue for each event, in place of their amounts.
	Values map[string]float64
	// Discount is what revenue is worth one period later. Zero stands for 1.
	Discount float64
	Seed     uint64
}

// Panel is customers as they stand on one day of a campaign, in order of their ids.
type Panel struct {
	*frame
	now     int64
	members []panelist
	world   *outline // that a sample's responses are drawn from; nil for a panel of real customers
	path    int
	// unjudged says that the members have no traits yet.
	unjudged bool
}

// frame is what a panel and its samples share.
type frame struct {
	Campaign
	outline      outline
	past         cohortPass
	start        int64
	first, known int64 // the log's span
	lately       contactPlan
	channels     []uint16
	events       []int     // by kind: its number among Events, or −1
	values       []float64 // by response; NaN where amounts count
	notes        []string
}

type panelist struct {
	history
	traits []traits // what can be known of them
	hidden []hidden // what is true of them in a sample
}

// viewUpTo looks ahead to an end, from a time or from the end of the log if that is earlier.
func (p *parameters) viewUpTo(ctx context.Context, log *events.Parted, now, end int64) (view, error) {
	if log.Events == 0 {
		return view{}, errEmpty
	}
	past, err := pastOf(ctx, log, p.Space.Words, time.Time{})
	if err != nil {
		return view{}, err
	}
	known := min(now, past.To)
	if end-known > int64(MaxHorizon/time.Second) {
		return view{}, fmt.Errorf("the log ends on %s, more than %s before the plan does", dateText(known-day), DurationText(MaxHorizon))
	}
	v, err := p.view(ctx, log, instant(known, log.Location), duration(end-known), noContacts)
	if now-known >= week {
		v.notes = append(v.notes, fmt.Sprintf("the log ends on %s, so nothing is known of the last %d days before %s", dateText(known-day), (now-known)/day, dateText(now)))
	}
	return v, err
}

func (m *Model) newFrame(c Campaign, location *time.Location) (*frame, error) {
	words := m.Space.Words
	if c.Days < 1 || c.Periods < 1 || c.Days > int(MaxHorizon/time.Second/day)/c.Periods {
		return nil, fmt.Errorf("a campaign needs periods of at least a day, and may last up to %s", DurationText(MaxHorizon))
	}
	f := &frame{Campaign: c, start: dayStart(c.Start, location), events: slices.Repeat([]int{-1}, len(words.types()))}
	for channel, name := range c.Channels {
		kind := len(words.Responses) + slices.Index(words.Stimuli, name)
		if kind < len(words.Responses) {
			return nil, fmt.Errorf("unknown channel %q; the model's stimuli are: %s", name, listed(words.Stimuli))
		}
		f.channels, f.events[kind] = append(f.channels, uint16(kind)), channel
	}
	earns := false
	for response, name := range words.Responses {
		value, fixed := c.Values[name]
		if !fixed && m.Responses[response].Amounts != nil {
			value = math.NaN()
		}
		f.values, f.events[response], earns = append(f.values, value), len(c.Channels)+response, earns || value != 0
	}
	if !earns {
		return nil, fmt.Errorf("no response has amounts, so a contact has nothing to earn; say what one is worth, as in values: {%s: 20}", words.Responses[0])
	}
	return f, nil
}

// cloneTraits leaves out the prospects that are too unlikely to matter.
func cloneTraits(all []traits) []traits {
	all = slices.Clone(all)
	for i := range all {
		least := 1e-4 * all[i].active()
		all[i].prospects = slices.Clone(slices.DeleteFunc(slices.Clone(all[i].prospects), func(p prospect) bool { return p.chance < least }))
	}
	return all
}

func (f *frame) timeOf(days int) int64 { return f.start + int64(days)*day }

func (f *frame) dayOf(t int64) int { return int(floorTo(t-f.start, day) / day) }

// Len returns the number of customers.
func (p *Panel) Len() int { return len(p.members) }

// User returns a customer's id.
func (p *Panel) User(customer int) string { return p.members[customer].User }

// Joined returns the day of a customer's first event.
func (p *Panel) Joined(customer int) int { return p.dayOf(p.members[customer].Records[0].Time) }

// Seen returns the first day of the log that was used, and the day after its last.
func (f *frame) Seen() (from, to int) { return f.dayOf(f.first), f.dayOf(f.known) }

// Notes say what was left out or assumed.
func (f *frame) Notes() []string { return slices.Clone(f.notes) }

// Events names the campaign's channels, and then the responses.
func (p *Panel) Events() []string { return slices.Concat(p.Channels, p.outline.Space.Words.Responses) }

// Entry is an event in a customer's past.
type Entry struct {
	// Day counts from the start of the campaign, and Event indexes Panel.Events.
	Day, Event int
	Revenue    float64
}

// Before lists a customer's events before the start of a day, the latest first.
func (p *Panel) Before(customer, onDay int) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		records, end := p.members[customer].Records, p.timeOf(onDay)
		for i := sort.Search(len(records), func(i int) bool { return records[i].Time >= end }) - 1; i >= 0; i-- {
			r := &records[i]
			if event := p.events[r.Kind]; event >= 0 && !yield(Entry{p.dayOf(r.Time), event, p.revenueOf(r)}) {
				return
			}
		}
	}
}

func (f *frame) revenueOf(r *record) float64 {
	switch {
	case int(r.Kind) >= len(f.values):
		return 0
	case !math.IsNaN(f.values[r.Kind]):
		return f.values[r.Kind]
	case math.IsNaN(r.Amount):
		return 0
	}
	return r.Amount
}

// rowValue returns the mean revenue of one row of a response, given the mean of exp(amount score).
func (f *frame) rowValue(o *outline, response int, boost float64) float64 {
	if value := f.values[response]; !math.IsNaN(value) {
		return value
	}
	return o.Space.Scales[response].Typical * o.Responses[response].Amounts.mean(boost)
}

// inShards calls do for consecutive customers, in parallel, each time with a forecaster of its own.
func (p *Panel) inShards(ctx context.Context, o outline, do func(f *forecaster, customers shard.Range)) error {
	size := min(max(len(p.members)/4, 256), 4096)
	return shard.Each(ctx, shard.Ranges(len(p.members), size), func(customers shard.Range) error {
		do(newForecaster(o), customers)
		return nil
	})
}
