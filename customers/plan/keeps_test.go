package plan

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// terms are the parts of a random scenario, which the test checks without the package's own arithmetic.
type terms struct {
	tier, cap                          int
	total, floor, gold, weekly, change float64
	planner                            Planner
}

func (c terms) text(excluded string) string {
	return fmt.Sprintf(`
periods: 4
channels: {email: {cost: 0.05}, catalog: {cost: 1, tiers: [{above: %d, cost: 1.75}]}}
segments: [{name: gold, spend: {min: 70%%}}]
budgets:
  - {max: %g}
  - {channels: [catalog], segments: [other], min: %g}
  - {segments: [gold], max: %g}
  - {channels: [email], per: 1w, min: %g}
changes: [{channels: [catalog], max: %g}]
caps: [{channels: [catalog], max: %d, per: 3w}]
do_not_contact: [%s]
control: 10%%
planner: %s
micro_segments: {depth: 2}`, c.tier, c.total, c.floor, c.gold, c.weekly, c.change, c.cap, excluded, c.planner)
}

// week holds the contacts of one period, by segment and channel.
type week map[[2]string]float64

func (c terms) check(t *testing.T, what string, weeks []week) {
	t.Helper()
	var total, floor, gold, before float64
	for i, w := range weeks {
		catalogs, emails := w[[2]string{"gold", "catalog"}]+w[[2]string{"other", "catalog"}], w[[2]string{"gold", "email"}]+w[[2]string{"other", "email"}]
		bill := catalogs + 0.75*max(0, catalogs-float64(c.tier))
		total += bill + 0.05*emails
		floor += bill * w[[2]string{"other", "catalog"}] / max(catalogs, 1)
		gold += bill*w[[2]string{"gold", "catalog"}]/max(catalogs, 1) + 0.05*w[[2]string{"gold", "email"}]
		if 0.05*emails < c.weekly-1e-9 || i > 0 && math.Abs(bill-before) > c.change {
			t.Errorf("%s, week %d: %v emails, and catalogs for %v after %v", what, i+1, emails, bill, before)
		}
		before = bill
	}
	if total > c.total+1e-9 || floor < c.floor-1e-9 || gold > c.gold+1e-9 {
		t.Errorf("%s spends %v in all, %v on the floor and %v on gold", what, total, floor, gold)
	}
}

func TestEveryPlanKeepsItsScenario(t *testing.T) {
	t.Parallel()
	s := sharedShop()
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 0))
		c := terms{
			tier: 5 + random.IntN(30), cap: 1 + random.IntN(2), total: 120 + 200*random.Float64(), floor: 90 * random.Float64(),
			gold: 60 * random.Float64(), weekly: 3 * random.Float64(), change: 4 + 10*random.Float64(), planner: []Planner{ByCustomer, BySegment}[seed%2],
		}
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			t.Parallel()
			excluded := s.log.Users[seed]
			p := must(s.plan(c.text(excluded)))
			planned, sent := []week{{}, {}, {}, {}}, []week{{}, {}, {}, {}}
			for _, line := range p.Lines() {
				planned[line.Period-1][[2]string{line.Segment, line.Channel}] = float64(line.Contacts)
			}
			c.check(t, "the plan", planned)

			_, weeks := s.follow(p)
			spared, catalogs := append(must(p.Control(s.log)), excluded), map[string][]int{}
			for i, assignment := range weeks {
				for k, contact := range assignment.Contacts {
					if sent[i][[2]string{contact.Segment, contact.Channel}]++; contact.Channel == "catalog" {
						catalogs[contact.User] = append(catalogs[contact.User], i)
					}
					had := catalogs[contact.User]
					if slices.Contains(spared, contact.User) || k > 0 && assignment.Contacts[k-1].User >= contact.User ||
						len(had) > c.cap && had[len(had)-1]-had[len(had)-1-c.cap] < 3 {
						t.Errorf("week %d: %+v, with catalogs in the weeks %v", i+1, contact, had)
					}
				}
			}
			c.check(t, "what was sent", sent)
		})
	}
}
