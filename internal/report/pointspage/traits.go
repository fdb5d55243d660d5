package pointspage

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/report"
)

// ranked returns the indexes below count by falling score.
func ranked(count int, score func(index int) float64) []int {
	order := make([]int, count)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(score(b), score(a)) })
	return order
}

// tellingColumns ranks the columns by the share of their variance that lies between clusters.
func (f findings) tellingColumns() []int {
	return ranked(len(f.sources), func(j int) float64 { return -f.within[j] / f.overall[j] })
}

// offset is how far a cluster's mean lies from the overall mean, in standard deviations.
func (f findings) offset(cluster, column int) float64 {
	return (f.profiles[cluster].Means[column] - f.means[column]) / f.overall[column]
}

func (f findings) columnNames(columns []int) string {
	var names []string
	for _, j := range columns {
		names = append(names, f.summary.Columns[j])
	}
	return report.List(names)
}

func (f findings) traitsSection() report.Section {
	const mostTraits = 4
	width := len(f.sources)
	section := report.Section{
		Heading:   "What sets each cluster apart",
		Text:      "Each bar shows how far a cluster's average lies above or below that of all rows, and the number is the cluster's average.",
		FinePrint: []string{"Bars are in standard deviations of the column, on one scale for all clusters."},
	}
	if width > 2 {
		section.Text = "The clusters differ most in " + f.columnNames(f.tellingColumns()[:min(3, width-1)]) + ". " + section.Text
	}
	traits, reach := make([][]int, len(f.listed())), 0.0
	for k := range traits {
		traits[k] = ranked(width, func(j int) float64 { return math.Abs(f.offset(k, j)) })[:min(width, mostTraits)]
		reach = max(reach, math.Abs(f.offset(k, traits[k][0])))
	}
	for k, p := range f.listed() {
		list := report.BarList{
			Title: fmt.Sprintf("%s · %s", clusterName(k), report.Counted(p.Rows, "row")),
			Axis:  report.Axis{Include: []float64{-reach, reach}}, Caption: f.inWords(k, traits[k]),
		}
		for _, j := range traits[k] {
			list.Items = append(list.Items, report.Item{Name: f.summary.Columns[j], Value: f.offset(k, j), Text: report.Number(p.Means[j]), Color: report.Nth(k)})
		}
		section.Charts = append(section.Charts, list)
	}
	if len(f.profiles) > mostListed {
		section.Notes = []string{fmt.Sprintf("The %d largest of the %d clusters are shown.", mostListed, len(f.profiles))}
	}
	return section
}

func (f findings) inWords(cluster int, traits []int) string {
	const notable = 0.5
	var phrases []string
	for _, j := range traits[:min(len(traits), 2)] {
		if offset := f.offset(cluster, j); offset >= notable {
			phrases = append(phrases, "high "+f.summary.Columns[j])
		} else if offset <= -notable {
			phrases = append(phrases, "low "+f.summary.Columns[j])
		}
	}
	if phrases == nil {
		return "Near the average in every column."
	}
	return "Marked by " + report.List(phrases) + "."
}
