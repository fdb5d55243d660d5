package plan

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/internal/budget"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// Simulations are numbered. The first few judge policies, each in a world of its own drawn from the
// uncertainty of the effects. The others teach the planners, in the world that was estimated.
const (
	judgedPaths     = 12
	explorationPath = judgedPaths
	curvePath       = explorationPath + 1
	trainingPaths   = curvePath + 1

	judgedCustomers = 1500
	taughtCustomers = 3000
	// panelCustomers are those that all samples are taken from.
	panelCustomers = 24_000
)

func (s *study) drawSamples(ctx context.Context, everyone *customers.Population) (err error) {
	if s.panel, err = everyone.Draw(ctx, panelCustomers); err != nil {
		return err
	}
	worth, err := s.panel.Worth(ctx, s.periods(), false)
	if err != nil {
		return err
	}
	for i := range worth {
		s.ranked = append(s.ranked, i)
	}
	slices.SortFunc(s.ranked, func(a, b int) int { return cmp.Or(cmp.Compare(worth[a].Base, worth[b].Base), a-b) })
	judged, random := shard.NewBuilder[*customers.Panel](ctx), rand.New(rand.NewPCG(s.Seed, 0))
	var worlds [2]*customers.Model
	for path := range judgedPaths {
		if path%len(worlds) == 0 {
			worlds = s.causes.Draw(random)
		}
		sample, err := s.sample(ctx, judgedCustomers, (float64(path)+0.5)/judgedPaths, worlds[path%len(worlds)], path)
		if err == nil {
			err = judged.Add(sample)
		}
		if err != nil {
			return err
		}
	}
	s.judged, err = judged.Set()
	return err
}

// sample takes customers at even steps through their ranking, from an offset within the first step.
func (s *study) sample(ctx context.Context, size int, offset float64, world *customers.Model, path int) (*customers.Panel, error) {
	chosen := make([]int, min(size, len(s.ranked)))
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

// conduct is a policy, or without one no contact at all, or else contacts that go on as lately.
type conduct struct {
	policy   policy
	asLately bool
}

func (r *rules) following(c conduct) chooser {
	if c.asLately {
		return nil
	}
	return func(ctx context.Context, a *audience) ([]int, error) {
		if c.policy == nil {
			return nil, nil
		}
		d, err := r.decide(ctx, c.policy, a)
		if err != nil {
			return nil, err
		}
		return d.choices, nil
	}
}

// play simulates the whole plan in closed loop: each period's choice sees what the last one led to.
// The sample stands for so many customers.
func (r *rules) play(ctx context.Context, sample *customers.Panel, customers int, choose chooser) (*run, error) {
	result, weight := &run{contacts: r.Terms.NewGrid()}, float64(customers)/float64(sample.Len())
	for period := range r.periods() {
		earned, err := step(ctx, r.audience(sample, moment{period, result.contacts}, weight), choose)
		if err != nil {
			return nil, err
		}
		r.tally(result.contacts[period:period+1], sample, period*r.Days, weight)
		revenue, spend := weight*vec.Sum(earned), r.Terms.Spend(result.contacts, period)
		result.revenue, result.spend, result.earned = append(result.revenue, revenue), append(result.spend, spend), append(result.earned, earned)
		result.profit += math.Pow(r.Terms.Discount, float64(period)) * (r.Margin*revenue - spend)
	}
	return result, nil
}

func step(ctx context.Context, a *audience, choose chooser) ([]float64, error) {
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

// playPath plays one of the simulations that teach.
func (s *study) playPath(ctx context.Context, path int, choose chooser) (*run, error) {
	sample, err := s.sample(ctx, taughtCustomers, 0.5, s.causes.Model, path)
	if err != nil {
		return nil, err
	}
	return s.play(ctx, sample, s.customers, choose)
}

type playPass struct {
	rules     *rules
	conduct   conduct
	customers int
}

// Run implements shard.Pass.
func (p playPass) Run(ctx context.Context, sample *customers.Panel) (*run, error) {
	r, err := p.rules.play(ctx, sample.Clone(), p.customers, p.rules.following(p.conduct))
	if err == nil {
		r.earned = nil
	}
	return r, err
}

// judge plays a conduct in every world.
func (s *study) judge(ctx context.Context, c conduct) (runs []*run, err error) {
	err = shard.Fold(ctx, s.judged, playPass{s.rules, c, s.customers}, func(r *run) {
		runs = append(runs, r)
		s.task.Advance(1)
	})
	return runs, err
}
