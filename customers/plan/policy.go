package plan

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/internal/budget"
)

// policy decides a period's contacts, in three steps so that only the first needs histories, and the second no individuals.
type policy interface {
	// observe notes what the policy needs to know of each person in a panel.
	observe(ctx context.Context, r *rules, a *audience) error
	// allocate shares out the budgets, given the present period's people in groups of any fineness.
	allocate(ctx context.Context, r *rules, at moment, people []budget.Group) (*decision, error)
	// choose sets the decision's choices.
	choose(r *rules, a *audience, d *decision)
}

// moment is the start of a period. Its zero value is the start of the plan.
type moment struct {
	period int
	// past holds the contacts of earlier periods.
	past budget.Grid
}

// audience is the customers who may be contacted at a moment.
type audience struct {
	moment
	panel *customers.Panel
	// weight is how many customers each one stands for.
	weight float64
	people []person
}

type person struct {
	customer int // in the panel
	segment  int
	blocked  budget.Set
	// A policy observes one of these.
	gains []float64
	leaf  int
}

func (r *rules) audience(panel *customers.Panel, at moment, weight float64) *audience {
	a, day := &audience{at, panel, weight, make([]person, 0, panel.Len())}, at.period*r.Days
	for customer := range panel.Len() {
		if user := panel.User(customer); !r.isExcluded(user) && !r.isControl(user) {
			a.people = append(a.people, person{customer: customer, segment: r.Segments.of(panel, customer, day), blocked: r.blockedFor(panel, customer, day)})
		}
	}
	return a
}

// groupsOf returns a group for each person.
func groupsOf(people []person, weight float64) []budget.Group {
	groups := make([]budget.Group, len(people))
	for i, p := range people {
		groups[i] = budget.Group{Segment: p.segment, Size: weight, Gains: p.gains, Blocked: p.blocked}
	}
	return groups
}

// problem returns the choice of contacts at a moment, given the groups then and later.
func (r *rules) problem(at moment, groups [][]budget.Group) *budget.Problem {
	return &budget.Problem{Terms: r.Terms, From: at.period, Past: at.past, Groups: groups}
}

// decision is the contacts of one period, and the rest of the plan as it looks from there.
type decision struct {
	allocation *budget.Allocation
	contacts   budget.Grid
	broken     []budget.Limit
	// choices has a channel, or noContact, for each of the audience's people.
	choices []int
	// outlook is the people in a few groups, as an earlier period should expect them.
	outlook []budget.Group
}

func newDecision(ctx context.Context, problem *budget.Problem) (*decision, error) {
	allocation, err := problem.Solve(ctx)
	if err != nil {
		return nil, err
	}
	d := &decision{allocation: allocation}
	d.contacts, d.broken = allocation.Round()
	return d, nil
}

// decide takes all of a policy's steps on a panel.
func (r *rules) decide(ctx context.Context, p policy, a *audience) (*decision, error) {
	if err := p.observe(ctx, r, a); err != nil {
		return nil, err
	}
	d, err := p.allocate(ctx, r, a.moment, groupsOf(a.people, a.weight))
	if err == nil {
		d.fill(p, r, a)
	}
	return d, err
}

func (d *decision) fill(p policy, r *rules, a *audience) {
	d.choices = slices.Repeat([]int{noContact}, len(a.people))
	p.choose(r, a, d)
}

// quota returns how many of a segment's people get each channel. A sample rounds down, so that it
// passes no maximum, and the next period takes up what is left.
func (d *decision) quota(a *audience, segment int) []float64 {
	quota := slices.Clone(d.contacts[a.period][segment])
	for channel := range quota {
		quota[channel] = math.Floor(quota[channel] / a.weight)
	}
	return quota
}
