// Package pointspage describes a clustering as a report.
package pointspage

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/habitcast/habitcast/internal/report"
	"github.com/habitcast/habitcast/points"
)

// Input is a clustering with the table that it is of.
type Input struct {
	Source     string // the name of the table
	Data       points.Data
	Clustering *points.Clustering
	// RowName, if set, returns the text in NameColumn that identifies a row, counted from 0.
	RowName    func(row int) string
	NameColumn string
	Notes      []string // from reading the table
}

// findings is the input with what several sections need.
type findings struct {
	Input
	summary  points.Summary
	profiles []points.Profile
	sources  []int // of the summary's columns in the data
	// Each column's mean over all rows, and its knee if it is on a log scale.
	means, knees []float64
	drawn        []drawnCluster
}

// New returns the report.
func New(input Input) report.Page {
	f := newFindings(input)
	page := report.Page{
		Title:    "Clusters in " + f.Source,
		Subtitle: report.Counted(f.summary.Rows, "row") + " · " + report.Counted(len(f.sources), "column"),
		Sections: []report.Section{f.pointsSection()},
	}
	page.Lead, page.Tone = f.verdict()
	page.Figures = []report.Figure{
		{Value: report.Count(len(f.profiles)), Label: plural("cluster", len(f.profiles)), Detail: f.howChosen()},
		{Value: report.Percent(f.shareSure()), Label: "of rows placed with confidence", Detail: "a probability of " + report.Percent(sure) + " or more"},
		{Value: report.Percent(f.share(0)), Label: "of rows in the largest cluster", Detail: report.Counted(f.profiles[0].Rows, "row")},
	}
	if len(f.profiles) > 1 {
		page.Sections = append(page.Sections, f.traitsSection())
	}
	if len(f.summary.Counts) > 1 {
		page.Sections = append(page.Sections, f.evidenceSection())
	}
	page.Sections = append(page.Sections, f.exemplarsSection(), f.methodSection())
	return page
}

func newFindings(input Input) findings {
	f := findings{Input: input, summary: input.Clustering.Model.Summary(), profiles: input.Clustering.Profiles}
	for j, name := range f.summary.Columns {
		mean := 0.0
		for k, p := range f.profiles {
			mean += f.share(k) * p.Means[j]
		}
		f.sources = append(f.sources, slices.Index(input.Data.Names, name))
		f.means, f.knees = append(f.means, mean), append(f.knees, f.summary.LogScales[name])
	}
	f.drawn = f.drawClusters()
	return f
}

func (f findings) share(cluster int) float64 {
	return float64(f.profiles[cluster].Rows) / float64(f.summary.Rows)
}

// sure is the probability from which a row counts as placed with confidence.
const sure = 0.9

func (f findings) shareSure() float64 {
	count := 0
	for _, probability := range f.Clustering.Probabilities {
		if probability >= sure {
			count++
		}
	}
	return float64(count) / float64(f.summary.Rows)
}

func (f findings) verdict() (string, report.Tone) {
	count, placed := len(f.profiles), report.Percent(f.shareSure())
	switch {
	case count == 1 && f.summary.Asked == 0:
		return "No separate groups were found: one cluster describes these rows best.", report.Neutral
	case count == 1:
		return "All rows are in one cluster, as asked.", report.Neutral
	case f.shareSure() >= 0.85:
		return fmt.Sprintf("There are %d distinct clusters: %s of the rows clearly belong to one.", count, placed), report.Good
	case f.shareSure() >= 0.5:
		return fmt.Sprintf("There are %d clusters that overlap: %s of the rows clearly belong to one, and the rest lie between two or more.", count, placed), report.Caution
	}
	return fmt.Sprintf("These %d clusters run into each other: only %s of the rows clearly belong to one. Read them as regions of one cloud, not as separate groups.", count, placed), report.Poor
}

func (f findings) howChosen() string {
	switch {
	case f.summary.Asked > 0:
		return strconv.Itoa(f.summary.Asked) + " were asked for"
	case f.summary.Method == points.Exemplars:
		return "set by the bandwidth"
	}
	return "chosen by the evidence"
}

func plural(noun string, count int) string {
	if count == 1 {
		return noun
	}
	return noun + "s"
}

func clusterName(cluster int) string { return "Cluster " + strconv.Itoa(cluster+1) }

// mostListed is how many clusters are described one by one.
const mostListed = 40

func (f findings) listed() []points.Profile { return f.profiles[:min(len(f.profiles), mostListed)] }

func (f findings) sizes() report.BarList {
	list := report.BarList{Title: "Rows in each cluster"}
	const mostBars = 14
	rest := f.summary.Rows
	for k, p := range f.profiles[:min(len(f.profiles), mostBars)] {
		text := report.Count(p.Rows) + " · " + report.Percent(f.share(k))
		list.Items = append(list.Items, report.Item{Name: clusterName(k), Value: float64(p.Rows), Text: text, Color: report.Nth(k)})
		rest -= p.Rows
	}
	if rest > 0 {
		list.Caption = fmt.Sprintf("Not shown: %s with %s.", report.Counted(len(f.profiles)-mostBars, "smaller cluster"), report.Counted(rest, "row"))
	}
	return list
}

func (f findings) exemplarsSection() report.Section {
	const mostColumns = 6
	columns := f.tellingColumns()[:min(len(f.sources), mostColumns)]
	slices.Sort(columns)
	table := report.Table{Columns: []report.Column{{Name: "Cluster"}, {Name: "Row", Numeric: true}}}
	if f.RowName != nil {
		table.Columns = append(table.Columns, report.Column{Name: f.NameColumn})
	}
	for _, j := range columns {
		table.Columns = append(table.Columns, report.Column{Name: f.summary.Columns[j], Numeric: true})
	}
	for k, p := range f.listed() {
		cells := []string{strconv.Itoa(k + 1), report.Count(p.Exemplar)}
		if f.RowName != nil {
			cells = append(cells, f.RowName(p.Exemplar-1))
		}
		for _, j := range columns {
			cells = append(cells, report.Number(f.Data.Row(p.Exemplar - 1)[f.sources[j]]))
		}
		table.Rows = append(table.Rows, report.Row{Cells: cells, Color: report.Nth(k)})
	}
	section := report.Section{Heading: "A typical row of each cluster", Text: "Each exemplar is the row of the table that lies nearest the centre of its cluster.", Tables: []report.Table{table}}
	if len(columns) < len(f.sources) {
		section.Text += fmt.Sprintf(" The %d columns that differ most between clusters are shown.", len(columns))
	}
	return section
}
