package plan

import (
	"context"
	"slices"

	"github.com/habitcast/habitcast/internal/budget"
)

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

// observe gives each person the profit that each contact would add by the end of the plan.
func (*pricing) observe(ctx context.Context, r *rules, a *audience) error {
	worth, err := a.panel.Worth(ctx, r.periods()-a.period, true)
	if err != nil {
		return err
	}
	for i := range a.people {
		gains := worth[a.people[i].customer].Gains
		for channel := range gains {
			gains[channel] *= r.Margin
		}
		a.people[i].gains = gains
	}
	return nil
}

func (p *pricing) allocate(ctx context.Context, r *rules, at moment, people []budget.Group) (*decision, error) {
	present := mergeGroups(people, presentGroups)
	outlook := r.outlookOf(present)
	groups := slices.Repeat([][]budget.Group{outlook}, r.periods()-at.period)
	if groups[0] = present; p.Outlook != nil {
		copy(groups[1:], p.Outlook[at.period+1:])
	}
	d, err := newDecision(ctx, r.problem(at, groups))
	if err == nil {
		d.outlook = outlook
	}
	return d, err
}

func (*pricing) choose(r *rules, a *audience, d *decision) {
	members, people := make([][]int, r.Terms.Segments), groupsOf(a.people, a.weight)
	for i, person := range a.people {
		members[person.segment] = append(members[person.segment], i)
	}
	for segment := range members {
		pick(d.choices, members[segment], people, d.quota(a, segment), d.allocation.Thresholds[segment])
	}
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
		_, err := s.playPath(ctx, trainingPaths+round, func(ctx context.Context, a *audience) ([]int, error) {
			d, err := s.decide(ctx, p, a)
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
