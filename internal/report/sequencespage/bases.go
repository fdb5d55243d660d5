package sequencespage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/habitcast/habitcast/internal/report"
	"github.com/habitcast/habitcast/sequences"
)

const (
	// stepsKept is the number of each basis's transitions that the commonest events are found from.
	stepsKept  = 400
	mostPanels = 9
)

func basisName(k int) string { return fmt.Sprint("Basis ", k+1) }

func panelTitle(k int, basis sequences.Basis) string {
	return basisName(k) + " · " + report.Percent(basis.Share) + " of steps"
}

func stepName(step sequences.Transition) string {
	if step.From == "" {
		return step.To
	}
	return step.From + " → " + step.To
}

func graphSection(bases sequences.Bases, summary sequences.Summary) report.Section {
	section := report.Section{
		Heading: "Which ways of behaving are there?", SmallMultiples: true,
		Text:      "Each basis is one way of moving between events. The pictures show its commonest steps: the thicker, the more often.",
		FinePrint: []string{"Step entropy is the uncertainty of the steps that a basis made, and its entropy rate that of a long run by itself. At 0 bits the next event is certain, and each bit doubles the choices."},
	}
	if len(bases) > mostPanels {
		section.Text += fmt.Sprintf(" The %d largest are drawn, and the table has all.", mostPanels)
	}
	list := report.Table{Columns: []report.Column{{Name: "Basis"}, {Name: "Steps", Numeric: true}, {Name: "Step entropy", Numeric: true}, {Name: "Entropy rate", Numeric: true}, {Name: "Commonest steps"}}}
	for k, basis := range bases {
		var steps []string
		for _, step := range basis.Strongest[:min(3, len(basis.Strongest))] {
			steps = append(steps, stepName(step))
		}
		cells := []string{fmt.Sprint(k + 1), report.Percent(basis.Share), report.Fixed(basis.StepEntropy, 2), report.Fixed(basis.EntropyRate, 2), strings.Join(steps, ", ")}
		list.Rows = append(list.Rows, report.Row{Cells: cells, Color: report.Nth(k)})
		switch {
		case k >= mostPanels:
		case summary.Memoryless:
			section.Charts = append(section.Charts, bars(k, basis))
		default:
			section.Charts = append(section.Charts, graph(k, basis))
		}
	}
	section.Tables = []report.Table{list}
	return section
}

func graph(k int, basis sequences.Basis) report.Graph {
	const mostArrows, mostEvents, faintest = 10, 7, 0.08
	g, events := report.Graph{Title: panelTitle(k, basis), Color: report.Nth(k)}, map[string]bool{}
	for _, step := range basis.Strongest[:min(mostArrows, len(basis.Strongest))] {
		if events[step.From], events[step.To] = true, true; len(events) > mostEvents || len(g.Arrows) >= 4 && step.Flow < faintest*basis.Strongest[0].Flow {
			break
		}
		g.Arrows = append(g.Arrows, report.Arrow{From: step.From, To: step.To, Weight: step.Flow, Tip: stepName(step) + ": " + report.Percent(step.Flow) + " of its steps"})
	}
	return g
}

func bars(k int, basis sequences.Basis) report.BarList {
	list := report.BarList{Title: panelTitle(k, basis), Axis: report.Axis{Unit: report.Percents}}
	for _, step := range basis.Strongest[:min(6, len(basis.Strongest))] {
		list.Items = append(list.Items, report.Item{Name: step.To, Value: step.Flow, Color: report.Nth(k)})
	}
	return list
}

func heatSection(bases sequences.Bases) report.Section {
	const mostEvents = 17
	events := commonest(bases)
	section := report.Section{
		Heading: "Where does each one go from each event?", SmallMultiples: true,
		Text: "A row is the current event, and a column the next. The darker a cell, the likelier that step.",
	}
	if len(events) > mostEvents {
		events = events[:mostEvents]
		section.Text += fmt.Sprintf(" Only the %d commonest events are shown.", mostEvents)
	}
	for k, basis := range bases[:min(mostPanels, len(bases))] {
		heat := report.HeatMap{Title: panelTitle(k, basis), Names: events, Color: report.Nth(k), Shares: make([][]float64, len(events))}
		for row, from := range events {
			for _, to := range events {
				heat.Shares[row] = append(heat.Shares[row], basis.Probability(from, to))
			}
		}
		section.Charts = append(section.Charts, heat)
	}
	return section
}

func commonest(bases sequences.Bases) []string {
	flows := map[string]float64{}
	for _, basis := range bases {
		for _, step := range basis.Strongest {
			flows[step.From] += basis.Share * step.Flow
			flows[step.To] += basis.Share * step.Flow
		}
	}
	return slices.SortedFunc(maps.Keys(flows), func(a, b string) int { return cmp.Or(cmp.Compare(flows[b], flows[a]), cmp.Compare(a, b)) })
}
