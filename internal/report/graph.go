package report

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
)

// Graph draws arrows between names that stand in a ring. It has room for about 8 names.
type Graph struct {
	Title   string
	Caption string
	Arrows  []Arrow
	Color   Color
}

// Arrow is an edge of a [Graph]. Its width follows its weight, which is positive.
type Arrow struct {
	From, To string
	Weight   float64
	Tip      string // shown under the pointer
}

type graphView struct {
	Title  string
	Color  Color
	Arrows []arrowView
	Nodes  []nodeView
}

type arrowView struct {
	Path, Tip                string
	Width, Head, X, Y, Angle float64
}

type nodeView struct {
	X, Y, TextX, TextY float64
	Anchor, Text       string
}

const ringRadius = 78

// Places are complex numbers, so that a product turns them.
func (g Graph) draw(colors *palette) drawing {
	var names []string
	heaviest := 0.0
	for _, arrow := range g.Arrows {
		for _, name := range []string{arrow.From, arrow.To} {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		heaviest = max(heaviest, arrow.Weight)
	}
	place := func(name string) complex128 {
		return cmplx.Rect(ringRadius, 2*math.Pi*float64(slices.Index(names, name))/float64(len(names))-math.Pi/2)
	}
	view := graphView{Title: g.Title, Color: colors.pick(g.Color, "")}
	for _, name := range names {
		view.Nodes = append(view.Nodes, layOutNode(name, place(name)))
	}
	for _, arrow := range g.Arrows {
		drawn := layOutArrow(place(arrow.From), place(arrow.To))
		drawn.Tip, drawn.Width = arrow.Tip, 0.8+4.2*arrow.Weight/heaviest
		drawn.Head = 2.5 + 0.7*drawn.Width
		view.Arrows = append(view.Arrows, drawn)
	}
	return drawing{Title: g.Title, Caption: g.Caption, Diagram: diagram("graph", view)}
}

func layOutNode(name string, at complex128) nodeView {
	text := at * (1 + 11.0/ringRadius)
	node := nodeView{real(at), imag(at), real(text), imag(text), "start", shortened(name, 11)}
	switch {
	case math.Abs(real(at)) < 1:
		node.Anchor, node.TextY, node.Text = "middle", imag(at)*(1+16.0/ringRadius), shortened(name, 26)
	case real(at) < 0:
		node.Anchor = "end"
	}
	return node
}

// layOutArrow bends an arrow to one side, so that the way back does not cover it. A loop lies inside the ring.
func layOutArrow(from, to complex128) arrowView {
	toward := func(start, goal complex128, distance float64) complex128 {
		return start + cmplx.Rect(distance, cmplx.Phase(goal-start))
	}
	bend := (to - from) * 0.14i
	first, second := from+(to-from)/3+bend, to-(to-from)/3+bend
	if from == to {
		first, second = from-from*cmplx.Rect(0.68, 0.6), from-from*cmplx.Rect(0.68, -0.6)
	}
	start, end := toward(from, first, 7), toward(to, second, 14)
	path := fmt.Sprintf("M%.1f %.1fC%.1f %.1f %.1f %.1f %.1f %.1f", real(start), imag(start), real(first), imag(first), real(second), imag(second), real(end), imag(end))
	return arrowView{Path: path, X: real(end), Y: imag(end), Angle: cmplx.Phase(to-second) * 180 / math.Pi}
}
