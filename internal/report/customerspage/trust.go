package customerspage

import (
	"fmt"
	"math"
	"slices"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/internal/report"
)

func (f findings) calibrationSection() *report.Section {
	score := f.score(f.main, "")
	if score == nil || score.Forecast == nil || len(score.Forecast.Calibration) < 2 {
		return nil
	}
	tenths, dots := score.Forecast.Calibration, report.Series{Kind: report.Dots, Color: report.Blue}
	bars, gap, level := []report.Series{{Kind: report.Bars, Name: "Forecast", Color: report.Sky}, {Kind: report.Dots, Name: happened, Color: report.Ink}}, 0.0, 0.0
	for i, t := range tenths {
		const reach = 1.645 // of a 90% interval, in standard errors
		dots.X, dots.Y = append(dots.X, t.Predicted), append(dots.Y, t.Actual)
		dots.Low, dots.High = append(dots.Low, max(0, t.Actual-reach*t.Error)), append(dots.High, t.Actual+reach*t.Error)
		bars[0].X, gap, level = append(bars[0].X, float64(i+1)), gap+math.Abs(t.Predicted-t.Actual), level+t.Actual
	}
	bars[0].Y, bars[1].X, bars[1].Y = dots.X, bars[0].X, dots.Y
	low, top, each := tenths[0], tenths[len(tenths)-1], plural(f.main)+" a customer"
	return &report.Section{
		Heading: "Does it know who will respond?",
		Text: fmt.Sprintf("The customers it rated highest were forecast %s each and made %s. Those it rated lowest were forecast %s and made %s.",
			counted(top.Predicted, f.main), report.Number(top.Actual), report.Number(low.Predicted), report.Number(low.Actual)),
		Tone: toneIf(gap <= 0.15*level),
		Charts: []report.Graphic{
			report.Chart{
				Title: "Customers in order of their forecast", Caption: fmt.Sprintf("%d groups of equal size. Each dot should sit on top of its bar.", len(tenths)),
				X: report.Axis{Label: "group, from lowest to highest", Unit: report.Integers}, Y: report.Axis{Label: each}, Series: bars, Tall: true,
			},
			report.Chart{
				Title: "Calibration", Caption: "The same groups. Dots on the diagonal mean that forecasts can be taken at face value.",
				X: report.Axis{Label: "forecast", Include: []float64{0, top.Actual}}, Y: report.Axis{Label: "what happened", Include: []float64{0, top.Predicted}},
				Series: []report.Series{dots}, Guides: []report.Guide{{Direction: report.Diagonal}}, Tall: true,
			},
		},
	}
}

// topShare is the share of customer time that the ranking is summed up by.
const topShare = 0.2

// caught returns the share of responses in the top share of time.
func caught(curve customers.Curve) float64 {
	at, _ := slices.BinarySearch(curve.Time, topShare)
	x, y := curve.Time[at-1:], curve.Responses[at-1:]
	return y[0] + (y[1]-y[0])*(topShare-x[0])/(x[1]-x[0])
}

var modelNames = map[customers.ModelKind]string{
	customers.Full:               "Full model",
	customers.Plain:              "Windows of all events",
	customers.PlainOwnAndStimuli: "Windows of own events and contacts",
	customers.PlainOwn:           "Windows of own events",
	customers.ConstantRate:       "One rate for everybody",
}

// distinctScores leaves out the baselines that this log makes the same as another.
func (f findings) distinctScores(response string) (scores []customers.Score) {
	for _, s := range f.Evaluation.Scores {
		same := s.Model == customers.PlainOwnAndStimuli && (len(f.others) == 0 || len(f.summary.Stimuli) == 0) ||
			s.Model == customers.PlainOwn && len(f.others) == 0 && len(f.summary.Stimuli) == 0
		if s.Event == response && !same {
			scores = append(scores, s)
		}
	}
	return scores
}

func (f findings) rankingSection() *report.Section {
	tested := f.score(f.main, "")
	if tested == nil || tested.CTAUC == nil {
		return nil
	}
	chart := report.Chart{
		Title: "CTROC curve", Caption: "The higher the curve, the better the model knows who is about to respond.", Tall: true,
		X: report.Axis{Label: "share of customer time, likeliest first", Unit: report.Percents},
		Y: report.Axis{Label: "share of " + plural(f.main), Unit: report.Percents},
	}
	bars := report.BarList{Title: "Share caught in the likeliest " + report.Percent(topShare) + " of time", Axis: report.Axis{Unit: report.Percents}}
	for i, s := range f.distinctScores(f.main) {
		color, constant := report.Nth(i), s.Model == customers.ConstantRate
		if constant {
			color = report.Grey
		}
		line := report.Series{Name: modelNames[s.Model], X: s.Curve.Time, Y: s.Curve.Responses, Color: color, Dashed: constant}
		chart.Series = slices.Insert(chart.Series, 0, line)
		bars.Items = append(bars.Items, report.Item{Name: modelNames[s.Model], Value: caught(s.Curve), Color: color})
	}
	return &report.Section{
		Heading: "Does it know when?",
		Text: fmt.Sprintf("Watching only the %s of customer time that the model rated likeliest would have caught %s of the %s. Watching at random catches %[1]s.",
			report.Percent(topShare), report.Percent(caught(tested.Curve)), plural(f.main)),
		Tone: toneIf(*tested.CTAUC >= 0.6), Charts: []report.Graphic{chart, bars},
	}
}

func (f findings) scoresSection() *report.Section {
	if f.Evaluation == nil {
		return nil
	}
	s := &report.Section{
		Heading: "Scores beside simpler models", Collapsed: true,
		Text: fmt.Sprintf("All were fitted on events before %s, and scored from then to %s.", dateText(f.Evaluation.Split), dateText(f.Evaluation.End.AddDate(0, 0, -1))),
		FinePrint: []string{"CTAUC is the area under the CTROC curve, and the log-likelihood is per customer and day: higher is better. " +
			"Deviance and mean error are of each customer's count over the whole test: lower is better."},
	}
	for _, response := range f.responses() {
		t := report.Table{Title: response, Columns: columns("Model", "CTAUC", "Log-likelihood", "Deviance", "Mean error", "Error of total")}
		for i, score := range f.distinctScores(response) {
			cells := []string{modelNames[score.Model], "–", report.Fixed(score.LogLikelihood, 5), "–", "–", "–"}
			if score.CTAUC != nil {
				cells[1] = report.Fixed(*score.CTAUC, 3)
			}
			if a := score.Forecast; a != nil {
				if cells[3], cells[4] = report.Fixed(a.Deviance, 3), report.Fixed(a.MAE, 3); a.TotalError != nil {
					cells[5] = signedPercent(*a.TotalError)
				}
			}
			t.Rows = append(t.Rows, report.Row{Cells: cells, Strong: i == 0})
		}
		s.Tables = append(s.Tables, t)
	}
	return s
}
