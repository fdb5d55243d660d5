// Package plan decides whom to contact, on which channel and when, within budgets.
//
// Make turns a customers.Model, a log and a Scenario into a Plan. Plan.Assign gives each period's
// contacts from the newest log, and Plan.Lift measures what they earned. Compare sets scenarios
// beside each other.
package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/budget"
	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
)

// Options are the settings of Make and Compare. The zero value is the recommended setting.
type Options struct {
	// Seed starts the simulations, and draws the control group.
	Seed uint64
	// Curve has Make also simulate smaller and larger budgets, for Summary.Curve.
	Curve bool
	// Export, if set, is called by Make with the segment planner's program, even if its budgets conflict.
	Export func(Program) error
}

// Program is the segment planner's linear program.
type Program struct {
	// WriteMPS writes it in free MPS format, to be maximised.
	WriteMPS func(io.Writer) error
	// Objective is its optimum, if it is Feasible.
	Objective float64
	Feasible  bool
	// Took is the time in which it was built and solved.
	Took time.Duration
}

// Plan is a budget for each period, segment and channel, with a way to choose the customers.
// It is immutable, and safe for concurrent use.
type Plan struct {
	stored stored
	model  *customers.Model
}

// Make plans a scenario. Its error is a *ScenarioError for a fault in the scenario, and a
// *ConflictError for minimums that cannot be met.
func Make(ctx context.Context, model *customers.Model, data events.Data, scenario *Scenario, options Options) (*Plan, error) {
	log := data.InParts()
	causes, err := estimate(ctx, model, log, scenario)
	if err != nil {
		return nil, err
	}
	defer shard.Cool(ctx)() // The simulated customers need the memory more.
	return makeWith(ctx, causes, log, scenario, options)
}

func makeWith(ctx context.Context, causes *customers.Causes, log *events.Parted, scenario *Scenario, options Options) (*Plan, error) {
	s, err := newStudy(ctx, causes, log, scenario, options.Seed)
	if err != nil {
		return nil, err
	}
	steps := 2 * judgedPaths
	if options.Curve {
		steps += len(curveFactors)
	}
	candidates, err := s.propose(ctx, steps, options.Export)
	if err != nil {
		return nil, err
	}
	base, err := s.baselines(ctx)
	if err != nil {
		return nil, err
	}
	chosen := candidates[0]
	p := &Plan{stored{Rules: *s.rules, Contacts: chosen.contacts, Summary: s.summarise(candidates, base)}, causes.Model}
	p.stored.Pricing, _ = chosen.policy.(*pricing)
	p.stored.Targeting, _ = chosen.policy.(*targeting)
	if options.Curve {
		p.stored.Summary.Curve, err = s.curve(ctx, p.stored.Summary.Spend)
	}
	return p, err
}

// candidate is one planner's plan.
type candidate struct {
	planner Planner
	policy  policy
	// decision is the first period's, with its view of all later ones.
	*decision
	// priced is the allocation whose shadow prices are in profit.
	priced *budget.Allocation
	runs   []*run
}

func (c candidate) profit() (sum float64) {
	for _, r := range c.runs {
		sum += r.profit
	}
	return sum
}

// propose returns the planners' plans, the one to follow first. moreSteps are those that the caller will add to the task.
func (s *study) propose(ctx context.Context, moreSteps int, export func(Program) error) (candidates []candidate, err error) {
	planners := []Planner{ByCustomer, BySegment}
	if s.scenario.Planner == ByCustomer || s.scenario.Planner == BySegment {
		planners = []Planner{s.scenario.Planner}
	}
	for _, planner := range planners {
		moreSteps += judgedPaths + map[Planner]int{ByCustomer: trainingRounds, BySegment: 1}[planner]
	}
	s.task = progress.Start(ctx, "planning", moreSteps)
	if export != nil {
		if err = s.planSegments(ctx); err == nil {
			err = export(Program{s.segmented.Program.WriteMPS, s.segmented.Solution.Objective, s.segmented.Conflict == nil, s.solving})
		}
		if err != nil {
			return nil, err
		}
	}
	if err := s.checkBudgets(ctx); err != nil {
		return nil, err
	}
	for _, planner := range planners {
		c, err := s.candidate(ctx, planner)
		if _, conflicts := errors.AsType[*ConflictError](err); conflicts && candidates != nil {
			s.notes = append(s.notes, fmt.Sprintf("the %s planner found no plan: %v", planner, err))
			continue
		} else if err != nil {
			return nil, err
		}
		candidates = append(candidates, c)
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.profit(), a.profit()) })
	return candidates, nil
}

// checkBudgets finds conflicts before any simulation, as if every segment held all the customers.
func (s *study) checkBudgets(ctx context.Context) error {
	groups := make([]budget.Group, s.Terms.Segments)
	for segment := range groups {
		groups[segment] = budget.Group{Segment: segment, Size: float64(s.everyone.reachable()), Gains: make([]float64, len(s.Channels)), Blocked: s.Unproven}
	}
	allocation, err := s.problem(moment{}, slices.Repeat([][]budget.Group{groups}, s.periods())).Solve(ctx)
	if err == nil && allocation.Conflict != nil {
		return newConflictError(allocation.Conflict, tooFewCustomers)
	}
	return err
}

func (s *study) candidate(ctx context.Context, planner Planner) (c candidate, err error) {
	if c.planner = planner; planner == ByCustomer {
		c.policy, err = s.trainPricing(ctx)
	} else {
		err = s.planSegments(ctx)
		c.policy, c.priced = s.targeting, s.segmented
	}
	if err != nil {
		return c, err
	}
	if c.decision, err = c.policy.allocate(ctx, s.rules, moment{}, s.everyone.groups); err != nil {
		return c, err
	}
	if conflict := c.allocation.Conflict; conflict != nil {
		return c, newConflictError(conflict, tooFewCustomers)
	}
	if c.broken != nil {
		return c, newRoundingError(&s.Terms, c.broken, c.contacts)
	}
	c.priced = cmp.Or(c.priced, c.allocation)
	c.runs, err = s.judge(ctx, conduct{policy: c.policy})
	return c, err
}

func (s *study) baselines(ctx context.Context) (b baselines, err error) {
	if b.none, err = s.judge(ctx, conduct{}); err == nil {
		b.practice, err = s.judge(ctx, conduct{asLately: true})
	}
	return b, err
}

var curveFactors = []float64{0.25, 0.5, 1, 1.5, 2.5}

// curve simulates the customer planner, at an even pace, with the total and every budget scaled.
// Minimums only ever shrink.
func (s *study) curve(ctx context.Context, spend float64) ([]CurvePoint, error) {
	none, err := s.playPath(ctx, curvePath, s.following(conduct{}))
	if err != nil {
		return nil, err
	}
	points := []CurvePoint{{}}
	for _, factor := range curveFactors {
		scaled, total := *s.rules, s.scope("", nil, nil)
		total.Weights, total.Bound = ones(s.periods()), spend
		scaled.Terms.Limits = append(slices.Clone(s.Terms.Limits), total)
		for i := range scaled.Terms.Limits {
			if l := &scaled.Terms.Limits[i]; !l.Counts && (factor < 1 || !l.Floor || l.Bound < 0) {
				l.Bound *= factor
			}
		}
		r, err := s.playPath(ctx, curvePath, scaled.following(conduct{policy: new(pricing)}))
		if err != nil {
			return nil, err
		}
		points = append(points, CurvePoint{Budget: factor * spend, Gain: r.profit - none.profit})
		s.task.Advance(1)
	}
	return points, nil
}
