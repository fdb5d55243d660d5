package report

import (
	"math"
	"math/rand/v2"
	"time"
)

// gallery is a page with every part of the design, with the name wherever text can go.
func gallery(name string) Page {
	return Page{
		Title: "A gallery of " + name, Subtitle: "Simulated " + name + " · 1 January to 30 December 2024",
		Lead: "The forecast of " + name + " was within 3% of what happened in the 16 weeks that it never saw.", Tone: Good,
		Figures: []Figure{{"12.3k", name + " expected", "11.9k to 12.8k " + name}, {"3%", "error of the total", ""}, {"0.81", "area under the curve", "0.5 is chance"}},
		Sections: []Section{
			{Heading: "Weekly " + name, Text: "The band should hold nine weeks of " + name + " in ten.", Charts: []Graphic{weekly(name)}, Notes: []string{"A note on " + name + "."}},
			{Heading: "Small multiples", Text: "The effect fades within a month.", Tone: Caution, SmallMultiples: true, Charts: []Graphic{fading(name, 1), fading("email", 0.4), fading("catalog", -0.5), Chart{Title: "empty"}}},
			{Heading: "Side by side", Text: "Large values are too low.", Tone: Poor, Charts: []Graphic{calibration(name), cloud(name)}, FinePrint: []string{"Fine print on " + name + "."}},
			{Heading: "Lists and tables", Charts: []Graphic{
				BarList{Title: "Intervals of " + name, Axis: Axis{Label: "extra " + name}, Items: []Item{{Name: name, Value: 0.3, Low: 0.2, High: 0.45}, {Name: "a channel with a long name", Value: 0.02, Low: -0.1, High: 0.12}}},
				BarList{Title: "Shares", Axis: Axis{Unit: Percents}, Items: []Item{{Name: "first", Value: 0.6}, {Name: "second", Value: 0.3, Color: Orange}}},
				Chart{Title: "Bars", X: Axis{Unit: Integers}, Series: []Series{{Kind: Bars, X: []float64{1, 2, 3, 4}, Y: []float64{5, 3, -1, 2}}}},
			}, Tables: []Table{{
				Title: "Scores of " + name, Columns: []Column{{Name: name}, {"Error", true}, {"Log-likelihood", true}},
				Rows: []Row{{Cells: []string{name, "3%", "−1.234"}, Strong: true, Color: Blue}, {Cells: []string{"baseline", "19%", "−1.502"}, Color: Grey}},
			}}},
			{Heading: "Details", Collapsed: true, Text: "Hidden at first."},
		},
		FinePrint: []string{"All " + name + " are simulated."},
	}
}

func weekly(name string) Chart {
	random := rand.New(rand.NewPCG(1, 2))
	actual, forecast := Series{Name: name, Color: Ink}, Series{Name: "forecast"}
	for week := range 52 {
		at, level := Date(time.Date(2024, 1, 1+7*week, 0, 0, 0, 0, time.UTC)), 900+200*math.Sin(float64(week)/6)
		actual.X, actual.Y = append(actual.X, at), append(actual.Y, level+40*random.NormFloat64())
		if week >= 36 {
			forecast.X, forecast.Y = append(forecast.X, at), append(forecast.Y, level)
			forecast.Low, forecast.High = append(forecast.Low, level-80), append(forecast.High, level+80)
		}
	}
	return Chart{
		X: Axis{Unit: Dates}, Y: Axis{Label: name + " a week", Include: []float64{0}},
		Series: []Series{forecast, actual}, Guides: []Guide{{Vertical, forecast.X[0], name + " unseen"}},
	}
}

func fading(name string, size float64) Chart {
	edges := []float64{0.5, 1, 2, 7, 28, 112}
	return Chart{
		Title: name, X: Axis{Label: "time since", Log: true, Ticks: []Tick{{1, "1d"}, {7, "1w"}, {28, "4w"}, {112, "16w"}}},
		Y: Axis{Unit: Percents, Include: []float64{0}},
		Series: []Series{
			{Kind: Steps, Name: "purchases", X: edges, Y: []float64{size, size * 0.7, size * 0.3, size * 0.1, 0}},
			{Kind: Steps, Name: "visits", X: edges, Y: []float64{size / 2, size / 3, size / 5, 0, 0}, Dashed: true},
		},
	}
}

func calibration(name string) Chart {
	return Chart{
		Title: "Calibration", Caption: "Each dot is a fifth of the " + name + ".", Tall: true, X: Axis{Label: "forecast " + name}, Y: Axis{Label: "actual"},
		Series: []Series{{Kind: Dots, X: []float64{1, 2, 3, 5, 8}, Y: []float64{1, 2.2, 2.9, 5.5, 9.5}, Low: []float64{0.7, 1.8, 2.4, 4.8, 8.5}, High: []float64{1.3, 2.6, 3.4, 6.2, 10.5}}},
		Guides: []Guide{{Direction: Diagonal, Label: "perfect"}},
	}
}

func cloud(name string) Chart {
	random := rand.New(rand.NewPCG(3, 4))
	chart := Chart{Title: "Scatter", Tall: true, Y: Axis{Label: "height"}, X: Axis{Label: "width"}}
	for group, label := range []string{name, "b", "c"} {
		series, x, y := Series{Kind: Scatter, Name: label}, 4*float64(group), 5*float64(group%2)
		for range 300 {
			series.X, series.Y = append(series.X, x+random.NormFloat64()), append(series.Y, y+random.NormFloat64())
		}
		chart.Series, chart.Labels = append(chart.Series, series), append(chart.Labels, Label{x, y, label})
	}
	return chart
}
