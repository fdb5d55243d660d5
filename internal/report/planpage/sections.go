package planpage

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/habitcast/habitcast/customers/plan"
	"github.com/habitcast/habitcast/internal/report"
)

// spendSection is figure 6.7 of Takahashi (2014).
func spendSection(s plan.Summary, lines []plan.Line) report.Section {
	dates := make([]float64, s.Periods, s.Periods+1)
	for _, line := range lines {
		dates[line.Period-1] = report.Date(line.Start.Time(time.UTC))
	}
	dates = append(dates, report.Date(s.End.Time(time.UTC)))
	section := report.Section{
		Heading: "Where does the money go, and when?",
		Text:    "Each period's contacts are chosen from the newest log, so later periods will shift a little within the budgets.",
		Charts:  []report.Graphic{stacked("Spend by channel, stacked", dates, lines, 0, func(l plan.Line) string { return l.Channel })},
	}
	if len(s.Segments) > 1 {
		section.Charts = append(section.Charts, stacked("Spend by segment, stacked", dates, lines, len(s.Channels), func(l plan.Line) string { return l.Segment }))
	}
	own, practice, none := s.Outcomes[0], s.Outcomes[len(s.Outcomes)-2], s.Outcomes[len(s.Outcomes)-1]
	section.Charts = append(section.Charts, report.Chart{
		Title: "Revenue in each period", X: report.Axis{Unit: report.Dates}, Y: report.Axis{Include: []float64{0}},
		Series: []report.Series{
			{Kind: report.Steps, Name: "this plan", X: dates, Y: own.Revenues, Color: report.Ink},
			{Kind: report.Steps, Name: practice.Name, X: dates, Y: practice.Revenues, Color: report.Grey},
			{Kind: report.Steps, Name: none.Name, X: dates, Y: none.Revenues, Color: report.Grey, Dashed: true},
		},
	})
	section.Tables = []report.Table{spendTable(s, lines)}
	return section
}

// stacked draws each part's spend as a band on top of those before it.
func stacked(title string, edges []float64, lines []plan.Line, firstColor int, partOf func(plan.Line) string) report.Chart {
	chart := report.Chart{Title: title, X: report.Axis{Unit: report.Dates}, Y: report.Axis{Include: []float64{0}}}
	var parts []string
	for _, line := range lines {
		if line.Spend > 0 && !slices.Contains(parts, partOf(line)) {
			parts = append(parts, partOf(line))
		}
	}
	below := make([]float64, len(edges)-1)
	for i, part := range parts {
		above := slices.Clone(below)
		for _, line := range lines {
			if partOf(line) == part {
				above[line.Period-1] += line.Spend
			}
		}
		chart.Series = append(chart.Series, report.Series{Kind: report.Steps, Name: part, X: edges, Y: above, Low: below, High: above, Color: report.Nth(firstColor + i)})
		below = above
	}
	slices.Reverse(chart.Series)
	return chart
}

func spendTable(s plan.Summary, lines []plan.Line) report.Table {
	spends, names := map[[2]string]float64{}, []string{"Spend"}
	for _, line := range lines {
		spends[[2]string{line.Segment, line.Channel}] += line.Spend
	}
	total, contacts := []string{"all segments"}, []string{"contacts"}
	for _, channel := range s.Channels {
		names, total, contacts = append(names, channel.Name), append(total, report.Number(channel.Spend)), append(contacts, report.Count(channel.Contacts))
	}
	t := report.Table{Columns: columns(1, append(names, "Total")...)}
	for _, segment := range s.Segments {
		cells := []string{segment.Name}
		for _, channel := range s.Channels {
			cells = append(cells, report.Number(spends[[2]string{segment.Name, channel.Name}]))
		}
		if len(s.Segments) > 1 {
			t.Rows = append(t.Rows, report.Row{Cells: append(cells, report.Number(segment.Spend))})
		}
	}
	t.Rows = append(t.Rows, report.Row{Cells: append(total, report.Number(s.Spend)), Strong: true}, report.Row{Cells: append(contacts, "")})
	return t
}

func budgetSection(s plan.Summary) report.Section {
	section := report.Section{Heading: "Which budgets hold it back?", Text: "None binds: the plan stops where a further contact would cost more than it earns."}
	limits, top := report.Table{Columns: columns(2, "Budget", "Limit", "Planned", "One more unit earns")}, plan.BudgetSummary{}
	for _, b := range s.Budgets {
		price := "does not bind"
		if b.Binds {
			price = report.Fixed(b.Price, 2)
		}
		if max(b.Price, -b.Price) > max(top.Price, -top.Price) {
			top = b
		}
		limits.Rows = append(limits.Rows, report.Row{Cells: []string{b.Name, b.Kind + " " + report.Number(b.Amount), report.Number(b.Spend), price}, Strong: b.Binds})
	}
	if top.Price > 0 {
		section.Text = fmt.Sprintf("One more unit of money for “%s” would earn %s of profit beyond its own cost.", top.Name, report.Fixed(top.Price, 2))
	} else if top.Price < 0 {
		section.Text = fmt.Sprintf("The last unit of money that the minimum of “%s” forces loses %s of profit.", top.Name, report.Fixed(-top.Price, 2))
	}
	if limits.Rows != nil {
		section.Tables = []report.Table{limits}
		section.FinePrint = []string{"What a unit earns is the budget's shadow price, which holds for small changes."}
	}
	if s.Curve != nil && s.Spend > 0 {
		section.Charts = []report.Graphic{curveChart(s)}
	}
	return section
}

func curveChart(s plan.Summary) report.Chart {
	line := report.Series{Color: report.Blue}
	for _, point := range s.Curve {
		line.X, line.Y = append(line.X, point.Budget), append(line.Y, point.Gain)
	}
	dots := line
	dots.Kind = report.Dots
	return report.Chart{
		Title: "Profit against total budget", Caption: "Each point is one simulation of the customer planner at an even pace, with all maximums scaled alike.",
		X: report.Axis{Label: "total budget"}, Y: report.Axis{Label: "profit beyond no contact"},
		Series: []report.Series{line, dots}, Guides: []report.Guide{{Direction: report.Vertical, At: s.Spend, Label: "this plan"}},
	}
}

func segmentSection(s plan.Summary) report.Section {
	segments := report.Table{Columns: columns(2, "Segment", "Rule", "Customers at the start", "Spend")}
	for _, segment := range s.Segments {
		segments.Rows = append(segments.Rows, report.Row{Cells: []string{segment.Name, segment.Rule, report.Count(segment.Customers), report.Number(segment.Spend)}})
	}
	text := "Customers are sorted into segments anew in each period, by the first rule that fits. "
	if len(s.Segments) == 1 {
		text = ""
	}
	if s.Planner == plan.ByCustomer {
		text += "A contact goes to those for whom it is expected to add the most profit."
	} else {
		text += "Contacts go to the micro-segments below."
	}
	section := report.Section{Heading: "Who is contacted?", Text: text, Tables: []report.Table{segments}}
	if s.Control > 0 {
		section.Notes = append(section.Notes, fmt.Sprintf("A random control group of %s is never contacted. Keep other campaigns from treating it differently.", report.Counted(s.Control, "customer")))
	}
	if s.Excluded > 0 {
		section.FinePrint = append(section.FinePrint, fmt.Sprintf("The do-not-contact list leaves out %s.", report.Counted(s.Excluded, "customer")))
	}
	return section
}

func microSection(s plan.Summary) report.Section {
	names := []string{"Segment", "Rule", "Customers"}
	for _, channel := range s.Channels {
		names = append(names, channel.Name)
	}
	leaves := report.Table{Columns: columns(2, names...)}
	for _, leaf := range s.Program.MicroSegments {
		cells := []string{leaf.Segment, cmp.Or(leaf.Rule, "everyone"), report.Fixed(leaf.Customers, 0)}
		for _, contacts := range leaf.Contacts {
			cells = append(cells, report.Fixed(contacts, 0))
		}
		leaves.Rows = append(leaves.Rows, report.Row{Cells: cells})
	}
	return report.Section{
		Heading: "The segment planner's rules", Collapsed: s.Planner != plan.BySegment,
		Text:   "A regression tree splits each segment into micro-segments. The table gives their mean size, and the contacts that the segment planner gives them over all periods.",
		Tables: []report.Table{leaves},
		FinePrint: []string{fmt.Sprintf("Its linear program has %s rows and %s columns, and was solved in %s.",
			report.Count(s.Program.Rows), report.Count(s.Program.Columns), report.Counted(s.Program.Iterations, "iteration"))},
	}
}
