package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/budget"
	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// study is a scenario set against a model and a log: what both planners and all simulations share.
type study struct {
	*rules
	scenario *Scenario
	causes   *customers.Causes
	panel    *customers.Panel
	everyone *audience // at the start
	ranked   []int     // the panel's customers, by expected revenue
	worlds   []*customers.Model
	task     *progress.Task
	notes    []string

	// These are the segment planner's policy and the optimum of its program, once it has run.
	targeting *targeting
	segmented *budget.Allocation
	solving   time.Duration
}

// startOf returns a scenario's first day.
func startOf(scenario *Scenario, log *events.Log) (Date, error) {
	if log.Len() == 0 {
		return "", errors.New("the log has no events")
	}
	return cmp.Or(scenario.Start, dayAfter(log)), nil
}

func dayAfter(log *events.Log) Date {
	return dateOf(time.UnixMicro(slices.Max(log.Times)).In(log.Location)).plus(1)
}

// estimate checks scenarios against a model, and refits it for their start.
func estimate(ctx context.Context, model *customers.Model, log *events.Log, scenarios ...*Scenario) (*customers.Causes, error) {
	summary := model.Summary()
	var responses []string
	for _, response := range summary.Responses {
		responses = append(responses, response.Event)
	}
	for _, scenario := range scenarios {
		if err := scenario.checkAgainst(responses, summary.Stimuli); err != nil {
			return nil, err
		}
	}
	start, err := startOf(scenarios[0], log)
	if err != nil {
		return nil, err
	}
	return model.Causes(ctx, log, start.Time(log.Location))
}

func newStudy(ctx context.Context, causes *customers.Causes, log *events.Log, scenario *Scenario, seed uint64) (*study, error) {
	start, err := startOf(scenario, log)
	if err != nil {
		return nil, err
	}
	s := &study{rules: newRules(scenario, start, seed), scenario: scenario, causes: causes}
	if s.panel, err = s.rules.panel(ctx, causes.Model, log, 0); err != nil {
		return nil, err
	}
	s.notes = s.panel.Notes()
	for _, obstacle := range causes.NotEstimable {
		if channel := slices.Index(s.Channels, obstacle.Stimulus); channel >= 0 {
			s.Unproven |= 1 << channel
			s.notes = append(s.notes, fmt.Sprintf("%s is left out of the plan, as its effect is not estimable: %s", obstacle.Stimulus, obstacle.Reason))
		}
	}
	s.Segments = newSegmentation(scenario, s.panel)
	if s.everyone = s.audience(s.panel, 0, 1, nil); len(s.everyone.people) == 0 {
		return nil, scenario.errorAt("do_not_contact", "nobody is left to contact")
	}
	if err := s.addLimits(scenario, s.panel); err != nil {
		return nil, err
	}
	s.addCapTotals(len(s.everyone.people))
	for random := rand.New(rand.NewPCG(seed, 0)); len(s.worlds) < judgedPaths; {
		pair := causes.Draw(random)
		s.worlds = append(s.worlds, pair[:]...)
	}
	return s, s.rank(ctx)
}

func (s *study) rank(ctx context.Context) error {
	worth, err := s.panel.Worth(ctx, s.periods(), false)
	s.ranked = make([]int, len(worth))
	for i := range s.ranked {
		s.ranked[i] = i
	}
	slices.SortFunc(s.ranked, func(a, b int) int { return cmp.Or(cmp.Compare(worth[a].Base, worth[b].Base), a-b) })
	return err
}

// Simulations are numbered. The first few judge policies, each in a world of its own drawn from the
// uncertainty of the effects. The others teach the planners, in the world that was estimated.
const (
	judgedPaths     = 12
	explorationPath = judgedPaths
	curvePath       = explorationPath + 1
	trainingPaths   = curvePath + 1

	judgedCustomers = 1500
	taughtCustomers = 3000
)

// sample takes customers at even steps through their ranking, from a place that differs by path.
func (s *study) sample(ctx context.Context, path int) (*customers.Panel, error) {
	size, world := taughtCustomers, s.causes.Model
	if path < judgedPaths {
		size, world = judgedCustomers, s.worlds[path]
	}
	chosen := make([]int, min(size, len(s.ranked)))
	offset := 0.5
	if path < judgedPaths {
		offset = (float64(path) + 0.5) / judgedPaths
	}
	for i := range chosen {
		chosen[i] = s.ranked[int((float64(i)+offset)*float64(len(s.ranked))/float64(len(chosen)))]
	}
	slices.Sort(chosen)
	return s.panel.Sample(ctx, chosen, world, path)
}

// run is one simulation of a policy, scaled to all customers.
type run struct {
	contacts       budget.Grid
	revenue, spend []float64 // by period
	profit         float64
	earned         [][]float64 // by period and simulated customer
}

// chooser returns a channel, or noContact, for each person. A nil chooser goes on as lately.
type chooser func(context.Context, *audience) ([]int, error)

func (r *rules) following(p policy) chooser {
	return func(ctx context.Context, a *audience) ([]int, error) {
		d, err := p.decide(ctx, r, a)
		if err != nil {
			return nil, err
		}
		return d.choices, nil
	}
}

func contactNobody(context.Context, *audience) ([]int, error) { return nil, nil }

// play simulates the whole plan in closed loop: each period's choice sees what the last one led to.
func (s *study) play(ctx context.Context, path int, choose chooser) (*run, error) {
	panel, err := s.sample(ctx, path)
	if err != nil {
		return nil, err
	}
	result, weight := &run{contacts: s.Terms.NewGrid()}, float64(s.panel.Len())/float64(panel.Len())
	for period := range s.periods() {
		earned, err := s.step(ctx, s.audience(panel, period, weight, result.contacts), choose)
		if err != nil {
			return nil, err
		}
		s.tally(result.contacts[period:period+1], panel, period*s.Days, weight)
		revenue, spend := weight*vec.Sum(earned), s.Terms.Spend(result.contacts, period)
		result.revenue, result.spend, result.earned = append(result.revenue, revenue), append(result.spend, spend), append(result.earned, earned)
		result.profit += math.Pow(s.Terms.Discount, float64(period)) * (s.Margin*revenue - spend)
	}
	return result, nil
}

func (s *study) step(ctx context.Context, a *audience, choose chooser) ([]float64, error) {
	if choose == nil {
		return a.panel.StepAsLately(ctx)
	}
	choices, err := choose(ctx, a)
	if err != nil {
		return nil, err
	}
	channels := slices.Repeat([]int{noContact}, a.panel.Len())
	for i, choice := range choices {
		channels[a.people[i].customer] = choice
	}
	return a.panel.Step(ctx, channels)
}

// judge plays a policy in every world.
func (s *study) judge(ctx context.Context, choose chooser) (runs []*run, err error) {
	play := shard.Func[shard.Range, *run](func(ctx context.Context, paths shard.Range) (*run, error) { return s.play(ctx, paths.From, choose) })
	err = shard.Fold(ctx, shard.Ranges(judgedPaths, 1), play, func(r *run) {
		r.earned, runs = nil, append(runs, r)
		s.task.Advance(1)
	})
	return runs, err
}
