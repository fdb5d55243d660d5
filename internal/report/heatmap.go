package report

import (
	"fmt"
	"math"
	"unicode/utf8"
)

// HeatMap shades a square table of shares. It has room for about 18 names.
type HeatMap struct {
	Title   string
	Caption string
	Names   []string // of the rows, and also of the columns
	// Shares has a row for each name, with values from 0 to 1.
	Shares [][]float64
	Color  Color
}

type heatMapView struct {
	Title                         string
	Color                         Color
	Left, Top, Side, Cell, Height float64
	Cells                         []cellView
	Labels                        []headingView
}

type cellView struct {
	X, Y, Shade float64
	Tip         string
}

type headingView struct {
	At   float64
	Text string
}

func (h HeatMap) draw(colors *palette) drawing {
	const width, letterWidth, longest, faintest = 300, 6.2, 13, 0.005
	letters := 0
	for _, name := range h.Names {
		letters = max(letters, min(utf8.RuneCountInString(name), longest))
	}
	margin := 8 + letterWidth*float64(letters)
	step := (width - margin) / float64(max(len(h.Names), 1))
	view := heatMapView{Title: h.Title, Color: colors.pick(h.Color, ""), Left: margin, Top: margin, Side: width - margin, Cell: step, Height: width}
	for row, name := range h.Names {
		view.Labels = append(view.Labels, headingView{step * (float64(row) + 0.5), shortened(name, longest)})
		for column, share := range h.Shares[row] {
			if share >= faintest { // The power keeps small shares visible.
				tip := fmt.Sprintf("%s → %s: %s", name, h.Names[column], Percent(share))
				view.Cells = append(view.Cells, cellView{step * float64(column), step * float64(row), math.Pow(min(share, 1), 0.7), tip})
			}
		}
	}
	return drawing{Title: h.Title, Caption: h.Caption, Diagram: diagram("heatmap", view)}
}
