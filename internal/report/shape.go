package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// frame places values in the unit square of a chart.
type frame struct{ x, y scale }

type point struct{ x, y float64 }

func (f frame) at(x, y float64) point { return point{f.x.place(x), f.y.place(y)} }

func (p point) visible() bool { return finite(p.x) && finite(p.y) }

// canvas is the side of the square that paths are drawn in; page.html has the same number.
// Whole coordinates on it are finer than a pixel and keep the file small.
const canvas = 4000

func (p point) String() string {
	return fmt.Sprint(int(math.Round(canvas*p.x)), int(math.Round(canvas*(1-p.y))))
}

// shape is an SVG path with its CSS classes.
type shape struct {
	Style string
	Color Color
	Path  string
}

func appendShape(shapes []shape, style string, color Color, path string) []shape {
	if path == "" {
		return shapes
	}
	return append(shapes, shape{style, color, path})
}

// style is the CSS class of the series, in the chart and in the legend.
func (s Series) style() string {
	switch {
	case s.Kind != Line && s.Kind != Steps:
		return string(s.Kind)
	case s.Y == nil:
		return "band"
	case s.Dashed:
		return "line dashed"
	}
	return "line"
}

func (f frame) shapes(s Series) []shape {
	values, lows, highs := f.trace(s, s.Y), f.trace(s, s.Low), f.trace(s, s.High)
	switch s.Kind {
	case Dots, Scatter:
		return appendShape(appendShape(nil, "whisker", s.Color, whiskers(lows, highs)), s.style(), s.Color, dots(values))
	case Bars:
		return appendShape(appendShape(nil, s.style(), s.Color, f.bars(s)), "whisker", Ink, whiskers(lows, highs))
	}
	return appendShape(appendShape(nil, "band", s.Color, band(lows, highs)), s.style(), s.Color, polyline(values))
}

// trace returns the corners of a series at the given heights.
func (f frame) trace(s Series, heights []float64) []point {
	var points []point
	for i := range min(len(s.X), len(heights)) {
		points = append(points, f.at(s.X[i], heights[i]))
		if s.Kind == Steps && i+1 < len(s.X) {
			points = append(points, f.at(s.X[i+1], heights[i]))
		}
	}
	return points
}

// runs returns the stretches of consecutive indexes below count that are visible.
func runs(count int, visible func(int) bool) (stretches [][2]int) {
	for from := 0; from < count; from++ {
		to := from
		for to < count && visible(to) {
			to++
		}
		if to > from {
			stretches = append(stretches, [2]int{from, to})
		}
		from = to
	}
	return stretches
}

func polyline(points []point) string {
	var path strings.Builder
	for _, run := range runs(len(points), func(i int) bool { return points[i].visible() }) {
		corners := slices.Compact(coordinates(points[run[0]:run[1]]))
		path.WriteString("M" + strings.Join(corners, " "))
		if len(corners) == 1 {
			path.WriteString("h1")
		}
	}
	return path.String()
}

func coordinates(points []point) []string {
	texts := make([]string, 0, len(points))
	for _, p := range points {
		if p.visible() {
			texts = append(texts, p.String())
		}
	}
	return texts
}

func band(lows, highs []point) string {
	var path strings.Builder
	for _, run := range runs(min(len(lows), len(highs)), func(i int) bool { return lows[i].visible() && highs[i].visible() }) {
		outline := slices.Clone(lows[run[0]:run[1]])
		slices.Reverse(outline)
		path.WriteString(polyline(append(outline, highs[run[0]:run[1]]...)) + "z")
	}
	return path.String()
}

// dots draws each point as a stroke of almost no length, whose round cap stays round when the
// chart is stretched.
func dots(points []point) string {
	var path strings.Builder
	for _, at := range coordinates(points) {
		path.WriteString("M" + at + "h1")
	}
	return path.String()
}

func whiskers(lows, highs []point) string {
	var path strings.Builder
	for i := range min(len(lows), len(highs)) {
		path.WriteString(polyline([]point{lows[i], highs[i]}))
	}
	return path.String()
}

func (f frame) bars(s Series) string {
	half := 0.42 * smallestGap(s.X)
	base := max(0, f.y.place(0))
	if f.y.Log {
		base = 0
	}
	var path strings.Builder
	for i := range min(len(s.X), len(s.Y)) {
		left, right := f.at(s.X[i]-half, s.Y[i]), f.at(s.X[i]+half, s.Y[i])
		path.WriteString(band([]point{{left.x, base}, {right.x, base}}, []point{left, right}))
	}
	return path.String()
}
