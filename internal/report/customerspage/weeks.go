package customerspage

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/internal/report"
)

// weeklySeries draws totals as a rate a week, each over its own days, so that a last short week is not a slump.
func weeklySeries(name string, weeks []customers.Stretch, counts []float64) report.Series {
	s := report.Series{Kind: report.Steps, Name: name, Color: report.Ink}
	for i, w := range weeks {
		s.X = append(s.X, report.Date(w.From))
		if counts != nil {
			s.Y = append(s.Y, counts[i]*7/w.Days)
			continue
		}
		s.Color, s.Y = report.Blue, append(s.Y, w.Count*7/w.Days)
		s.Low, s.High = append(s.Low, w.CountLow*7/w.Days), append(s.High, w.CountHigh*7/w.Days)
	}
	last := weeks[len(weeks)-1]
	s.X = append(s.X, report.Date(last.From.Add(time.Duration(last.Days*24*float64(time.Hour)))))
	return s
}

const (
	happened     = "What happened"
	forecastName = "Forecast, with its 90% band"
)

// past returns the whole weeks of a response before a forecast, for as long again as twice the forecast.
func (f findings) past(t *customers.Total) report.Series {
	first, _ := time.ParseInLocation(time.DateOnly, f.summary.Data.First, t.From.Location())
	count := min(max(12, 2*len(t.Weeks)), int(t.From.Sub(first).Hours()/(7*24)))
	if count <= 0 {
		return report.Series{}
	}
	weeks := make([]customers.Stretch, count)
	for i := range weeks {
		weeks[i] = customers.Stretch{From: t.From.AddDate(0, 0, 7*(i-count)), Days: 7}
	}
	counts := f.countRepeats(t.Event, weeks[0].From, t.From, count)
	s := weeklySeries("Before the forecast", weeks, counts)
	s.Color = report.Grey
	return s
}

// since returns what happened in those whole weeks of a forecast that the log already has.
func (f findings) since(t *customers.Total) []float64 {
	if !f.Replay {
		return nil
	}
	const lastDay = 24 * time.Hour // a week is whole once its last day has events
	known := time.UnixMicro(f.Log.Last).Add(lastDay).Sub(t.From).Hours() / 24
	return f.countRepeats(t.Event, t.From, t.From, max(0, int(min(known, t.Days)/7)))
}

func (f findings) weeksChart(t *customers.Total, actual []float64) report.Chart {
	chart := report.Chart{
		X: report.Axis{Unit: report.Dates}, Y: report.Axis{Label: plural(t.Event) + " a week", Include: []float64{0}},
		Series: []report.Series{f.past(t), weeklySeries(forecastName, t.Weeks, nil)},
		Guides: []report.Guide{{Direction: report.Vertical, At: report.Date(t.From), Label: "forecast starts"}},
	}
	if len(actual) > 0 {
		chart.Series = append(chart.Series, weeklySeries(happened, t.Weeks[:len(actual)], actual))
	}
	return chart
}

func (f findings) forecastSection() *report.Section {
	t := f.total(f.main)
	if t == nil {
		return nil
	}
	s := &report.Section{
		Heading: "What to expect",
		Text: fmt.Sprintf("From %s, the %s in the log should make about %s in %s, and 9 times in 10 between %s and %s.",
			dateText(t.From), report.Counted(f.Forecast.Customers, "customer"), counted(t.Count, f.main), span(t.Days),
			report.Number(t.CountLow), report.Number(t.CountHigh)),
		Charts:    []report.Graphic{f.weeksChart(t, f.since(t))},
		FinePrint: []string{"Customers who have yet to arrive are not in the forecast, and first events are not in the line before it."},
	}
	if len(f.others) > 0 {
		all := report.Table{Title: "All responses", Columns: columns("Response", "Expected", "9 times in 10", "Amount")}
		for _, response := range f.responses() {
			t := f.total(response)
			all.Rows = append(all.Rows, report.Row{Cells: []string{
				response, report.Number(t.Count), report.Number(t.CountLow) + " to " + report.Number(t.CountHigh), report.Number(t.Amount),
			}})
		}
		s.Tables = append(s.Tables, all)
	}
	s.Tables = append(s.Tables, f.bestCustomers())
	return s
}

func (f *findings) findBest() error {
	const shown = 5
	if f.Forecast == nil {
		return nil
	}
	return f.Forecast.Each(func(row customers.CustomerForecast) {
		if row.Event == f.main {
			f.best = append(f.best, row)
			slices.SortStableFunc(f.best, func(a, b customers.CustomerForecast) int {
				return cmp.Or(cmp.Compare(b.Amount, a.Amount), cmp.Compare(b.Count, a.Count))
			})
			f.best = f.best[:min(len(f.best), shown)]
		}
	})
}

func (f findings) bestCustomers() report.Table {
	t := report.Table{Title: "The most promising customers", Columns: columns("Customer", "Count", "Amount", "Still active", "Lifetime value")}
	for _, r := range f.best {
		t.Rows = append(t.Rows, report.Row{Cells: []string{
			r.User, report.Number(r.Count), report.Number(r.Amount), report.Percent(r.Active), report.Number(r.LifetimeValue),
		}})
	}
	return t
}

func coverage(tests []customers.Backtest) (covered, weeks int) {
	for _, b := range tests {
		covered, weeks = covered+b.Covered, weeks+len(b.Weeks)
	}
	return covered, weeks
}

func (f findings) backtestSection() *report.Section {
	tests := f.backtests(f.main)
	if len(tests) == 0 {
		return nil
	}
	first := tests[0]
	covered, weeks := coverage(tests)
	s := &report.Section{
		Heading: "Would it have been right before?",
		Text: fmt.Sprintf("Fitted only on events before %s, the model forecast %s for the next %s, and there were %s. "+
			"Over %s, %d of %d weekly totals fell inside the band, which claims 9 in 10.",
			dateText(first.From), counted(first.Accuracy.Predicted, f.main), span(first.Days), report.Number(first.Accuracy.Actual),
			report.Counted(len(tests), "such test"), covered, weeks),
		Tone:   toneIf(4*covered >= 3*weeks),
		Charts: []report.Graphic{f.weeksChart(&first.Total, first.Actual)},
	}
	table := report.Table{Title: "Tests from each starting day", Columns: columns("Response, from", "Forecast", "Happened", "Error", "Weeks in band")}
	for _, response := range f.responses() {
		for _, b := range f.backtests(response) {
			miss := "–"
			if b.Accuracy.TotalError != nil {
				miss = signedPercent(*b.Accuracy.TotalError)
			}
			table.Rows = append(table.Rows, report.Row{Cells: []string{
				response + ", " + dateText(b.From), report.Number(b.Accuracy.Predicted), report.Number(b.Accuracy.Actual), miss,
				fmt.Sprintf("%d of %d", b.Covered, len(b.Weeks)),
			}})
		}
	}
	s.Tables = []report.Table{table}
	if late := f.Evaluation.NewCustomers; late > 0 {
		a := first.Accuracy
		s.FinePrint = []string{fmt.Sprintf("%s first appeared during the test, and are not in these totals. From their arrival on, the model expected %s of them, and there were %s.",
			report.Counted(late, "more customer"), counted(a.NewPredicted, f.main), report.Number(a.NewActual))}
	}
	return s
}
