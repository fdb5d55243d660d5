// Package customerspage describes customer forecasts, their test on held-out time, and the effects
// of contacts as a report.
package customerspage

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/report"
	"github.com/habitcast/habitcast/internal/shard"
)

// Input is what there is to show. Only Model and Log are required.
type Input struct {
	Source string // the name of the log
	Log    *events.Parted
	Model  *customers.Model
	// Forecast, Evaluation and Effects each add their sections.
	Forecast   *customers.Forecast
	Evaluation *customers.Evaluation
	Effects    *customers.Effects
	// Replay says that the forecast starts on a chosen day, so the log may show what then happened.
	Replay bool
	Notes  []string
}

// findings is the input with what several sections need.
type findings struct {
	Input
	summary customers.Summary
	// main is the response that the page leads with, and others are the rest.
	main   string
	others []string
	// countRepeats is Model.CountRepeats on the log.
	countRepeats func(response string, from, known time.Time, weeks int) []float64
	best         []customers.CustomerForecast
}

// New returns the report.
func New(ctx context.Context, input Input) (_ report.Page, failure error) {
	f := findings{Input: input, summary: input.Model.Summary()}
	f.countRepeats = func(response string, from, known time.Time, weeks int) []float64 {
		counts, err := f.Model.CountRepeats(ctx, f.Log, response, from, known, weeks)
		if failure = cmp.Or(failure, err); err != nil {
			return make([]float64, weeks)
		}
		return counts
	}
	if err := cmp.Or(f.rankResponses(ctx), f.findBest()); err != nil {
		return report.Page{}, err
	}
	page := report.Page{
		Title: "Customer forecast",
		Subtitle: fmt.Sprintf("%s · %s · %s to %s",
			f.Source, report.Counted(f.summary.Data.Customers, "customer"), dateOf(f.summary.Data.First), dateOf(f.summary.Data.Last)),
		FinePrint: f.finePrint(),
	}
	if f.Forecast == nil {
		page.Title = "Customer forecast, put to the test"
	}
	page.Lead, page.Tone = f.verdict()
	page.Figures = f.figures()
	for _, section := range []func() *report.Section{
		f.forecastSection, f.backtestSection, f.calibrationSection, f.rankingSection,
		f.effectsSection, f.memorySection, f.groupsSection, f.scoresSection, f.modelSection,
	} {
		if s := section(); s != nil {
			page.Sections = append(page.Sections, *s)
		}
	}
	return page, failure
}

// rankResponses leads with the commonest response that brings money in.
func (f *findings) rankResponses(ctx context.Context) error {
	revenue := map[string]float64{}
	sum := shard.Func[*events.Log, map[string]float64](func(_ context.Context, part *events.Log) (map[string]float64, error) {
		sums := map[string]float64{}
		for row, amount := range part.Amounts {
			if amount > 0 {
				sums[part.Kinds[part.KindOf[row]]] += amount
			}
		}
		return sums, nil
	})
	err := shard.Fold(ctx, f.Log.Parts, sum, func(sums map[string]float64) {
		for kind, amount := range sums {
			revenue[kind] += amount
		}
	})
	var names []string
	for _, r := range f.summary.Responses {
		names = append(names, r.Event)
	}
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(revenue[b], revenue[a]), f.summary.Data.Events[b]-f.summary.Data.Events[a])
	})
	f.main, f.others = names[0], names[1:]
	return err
}

func (f findings) responses() []string { return append([]string{f.main}, f.others...) }

// score returns a model's score on a response, or that of the model under test if kind is empty.
func (f findings) score(response string, kind customers.ModelKind) *customers.Score {
	if f.Evaluation == nil {
		return nil
	}
	return find(f.Evaluation.Scores, func(s customers.Score) bool { return s.Event == response && (kind == "" || s.Model == kind) })
}

func (f findings) backtests(response string) (list []customers.Backtest) {
	if f.Evaluation != nil {
		for _, b := range f.Evaluation.Backtests {
			if b.Event == response {
				list = append(list, b)
			}
		}
	}
	return list
}

func (f findings) total(response string) *customers.Total {
	if f.Forecast == nil {
		return nil
	}
	return find(f.Forecast.Totals, func(t customers.Total) bool { return t.Event == response })
}

func find[T any](items []T, is func(T) bool) *T {
	if at := slices.IndexFunc(items, is); at >= 0 {
		return &items[at]
	}
	return nil
}

func (f findings) verdict() (string, report.Tone) {
	lead := ""
	if t := f.total(f.main); t != nil {
		lead = fmt.Sprintf("Expect about %s from these customers in the next %s. ", counted(t.Count, f.main), span(t.Days))
	}
	tests := f.backtests(f.main)
	if len(tests) == 0 || tests[0].Accuracy.TotalError == nil {
		return lead + "This log does not allow a test on time that the model has not seen, so treat any forecast as rough.", report.Caution
	}
	miss := *tests[0].Accuracy.TotalError
	lead += fmt.Sprintf("Tested on %s that it had not seen, the model's total was %s", span(tests[0].Days), missText(miss))
	constant := f.score(f.main, customers.ConstantRate).Forecast
	switch {
	case math.Abs(miss) > 0.25:
		return lead + ". Use it to rank customers, and do not rely on its totals.", report.Poor
	case tests[0].Accuracy.Deviance >= constant.Deviance:
		return lead + ", but it told customers apart no better than one rate for everybody.", report.Caution
	case math.Abs(miss) > 0.1:
		return lead + ". Allow for a miss of that size.", report.Caution
	}
	return lead + ".", report.Good
}

func (f findings) figures() (figures []report.Figure) {
	if t := f.total(f.main); t != nil {
		figures = append(figures, report.Figure{
			Value: report.Compact(t.Count), Label: plural(f.main) + " expected", Detail: report.Compact(t.CountLow) + " to " + report.Compact(t.CountHigh) + ", 9 times in 10",
		})
		revenue := 0.0
		for _, total := range f.Forecast.Totals {
			revenue += total.Amount
		}
		if revenue != 0 {
			figures = append(figures, report.Figure{Value: report.Compact(revenue), Label: "revenue expected", Detail: "in " + span(t.Days)})
		}
	}
	if tests := f.backtests(f.main); len(tests) > 0 && tests[0].Accuracy.TotalError != nil {
		a := tests[0].Accuracy
		figures = append(figures, report.Figure{
			Value: signedPercent(*a.TotalError), Label: "error of the total in the test",
			Detail: report.Compact(a.Predicted) + " forecast, " + report.Compact(a.Actual) + " happened",
		})
		if f.Forecast == nil {
			covered, weeks := coverage(tests)
			figures = append(figures, report.Figure{Value: report.Percent(float64(covered) / float64(weeks)), Label: "of weeks inside the band", Detail: "the band claims 90%"})
		}
	}
	if s := f.score(f.main, ""); s != nil && s.CTAUC != nil {
		figures = append(figures, report.Figure{
			Value: report.Percent(caught(s.Curve)), Label: "of " + plural(f.main) + " foreseen", Detail: "in the " + report.Percent(topShare) + " of time rated likeliest",
		})
	}
	return figures
}

func (f findings) finePrint() []string {
	notes := slices.Concat(f.Notes, f.summary.Notes)
	if f.Forecast != nil {
		notes = append(notes, f.Forecast.Notes...)
	}
	if f.Evaluation != nil {
		notes = append(notes, f.Evaluation.Notes...)
	}
	var lines []string
	for _, note := range notes {
		if line := "Note: " + note + "."; !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

func dateOf(iso string) string {
	t, _ := time.Parse(time.DateOnly, iso)
	return dateText(t)
}
