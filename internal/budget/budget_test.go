package budget_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/habitcast/habitcast/internal/budget"
	"github.com/habitcast/habitcast/internal/property"
	"github.com/habitcast/habitcast/internal/simulated/budgets"
	"github.com/habitcast/habitcast/internal/vec"
)

// trueValue works out a limit's sum apart from the package: tier by tier, shared out by contacts.
func trueValue(p *budget.Problem, l budget.Limit, contacts budget.Grid) (value float64) {
	for i, weight := range l.Weights {
		for channel, tariff := range p.Tariffs[l.First+i] {
			var all, own, bill, cheaper float64
			for segment, cells := range contacts[l.First+i] {
				if all += cells[channel]; l.Segments.Has(segment) && l.Channels.Has(channel) {
					own += cells[channel]
				}
			}
			for _, tier := range tariff {
				bill, cheaper = bill+max(0, all-tier.Above)*(tier.Cost-cheaper), tier.Cost
			}
			value += weight * bill * own / max(all, 1)
		}
	}
	return value
}

func randomProblem(t *rapid.T) (*budget.Problem, *rand.Rand) {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	shape := budgets.RandomShape(random)
	shape.Flow = false
	return budgets.New(random, shape), random
}

func solve(t rapid.TB, p *budget.Problem) *budget.Allocation {
	allocation, err := p.Solve(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	return allocation
}

func TestWholeContactsKeepEveryLimitOnTrueCosts(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		p, _ := randomProblem(t)
		allocation := solve(t, p)
		contacts, broken := allocation.Round()
		// With a handful of customers a floor and a ceiling may lie one contact apart. The search may
		// then give up, but must say so.
		if tiny := p.Groups[0][0].Size < 1000; allocation.Conflict != nil || broken != nil && !tiny {
			t.Fatalf("limits that can be kept were refused: %+v, %+v", allocation.Conflict, broken)
		}
		for _, l := range p.Limits {
			over := (trueValue(p, l, contacts) - l.Bound) / (1 + math.Abs(l.Bound))
			if broken == nil && (l.Floor && over < -1e-9 || !l.Floor && over > 1e-9) {
				t.Fatalf("%+v is broken: %v", l, trueValue(p, l, contacts))
			}
		}
		checkWholeAndAvailable(t, p, contacts)
	})
}

func checkWholeAndAvailable(t *rapid.T, p *budget.Problem, contacts budget.Grid) {
	for period, groups := range p.Groups {
		free := make([]float64, p.Segments)
		for _, group := range groups {
			free[group.Segment] += group.Size
		}
		for segment, cells := range contacts[period] {
			if low, _ := vec.Bounds(cells); low < 0 || vec.Sum(cells) > free[segment] || vec.Sum(cells) != math.Round(vec.Sum(cells)) {
				t.Fatalf("%v contacts for %v customers", cells, free[segment])
			}
		}
	}
}

func TestNoPastLetsTheNextPeriodPassACeiling(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		p, random := randomProblem(t)
		p.From, p.Past = random.IntN(p.Periods()), p.NewGrid()
		for period := range p.From {
			group := p.Groups[period][0]
			p.Past[period][group.Segment][random.IntN(p.Channels())] = math.Floor(3 * group.Size * random.Float64())
		}
		p.Groups = p.Groups[p.From:]
		contacts, _ := solve(t, p).Round()
		copy(contacts[p.From+1:], p.NewGrid())
		for _, l := range p.Limits {
			if allowed := max(l.Bound, trueValue(p, l, p.Past)); !l.Floor && l.First+len(l.Weights) > p.From && trueValue(p, l, contacts) > allowed+1e-9*(1+allowed) {
				t.Fatalf("%+v is broken: %v", l, trueValue(p, l, contacts))
			}
		}
	})
}

// twoGroups has 100 customers who gain 3 from a contact, and 100 who gain 0.5. The first 120
// contacts cost 1, and the rest 2.
func twoGroups() *budget.Problem {
	return &budget.Problem{
		Segments: 1, Discount: 1, Tariffs: [][]budget.Tariff{{{{Cost: 1}, {Above: 120, Cost: 2}}}},
		Groups: [][]budget.Group{{{Size: 100, Gains: []float64{3}}, {Size: 100, Gains: []float64{0.5}}}},
	}
}

func TestContactsAndShadowPrices(t *testing.T) {
	for _, c := range []struct {
		floor                  bool
		bound, contacts, price float64
	}{{false, 60, 60, 2}, {false, 500, 100, 0}, {true, 110, 110, -0.5}, {true, 180, 150, -0.75}} {
		p := twoGroups()
		p.Limits = []budget.Limit{{Floor: c.floor, Bound: c.bound, Weights: []float64{1}, Segments: 1, Channels: 1}}
		allocation := solve(t, p)
		if contacts, _ := allocation.Round(); contacts[0][0][0] != c.contacts || math.Abs(allocation.Prices[0]-c.price) > 1e-6 {
			t.Errorf("%+v: %v contacts at a price of %v", c, contacts, allocation.Prices)
		}
	}
}

func TestConflictsAreNamed(t *testing.T) {
	p := twoGroups()
	p.Limits = []budget.Limit{{Name: "loose", Bound: 1000, Weights: []float64{1}, Segments: 1, Channels: 1}}
	budgets.AddConflict(p, 150, 40)
	c := solve(t, p).Conflict
	if c == nil || len(c.Floors) != 1 || len(c.Ceilings) != 1 || c.Ceilings[0].Name != "ceiling" || math.Abs(c.Shortfall-40) > 1e-4 {
		t.Errorf("the conflict is %+v", c)
	}
	p = twoGroups()
	budgets.AddConflict(p, 300, 0) // contacting everyone costs 280
	if c = solve(t, p).Conflict; c == nil || c.Ceilings != nil || math.Abs(c.Shortfall-20) > 1e-4 {
		t.Errorf("with too few customers, the conflict is %+v", c)
	}
}

func TestFlowValuesWhereAContactLeads(t *testing.T) {
	// A contact costs 1 and turns a customer who earns 0 a period into one who earns 3.
	groups := []budget.Group{{Size: 10, Gains: []float64{0}}, {Base: 3, Gains: []float64{0}}}
	tariffs := []budget.Tariff{{{Cost: 1}}}
	p := &budget.Problem{
		Segments: 1, Discount: 1, Tariffs: [][]budget.Tariff{tariffs, tariffs},
		Groups: [][]budget.Group{groups, groups},
		Flow:   &budget.Flow{Transitions: vec.View(4, 2, []float64{1, 0, 0, 1, 0, 1, 0, 1}), Penalties: []float64{100, 100}},
	}
	if a := solve(t, p); math.Abs(a.Solution.Objective-20) > 1e-6 || a.Slack > 1e-6 {
		t.Errorf("the objective is %v, with a slack of %v", a.Solution.Objective, a.Slack)
	}
	p.Flow.Penalties = []float64{0.1, 0.1}
	if a := solve(t, p); math.Abs(a.Slack-10) > 1e-6 {
		t.Errorf("cheap slack moved %v customers", a.Slack)
	}
}
