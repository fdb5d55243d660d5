package sequencespage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/habitcast/habitcast/internal/report"
	"github.com/habitcast/habitcast/sequences"
)

var (
	mixtures = []sequences.Kind{sequences.Mixture, sequences.SimplicialMAP, sequences.Simplicial}
	kinds    = slices.Concat([]sequences.Kind{sequences.Global, sequences.Individual}, mixtures, []sequences.Kind{sequences.Blend})
	names    = map[sequences.Kind]string{
		sequences.Global: "global chain", sequences.Individual: "individual chains", sequences.Mixture: "single-cause mixture",
		sequences.SimplicialMAP: "simplicial, MAP", sequences.Simplicial: "simplicial, variational", sequences.Blend: "blend",
	}
	colors = map[sequences.Kind]report.Color{
		sequences.Global: report.Grey, sequences.Individual: report.Purple, sequences.Mixture: report.Orange,
		sequences.SimplicialMAP: report.Sky, sequences.Simplicial: report.Blue, sequences.Blend: report.Green,
	}
)

// describeEvaluation leads with the model of the given kind or, if it was not compared, with the best.
func describeEvaluation(page *report.Page, e *sequences.Evaluation, kind sequences.Kind) {
	shown, found := e.Best(kind)
	if !found {
		shown, _ = e.Best(kinds...)
	}
	lead := fmt.Sprintf("On held-out steps, the first guess of the %v model is right %s of the time", shown.Model, report.Percent(1-shown.ErrorRate))
	perplexity := report.Figure{Value: report.Number(shown.Perplexity), Label: "perplexity", Detail: "lower is better"}
	if global, found := e.Best(sequences.Global); found && shown.Model != sequences.Global {
		lead += ", against " + report.Percent(1-global.ErrorRate) + " for one chain for everyone"
		perplexity.Detail = report.Number(global.Perplexity) + " for one chain; lower is better"
	}
	page.Lead = strings.TrimSpace(page.Lead + " " + lead + ".")
	page.Figures = append(page.Figures,
		report.Figure{Value: report.Percent(1 - shown.ErrorRate), Label: "right at first guess", Detail: "of " + report.Counted(e.Transitions, "held-out step")},
		report.Figure{Value: report.Percent(shown.TopAccuracy), Label: fmt.Sprintf("right within %d", e.Top), Detail: "of the likeliest events"}, perplexity)
	page.Sections = append(page.Sections, comparisonSection(e))
}

func comparisonSection(e *sequences.Evaluation) report.Section {
	best, _ := e.Best(kinds...)
	section := report.Section{
		Heading: "Which model predicts best?",
		Text:    fmt.Sprintf("The lowest perplexity is that of the %v model, at %s. A perplexity of 5 is as hard as guessing among 5 equally likely events.", best.Model, report.Number(best.Perplexity)),
		Notes:   e.Notes,
		FinePrint: []string{fmt.Sprintf("Held out: %s, with %s of %s. Each step is predicted from that user's events before it. The table has each mixture at its best size here, which flatters it a little.",
			e.HeldOut, report.Counted(e.Transitions, "step"), report.Counted(e.Users, "user"))},
	}
	if _, found := e.Best(mixtures...); found {
		section.Charts = []report.Graphic{
			curves(e, "Perplexity", report.Numbers, func(r sequences.Result) float64 { return r.Perplexity }),
			curves(e, "Wrong first guesses", report.Percents, func(r sequences.Result) float64 { return r.ErrorRate }),
		}
	}
	list := report.Table{Columns: []report.Column{
		{Name: "Model"}, {Name: "Perplexity", Numeric: true}, {Name: "First guess", Numeric: true}, {Name: fmt.Sprint("Top ", e.Top), Numeric: true},
	}}
	for _, kind := range kinds {
		if r, found := e.Best(kind); found {
			name := names[kind]
			if r.Components > 0 {
				name += " (" + report.Counted(r.Components, "chain") + ")"
			}
			cells := []string{name, report.Fixed(r.Perplexity, 3), report.Fixed(100*(1-r.ErrorRate), 1) + "%", report.Fixed(100*r.TopAccuracy, 1) + "%"}
			list.Rows = append(list.Rows, report.Row{Cells: cells, Strong: r == best, Color: colors[kind]})
		}
	}
	section.Tables = []report.Table{list}
	return section
}

// curves draws a score against the number of chains. Models without that number are level lines.
func curves(e *sequences.Evaluation, title string, unit report.Unit, score func(sequences.Result) float64) report.Chart {
	chart := report.Chart{Title: title, X: report.Axis{Label: "chains in the mixture", Unit: report.Integers}, Y: report.Axis{Unit: unit}}
	most := slices.MaxFunc(e.Results, func(a, b sequences.Result) int { return a.Components - b.Components }).Components
	for _, kind := range kinds {
		line := report.Series{Name: names[kind], Color: colors[kind]}
		for _, r := range e.Results {
			switch {
			case r.Model != kind:
			case r.Components > 0:
				line.X, line.Y = append(line.X, float64(r.Components)), append(line.Y, score(r))
			default:
				line.X, line.Y, line.Dashed = []float64{1, float64(max(most, 2))}, []float64{score(r), score(r)}, true
			}
		}
		chart.Series = append(chart.Series, withDots(line)...)
	}
	return chart
}

// withDots returns a line with its measured points, or nothing if it is empty.
func withDots(line report.Series) []report.Series {
	switch {
	case len(line.X) == 0:
		return nil
	case line.Dashed:
		return []report.Series{line}
	}
	return []report.Series{line, {Kind: report.Dots, X: line.X, Y: line.Y, Color: line.Color}}
}
