package plan

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/habitcast/habitcast/internal/budget"
	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/table"
)

// Summary describes a plan.
type Summary struct {
	Scenario string  `json:"scenario"`
	Planner  Planner `json:"planner"`
	Start    Date    `json:"start"`
	// End is the day after the last period.
	End      Date    `json:"end"`
	Periods  int     `json:"periods"`
	Period   string  `json:"period"`
	Timezone string  `json:"timezone"`
	Margin   float64 `json:"margin"`
	// Customers counts all of them; Control and Excluded are never contacted.
	Customers int              `json:"customers"`
	Control   int              `json:"control"`
	Excluded  int              `json:"excluded"`
	Spend     float64          `json:"spend"`
	Channels  []ChannelSummary `json:"channels"`
	Segments  []SegmentSummary `json:"segments"`
	Budgets   []BudgetSummary  `json:"budgets"`
	// Outcomes are those of this plan, of the other planner's if it ran, of current practice, and of no contact.
	Outcomes []Outcome `json:"outcomes"`
	// Curve is there if Options.Curve was set.
	Curve []CurvePoint `json:"curve,omitempty"`
	// Program is there if the segment planner ran.
	Program *ProgramSummary `json:"program,omitempty"`
	Notes   []string        `json:"notes"`
}

// ChannelSummary is a channel's part of a plan.
type ChannelSummary struct {
	Name      string  `json:"name"`
	Estimable bool    `json:"estimable"`
	Contacts  int     `json:"contacts"`
	Spend     float64 `json:"spend"`
}

// SegmentSummary is a strategic segment's part of a plan.
type SegmentSummary struct {
	Name string `json:"name"`
	Rule string `json:"rule"`
	// Customers counts those who may be contacted, at the start.
	Customers int     `json:"customers"`
	Spend     float64 `json:"spend"`
}

// BudgetSummary is one minimum or maximum, and what it does to the plan.
type BudgetSummary struct {
	Name string `json:"name"`
	// Kind is "min" or "max".
	Kind   string  `json:"kind"`
	Amount float64 `json:"amount"`
	Spend  float64 `json:"spend"`
	Binds  bool    `json:"binds"`
	// Price is the profit that one more unit of Amount would add: the shadow price.
	Price float64 `json:"price"`
}

// CurvePoint is the profit that a total budget adds to that of no contact.
type CurvePoint struct {
	Budget float64 `json:"budget"`
	Gain   float64 `json:"gain"`
}

// ProgramSummary describes the segment planner's linear program.
type ProgramSummary struct {
	Rows    int `json:"rows"`
	Columns int `json:"columns"`
	// Objective is the optimum, and Error bounds its relative gap and residuals.
	Objective  float64 `json:"objective"`
	Error      float64 `json:"error"`
	Iterations int     `json:"iterations"`
	// Slack counts the customers that the optimum moves against the expected flow.
	Slack         float64        `json:"slack"`
	MicroSegments []MicroSegment `json:"micro_segments,omitempty"`
}

// MicroSegment is a leaf of a segment's tree.
type MicroSegment struct {
	Segment string `json:"segment"`
	Rule    string `json:"rule"`
	// Customers is the mean over the periods, and Contacts the total for each channel.
	Customers float64   `json:"customers"`
	Contacts  []float64 `json:"contacts"`
}

// Line is one cell of a plan's budget table.
type Line struct {
	// Period counts from 1.
	Period           int
	Start            Date
	Segment, Channel string
	Contacts         int
	Spend            float64
}

func (r *rules) lines(contacts budget.Grid) (lines []Line) {
	for period := range contacts {
		for segment, cells := range contacts[period] {
			for channel, count := range cells {
				spend := tidy(count * r.Terms.UnitCost(contacts, period, channel))
				lines = append(lines, Line{period + 1, r.startOf(period), r.Segments.Names[segment], r.Channels[channel], int(count), spend})
			}
		}
	}
	return lines
}

// tidy drops the last digits, which would show 3 × 0.05 as 0.15000000000000002.
func tidy(amount float64) float64 {
	if amount == 0 {
		return 0
	}
	scale := math.Pow(10, 12-math.Floor(math.Log10(math.Abs(amount))))
	return math.Round(amount*scale) / scale
}

// Lines returns the contacts and spend for each period, segment and channel.
func (p *Plan) Lines() []Line { return p.stored.Rules.lines(p.stored.Contacts) }

// Table returns Lines as a table.
func (p *Plan) Table() *table.Table {
	lines := p.Lines()
	return table.New(
		table.Wholes("period", each(lines, func(l Line) int { return l.Period })),
		table.Texts("start", each(lines, func(l Line) string { return string(l.Start) })),
		table.Texts("segment", each(lines, func(l Line) string { return l.Segment })),
		table.Texts("channel", each(lines, func(l Line) string { return l.Channel })),
		table.Wholes("contacts", each(lines, func(l Line) int { return l.Contacts })),
		table.Numbers("spend", each(lines, func(l Line) float64 { return l.Spend })),
	)
}

func each[T, V any](items []T, value func(T) V) []V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return values
}

// Summary describes the plan. Its slices are the plan's own, and must not be changed.
func (p *Plan) Summary() Summary { return p.stored.Summary }

func (s *study) summarise(candidates []candidate, base baselines) Summary {
	chosen := candidates[0]
	summary := Summary{
		Scenario: s.scenario.Name, Planner: chosen.planner, Start: s.Start, End: s.startOf(s.periods()), Periods: s.periods(), Period: daysText(s.Days), Margin: s.Margin,
		Timezone: s.causes.Model.Summary().Timezone, Customers: s.customers, Control: s.everyone.control, Excluded: s.customers - s.everyone.control - s.everyone.reachable(),
		Budgets: s.summariseBudgets(chosen), Program: s.summariseProgram(),
	}
	s.addParts(&summary, chosen.contacts)
	for _, c := range candidates {
		summary.Outcomes = append(summary.Outcomes, base.outcome(string(c.planner)+" planner", c.runs))
	}
	summary.Outcomes = append(summary.Outcomes, base.outcomes()...)
	summary.Notes = slices.Concat([]string{}, s.notes, s.warnings(summary))
	return summary
}

func (s *study) addParts(summary *Summary, contacts budget.Grid) {
	for channel, name := range s.Channels {
		summary.Channels = append(summary.Channels, ChannelSummary{Name: name, Estimable: !s.Unproven.Has(channel)})
	}
	for segment, name := range s.Segments.Names {
		summary.Segments = append(summary.Segments, SegmentSummary{Name: name, Rule: s.Segments.describe(segment), Customers: s.everyone.bySegment[segment]})
	}
	for i, line := range s.lines(contacts) {
		channel, segment := &summary.Channels[i%len(s.Channels)], &summary.Segments[i/len(s.Channels)%s.Terms.Segments]
		channel.Contacts += line.Contacts
		channel.Spend, segment.Spend, summary.Spend = tidy(channel.Spend+line.Spend), tidy(segment.Spend+line.Spend), tidy(summary.Spend+line.Spend)
	}
}

func (s *study) summariseBudgets(c candidate) []BudgetSummary {
	const leastPrice = 1e-4
	budgets, prices := []BudgetSummary{}, slices.Clone(c.priced.Prices)
	for i, l := range s.Terms.Limits {
		if !isBudget(l) {
			continue
		}
		// Where a budget's minimum equals its maximum, only the sum of their prices has a meaning.
		if rest := s.Terms.Limits[i+1:]; l.Floor && len(rest) > 0 && !rest[0].Floor && rest[0].Name == l.Name {
			prices[i], prices[i+1] = min(0, prices[i]+prices[i+1]), max(0, prices[i]+prices[i+1])
		}
		b := BudgetSummary{Name: l.Name, Kind: kindOf(l), Amount: tidy(l.Bound), Spend: tidy(s.Terms.Value(&l, c.contacts))}
		if b.Binds = math.Abs(prices[i]) > leastPrice; b.Binds {
			b.Price = prices[i]
		}
		budgets = append(budgets, b)
	}
	return budgets
}

func (s *study) summariseProgram() *ProgramSummary {
	if s.targeting == nil {
		return nil
	}
	solution, trees := s.segmented.Solution, &s.targeting.Trees
	p := &ProgramSummary{Objective: solution.Objective, Error: solution.Error, Iterations: solution.Iterations, Slack: s.segmented.Slack}
	p.Rows, p.Columns = s.segmented.Program.Size()
	for i, leaf := range trees.Leaves {
		sums := make([]float64, len(s.Channels)+1)
		for _, period := range s.targeting.Targets {
			vec.Axpy(sums, 1, period[i])
		}
		rule := strings.Join(trees.describe(i, s.panel.Events()), ", ")
		contacts := each(sums[:len(s.Channels)], math.Round)
		p.MicroSegments = append(p.MicroSegments, MicroSegment{s.Segments.Names[leaf.Segment], rule, vec.Sum(sums) / float64(s.periods()), contacts})
	}
	return p
}

func (s *study) warnings(summary Summary) (notes []string) {
	if unknown := len(s.Excluded) - summary.Excluded; unknown > 0 {
		notes = append(notes, fmt.Sprintf("%d of the %d ids on the do-not-contact list are not in the log; check that both write ids alike", unknown, len(s.Excluded)))
	}
	if p := summary.Program; p != nil && p.Slack >= 1 {
		notes = append(notes, fmt.Sprintf("the segment planner's program moved %.0f customers against the expected flow, so its objective is too hopeful; "+
			"raise micro_segments.relaxation, or lower a minimum", p.Slack))
	}
	if summary.Spend > 0 && summary.Outcomes[0].Gain.Low < 0 {
		advice := "run it with a control group"
		if summary.Control > 0 {
			advice = "customers lift will tell, from its control group"
		}
		notes = append(notes, "the log cannot rule out that this plan earns less than no contact at all; "+advice)
	}
	return notes
}
