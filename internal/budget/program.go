package budget

import (
	"math"

	"github.com/habitcast/habitcast/internal/lp"
	"github.com/habitcast/habitcast/internal/vec"
)

// Group is customers who are alike in one period. Each gets one contact or none.
type Group struct {
	Segment int
	Size    float64
	// Base is what one of them earns without a contact, and Gains what a contact in each channel adds.
	Base  float64
	Gains []float64
	// Blocked are the channels in which they cannot be contacted.
	Blocked Set
}

// Flow moves customers between groups. Every period then has the same groups, with the same blocked
// channels, and only the sizes of the first count.
type Flow struct {
	// Transitions has a row for each group and action, and a column for each group of the next
	// period. A group's actions are no contact, and then its open channels.
	Transitions vec.Matrix
	// Penalties (η) are each group's price for a customer who appears or vanishes against the flow.
	Penalties []float64
}

// Problem is the choice of contacts from one period to the end.
type Problem struct {
	Terms
	// From is the first open period, and Past holds the contacts of those before it.
	From int
	Past Grid
	// Groups lists the customers of each period from From on.
	Groups [][]Group
	Flow   *Flow
}

// program is a problem as a linear program, with the places of its parts.
type program struct {
	lp.Program
	*Problem
	limits []Limit // with bounds that the past has not already broken
	// reference is the contacts around which costs are linearised where they must be.
	reference Grid
	// offsets are what each limit's row leaves out of its value: the past, and constants of tangents.
	offsets   []float64
	limitRows []int // −1 for a limit that is over
	// The rest is by open period.
	actions    [][]int // each group's first column
	totals     []int   // the first of the columns that total each segment and channel
	totalRows  []int
	slacks     []int // the first of the flow's slack columns, from the second period on
	shortfalls map[int]int
}

// build writes the program. With a price above zero, floors may be missed at that price.
func (p *Problem) build(reference Grid, shortfallPrice float64) *program {
	b := &program{Problem: p, limits: p.openLimits(), reference: reference, shortfalls: map[int]int{}}
	b.addLimits(shortfallPrice)
	var outflow vec.Matrix
	if p.Flow != nil {
		outflow = vec.NewMatrix(p.Flow.Transitions.Rows, p.Flow.Transitions.Cols)
		vec.Axpy(outflow.Data, -1, p.Flow.Transitions.Data)
	}
	for step := range p.Groups {
		worth := math.Pow(p.Discount, float64(step))
		b.addTotals(p.From+step, worth)
		firstRow := b.addGroups(step, worth)
		if p.Flow != nil && step > 0 {
			b.AddFlow(b.actions[step-1][0], firstRow, outflow)
			b.addSlack(p.From+step, firstRow, worth)
		}
	}
	return b
}

// openLimits raises each ceiling that the past has already passed to what was spent.
func (p *Problem) openLimits() []Limit {
	past, limits := p.copyOf(p.Past, p.From), append([]Limit(nil), p.Limits...)
	for i := range limits {
		if l := &limits[i]; !l.Floor {
			l.Bound = max(l.Bound, p.Value(l, past))
		}
	}
	return limits
}

func (b *program) addLimits(shortfallPrice float64) {
	past := b.copyOf(b.Past, b.From)
	for i := range b.limits {
		l := &b.limits[i]
		offset, row := b.Value(l, past)+b.tangentConstants(l), -1
		if l.last() >= b.From {
			period, sense := l.last(), lp.AtMost
			if period > max(l.First, b.From)+1 {
				period = lp.Linking
			}
			if l.Floor {
				sense = lp.AtLeast
			}
			if row = b.AddRow(period, sense, l.Bound-offset); l.Floor && shortfallPrice > 0 {
				b.shortfalls[i] = b.AddColumn(period, -shortfallPrice, lp.Entry{Row: row, Value: 1})
			}
		}
		b.offsets, b.limitRows = append(b.offsets, offset), append(b.limitRows, row)
	}
}

// isConvex reports whether a limit holds down a whole bill. The tiers' own columns then stand for the
// bill exactly. Under a floor they would not: the program would fill the dear tiers first.
func (b *program) isConvex(l *Limit, period, channel int) bool {
	return !l.Counts && len(b.Tariffs[period][channel]) > 1 && l.Segments == All(b.Segments) && l.side()*l.weight(period) > 0
}

// tangent linearises a limit's share of a bill, own contacts × average cost, at the reference. It
// returns the slopes in the limit's own contacts and in all contacts.
func (b *program) tangent(l *Limit, period, channel int) (own, all float64) {
	weight, tariff := l.weight(period), b.Tariffs[period][channel]
	switch {
	case !l.Channels.Has(channel) || b.isConvex(l, period, channel):
		return 0, 0
	case l.Counts:
		return weight, 0
	}
	contacts := b.reference.sum(period, channel, All(b.Segments))
	average := tariff.average(contacts)
	if contacts > 0 {
		all = b.reference.sum(period, channel, l.Segments) / contacts * (tariff.marginal(contacts) - average)
	}
	return weight * average, weight * all
}

func (b *program) tangentConstants(l *Limit) (sum float64) {
	for period := max(l.First, b.From); period <= l.last(); period++ {
		for channel := range b.Channels() {
			_, all := b.tangent(l, period, channel)
			sum -= all * b.reference.sum(period, channel, All(b.Segments))
		}
	}
	return sum
}

// addTotals adds a column for the contacts of each segment and channel. Costs and limits see only these.
func (b *program) addTotals(period int, worth float64) {
	var active []int
	for i := range b.limits {
		if b.limits[i].weight(period) != 0 {
			active = append(active, i)
		}
	}
	billRows := make([]int, b.Channels())
	for channel, tariff := range b.Tariffs[period] {
		if len(tariff) > 1 {
			billRows[channel] = b.addTiers(period, channel, worth, active)
		}
	}
	firstRow, firstColumn := b.Size()
	b.totalRows, b.totals = append(b.totalRows, firstRow), append(b.totals, firstColumn)
	for segment := range b.Segments {
		for channel, tariff := range b.Tariffs[period] {
			cost, entries := tariff[0].Cost, []lp.Entry{{Row: b.AddRow(period, lp.Equal, 0), Value: -1}}
			if len(tariff) > 1 {
				cost, entries = 0, append(entries, lp.Entry{Row: billRows[channel], Value: 1})
			}
			b.AddColumn(period, -worth*cost, b.appendSlopes(entries, active, cell{period, segment, channel})...)
		}
	}
}

func (b *program) appendSlopes(entries []lp.Entry, limits []int, c cell) []lp.Entry {
	for _, i := range limits {
		own, slope := b.tangent(&b.limits[i], c.period, c.channel)
		if b.limits[i].Segments.Has(c.segment) {
			slope += own
		}
		if slope != 0 {
			entries = append(entries, lp.Entry{Row: b.limitRows[i], Value: slope})
		}
	}
	return entries
}

// addTiers adds a column for each tier, and returns the row in which they add up to the contacts.
func (b *program) addTiers(period, channel int, worth float64, limits []int) int {
	row, tariff := b.AddRow(period, lp.Equal, 0), b.Tariffs[period][channel]
	for k, tier := range tariff {
		entries := []lp.Entry{{Row: row, Value: -1}}
		if k+1 < len(tariff) {
			entries = append(entries, lp.Entry{Row: b.AddRow(period, lp.AtMost, tariff[k+1].Above-tier.Above), Value: 1})
		}
		for _, i := range limits {
			if l := &b.limits[i]; l.Channels.Has(channel) && b.isConvex(l, period, channel) {
				entries = append(entries, lp.Entry{Row: b.limitRows[i], Value: l.weight(period) * tier.Cost})
			}
		}
		b.AddColumn(period, -worth*tier.Cost, entries...)
	}
	return row
}

// addGroups adds each group's row and the columns of its actions, and returns the first row.
func (b *program) addGroups(step int, worth float64) int {
	period, actions := b.From+step, make([]int, len(b.Groups[step]))
	firstRow, _ := b.Size()
	for i, group := range b.Groups[step] {
		if b.Flow != nil && step > 0 {
			group.Size = 0
		}
		people := lp.Entry{Row: b.AddRow(period, lp.Equal, group.Size), Value: 1}
		actions[i] = b.AddColumn(period, worth*group.Base, people)
		for channel, gain := range group.Gains {
			if !group.Blocked.Has(channel) {
				total := lp.Entry{Row: b.totalRows[step] + group.Segment*b.Channels() + channel, Value: 1}
				b.AddColumn(period, worth*(group.Base+gain), people, total)
			}
		}
	}
	b.actions = append(b.actions, actions)
	return firstRow
}

// addSlack lets groups depart from the flow, at a price, while the population stays the same (6.4).
func (b *program) addSlack(period, firstRow int, worth float64) {
	population := b.AddRow(period, lp.Equal, 0)
	_, firstColumn := b.Size()
	b.slacks = append(b.slacks, firstColumn)
	for i, penalty := range b.Flow.Penalties {
		for _, sign := range [...]float64{1, -1} {
			b.AddColumn(period, -worth*penalty, lp.Entry{Row: firstRow + i, Value: -sign}, lp.Entry{Row: population, Value: sign})
		}
	}
}
