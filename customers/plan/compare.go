package plan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/table"
)

// Comparison is the simulated outcomes of several scenarios.
type Comparison struct {
	Start   Date   `json:"start"`
	Periods int    `json:"periods"`
	Period  string `json:"period"`
	// Outcomes are those of each scenario's plan, then of current practice and of no contact.
	Outcomes []Compared `json:"outcomes"`
	Notes    []string   `json:"notes"`
}

// Compared is an outcome beside that of the first scenario.
type Compared struct {
	Outcome
	// Planner is empty for current practice and no contact.
	Planner   Planner  `json:"planner,omitempty"`
	OverFirst Estimate `json:"over_first"`
}

// Compare plans each scenario, and judges all plans on the same simulated customers with the same
// luck. The scenarios must agree on time and on what revenue is worth. Current practice is charged
// at the first scenario's costs, and sends only its channels.
func Compare(ctx context.Context, model *customers.Model, data events.Data, scenarios []*Scenario, options Options) (*Comparison, error) {
	log := data.InParts()
	if err := checkComparable(ctx, model, scenarios, log); err != nil {
		return nil, err
	}
	causes, err := estimate(ctx, model, log, scenarios...)
	if err != nil {
		return nil, err
	}
	defer shard.Cool(ctx)() // The simulated customers need the memory more.
	c := &Comparison{Periods: scenarios[0].Periods, Period: daysText(scenarios[0].days()), Notes: []string{}}
	var base baselines
	var first []*run
	for i, scenario := range scenarios {
		s, err := newStudy(ctx, causes, log, scenario, options.Seed)
		var candidates []candidate
		if err == nil {
			candidates, err = s.propose(ctx, 2*judgedPaths*(1-min(i, 1)), nil)
		}
		if err == nil && i == 0 {
			c.Start, first = s.Start, candidates[0].runs
			base, err = s.baselines(ctx)
		}
		name := c.unusedName(scenario.Name, i)
		if _, conflicts := errors.AsType[*ConflictError](err); conflicts {
			return nil, fmt.Errorf("%s: %w", name, err)
		} else if err != nil {
			return nil, err
		}
		best := candidates[0]
		c.Outcomes = append(c.Outcomes, Compared{base.outcome(name, best.runs), best.planner, difference(best.runs, first)})
		c.Notes = append(c.Notes, slices.DeleteFunc(s.notes, func(note string) bool { return slices.Contains(c.Notes, note) })...)
	}
	c.Outcomes = append(c.Outcomes,
		Compared{Outcome: base.outcome(CurrentPractice, base.practice), OverFirst: difference(base.practice, first)},
		Compared{Outcome: base.outcome(NoContact, base.none), OverFirst: difference(base.none, first)})
	return c, nil
}

func (c *Comparison) unusedName(name string, index int) string {
	if name == "" {
		return fmt.Sprint("scenario ", index+1)
	}
	if name == CurrentPractice || name == NoContact || slices.ContainsFunc(c.Outcomes, func(o Compared) bool { return o.Name == name }) {
		return fmt.Sprintf("%s (%d)", name, index+1)
	}
	return name
}

func checkComparable(ctx context.Context, model *customers.Model, scenarios []*Scenario, log *events.Parted) error {
	if len(scenarios) == 0 {
		return errors.New("there is no scenario to compare")
	}
	first := scenarios[0]
	start, err := startOf(ctx, model, first, log)
	for _, s := range scenarios[1:] {
		c := checker{s, err}
		own, _ := startOf(ctx, model, s, log)
		same := func(holds bool, key string) {
			c.require(holds, key, "%s differs from that of the first scenario, so their profits cannot be compared", key)
		}
		same(own == start, "start")
		same(s.Periods == first.Periods, "periods")
		same(s.days() == first.days(), "period")
		same(valueOr(s.Margin, 1) == valueOr(first.Margin, 1), "margin")
		same(s.Discount == first.Discount, "discount")
		same(maps.Equal(s.Values, first.Values), "values")
		err = c.err
	}
	return err
}

// Table returns a row for each outcome.
func (c *Comparison) Table() *table.Table {
	rows := c.Outcomes
	return table.New(slices.Concat(
		[]table.Column{
			table.Texts("scenario", each(rows, func(o Compared) string { return o.Name })),
			table.Texts("planner", each(rows, func(o Compared) string { return string(o.Planner) })),
			table.Numbers("revenue", each(rows, func(o Compared) float64 { return o.Revenue })),
			table.Numbers("spend", each(rows, func(o Compared) float64 { return tidy(o.Spend) })),
			table.Numbers("profit", each(rows, func(o Compared) float64 { return o.Profit })),
		},
		estimateColumns("gain", each(rows, func(o Compared) Estimate { return o.Gain })),
		estimateColumns("over_practice", each(rows, func(o Compared) Estimate { return o.OverPractice })),
		estimateColumns("over_first", each(rows, func(o Compared) Estimate { return o.OverFirst })),
	)...)
}
