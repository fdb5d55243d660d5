package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/habitcast/habitcast/customers"
)

// checker keeps the first fault that it finds in a scenario.
type checker struct {
	*Scenario
	err error
}

func (c *checker) require(holds bool, place, format string, values ...any) {
	if !holds && c.err == nil {
		c.err = c.errorAt(place, format, values...)
	}
}

func (s *Scenario) days() int { return int(cmp.Or(s.Period, 7)) }

func (s *Scenario) channelNames() []string { return slices.Sorted(maps.Keys(s.Channels)) }

// segmentNames adds a last segment for the customers that no other takes, if one is needed.
func (s *Scenario) segmentNames() (names []string) {
	for _, segment := range s.Segments {
		names = append(names, segment.Name)
	}
	switch {
	case names == nil:
		return []string{"all"}
	case !s.Segments[len(names)-1].takesAll():
		return append(names, "other")
	}
	return names
}

func (s Segment) takesAll() bool { return s == Segment{Name: s.Name} }

func isAmount(value float64) bool { return value >= 0 && value <= MaxAmount }

// check finds the faults that need neither a model nor a log.
func (s *Scenario) check() error {
	c := &checker{Scenario: s}
	const longest = int(customers.MaxHorizon / (24 * time.Hour))
	c.checkDate(s.Start, "start")
	c.require(s.Periods >= 1 && s.Periods <= MaxPeriods, "periods", "give the number of periods, from 1 to %d, as in periods: 26", MaxPeriods)
	c.require(s.Period >= 0 && s.days() <= longest/max(s.Periods, 1), "period", "a plan may last up to %d weeks", longest/7)
	c.require(s.Margin == nil || *s.Margin > 0 && *s.Margin <= 1, "margin", "the margin must be above 0 and at most 100%%, as in margin: 40%%")
	c.require(s.Discount >= 0 && s.Discount <= 1, "discount", "the discount is a yearly rate from 0 to 100%%, as in discount: 5%%")
	c.require(s.Control >= 0 && s.Control < 1, "control", "the control group is a share below 100%%, as in control: 10%%")
	c.require(slices.Contains([]Planner{"", Best, ByCustomer, BySegment}, s.Planner), "planner",
		"unknown planner %q; use %s, %s or %s", s.Planner, Best, ByCustomer, BySegment)
	for _, response := range slices.Sorted(maps.Keys(s.Values)) {
		c.require(isAmount(max(s.Values[response], -s.Values[response])), at("values", response), "a value must lie within ±%g", MaxAmount)
	}
	c.checkChannels()
	c.checkSegments()
	c.checkBudgets()
	c.checkMicroSegments()
	return c.err
}

func (c *checker) checkDate(date Date, place string) {
	c.require(date == "" || !date.Time(time.UTC).IsZero(), place, "%q is no date; write it like 2024-07-01", date)
}

func (c *checker) checkChannels() {
	c.require(len(c.Channels) > 0, "channels", "name at least one channel with its cost, as in channels: {email: {cost: 0.05}}")
	for _, name := range c.channelNames() {
		channel, place := c.Channels[name], at("channels", name)
		c.checkCosts(channel.Cost, channel.Tiers, place)
		for i, season := range channel.Seasons {
			place := at(place, "seasons", i)
			c.checkDate(season.From, at(place, "from"))
			c.checkDate(season.To, at(place, "to"))
			c.checkCosts(season.Cost, season.Tiers, place)
		}
	}
}

func (c *checker) checkCosts(cost *float64, tiers []Tier, place string) {
	before := Tier{Cost: valueOr(cost, -1)}
	c.require(isAmount(before.Cost), at(place, "cost"), "give the cost of one contact, from 0 to %g, as in {cost: 0.05}", MaxAmount)
	for i, tier := range tiers {
		c.require(tier.Above > before.Above, at(place, "tiers", i), "each tier must start above more contacts than the one before")
		c.require(isAmount(tier.Cost) && tier.Cost >= before.Cost, at(place, "tiers", i),
			"a tier may not cost less than the one before; for a volume discount, give the average cost that you expect")
		before = tier
	}
}

func (c *checker) checkSegments() {
	names := c.segmentNames()
	c.require(len(c.Segments) <= MaxSegments, "segments", "there may be up to %d segments", MaxSegments)
	c.require(c.SegmentWindow >= 0, "segment_window", "the window must be positive")
	for i, segment := range c.Segments[:min(len(c.Segments), MaxSegments)] {
		place := at("segments", i)
		c.require(segment.Name != "", place, "give the segment a name")
		c.require(!slices.Contains(names[i+1:], segment.Name), place, "two segments are named %q", segment.Name)
		c.require(!segment.takesAll() || i == len(c.Segments)-1, place, "%q has no rule and so takes everyone; put it last", segment.Name)
		for measure, r := range segment.ranges() {
			place := at(place, measureNames[measure])
			for _, end := range []*Threshold{r.Min, r.Max} {
				c.require(end == nil || !end.Relative || end.Value >= 0 && end.Value <= 1, place, "a percentile lies from 0%% to 100%%")
			}
			c.require(r.Min == nil || r.Max == nil || r.Min.Relative != r.Max.Relative || r.Min.Value <= r.Max.Value, place, "min is above max")
		}
	}
}

func (c *checker) checkBudgets() {
	for i, b := range c.Budgets {
		place := at("budgets", i)
		c.require(b.Min != nil || b.Max != nil, place, "a budget needs min, max or both")
		c.require(isAmount(valueOr(b.Min, Amount{}).Value) && isAmount(valueOr(b.Max, Amount{}).Value), place, "a budget lies from 0 to %g", MaxAmount)
		c.require(b.Per >= 0 && int(b.Per)%c.days() == 0, at(place, "per"), "per must be a multiple of the period, %s", daysText(c.days()))
		c.checkDate(b.From, at(place, "from"))
		c.checkDate(b.To, at(place, "to"))
		c.checkScope(b.Channels, b.Segments, place)
	}
	for i, change := range c.Changes {
		c.require(change.Max != nil && isAmount(change.Max.Value), at("changes", i), "give the greatest change, as in {max: 500} or {max: 20%%}")
		c.checkScope(change.Channels, change.Segments, at("changes", i))
	}
	for i, limit := range c.Caps {
		c.require(valueOr(limit.Max, -1) >= 0 && limit.Per >= 0, at("caps", i), "give the most contacts for each customer, as in {max: 2, per: 4w}")
		c.checkScope(limit.Channels, nil, at("caps", i))
	}
}

func (c *checker) checkScope(channels, segments []string, place string) {
	c.checkNames(channels, c.channelNames(), "channel", at(place, "channels"))
	c.checkNames(segments, c.segmentNames(), "segment", at(place, "segments"))
}

// checkNames looks for a name's line both as a key and as an item of a list.
func (c *checker) checkNames(names, known []string, noun, place string) {
	for i, name := range names {
		own := at(place, name)
		if c.lines[own] == 0 {
			own = at(place, i)
		}
		c.require(slices.Contains(known, name), own, "unknown %s %q; the known ones are: %s", noun, name, cmp.Or(strings.Join(known, ", "), "none"))
	}
}

func (c *checker) checkMicroSegments() {
	const place = "micro_segments"
	m := c.MicroSegments
	depth, discount, relaxation := valueOr(m.Depth, 0), valueOr(m.Discount, 0), valueOr(m.Relaxation, 1)
	c.require(depth >= 0 && depth <= MaxDepth, at(place, "depth"), "the depth lies from 0 to %d", MaxDepth)
	c.require(slices.Contains([]string{"", "fast", "slow"}, m.Switching), at(place, "switching"), "switching is fast or slow")
	c.require(discount >= 0 && discount <= 1, at(place, "discount"), "the discount is a yearly rate from 0 to 100%%")
	c.require(relaxation > 0 && relaxation <= 1e6, at(place, "relaxation"), "the relaxation must be above 0 and at most 1e6")
}

// checkAgainst finds the names that a model does not know.
func (s *Scenario) checkAgainst(responses, stimuli []string) error {
	c := &checker{Scenario: s, err: s.check()}
	c.require(len(stimuli) > 0, "channels", "the model has no stimuli; fit it again with the channels as its stimuli (--stimuli %s)", strings.Join(s.channelNames(), ","))
	c.checkNames(s.channelNames(), stimuli, "channel", "channels")
	c.checkNames(slices.Sorted(maps.Keys(s.Values)), responses, "response", "values")
	return c.err
}

func daysText(days int) string { return customers.DurationText(time.Duration(days) * 24 * time.Hour) }
