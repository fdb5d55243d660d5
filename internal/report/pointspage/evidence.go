package pointspage

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/habitcast/habitcast/internal/report"
	"github.com/habitcast/habitcast/points"
)

// decisive is a difference in log evidence that leaves little doubt: odds of about 150 to 1.
const decisive = 5

func (f findings) evidenceSection() report.Section {
	counts := f.summary.Counts
	best := slices.MaxFunc(counts, func(a, b points.Evidence) int { return cmp.Compare(a.LogRatio, b.LogRatio) })
	var rivals []string
	for _, e := range counts {
		if e != best && e.LogRatio > best.LogRatio-decisive {
			rivals = append(rivals, report.Count(e.Clusters))
		}
	}
	section := report.Section{
		Heading: "How many clusters are there?", Tone: report.Good,
		Text:   "The evidence clearly favours " + report.Counted(best.Clusters, "cluster") + ".",
		Charts: []report.Graphic{evidenceChart("Evidence by number of clusters", counts, best)},
		FinePrint: []string{fmt.Sprintf("Evidence is the log marginal likelihood: how well the clusters explain the rows, less a charge for every parameter. "+
			"A difference of %d is odds of about 150 to 1. It was measured on %s, along the cheapest path of merges and splits from the best clustering.",
			decisive, report.Counted(f.summary.EvidenceRows, "distinct row"))},
	}
	if rivals != nil {
		section.Tone = report.Caution
		section.Text = fmt.Sprintf("The evidence favours %s, with %s close behind.", report.Counted(best.Clusters, "cluster"), report.List(rivals))
	}
	switch found := len(f.profiles); {
	case found == best.Clusters:
	case f.summary.Asked > 0:
		section.Tone, section.Text = report.Caution, fmt.Sprintf("%s This page shows the %d that were asked for.", section.Text, found)
	case best.LogRatio > 0:
		section.Tone = report.Caution
		section.Text = fmt.Sprintf("The search stopped at %s, but the evidence is higher still at %d, so the number is not firm. Ask for the number that suits your use.",
			report.Counted(found, "cluster"), best.Clusters)
	default:
		section.Text += fmt.Sprintf(" Placing all the rows left %d.", found)
	}
	near := slices.DeleteFunc(slices.Clone(counts), func(e points.Evidence) bool { return e.Clusters < best.Clusters-1 || e.Clusters > best.Clusters+3 })
	if best.Clusters > 2 {
		section.Charts = append(section.Charts, evidenceChart("Close to the best", near, best))
	}
	return section
}

func evidenceChart(title string, counts []points.Evidence, best points.Evidence) report.Chart {
	line := report.Series{}
	for _, e := range counts {
		line.X, line.Y = append(line.X, float64(e.Clusters)), append(line.Y, e.LogRatio-best.LogRatio)
	}
	dots := line
	dots.Kind = report.Dots
	return report.Chart{
		Title: title, X: report.Axis{Label: "clusters", Unit: report.Integers}, Y: report.Axis{Label: "evidence, against the best"},
		Series: []report.Series{line, dots, {Kind: report.Dots, X: []float64{float64(best.Clusters)}, Y: []float64{0}, Color: report.Red}},
	}
}

var shapeMeanings = map[points.Shape]string{
	points.Spherical: "round, each with its own size",
	points.Diagonal:  "stretched along the columns",
	points.Full:      "stretched and tilted",
}

func (f findings) methodSection() report.Section {
	section := report.Section{
		Heading: "Method and guarantees", Collapsed: true,
		Text: fmt.Sprintf("The clusters are Gaussian and %s. They start from the convex exemplar clustering of Takahashi (2014), "+
			"which has no random start, so the same rows in any order give the same clusters.", shapeMeanings[f.summary.Shape]),
		Notes: []string{f.summary.Guarantee()},
	}
	if len(f.summary.Shapes) > 1 {
		table := report.Table{Title: "Shapes compared", Columns: []report.Column{{Name: "Shape"}, {Name: "Clusters", Numeric: true}, {Name: "Evidence, against the best", Numeric: true}}}
		for _, e := range f.summary.Shapes {
			table.Rows = append(table.Rows, report.Row{
				Cells:  []string{string(e.Shape) + ": " + shapeMeanings[e.Shape], report.Count(e.Clusters), report.Fixed(e.LogRatio, 1)},
				Strong: e.Shape == f.summary.Shape,
			})
		}
		section.Tables = []report.Table{table}
	}
	return section
}
