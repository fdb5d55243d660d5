package plan

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/budget"
)

// policy decides a period's contacts.
type policy interface {
	decide(ctx context.Context, r *rules, a *audience) (*decision, error)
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

func newDecision(ctx context.Context, problem *budget.Problem, a *audience) (*decision, error) {
	allocation, err := problem.Solve(ctx)
	if err != nil {
		return nil, err
	}
	d := &decision{allocation: allocation, choices: slices.Repeat([]int{noContact}, len(a.people))}
	d.contacts, d.broken = allocation.Round()
	return d, nil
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

// pricing is the policy of the customer planner. It prices each customer's contacts from the model,
// and sets them against what the same money will earn in later periods.
type pricing struct {
	// Outlook holds the groups that are expected in each period. Without it, every later period is
	// taken to be like the present one, which spends evenly.
	Outlook [][]budget.Group
}

// The present period is seen in more detail than those to come.
const (
	presentGroups = 96
	outlookGroups = 32
)

func (p *pricing) decide(ctx context.Context, r *rules, a *audience) (*decision, error) {
	people, err := r.appraise(ctx, a)
	if err != nil {
		return nil, err
	}
	present := mergeGroups(people, presentGroups)
	outlook := r.outlookOf(present)
	groups := slices.Repeat([][]budget.Group{outlook}, r.periods()-a.period)
	if groups[0] = present; p.Outlook != nil {
		copy(groups[1:], p.Outlook[a.period+1:])
	}
	d, err := newDecision(ctx, r.problem(a, groups), a)
	if err != nil {
		return nil, err
	}
	d.outlook = outlook
	members := make([][]int, r.Terms.Segments)
	for i, person := range a.people {
		members[person.segment] = append(members[person.segment], i)
	}
	for segment := range members {
		pick(d.choices, members[segment], people, d.quota(a, segment), d.allocation.Thresholds[segment])
	}
	return d, nil
}

// appraise returns a group for each person, with the profit that each contact would add by the end of the plan.
func (r *rules) appraise(ctx context.Context, a *audience) ([]budget.Group, error) {
	worth, err := a.panel.Worth(ctx, r.periods()-a.period, true)
	if err != nil {
		return nil, err
	}
	groups := make([]budget.Group, len(a.people))
	for i, person := range a.people {
		gains := worth[person.customer].Gains
		for channel := range gains {
			gains[channel] *= r.Margin
		}
		groups[i] = budget.Group{Segment: person.segment, Size: a.weight, Gains: gains, Blocked: person.blocked}
	}
	return groups, nil
}

// outlookOf coarsens a period's groups. A channel that a cap has closed counts as open but useless:
// earlier periods could leave room for it, if a minimum called for that.
func (r *rules) outlookOf(groups []budget.Group) []budget.Group {
	groups = slices.Clone(groups)
	for i := range groups {
		g := &groups[i]
		g.Gains = slices.Clone(g.Gains)
		for channel := range g.Gains {
			if g.Blocked.Has(channel) {
				g.Gains[channel] = 0
			}
		}
		g.Blocked = r.Unproven
	}
	return mergeGroups(groups, outlookGroups)
}

// trainingRounds is the number of times that the plan is played through to learn its outlook.
const trainingRounds = 3

// trainPricing finds an outlook that the policy itself brings about. Each round simulates the policy
// and adds what it met to what the earlier rounds met, which damps the swing between spending
// early and late (fictitious play).
func (s *study) trainPricing(ctx context.Context) (*pricing, error) {
	p := new(pricing)
	for round := range trainingRounds {
		outlook := make([][]budget.Group, s.periods())
		_, err := s.play(ctx, trainingPaths+round, func(ctx context.Context, a *audience) ([]int, error) {
			d, err := p.decide(ctx, s.rules, a)
			if err != nil {
				return nil, err
			}
			if outlook[a.period] = d.outlook; p.Outlook != nil {
				share := 1 / float64(round+1)
				outlook[a.period] = mergeGroups(slices.Concat(scaled(p.Outlook[a.period], 1-share), scaled(d.outlook, share)), outlookGroups)
			}
			return d.choices, nil
		})
		if err != nil {
			return nil, err
		}
		p.Outlook = outlook
		s.task.Advance(1)
	}
	return p, nil
}

func scaled(groups []budget.Group, share float64) []budget.Group {
	groups = slices.Clone(groups)
	for i := range groups {
		groups[i].Size *= share
	}
	return groups
}
