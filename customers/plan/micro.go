package plan

import (
	"context"
	"math"
	"math/rand/v2"
	"time"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/internal/budget"
	"github.com/habitcast/habitcast/internal/vec"
)

// exploration is a simulated run with contacts at random, from which the segment planner learns. The
// log itself would teach it that contacts go with good customers, which is only how they were aimed.
type exploration struct {
	*rules
	panel     *customers.Panel
	snapshots []snapshot
	choices   []int // the contact that followed each snapshot
}

func (s *study) explore(ctx context.Context, slow bool) (*exploration, error) {
	e, random := &exploration{rules: s.rules}, rand.New(rand.NewPCG(s.Seed, 1))
	// Half of the customers are left alone in each period, and the rest are shared among the channels.
	actions := 2 * len(s.Channels)
	run, err := s.playPath(ctx, explorationPath, func(ctx context.Context, a *audience) ([]int, error) {
		worth, err := a.panel.Worth(ctx, 1, false)
		if err != nil {
			return nil, err
		}
		e.panel = a.panel
		for _, p := range a.people {
			f, choice := newFeatures(len(a.panel.Events())), random.IntN(actions)
			f.observe(a.panel, p.customer, a.period*s.Days)
			if choice >= len(s.Channels) || p.blocked.Has(choice) {
				choice = noContact
			}
			e.snapshots = append(e.snapshots, snapshot{p.customer, a.period, p.segment, f, worth[p.customer], 0})
			e.choices = append(e.choices, choice)
		}
		return e.choices[len(e.choices)-len(a.people):], nil
	})
	for i := range e.snapshots {
		shot := &e.snapshots[i]
		later := run.earned[shot.period:]
		if !slow {
			later = later[:1]
		}
		for _, earned := range later {
			shot.target += earned[shot.customer] / float64(len(later))
		}
	}
	return e, err
}

// open lists the channels that may be planned on. An action is no contact, or one of these.
func (r *rules) open() (channels []int) {
	for channel := range r.Channels {
		if !r.Unproven.Has(channel) {
			channels = append(channels, channel)
		}
	}
	return channels
}

// follow traces every snapshot through its period, in up to seven steps.
func (e *exploration) follow(trees *forest) *chain {
	open := e.open()
	c, f := newChain(len(trees.Leaves), 1+len(open)), newFeatures(len(e.panel.Events()))
	for i, shot := range e.snapshots {
		from := trees.leafOf(shot.segment, shot.features)
		at := from
		c.switches.Row(from * (1 + len(open)))[from]++
		for k, channel := range open {
			copy(f, shot.features)
			f.addContacts(channel, 1)
			to := trees.leafOf(shot.segment, f)
			if c.switches.Row(from*(1+len(open)) + 1 + k)[to]++; channel == e.choices[i] {
				at = to
			}
		}
		steps, start := min(e.Days, 7), shot.period*e.Days
		for step := range steps {
			day := start + (step+1)*e.Days/steps
			f.observe(e.panel, shot.customer, day)
			next := trees.leafOf(e.Segments.of(e.panel, shot.customer, day), f)
			c.stay(at, next, float64(e.Days)/float64(steps))
			at = next
		}
	}
	return c
}

// revenues returns each period's micro-segments with their mean profit, by the segment that
// customers are in before the contact. One factor for each period carries the season.
func (e *exploration) revenues(trees *forest) [][]budget.Group {
	means := make([]budget.Group, len(trees.Leaves))
	for i := range means {
		means[i].Gains = make([]float64, len(e.Channels))
	}
	for _, shot := range e.snapshots {
		g := &means[trees.leafOf(shot.segment, shot.features)]
		g.Size, g.Base = g.Size+1, g.Base+shot.worth.Base
		vec.Axpy(g.Gains, 1, shot.worth.Gains)
	}
	earned, usual := make([]float64, e.periods()), make([]float64, e.periods())
	for _, shot := range e.snapshots {
		g := &means[trees.leafOf(shot.segment, shot.features)]
		earned[shot.period] += shot.worth.Base
		usual[shot.period] += g.Base / g.Size
	}
	groups := make([][]budget.Group, e.periods())
	for period := range groups {
		season := 1.0
		if earned[period]*usual[period] > 0 {
			season = earned[period] / usual[period]
		}
		for i, sums := range means {
			scale := season * e.Margin / max(sums.Size, 1)
			g := budget.Group{Segment: trees.Leaves[i].Segment, Base: scale * sums.Base, Gains: make([]float64, len(e.Channels)), Blocked: e.Unproven}
			vec.Axpy(g.Gains, scale, sums.Gains)
			groups[period] = append(groups[period], g)
		}
	}
	return groups
}

// planSegments fits the trees and solves the program over their leaves, unless that is done already.
func (s *study) planSegments(ctx context.Context) error {
	if s.targeting != nil {
		return nil
	}
	settings := s.scenario.MicroSegments
	e, err := s.explore(ctx, settings.Switching == "slow")
	if err != nil {
		return err
	}
	firstFeature := 0
	if !valueOr(settings.PastContacts, true) {
		firstFeature = len(s.Channels) * len(featureWindows)
	}
	t := &targeting{Trees: growForest(e.snapshots, s.Terms.Segments, valueOr(settings.Depth, 4), firstFeature, len(newFeatures(len(e.panel.Events()))))}
	if leaves := len(t.Trees.Leaves); leaves > MaxMicroSegments {
		return s.scenario.errorAt("micro_segments", "the trees have %d leaves, and the limit is %d; lower the depth", leaves, MaxMicroSegments)
	}
	problem := s.problem(moment{}, e.revenues(&t.Trees))
	problem.Discount = s.discountFactor(valueOr(settings.Discount, s.scenario.Discount))
	problem.Flow = &budget.Flow{Transitions: e.follow(&t.Trees).transitions(float64(s.Days))}
	first, profit := problem.Groups[0], 0.0
	for leaf, size := range s.leafSizes(ctx, t) {
		first[leaf].Size = size
		profit += size * math.Abs(first[leaf].Base)
	}
	// η = ρ m / √(1 + n), in units of a customer's mean profit in a period, so that the currency does not matter.
	for _, g := range first {
		problem.Flow.Penalties = append(problem.Flow.Penalties, valueOr(settings.Relaxation, 1000)*profit/math.Sqrt(1+g.Size))
	}
	began := time.Now()
	allocation, err := problem.Solve(ctx)
	if err != nil {
		return err
	}
	s.targeting, s.segmented, s.solving = t, allocation, time.Since(began)
	t.Targets = s.targets(problem, allocation)
	s.task.Advance(1)
	return nil
}

// leafSizes shares out each segment's customers among its leaves as the panel's are, or evenly if it has none.
func (s *study) leafSizes(ctx context.Context, t *targeting) []float64 {
	a, sizes := s.audience(s.panel, moment{}, 1), make([]float64, len(t.Trees.Leaves))
	_ = t.observe(ctx, s.rules, a) // It cannot fail.
	for _, p := range a.people {
		sizes[p.leaf]++
	}
	for segment, root := range t.Trees.Roots {
		leaves := sizes[t.Trees.Nodes[root].First:t.Trees.Nodes[root].End]
		for leaf, size := range apportion(s.everyone.bySegment[segment], leaves) {
			leaves[leaf] = float64(size)
		}
	}
	return sizes
}

// targets applies the optimum's shares of actions to the customers that the flow really brings, so
// that none are invented by its slack.
func (r *rules) targets(problem *budget.Problem, allocation *budget.Allocation) (targets [][][]float64) {
	var sizes []float64
	for _, g := range problem.Groups[0] {
		sizes = append(sizes, g.Size)
	}
	order := append([]int{len(r.Channels)}, r.open()...)
	for _, leaves := range allocation.Actions {
		period, taken := make([][]float64, len(leaves)), make([]float64, 0, len(leaves)*len(order))
		for leaf, actions := range leaves {
			period[leaf] = make([]float64, len(actions))
			if total := vec.Sum(actions); total > 1e-6*sizes[leaf] {
				vec.Axpy(period[leaf], sizes[leaf]/total, actions)
			} else {
				period[leaf][len(r.Channels)] = sizes[leaf]
			}
			for _, action := range order {
				taken = append(taken, period[leaf][action])
			}
		}
		targets, sizes = append(targets, period), make([]float64, len(leaves))
		vec.AddMatTVec(sizes, problem.Flow.Transitions, taken)
	}
	return targets
}
