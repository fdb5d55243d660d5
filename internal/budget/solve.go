package budget

import (
	"context"
	"errors"
	"math"

	"github.com/habitcast/habitcast/internal/lp"
	"github.com/habitcast/habitcast/internal/vec"
)

// Allocation is the optimum of a problem, in fractions of contacts.
type Allocation struct {
	// Contacts covers all periods, the past too.
	Contacts Grid
	// Actions holds, by open period and group, how many get each channel, and last how many get none.
	Actions [][][]float64
	// Thresholds holds, by segment and channel, what a contact in the first open period must gain to
	// be worth making: its cost, with the shadow prices of the limits that it counts towards.
	Thresholds [][]float64
	// Prices has what each limit's bound would add to the profit if it were higher by one.
	Prices []float64
	// Slack is the number of customers that were moved against the flow.
	Slack float64
	// Conflict is set if floors cannot be met. The allocation then comes as near to them as it can.
	Conflict *Conflict
	// Program is the linear program with all floors in force, and Solution its optimum if it has one.
	Program  *lp.Program
	Solution lp.Solution

	problem *Problem
	limits  []Limit // with the bounds that can be kept
}

// Conflict names limits that cannot all hold.
type Conflict struct {
	Floors, Ceilings []Limit
	// Shortfall is the least total by which the floors are missed.
	Shortfall float64
}

// Solve returns the most profitable contacts. Where a limit is not convex in them it is replaced by
// its tangent, which is moved to the optimum until the two agree.
func (p *Problem) Solve(ctx context.Context) (*Allocation, error) {
	const mostRounds = 12
	reference := p.NewGrid()
	var kept *Allocation // the latest that keeps every limit on true costs
	for round := 1; ; round++ {
		allocation, err := p.solveAround(ctx, reference)
		if err != nil {
			return nil, err
		}
		if allocation.Conflict == nil && allocation.keepsLimits() {
			kept = allocation
		}
		if round == mostRounds || p.isSettled(reference, allocation) {
			if kept == nil {
				kept = allocation
			}
			return kept, nil
		}
		// Later rounds take shorter steps, in case the tangents lead in a circle.
		reference = p.blend(reference, allocation.Contacts, min(1, 3/float64(round)))
	}
}

func (p *Problem) solveAround(ctx context.Context, reference Grid) (*Allocation, error) {
	strict := p.build(reference, 0)
	solution, err := strict.Program.Solve(ctx)
	if err == nil {
		allocation := strict.read(solution)
		allocation.Program, allocation.Solution = &strict.Program, solution
		return allocation, nil
	}
	// The solver may also stall on a program at the very edge of feasibility.
	if !errors.Is(err, lp.ErrInfeasible) && !errors.Is(err, lp.ErrStalled) {
		return nil, err
	}
	price := 100 * p.highestReturn()
	elastic := p.build(reference, price)
	if solution, err = elastic.Program.Solve(ctx); err != nil {
		return nil, err
	}
	allocation := elastic.read(solution)
	allocation.Program = &strict.Program
	allocation.Conflict = elastic.conflict(solution, price)
	return allocation, nil
}

// highestReturn bounds what one unit of money can earn or lose.
func (p *Problem) highestReturn() float64 {
	cheapest, most := math.Inf(1), 0.0
	for step, groups := range p.Groups {
		for _, tariff := range p.Tariffs[p.From+step] {
			for _, tier := range tariff {
				if most = max(most, tier.Cost); tier.Cost > 0 {
					cheapest = min(cheapest, tier.Cost)
				}
			}
		}
		for _, group := range groups {
			low, high := vec.Bounds(group.Gains)
			most = max(most, -low, high, math.Abs(group.Base)*float64(len(p.Groups)))
		}
	}
	return 1 + most/cheapest
}

// conflict lowers the floors that were missed, and names the limits whose prices come from the misses.
func (b *program) conflict(solution lp.Solution, shortfallPrice float64) *Conflict {
	c := new(Conflict)
	for i, row := range b.limitRows {
		l := &b.limits[i]
		switch involved := row >= 0 && math.Abs(solution.Prices[row]) > shortfallPrice/50; {
		case involved && l.Floor:
			c.Floors = append(c.Floors, b.Limits[i])
			if missed := solution.Values[b.shortfalls[i]]; missed > tolerance*(1+math.Abs(l.Bound)) {
				c.Shortfall, l.Bound = c.Shortfall+missed, l.Bound-missed
			}
		case involved:
			c.Ceilings = append(c.Ceilings, b.Limits[i])
		}
	}
	if c.Shortfall == 0 {
		return nil
	}
	return c
}

// tolerance is the relative error that the solver's results may have.
const tolerance = 1e-6

func (b *program) read(solution lp.Solution) *Allocation {
	a := &Allocation{Contacts: b.copyOf(b.Past, b.From), Prices: make([]float64, len(b.limits)), problem: b.Problem, limits: b.limits}
	for step, groups := range b.Groups {
		for segment, cells := range a.Contacts[b.From+step] {
			copy(cells, solution.Values[b.totals[step]+segment*b.Channels():])
		}
		actions := make([][]float64, len(groups))
		for i, group := range groups {
			actions[i] = b.spread(solution.Values[b.actions[step][i]:], group.Blocked)
		}
		a.Actions = append(a.Actions, actions)
	}
	for segment := range b.Segments {
		a.Thresholds = append(a.Thresholds, solution.Prices[b.totalRows[0]+segment*b.Channels():][:b.Channels()])
	}
	for i, row := range b.limitRows {
		if row >= 0 {
			a.Prices[i] = solution.Prices[row]
		}
	}
	for _, first := range b.slacks {
		a.Slack += vec.Sum(solution.Values[first:][:2*len(b.Flow.Penalties)]) / 2
	}
	return a
}

// spread turns the values of a group's columns into one for each channel and one for no contact.
func (b *program) spread(values []float64, blocked Set) []float64 {
	actions := make([]float64, b.Channels()+1)
	actions[b.Channels()] = values[0]
	for channel := range b.Channels() {
		if !blocked.Has(channel) {
			values = values[1:]
			actions[channel] = values[0]
		}
	}
	return actions
}

func (a *Allocation) keepsLimits() bool {
	for i := range a.limits {
		l := &a.limits[i]
		if l.last() >= a.problem.From && l.Breach(a.problem.Value(l, a.Contacts)) > tolerance*(1+math.Abs(l.Bound)) {
			return false
		}
	}
	return true
}

// isSettled reports whether the tangents at the reference are true at the optimum, for every limit
// that binds it or that it breaks.
func (p *Problem) isSettled(reference Grid, a *Allocation) bool {
	b := program{Problem: p, reference: reference}
	for i := range p.Limits {
		l, off := &p.Limits[i], 0.0
		for period := max(l.First, p.From); period <= l.last(); period++ {
			for channel := range p.Channels() {
				off += b.tangentError(l, a.Contacts, period, channel)
			}
		}
		matters := math.Abs(a.Prices[i]) > tolerance || l.Breach(p.Value(l, a.Contacts)) > 0
		if matters && math.Abs(off) > tolerance*(1+math.Abs(l.Bound)) {
			return false
		}
	}
	return true
}

func (b *program) tangentError(l *Limit, contacts Grid, period, channel int) float64 {
	if b.isConvex(l, period, channel) {
		return 0
	}
	own, all := b.tangent(l, period, channel)
	moved := contacts.sum(period, channel, All(b.Segments)) - b.reference.sum(period, channel, All(b.Segments))
	return own*contacts.sum(period, channel, l.Segments) + all*moved - b.part(l, contacts, period, channel)
}

func (t *Terms) blend(from, to Grid, share float64) Grid {
	grid := t.NewGrid()
	for period := range grid {
		for segment, cells := range grid[period] {
			vec.Axpy(cells, 1-share, from[period][segment])
			vec.Axpy(cells, share, to[period][segment])
		}
	}
	return grid
}
