// Package planpage describes a marketing plan, or a comparison of plans, as a report.
package planpage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/habitcast/habitcast/customers/plan"
	"github.com/habitcast/habitcast/internal/report"
)

var assumptions = []string{
	"Profits are simulated from the model's estimates of what contacts cause. Those assume that past contacts were aimed only by what the log shows; " +
		"a control group measures the truth.",
	"Only the customers in the log, and revenue up to the end of the last period, are counted. Current practice repeats each customer's recent contacts.",
}

// Finding says in a clause what a plan spends and earns.
func Finding(s plan.Summary) string {
	own := s.Outcomes[0]
	if s.Spend == 0 && own.Gain.Value == 0 {
		return "the plan contacts nobody, as no contact that it may make is expected to earn its cost"
	}
	return fmt.Sprintf("the plan spends %s, and is expected to earn %s than no contact (%s) and %s than current practice (%s)",
		report.Number(s.Spend), moreOrLess(own.Gain.Value), interval(own.Gain), moreOrLess(own.OverPractice.Value), interval(own.OverPractice))
}

func moreOrLess(difference float64) string {
	if difference < 0 {
		return report.Number(-difference) + " less"
	}
	return report.Number(difference) + " more"
}

func interval(e plan.Estimate) string { return report.Number(e.Low) + " to " + report.Number(e.High) }

func sentence(clause string) string { return strings.ToUpper(clause[:1]) + clause[1:] + "." }

func toneOf(e plan.Estimate) report.Tone {
	switch {
	case e.Low > 0:
		return report.Good
	case e.High < 0:
		return report.Poor
	}
	return report.Caution
}

// New returns the page of a plan. source names its log.
func New(p *plan.Plan, source string) report.Page {
	s := p.Summary()
	own, contacts := s.Outcomes[0], 0
	for _, channel := range s.Channels {
		contacts += channel.Contacts
	}
	outcomes := slices.Clone(s.Outcomes)
	outcomes[0].Name = "this plan"
	comparison := outcomeSection(outcomes, 0)
	comparison.Text += fmt.Sprintf(" This plan is the %s's.", own.Name)
	for _, note := range s.Notes {
		comparison.Notes = append(comparison.Notes, sentence(note))
	}
	page := report.Page{
		Title:    strings.TrimSuffix("Marketing plan: "+s.Scenario, ": "),
		Subtitle: fmt.Sprintf("%s · %s · %s of %s from %s", source, report.Counted(s.Customers, "customer"), report.Counted(s.Periods, "period"), s.Period, s.Start),
		Lead:     sentence(Finding(s)), Tone: toneOf(own.OverPractice),
		Figures: []report.Figure{
			{Value: report.Compact(s.Spend), Label: "to spend", Detail: "on " + report.Counted(contacts, "contact")},
			{Value: report.Compact(own.Gain.Value), Label: "profit beyond no contact", Detail: interval(own.Gain)},
			{Value: report.Compact(own.OverPractice.Value), Label: "profit beyond current practice", Detail: interval(own.OverPractice)},
		},
		Sections:  []report.Section{comparison, spendSection(s, p.Lines()), budgetSection(s), segmentSection(s)},
		FinePrint: assumptions,
	}
	if s.Program != nil {
		page.Sections = append(page.Sections, microSection(s))
	}
	return page
}

// NewComparison returns the page of a comparison.
func NewComparison(c *plan.Comparison, source string) report.Page {
	var outcomes []plan.Outcome
	best, plans := 0, len(c.Outcomes)-2
	overFirst := report.BarList{Title: "Profit beyond " + c.Outcomes[0].Name, Caption: "All meet the same luck, so a difference is surer than either profit."}
	for i, o := range c.Outcomes {
		if outcomes = append(outcomes, o.Outcome); i < plans && o.Profit > outcomes[best].Profit {
			best = i
		}
		if i > 0 && i < plans {
			overFirst.Items = append(overFirst.Items, item(o.Name, o.OverFirst, report.Blue))
		}
	}
	section, lead := outcomeSection(outcomes, best), outcomes[best]
	if overFirst.Items != nil {
		section.Charts = append(section.Charts, overFirst)
	}
	for _, note := range c.Notes {
		section.Notes = append(section.Notes, sentence(note))
	}
	return report.Page{
		Title:    "Scenarios compared",
		Subtitle: fmt.Sprintf("%s · %s of %s from %s", source, report.Counted(c.Periods, "period"), c.Period, c.Start),
		Lead: fmt.Sprintf("The best scenario, %s, is expected to earn %s than current practice (%s).",
			lead.Name, moreOrLess(lead.OverPractice.Value), interval(lead.OverPractice)),
		Tone: toneOf(lead.OverPractice), Sections: []report.Section{section}, FinePrint: assumptions,
	}
}

func item(name string, e plan.Estimate, color report.Color) report.Item {
	return report.Item{Name: name, Value: e.Value, Low: e.Low, High: e.High, Color: color}
}

// columns makes headings, of which the first few are text and the rest numbers.
func columns(texts int, names ...string) (list []report.Column) {
	for i, name := range names {
		list = append(list, report.Column{Name: name, Numeric: i >= texts})
	}
	return list
}

// outcomeSection is figure 6.8 of Takahashi (2014). The last two outcomes are the baselines.
func outcomeSection(outcomes []plan.Outcome, chosen int) report.Section {
	gains := report.BarList{Title: "Profit beyond no contact", Caption: "Lines are 90% intervals, from the uncertainty of the effects."}
	beyond := report.BarList{Title: "Profit beyond current practice"}
	profits := report.Table{Columns: columns(1, "Policy", "Revenue", "Spend", "Profit")}
	for i, o := range outcomes {
		if i < len(outcomes)-2 {
			gains.Items, beyond.Items = append(gains.Items, item(o.Name, o.Gain, report.Blue)), append(beyond.Items, item(o.Name, o.OverPractice, report.Blue))
		} else if i == len(outcomes)-2 {
			gains.Items = append(gains.Items, item(o.Name, o.Gain, report.Grey))
		}
		cells := []string{o.Name, report.Number(o.Revenue), report.Number(o.Spend), report.Number(o.Profit)}
		profits.Rows = append(profits.Rows, report.Row{Cells: cells, Strong: i == chosen})
	}
	return report.Section{
		Heading: "What will it earn?", Text: "Every policy was simulated on the same customers with the same luck, deciding anew in each period.",
		Charts: []report.Graphic{gains, beyond}, Tables: []report.Table{profits},
	}
}
