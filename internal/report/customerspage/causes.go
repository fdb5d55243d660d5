package customerspage

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/internal/report"
)

// contacts is the number of contacts that effects are given for, which makes them readable numbers.
const contacts = 100

func (f findings) effectsSection() *report.Section {
	if f.Effects == nil {
		return nil
	}
	s := &report.Section{Heading: "What does a contact cause?", FinePrint: []string{f.Effects.Assumes}}
	for _, o := range f.Effects.NotEstimable {
		s.Notes = append(s.Notes, fmt.Sprintf("The effect of %s is not estimable: %s.", o.Stimulus, o.Reason))
	}
	added := fmt.Sprintf("%s added by %d contacts", plural(f.main), contacts)
	list := report.BarList{Title: "In all", Caption: "Lines are 90% intervals. One that crosses zero may be no effect at all.", Axis: report.Axis{Label: added}}
	chart := report.Chart{Title: "Over time", X: report.Axis{Label: "weeks after the contact"}, Y: report.Axis{Label: added}, Guides: []report.Guide{{}}}
	table := report.Table{Title: fmt.Sprintf("For every %d contacts", contacts), Columns: columns("Contact → response", "Added", "90% interval", "Directly", "Through responses", "Amount added")}
	var certain, unclear []string
	for _, e := range f.Effects.Effects {
		table.Rows = append(table.Rows, report.Row{Strong: e.Response == f.main && len(f.others) > 0, Cells: []string{
			e.Stimulus + " → " + e.Response, report.Fixed(contacts*e.Count, 1),
			report.Fixed(contacts*e.CountLow, 1) + " to " + report.Fixed(contacts*e.CountHigh, 1), report.Fixed(contacts*e.Direct, 1),
			report.Fixed(contacts*(e.Count-e.Direct), 1), report.Fixed(contacts*e.Amount, 0),
		}})
		if e.Response != f.main {
			continue
		}
		color := report.Nth(len(list.Items))
		list.Items = append(list.Items, report.Item{
			Name: e.Stimulus, Value: contacts * e.Count, Low: contacts * e.CountLow, High: contacts * e.CountHigh, Text: report.Fixed(contacts*e.Count, 1), Color: color,
		})
		chart.Series = append(chart.Series, overTime(e, color))
		if e.CountLow > 0 || e.CountHigh < 0 {
			certain = append(certain, fmt.Sprintf("%s for “%s”", report.Fixed(contacts*e.Count, 1), e.Stimulus))
		} else {
			unclear = append(unclear, e.Stimulus)
		}
	}
	if list.Items == nil {
		s.Text, s.Tone = "This log cannot tell.", report.Caution
		return s
	}
	if s.Charts, s.Tables = []report.Graphic{list, chart}, []report.Table{table}; certain != nil {
		s.Text = fmt.Sprintf("Over %s, the %s added by contacting %d customers once are about %s. ",
			span(f.Effects.Effects[0].Days), plural(f.main), contacts, report.List(certain))
	}
	if unclear != nil {
		s.Text += "The log shows no clear effect of " + report.List(unclear) + "."
	}
	return s
}

func overTime(e customers.Effect, color report.Color) report.Series {
	s := report.Series{Name: e.Stimulus, Color: color}
	for _, a := range append([]customers.Added{{}}, e.OverTime...) {
		s.X, s.Y = append(s.X, a.Days/7), append(s.Y, contacts*a.Count)
		s.Low, s.High = append(s.Low, contacts*a.CountLow), append(s.High, contacts*a.CountHigh)
	}
	return s
}

func (f findings) memorySection() *report.Section {
	s := &report.Section{
		Heading: "How long do customers remember?", SmallMultiples: true,
		Text: fmt.Sprintf("Each panel shows how one event changes a customer's rate of %s as time passes. ", plural(f.main)),
		FinePrint: []string{"The curves are for one event of typical amount, with no other of its kind in memory. " +
			"They are patterns that help the forecast, and need not be causes."},
	}
	curves := slices.DeleteFunc(f.Model.Memory(), func(c customers.MemoryCurve) bool { return c.Response != f.main })
	strongest, at, extremes := curves[0], 0, []float64{-0.05, 0.05}
	for _, curve := range curves {
		for i, factor := range curve.Factors {
			if math.Abs(math.Log(factor)) > math.Abs(math.Log(strongest.Factors[at])) {
				strongest, at = curve, i
			}
			extremes = []float64{min(extremes[0], factor-1), max(extremes[1], factor-1)}
		}
	}
	if strongest.Factors[at] == 1 {
		s.Text = "No recent event improved the forecast of " + plural(f.main) + " on held-out time, so the model keeps no memory of any."
		return &report.Section{Heading: s.Heading, Text: s.Text}
	}
	s.Text += fmt.Sprintf("The strongest memory is of “%s”, which changes the rate by %s at its peak, within %s.",
		strongest.Event, signedPercent(strongest.Factors[at]-1), span(strongest.Ends[at].Hours()/24))
	for _, curve := range curves {
		s.Charts = append(s.Charts, memoryChart(curve, extremes))
	}
	return s
}

func memoryChart(curve customers.MemoryCurve, extremes []float64) report.Chart {
	line := report.Series{Kind: report.Steps, Color: report.Blue, X: []float64{float64(curve.Ends[0] / 2)}}
	axis := report.Axis{Log: true, Label: "time since"}
	for i, end := range curve.Ends {
		line.X, line.Y = append(line.X, float64(end)), append(line.Y, curve.Factors[i]-1)
		if (len(curve.Ends)-1-i)%2 == 0 {
			axis.Ticks = append(axis.Ticks, report.Tick{At: float64(end), Label: customers.DurationText(end)})
		}
	}
	return report.Chart{
		Title: "After “" + curve.Event + "”", X: axis, Y: report.Axis{Unit: report.Percents, Include: extremes},
		Series: []report.Series{line}, Guides: []report.Guide{{}},
	}
}

func (f findings) groupsSection() *report.Section {
	model := find(f.summary.Responses, func(r customers.ResponseSummary) bool { return r.Event == f.main })
	check := model.Independence
	if check.Dispersion == 0 {
		return nil
	}
	s := &report.Section{Heading: "Do customers move together?", SmallMultiples: true, Text: fmt.Sprintf(
		"Daily %s vary %s times as much as if customers acted on their own, and one day's surprise has a correlation of %s with the next's. ",
		plural(f.main), report.Fixed(check.Dispersion, 1), report.Fixed(check.Autocorrelation, 2))}
	switch {
	case model.Groups == 1:
		s.Text += "A busy spell carries over to the next days, and the model follows that for all customers together."
	case model.Groups > 1:
		s.Text += fmt.Sprintf("They move in groups, and following %d of those improved predictions of held-out days.", model.Groups)
	case check.Rejected:
		s.Text += "The forecast's band allows for such shared swings. The model follows no groups."
	default:
		s.Text += "That is within chance, so the model follows no groups."
	}
	trends := slices.DeleteFunc(f.Model.Groups(), func(g customers.GroupTrend) bool { return g.Response != f.main })
	slices.SortStableFunc(trends, func(a, b customers.GroupTrend) int { return len(b.Members) - len(a.Members) })
	const mostGroups = 6
	for _, trend := range trends[:min(len(trends), mostGroups)] {
		s.Charts = append(s.Charts, groupChart(trend, f.main))
	}
	s.SmallMultiples = len(s.Charts) > 1
	if f.Evaluation != nil && slices.ContainsFunc(f.Evaluation.Groups, func(g customers.GroupGain) bool { return g.Gain != 0 }) {
		t := report.Table{Title: "Gain in held-out log-likelihood, for 1,000 customer days", Columns: columns("Response", "Groups", "Gain")}
		for _, g := range f.Evaluation.Groups {
			t.Rows = append(t.Rows, report.Row{Cells: []string{g.Event, report.Count(g.Groups), report.Fixed(1000*g.Gain, 3)}})
		}
		s.Tables = append(s.Tables, t)
	}
	return s
}

func groupChart(trend customers.GroupTrend, response string) report.Chart {
	var weeks []float64
	for week := range trend.Observed {
		weeks = append(weeks, report.Date(trend.From.Add(time.Duration(week)*7*24*time.Hour)))
	}
	title := "All customers"
	if trend.Members != nil {
		title = "A group of " + report.Counted(len(trend.Members), "customer")
	}
	return report.Chart{
		Title: title, X: report.Axis{Unit: report.Dates}, Y: report.Axis{Label: plural(response) + " a week", Include: []float64{0}},
		Series: []report.Series{
			{Name: "Explained by own histories", X: weeks, Y: trend.Expected, Color: report.Blue},
			{Name: happened, X: weeks, Y: trend.Observed, Color: report.Ink},
		},
	}
}

func (f findings) modelSection() *report.Section {
	t := report.Table{Columns: append(columns("Response", "Events", "Weights used", "Optimality violation"), report.Column{Name: "Also uses"})}
	for _, r := range f.summary.Responses {
		t.Rows = append(t.Rows, report.Row{Cells: []string{
			r.Event, report.Count(f.summary.Data.Events[r.Event]), fmt.Sprintf("%d of %d", r.Rate.Weights, f.summary.Features),
			fmt.Sprintf("%.0e", r.Rate.Violation), report.List(r.Extras),
		}})
	}
	text := fmt.Sprintf("Each response's rate depends on the customer's events in the last %s.", report.List(f.summary.Windows))
	if f.summary.Model == customers.Full {
		text += " Each customer also has a rate and a spending level of their own, and may leave unseen."
	}
	return &report.Section{
		Heading: "The model", Collapsed: true, Text: text, Tables: []report.Table{t},
		FinePrint: []string{"The violation is the largest breach of the regression's optimality conditions, as a share of its penalty. " +
			"The windows follow Takahashi (2014)."},
	}
}
