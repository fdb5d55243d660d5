package plan

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/habitcast/habitcast/internal/budget"
	"github.com/habitcast/habitcast/internal/vec"
)

func TestFaultsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "s.yaml",
		"- 1":                                   "line 1: expected keys",
		"periods: 2.5":                          "line 1: periods must be a whole number",
		"periods: 4":                            "name at least one channel",
		"periods: 4\nchannels: {email: 0.05}":   "line 2: expected keys with values here, as in {cost: ...}",
		"periods: 4\nchannels: {email: {}}":     "line 2: give the cost",
		basics + "budget: []":                   `line 3: unknown key "budget"; the keys here are: name, start,`,
		basics + "budgets:\n  - {maximum: 3}":   `line 4: unknown key "maximum"`,
		basics + "budgets: {max: 3}":            "line 3: budgets must be a list",
		basics + "budgets:\n  - max: 1,000":     `line 4: "1,000" is no number`,
		basics + "budgets: [{max: -1}]":         "line 3: a budget lies from 0",
		basics + "budgets: [{max: 1, per: 3d}]": "multiple of the period, 1w",
		basics + "budgets:\n- max: 1\n  channels:\n  - email\n  - post":      `line 7: unknown channel "post"; the known ones are: catalog, email, fax`,
		basics + "budgets: [{max: 1, segments: [gold]}]":                     `unknown segment "gold"; the known ones are: all`,
		basics + "start: 01/07/2024":                                         `line 3: "01/07/2024" is no date`,
		basics + "period: 36h":                                               `line 3: "36h" is no duration`,
		basics + "margin: 40":                                                "line 3: the margin",
		basics + "periods: 5":                                                "line 3",
		basics + "segments: [{name: a}, {name: b}]":                          "takes everyone",
		"periods: 4\nchannels: {a: {cost: 2, tiers: [{above: 5, cost: 1}]}}": "may not cost less",
	} {
		if _, err := ReadScenario(strings.NewReader(text), "s.yaml"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestSeasonsDatesAndPercentiles(t *testing.T) {
	s := sharedShop()
	start := dateOf(s.market.Today())
	scenario := scenarioOf(strings.NewReplacer("SECOND", string(start.plus(7)), "THIRD", string(start.plus(14))).Replace(`
periods: 4
discount: 10%
channels: {catalog: {cost: 1, seasons: [{from: THIRD, cost: 2}]}}
segments: [{name: gold, spend: {min: 90%}}, {name: lapsed, recency: {min: 10w}}]
budgets: [{from: SECOND, to: THIRD, max: 50%}]`))
	study := must(newStudy(t.Context(), s.causes, s.log.InParts(), scenario, 0))
	sent := make([]float64, 4) // in each of the last four weeks
	for row, at := range s.log.Times {
		if week := 3 - int((s.market.Today().UnixMicro()-1-at)/(7*24*3600e6)); week >= 0 && s.log.Kinds[s.log.KindOf[row]] == "catalog" {
			sent[week]++
		}
	}
	l, gold := study.Terms.Limits[0], slices.DeleteFunc(slices.Clone(study.audience(study.panel, moment{}, 1).people), func(p person) bool { return p.segment != 0 })
	if want := 0.5 * 2 * vec.Dot(sent, []float64{1, 1, 2, 2}) / 4; l.First != 1 || len(l.Weights) != 2 || math.Abs(l.Bound-want) > 1e-9 {
		t.Errorf("the budget is %+v, and should be %v", l, want)
	}
	if len(gold) != len(s.log.Users)/10 || study.Segments.describe(1) != "days since a sale ≥ 70" || math.Abs(math.Pow(study.Terms.Discount, -365.25/7)-1.1) > 1e-9 {
		t.Errorf("%d are gold, the lapsed are %q, and the discount is %v", len(gold), study.Segments.describe(1), study.Terms.Discount)
	}
}

func TestPickNearsTheBestAssignment(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	groups, people := make([]budget.Group, 300), make([]int, 300)
	for i := range groups {
		worth := random.ExpFloat64()
		people[i], groups[i] = i, budget.Group{Size: 1, Gains: []float64{worth * random.Float64(), 3 * worth * random.Float64()}, Blocked: budget.Set(random.IntN(8) / 7 * 2)}
	}
	problem := budget.Problem{Groups: [][]budget.Group{groups}, Segments: 1, Discount: 1, Tariffs: [][]budget.Tariff{{{{}}, {{}}}}}
	counts := []float64{120, 50}
	for channel, count := range counts {
		problem.Limits = append(problem.Limits, budget.Limit{Bound: count, Counts: true, Weights: ones(1), Segments: 1, Channels: 1 << channel})
	}
	best, choices, total := must(problem.Solve(t.Context())).Solution.Objective, slices.Repeat([]int{noContact}, 300), 0.0
	pick(choices, people, groups, slices.Clone(counts), []float64{0, 0})
	for i, channel := range choices {
		if channel != noContact && !groups[i].Blocked.Has(channel) {
			total, counts[channel] = total+groups[i].Gains[channel], counts[channel]-1
		}
	}
	if total < 0.999*best || counts[0] != 0 || counts[1] != 0 {
		t.Errorf("the picks gain %v of %v, and leave %v", total, best, counts)
	}
}

func TestKneserNey(t *testing.T) {
	// Of the counts, four are 1, two are 2, one is 3 and one is 4: the discounts are 0.5, 1.25 and 1.
	jumps := vec.View(4, 4, []float64{0, 1, 3, 0, 1, 0, 2, 4, 1, 2, 0, 0, 0, 0, 1, 0})
	// Row 0 frees 1.5 of 4, for states that 2, 3 and 1 others lead to.
	want := []float64{0, (0.5 + 1.5*2/6) / 4, (2 + 1.5*3/6) / 4, 1.5 * 1 / 6 / 4}
	if got := smoothKneserNey(jumps).Row(0); !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTransitionsOfTwoStates(t *testing.T) {
	c := newChain(2, 2)
	for range 10 {
		c.stay(0, 1, 20)
		c.stay(1, 0, 5)
	}
	c.switches.Row(1)[0], c.switches.Row(1)[1] = 1, 3 // a contact moves three in four from state 0
	settled := 1 - math.Exp(-(0.05+0.2)*7)
	leaves, stays := 0.2*settled, 1-0.8*settled
	if got := c.transitions(7); math.Abs(got.Row(0)[1]-leaves) > 1e-9 || math.Abs(got.Row(1)[1]-(leaves+3*stays)/4) > 1e-9 {
		t.Errorf("got %v", got.Data)
	}
}

func TestTreesFindPlantedRulesAndSpillToSiblings(t *testing.T) {
	var snapshots []snapshot
	for i := range 2000 {
		f := newFeatures(1)
		f[0], f[len(f)-1] = float32(i%3), float32(i%40)
		snapshots = append(snapshots, snapshot{features: f, target: float64(5*min(i%40/30, 1) + min(i%3, 1))})
	}
	policy := &targeting{Trees: growForest(snapshots, 1, 2, 0, len(newFeatures(1))), Targets: [][][]float64{{{0}, {0}, {3}, {0}}}}
	if got := strings.Join(policy.Trees.describe(2, []string{"email"}), ", "); got != "days since a sale > 29, email in 1w ≤ 0" {
		t.Errorf("the rule is %q", got)
	}
	choices := slices.Repeat([]int{noContact}, 6)
	spill{policy, &audience{people: make([]person, 6)}, choices, [][]int{{0, 1}, {2}, {3}, {4, 5}}}.fill(policy.Trees.Nodes[0], []float64{3})
	if !slices.Equal(choices, []int{noContact, noContact, noContact, 0, 0, 0}) {
		t.Errorf("the choices are %v", choices)
	}
}
