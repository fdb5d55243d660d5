package roadspage

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/report"
	"github.com/habitcast/habitcast/roads"
)

type methodStyle struct {
	name   string
	color  report.Color
	dashed bool
}

var methodStyles = map[string]methodStyle{
	string(roads.Pooled):           {"Pooled (default)", report.Blue, false},
	string(roads.LogNormalMixture): {"Log-normal mixture", report.Red, false},
	string(roads.GammaMixture):     {"Gamma mixture", report.Orange, false},
	string(roads.LogNormal):        {"Single log-normal", report.Green, false},
	string(roads.Gamma):            {"Single gamma", report.Sky, false},
	roads.SeparateHoursMethod:      {"Log-normal mixture, hours apart", report.Purple, true},
	roads.NoHoursMethod:            {"Log-normal mixture, no hours", report.Brown, true},
	roads.NadarayaWatson:           {"Nadaraya-Watson", report.Grey, false},
	roads.NearestNeighbours:        {"Nearest neighbours", report.Grey, true},
}

// Evaluation returns the page of a comparison on held-out trips.
func Evaluation(e *roads.Evaluation, source string) report.Page {
	all := e.Arrivals[0]
	covered := all.Interval(0.9).Covered
	page := report.Page{
		Title:    "Do the travel times hold?",
		Subtitle: fmt.Sprintf("%s · fitted on %s, tested on %s others", source, report.Counted(e.TrainingTrips, "trip"), report.Count(e.TestTrips)),
		Lead: fmt.Sprintf("The 90%% interval held %s of trips that the model had not seen. Its median missed a trip's time by %s on average.",
			report.Percent(covered), duration(all.MedianError)),
		Tone: coverageTone(all),
		Figures: []report.Figure{
			{Value: report.Percent(covered), Label: "inside the 90% interval", Detail: report.Percent(all.Interval(0.9).Independent) + " if links were independent"},
			{Value: duration(all.MedianError), Label: "mean error of a trip's time"},
			{Value: report.Fixed(e.Methods[0].Type1, 2), Label: "log density of a link's time", Detail: "Type 1; higher is better"},
		},
		Sections:  EvaluationSections(e),
		FinePrint: e.Notes,
	}
	return page
}

// coverageTone allows 3 points, or twice the sampling error.
func coverageTone(s roads.ArrivalScore) report.Tone {
	for _, claim := range []float64{0.5, 0.8, 0.9} {
		if math.Abs(s.Interval(claim).Covered-claim) > max(0.03, 2*math.Sqrt(claim*(1-claim)/float64(s.Trips))) {
			return report.Caution
		}
	}
	return report.Good
}

// EvaluationSections returns the sections of [Evaluation], for other pages.
func EvaluationSections(e *roads.Evaluation) []report.Section {
	sections := []report.Section{calibrationSection(e), methodsSection(e)}
	hours := pick(e, string(roads.LogNormalMixture), roads.SeparateHoursMethod, roads.NoHoursMethod)
	if len(hours) > 1 {
		sections = append(sections, report.Section{
			Heading: "What sharing between hours adds", Collapsed: true, Charts: hourCharts(hours),
			Text: "The dissertation's estimator with the von Mises kernel, with each hour on its own, and with all hours as one (Takahashi 2014, figures 4.7 and 4.8).",
		})
	}
	return sections
}

func pick(e *roads.Evaluation, names ...string) []roads.MethodScore {
	return slices.DeleteFunc(slices.Clone(e.Methods), func(m roads.MethodScore) bool { return !slices.Contains(names, m.Method) })
}

func calibrationSection(e *roads.Evaluation) report.Section {
	shares := func(label string) report.Axis {
		return report.Axis{Label: label, Unit: report.Percents, Include: []float64{0, 1}}
	}
	chart := report.Chart{
		X: shares("claimed"), Y: shares("trips inside the interval"), Guides: []report.Guide{{Direction: report.Diagonal}},
		Caption: "On the diagonal, an interval holds as many trips as it claims. Below it, the interval is too narrow.",
	}
	independent := report.Series{Name: "if links were independent", Color: report.Grey, Dashed: true}
	for _, interval := range e.Arrivals[0].Intervals {
		independent.X, independent.Y = append(independent.X, interval.Claimed), append(independent.Y, interval.Independent)
	}
	rows := report.Table{Columns: append([]report.Column{{Name: "Trips"}}, numeric("Count", "50%", "80%", "90%", "Mean error")...)}
	for _, s := range e.Arrivals {
		if s.Trips == 0 {
			continue
		}
		series := report.Series{Name: s.Group + " trips"}
		for _, interval := range s.Intervals {
			series.X, series.Y = append(series.X, interval.Claimed), append(series.Y, interval.Covered)
		}
		chart.Series = append(chart.Series, series)
		rows.Rows = append(rows.Rows, report.Row{Cells: []string{
			s.Group, report.Count(s.Trips), report.Percent(s.Interval(0.5).Covered), report.Percent(s.Interval(0.8).Covered),
			report.Percent(s.Interval(0.9).Covered), duration(s.MedianError),
		}})
	}
	chart.Series = append(chart.Series, independent)
	return report.Section{
		Heading: "Do the intervals of arrival times hold?", Tone: coverageTone(e.Arrivals[0]), Charts: []report.Graphic{chart}, Tables: []report.Table{rows},
		Text: fmt.Sprintf("Of %s held out, %s fell inside the 90%% interval.", report.Counted(e.TestTrips, "trip"), report.Percent(e.Arrivals[0].Interval(0.9).Covered)),
	}
}

func numeric(names ...string) (columns []report.Column) {
	for _, name := range names {
		columns = append(columns, report.Column{Name: name, Numeric: true})
	}
	return columns
}

func methodsSection(e *roads.Evaluation) report.Section {
	rows := report.Table{Columns: append([]report.Column{{Name: "Method"}}, numeric("Type 1", "Type 2")...)}
	best := slices.MaxFunc(e.Methods, func(a, b roads.MethodScore) int { return cmp.Compare(a.Type1, b.Type1) })
	for _, m := range e.Methods {
		style := methodStyles[m.Method]
		rows.Rows = append(rows.Rows, report.Row{Cells: []string{style.name, report.Fixed(m.Type1, 3), report.Fixed(m.Type2, 3)}, Color: style.color, Strong: m.Method == best.Method})
	}
	charted := slices.DeleteFunc(slices.Clone(e.Methods), func(m roads.MethodScore) bool {
		return m.Method == roads.SeparateHoursMethod || m.Method == roads.NoHoursMethod
	})
	return report.Section{
		Heading: "Which method predicts a link's time best?", Charts: hourCharts(charted), Tables: []report.Table{rows},
		Text: fmt.Sprintf("%s gives the held-out times the highest log density. A lead of 0.1 means that it found each time about 10%% more likely.", methodStyles[best.Method].name),
		FinePrint: []string{"Times are divided by those at the speed limit. The mixtures and single bases are the estimator of Takahashi (2014), and the charts follow its figures 4.5 and 4.6. " +
			"Hours with fewer than 30 held-out samples are left out of them."},
	}
}

func hourCharts(methods []roads.MethodScore) (charts []report.Graphic) {
	const fewest = 30
	for kind, title := range []string{"Type 1: all samples count alike", "Type 2: all links count alike"} {
		chart := report.Chart{Title: title, X: hourAxis, Y: report.Axis{Label: "log density"}}
		for _, m := range methods {
			style := methodStyles[m.Method]
			series := report.Series{Name: style.name, Color: style.color, Dashed: style.dashed}
			for hour, scores := range m.ByHour {
				value := []float64{scores.Type1, scores.Type2}[kind]
				if scores.Samples < fewest {
					value = math.NaN()
				}
				series.X, series.Y = append(series.X, float64(hour)+0.5), append(series.Y, value)
			}
			chart.Series = append(chart.Series, series)
		}
		charts = append(charts, chart)
	}
	return charts
}

func duration(seconds float64) string {
	if seconds < 100 {
		return report.Fixed(seconds, 0) + " s"
	}
	return minutes(seconds) + " min"
}

func minutes(seconds float64) string { return report.Fixed(seconds/60, 1) }
