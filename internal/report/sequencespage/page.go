// Package sequencespage describes a model of sequences as a report.
package sequencespage

import (
	"fmt"
	"slices"

	"github.com/habitcast/habitcast/internal/report"
	"github.com/habitcast/habitcast/sequences"
)

// Findings is what a page shows. It needs a model or an evaluation.
type Findings struct {
	// Source names the data.
	Source string
	Model  *sequences.Model
	// Profiles, if set, is that of Data under Model.
	Data       *sequences.Data
	Profiles   *sequences.Profiles
	Evaluation *sequences.Evaluation
	Notes      []string
}

// Page returns the report.
func (f Findings) Page() report.Page {
	page := report.Page{Title: "What users do next", Subtitle: f.Source, FinePrint: []string{
		"The ways of behaving are the basis chains of Girolami and Kabán (2003). They describe what users did, not why.",
	}}
	shown := sequences.Blend
	if f.Model != nil {
		summary := f.Model.Summary()
		shown = summary.Model
		f.describeModel(&page, summary)
	}
	if f.Evaluation != nil {
		describeEvaluation(&page, f.Evaluation, shown)
	}
	if f.Model != nil {
		page.Sections = append(page.Sections, fitSection(f.Model.Summary()))
	}
	if len(f.Notes) > 0 {
		page.Sections = append(page.Sections, report.Section{Heading: "Notes on the data", Notes: f.Notes})
	}
	return page
}

func (f Findings) describeModel(page *report.Page, summary sequences.Summary) {
	bases := f.Model.Bases(stepsKept)
	page.Subtitle += fmt.Sprintf(" · %v model of %s, %s and %s", summary.Model,
		report.Counted(summary.Users, "user"), report.Counted(summary.Events, "event"), report.Counted(summary.Symbols, "kind")+" of event")
	if page.Lead = "One chain describes these users."; len(bases) > 1 {
		page.Lead = fmt.Sprintf("These users are described by %d ways of behaving.", len(bases))
		page.Figures = append(page.Figures, report.Figure{Value: report.Count(len(bases)), Label: "ways of behaving", Detail: "the largest makes " + report.Percent(bases[0].Share) + " of steps"})
	}
	if summary.Transitions == 0 {
		page.Lead, page.Tone = "No user has two events in a row, so there is nothing to learn about what comes next.", report.Poor
		return
	}
	page.Sections = append(page.Sections, graphSection(bases, summary))
	if !summary.Memoryless {
		page.Sections = append(page.Sections, heatSection(bases))
	}
	if f.Profiles != nil && len(bases) > 1 && slices.Max(append([]int{0}, f.Profiles.Transitions...)) > 0 {
		page.Sections = append(page.Sections, profileSection(f.Data, f.Profiles, summary.Model))
	}
}

func fitSection(summary sequences.Summary) report.Section {
	section := report.Section{Heading: "How the model was fitted", Collapsed: true}
	section.Text = fmt.Sprintf("It learned from %s of %s. Passes over them in the last fit of its chains: %d.",
		report.Counted(summary.Transitions, "step"), report.Counted(summary.DistinctTransitions, "kind"), summary.Passes)
	if len(summary.Search) > 1 {
		search := report.Chart{
			Title: "Choosing the number of chains", Caption: "Perplexity on training data that was set aside. Lower is better.",
			X: report.Axis{Label: "chains", Unit: report.Integers}, Y: report.Axis{Label: "perplexity"},
		}
		for _, kind := range mixtures {
			line := report.Series{Name: names[kind], Color: colors[kind]}
			for _, tried := range summary.Search {
				if tried.Model == kind {
					line.X, line.Y = append(line.X, float64(tried.Components)), append(line.Y, tried.Perplexity)
				}
			}
			search.Series = append(search.Series, withDots(line)...)
		}
		section.Charts = append(section.Charts, search)
	}
	if len(summary.Experts) > 0 {
		const most = 8
		list := report.BarList{Title: "What the blend relies on", Caption: "The mean weights of its main experts. They vary with the situation.", Axis: report.Axis{Unit: report.Percents}}
		for _, expert := range summary.Experts[:most] {
			list.Items = append(list.Items, report.Item{Name: expert.Name, Value: expert.Weight})
		}
		section.Charts = append(section.Charts, list)
	}
	return section
}
