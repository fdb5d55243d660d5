// Package budget divides money among periods, segments and channels.
//
// It turns groups of customers, costs and limits into the linear program of Takahashi (2014),
// section 6.2, names the limits that conflict, and rounds the optimum to whole contacts.
package budget

import (
	"math"
	"slices"
)

// Set is a set of up to 64 segments or channels.
type Set uint64

// All returns the set of the numbers below count.
func All(count int) Set { return 1<<count - 1 }

// Has reports whether the set holds a number.
func (s Set) Has(member int) bool { return s>>member&1 != 0 }

// Tier is the cost of each of a period's contacts in a channel beyond the first Above.
type Tier struct{ Above, Cost float64 }

// Tariff lists tiers. The first starts at 0, and neither starts nor costs fall.
type Tariff []Tier

// Bill returns the cost of a number of contacts.
func (t Tariff) Bill(contacts float64) (bill float64) {
	for _, tier := range slices.Backward(t) {
		if contacts > tier.Above {
			bill, contacts = bill+(contacts-tier.Above)*tier.Cost, tier.Above
		}
	}
	return bill
}

func (t Tariff) average(contacts float64) float64 {
	if len(t) == 1 || contacts <= t[1].Above {
		return t[0].Cost
	}
	return t.Bill(contacts) / contacts
}

// marginal returns the cost of the next contact.
func (t Tariff) marginal(contacts float64) float64 {
	tier := 0
	for tier+1 < len(t) && t[tier+1].Above <= contacts {
		tier++
	}
	return t[tier].Cost
}

// Limit bounds a weighted sum of what is spent in consecutive periods.
type Limit struct {
	Name string
	// Floor makes Bound the least value, rather than the greatest.
	Floor bool
	Bound float64
	// Weights are those of the periods from First on.
	First              int
	Weights            []float64
	Segments, Channels Set
	// Counts makes it a limit on contacts instead of money.
	Counts bool
}

func (l *Limit) last() int { return l.First + len(l.Weights) - 1 }

func (l *Limit) weight(period int) float64 {
	if period < l.First || period > l.last() {
		return 0
	}
	return l.Weights[period-l.First]
}

// side is 1 for a ceiling and −1 for a floor.
func (l *Limit) side() float64 {
	if l.Floor {
		return -1
	}
	return 1
}

// Breach returns how far a value lies on the wrong side of the bound, beyond the rounding of sums.
func (l *Limit) Breach(value float64) float64 {
	if breach := l.side() * (value - l.Bound); breach > 1e-11*(1+math.Abs(l.Bound)) {
		return breach
	}
	return 0
}

// Terms are the costs and limits of a plan.
type Terms struct {
	Segments int
	// Tariffs holds each period's tariff for each channel.
	Tariffs [][]Tariff
	// Discount is what money is worth one period later.
	Discount float64
	Limits   []Limit
}

// Periods returns the number of periods.
func (t *Terms) Periods() int { return len(t.Tariffs) }

// Channels returns the number of channels.
func (t *Terms) Channels() int { return len(t.Tariffs[0]) }

// Grid holds a number for each period, segment and channel.
type Grid [][][]float64

// NewGrid returns a grid of zeros.
func (t *Terms) NewGrid() Grid {
	grid, cells := make(Grid, t.Periods()), make([]float64, t.Periods()*t.Segments*t.Channels())
	rows := slices.Collect(slices.Chunk(cells, t.Channels()))
	for period := range grid {
		grid[period] = rows[period*t.Segments:][:t.Segments]
	}
	return grid
}

// copyOf returns a new grid that has the periods of another before a given one.
func (t *Terms) copyOf(source Grid, before int) Grid {
	grid := t.NewGrid()
	for period := range before {
		for segment := range t.Segments {
			copy(grid[period][segment], source[period][segment])
		}
	}
	return grid
}

// sum adds up some segments of one period and channel.
func (g Grid) sum(period, channel int, segments Set) (sum float64) {
	for segment, cells := range g[period] {
		if segments.Has(segment) {
			sum += cells[channel]
		}
	}
	return sum
}

// UnitCost returns what each of a period's contacts in a channel is charged: their average cost, so
// that the parts of any division add up to the bill.
func (t *Terms) UnitCost(contacts Grid, period, channel int) float64 {
	return t.Tariffs[period][channel].average(contacts.sum(period, channel, All(t.Segments)))
}

// Spend returns the cost of all contacts of a period.
func (t *Terms) Spend(contacts Grid, period int) (spend float64) {
	for channel, tariff := range t.Tariffs[period] {
		spend += tariff.Bill(contacts.sum(period, channel, All(t.Segments)))
	}
	return spend
}

// Value returns the sum that a limit bounds, on true costs.
func (t *Terms) Value(l *Limit, contacts Grid) (value float64) {
	for period := l.First; period <= l.last(); period++ {
		for channel := range t.Channels() {
			value += t.part(l, contacts, period, channel)
		}
	}
	return value
}

func (t *Terms) part(l *Limit, contacts Grid, period, channel int) float64 {
	if !l.Channels.Has(channel) {
		return 0
	}
	part := l.weight(period) * contacts.sum(period, channel, l.Segments)
	if l.Counts {
		return part
	}
	return part * t.UnitCost(contacts, period, channel)
}
