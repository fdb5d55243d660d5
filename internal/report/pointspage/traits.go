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

// tellingColumns ranks the columns by how much the clusters differ in their standing.
func (f findings) tellingColumns() []int {
	spreads := make([]float64, len(f.sources))
	for k, cluster := range f.drawn {
		for j, standing := range cluster.standings {
			spreads[j] += f.share(k) * standing * standing
		}
	}
	return ranked(len(spreads), func(j int) float64 { return spreads[j] })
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
		Text:      "Each bar shows how high or low a cluster's rows rank among all rows. The numbers are the cluster's average, and that of all rows.",
		FinePrint: []string{"A bar is the mean percentile of the cluster's rows, from the 50th in the middle to the lowest or highest at the ends."},
	}
	if width > 2 {
		section.Text = "The clusters differ most in " + f.columnNames(f.tellingColumns()[:min(3, width-1)]) + ". " + section.Text
	}
	for k, p := range f.listed() {
		standings := f.drawn[k].standings
		traits := ranked(width, func(j int) float64 { return math.Abs(standings[j]) })[:min(width, mostTraits)]
		list := report.BarList{
			Title: fmt.Sprintf("%s · %s", clusterName(k), report.Counted(p.Rows, "row")),
			Axis:  report.Axis{Include: []float64{-0.5, 0.5}}, Caption: f.inWords(standings, traits),
		}
		for _, j := range traits {
			text := report.Number(p.Means[j]) + " vs " + report.Number(f.means[j])
			list.Items = append(list.Items, report.Item{Name: f.summary.Columns[j], Value: standings[j], Text: text, Color: report.Nth(k)})
		}
		section.Charts = append(section.Charts, list)
	}
	if len(f.profiles) > mostListed {
		section.Notes = []string{fmt.Sprintf("The %d largest of the %d clusters are shown.", mostListed, len(f.profiles))}
	}
	return section
}

func (f findings) inWords(standings []float64, traits []int) string {
	const notable = 0.15
	var phrases []string
	for _, j := range traits[:min(len(traits), 2)] {
		if standings[j] >= notable {
			phrases = append(phrases, "high "+f.summary.Columns[j])
		} else if standings[j] <= -notable {
			phrases = append(phrases, "low "+f.summary.Columns[j])
		}
	}
	if phrases == nil {
		return "Near the middle in every column."
	}
	return "Marked by " + report.List(phrases) + "."
}
