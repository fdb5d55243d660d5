package report

import (
	"math"
	"slices"
	"strconv"
)

// Chart draws series over two axes.
//
// Its shapes stretch with the page while text, dots and line widths keep their size, so one drawing
// is legible on a phone and on a desk. Plotting libraries scale the text with the picture.
type Chart struct {
	Title   string
	Caption string // how to read the chart; shown below it
	X, Y    Axis
	Series  []Series // later series lie on top; named ones appear in the legend
	Guides  []Guide
	Labels  []Label
	Tall    bool // nearer a square, for scatter plots and curves against a diagonal
}

// Series is one set of values. Places that are not finite are left out, and break a line.
type Series struct {
	Kind      Kind
	Name      string
	X, Y      []float64
	Low, High []float64 // a band around a Line or Steps, or error bars on Dots or Bars; Y may be nil
	Color     Color
	Dashed    bool
}

// Kind is how a series is drawn.
type Kind string

// The kinds of series.
const (
	Line Kind = ""
	// Steps holds Y[i] from X[i] to X[i+1]. Give one more X than Y to end the last step.
	Steps Kind = "steps"
	Dots  Kind = "dots"
	// Scatter is small translucent dots, for thousands of points.
	Scatter Kind = "scatter"
	// Bars rise from zero, centred on X.
	Bars Kind = "bars"
)

// Guide is a thin reference line. The axes stretch to show it.
type Guide struct {
	Direction Direction
	At        float64
	Label     string
}

// Direction is the way a guide runs.
type Direction int

// The directions of a guide.
const (
	Horizontal Direction = iota // y = At
	Vertical                    // x = At
	Diagonal                    // y = x
)

// Label is a short text centred on a place in the chart.
type Label struct {
	X, Y float64
	Text string
}

type plotView struct {
	XLabel, YLabel string
	XTicks, YTicks []tickView
	Gutter         int // characters left of the plot, for the ticks
	Tall           bool
	Shapes         []shape
	Texts          []textView
}

type textView struct {
	X, Y, Text, Style string
}

// Margins around the data, as shares of an axis.
const (
	verticalMargin = 0.06
	dotMargin      = 0.04
)

func (c Chart) draw(colors *palette) drawing {
	f := c.frame()
	plot := &plotView{
		XLabel: c.X.Label, YLabel: c.Y.Label, Tall: c.Tall,
		XTicks: f.x.tickViews(fromLeft), YTicks: f.y.tickViews(fromTop),
	}
	plot.Gutter = longestLabel(plot.YTicks) + 1
	drawn := drawing{Title: c.Title, Caption: c.Caption, Plot: plot}
	for _, series := range c.Series {
		series.Color = colors.pick(series.Color, series.Name)
		plot.Shapes = append(plot.Shapes, f.shapes(series)...)
		drawn.Legend = addToLegend(drawn.Legend, legendEntry{series.Name, series.style(), series.Color})
	}
	if len(plot.Shapes) == 0 {
		plot.XTicks, plot.YTicks = nil, nil
		plot.Texts = []textView{{"50%", "50%", "Nothing to show", "label"}}
		return drawn
	}
	for _, guide := range c.Guides {
		plot.addGuide(f, guide)
	}
	for _, label := range c.Labels {
		plot.addText(f.at(label.X, label.Y), label.Text, "label")
	}
	return drawn
}

// frame fits the axes to everything that is drawn.
func (c Chart) frame() frame {
	var xs, ys []float64
	xMargin := 0.0
	for _, series := range c.Series {
		xs, ys = append(xs, series.X...), slices.Concat(ys, series.Y, series.Low, series.High)
		switch series.Kind {
		case Bars:
			c.Y.Include = append(slices.Clone(c.Y.Include), 0)
			half := smallestGap(series.X) / 2
			for _, x := range series.X {
				xs = append(xs, x-half, x+half)
			}
		case Dots, Scatter:
			xMargin = dotMargin
		}
	}
	for _, guide := range c.Guides {
		switch guide.Direction {
		case Horizontal:
			ys = append(ys, guide.At)
		case Vertical:
			xs = append(xs, guide.At)
		case Diagonal:
			xs = append(xs, ys...)
			ys = slices.Clone(xs)
		}
	}
	return frame{c.X.fit(xMargin, xs), c.Y.fit(verticalMargin, ys)}
}

func (p *plotView) addGuide(f frame, guide Guide) {
	var from, to point
	style := "end"
	switch guide.Direction {
	case Horizontal:
		from, to = point{0, f.y.place(guide.At)}, point{1, f.y.place(guide.At)}
	case Vertical:
		from, to = point{f.x.place(guide.At), 0}, point{f.x.place(guide.At), 1}
		if style = "hang end"; to.x < 0.6 {
			style = "hang start"
		}
	case Diagonal:
		low, high := max(f.x.value(0), f.y.value(0)), min(f.x.value(1), f.y.value(1))
		from, to = f.at(low, low), f.at(high, high)
	}
	p.Shapes = appendShape(p.Shapes, "guide", Grey, polyline([]point{from, to}))
	if guide.Direction == Diagonal {
		to, style = point{0.4*from.x + 0.6*to.x, 0.4*from.y + 0.6*to.y}, "hang start"
	}
	p.addText(to, guide.Label, style)
}

func (p *plotView) addText(at point, text, style string) {
	if text != "" && at.visible() {
		p.Texts = append(p.Texts, textView{fromLeft(at.x), fromTop(at.y), text, style})
	}
}

// smallestGap returns the least distance between neighbouring values, or 1 if there is none.
func smallestGap(values []float64) float64 {
	gap := math.Inf(1)
	for i := 1; i < len(values); i++ {
		if distance := math.Abs(values[i] - values[i-1]); distance > 0 {
			gap = min(gap, distance)
		}
	}
	if !finite(gap) {
		return 1
	}
	return gap
}

func fromLeft(place float64) string { return strconv.FormatFloat(100*place, 'f', 1, 64) + "%" }
func fromTop(place float64) string  { return fromLeft(1 - place) }
