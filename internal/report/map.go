package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"
	"sync"
)

// Map draws lines on the ground, north up, with no tiles behind them.
type Map struct {
	Title   string
	Caption string
	// Lines are the background, the most important first. Past MostMapLines the rest are left out.
	Lines [][]Place
	// Layers colour the lines. With several, the reader chooses one. With none, the lines are pale.
	Layers []Layer
	// Tracks lie on top, the first uppermost. If there are any, the map shows only their surroundings.
	Tracks []Track
	Pins   []Pin
}

// MostMapLines keeps a layer at about 300 kB.
const MostMapLines = 24_000

// Place is metres east and north of any origin.
type Place struct{ East, North float64 }

// Layer gives each line of a map a value, which is coloured by the range that it falls in.
type Layer struct {
	Name string
	// Values has one for each line. NaN stands for none, which Missing names.
	Values  []float64
	Missing string
	// Breaks part the five ranges, and Label writes one of them.
	Breaks [4]float64
	Label  func(float64) string
	// LowIsDark turns the scale around, for values that are of note when they are low.
	LowIsDark bool
}

// Track is a named line, such as a route.
type Track struct {
	Name  string
	Line  []Place
	Color Color
}

// Pin marks a place with a short text.
type Pin struct {
	Place
	Text string
}

// mapRamp falls in lightness, so that it reads in grey and under colour blindness.
var mapRamp = [...]string{"#e8c547", "#ee8f35", "#d9482f", "#962466", "#35155d"}

const (
	mapPale = "#d3d9e0"
	// mapCanvas is the longer side of the drawing, in whole units that are finer than a pixel.
	mapCanvas = 2400
)

type mapView struct {
	Title         string
	Width, Height int
	// Widest is the most pixels across that keep the map from being too tall.
	Widest   int
	Stroke   float64
	Layers   []mapLayerView
	Tracks   []mapStroke
	Pins     []textView
	Scale    string
	ScaleEnd string
}

type mapLayerView struct {
	Name    string
	Strokes []mapStroke
}

type mapStroke struct {
	Name, Ink, Path string
	Color           Color
	Width           float64
}

//go:embed map.html
var mapSource string

var mapTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(mapSource)) })

func (m Map) draw(colors *palette) drawing {
	const tallest = 720
	w := m.window()
	view := mapView{Title: m.Title, Width: w.width, Height: w.height, Widest: tallest * w.width / w.height}
	drawn := drawing{Title: m.Title, Caption: m.Caption}
	paths, shown := w.paths(m.Lines)
	view.Stroke = math.Round(100*min(max(110/math.Sqrt(float64(shown+1)), 1), 2.4)) / 100
	for _, layer := range m.Layers {
		view.Layers = append(view.Layers, mapLayerView{layer.Name, layer.strokes(paths)})
	}
	if len(m.Layers) == 0 {
		view.Layers = []mapLayerView{{Strokes: []mapStroke{{Ink: mapPale, Path: strings.Join(paths, "")}}}}
	}
	for i, track := range m.Tracks {
		color := colors.pick(track.Color, track.Name)
		drawn.Legend = addToLegend(drawn.Legend, legendEntry{track.Name, "line", color})
		// Lower tracks are wider, so that they show where tracks run together.
		view.Tracks = append([]mapStroke{{Color: color, Path: w.path(track.Line, 0), Width: 3.5 + 3*float64(min(i, 2))}}, view.Tracks...)
	}
	for _, pin := range m.Pins {
		if x, y := w.at(pin.Place); w.holds(x, y) {
			view.Pins = append(view.Pins, textView{X: fromLeft(float64(x) / float64(w.width)), Y: fromLeft(float64(y) / float64(w.height)), Text: pin.Text})
		}
	}
	view.Scale, view.ScaleEnd = w.scaleBar()
	var html strings.Builder
	if err := mapTemplate().Execute(&html, view); err != nil {
		panic(err) // The view is this package's own, and a Builder cannot fail.
	}
	drawn.Diagram = template.HTML(html.String())
	return drawn
}

// Markup returns the map by itself, and the places at its top left and bottom right corners.
func (m Map) Markup() (markup template.HTML, northWest, southEast Place) {
	w := m.window()
	southEast = Place{w.west + float64(w.width)/w.unitsPerMetre, w.north - float64(w.height)/w.unitsPerMetre}
	return m.draw(new(palette)).Diagram, Place{w.west, w.north}, southEast
}

// strokes joins the paths of each range, with the darkest last so that it lies on top.
func (l Layer) strokes(paths []string) []mapStroke {
	var joined [len(mapRamp) + 1]strings.Builder
	for i, path := range paths {
		group := 0
		if value := l.Values[i]; !math.IsNaN(value) {
			for group = 1; group <= len(l.Breaks) && value >= l.Breaks[group-1]; {
				group++
			}
		}
		joined[group].WriteString(path)
	}
	var strokes []mapStroke
	for step, ink := range mapRamp {
		place := step
		if l.LowIsDark {
			place = len(l.Breaks) - step
		}
		strokes = append(strokes, mapStroke{Name: l.rangeName(place), Ink: ink, Path: joined[place+1].String()})
	}
	strokes = slices.Insert(strokes, 0, mapStroke{Name: l.Missing, Ink: mapPale, Path: joined[0].String()})
	return slices.DeleteFunc(strokes, func(s mapStroke) bool { return s.Path == "" })
}

func (l Layer) rangeName(place int) string {
	switch place {
	case 0:
		return "under " + l.Label(l.Breaks[0])
	case len(l.Breaks):
		return l.Label(l.Breaks[place-1]) + " or more"
	}
	return l.Label(l.Breaks[place-1]) + " to " + l.Label(l.Breaks[place])
}

// mapWindow is the ground that a map shows, and its size on the canvas.
type mapWindow struct {
	west, north, unitsPerMetre float64
	width, height              int
}

func (m Map) window() mapWindow {
	const leastMetres, flattest = 200, 0.55
	lines, margin := m.Lines[:min(len(m.Lines), MostMapLines)], 0.03
	if len(m.Tracks) > 0 {
		lines, margin = nil, 0.1
		for _, track := range m.Tracks {
			lines = append(lines, track.Line)
		}
	}
	places := slices.Concat(lines...)
	var low, high Place
	for i, place := range places {
		if i == 0 {
			low, high = place, place
		}
		low, high = Place{min(low.East, place.East), min(low.North, place.North)}, Place{max(high.East, place.East), max(high.North, place.North)}
	}
	side := max(high.East-low.East, high.North-low.North, leastMetres)
	wide, tall := max(high.East-low.East, flattest*side)+2*margin*side, max(high.North-low.North, flattest*side)+2*margin*side
	scale := mapCanvas / max(wide, tall)
	return mapWindow{(low.East + high.East - wide) / 2, (low.North + high.North + tall) / 2, scale, int(wide * scale), int(tall * scale)}
}

func (w mapWindow) at(p Place) (x, y int) {
	return int(math.Round((p.East - w.west) * w.unitsPerMetre)), int(math.Round((w.north - p.North) * w.unitsPerMetre))
}

func (w mapWindow) holds(x, y int) bool { return x >= 0 && x <= w.width && y >= 0 && y <= w.height }

// paths returns that of each line, which is empty if the line is out of sight or past the limit.
func (w mapWindow) paths(lines [][]Place) (paths []string, shown int) {
	for _, line := range lines {
		path := ""
		if shown < MostMapLines && slices.ContainsFunc(line, func(p Place) bool { return w.holds(w.at(p)) }) {
			path, shown = w.path(line, 6), shown+1
		}
		paths = append(paths, path)
	}
	return paths, shown
}

// path writes relative steps, and skips the corners that are within some units of the one before.
func (w mapWindow) path(line []Place, least int) string {
	if len(line) < 2 {
		return ""
	}
	x, y := w.at(line[0])
	path, steps := fmt.Appendf(nil, "M%d %dl", x, y), 0
	for i, place := range line[1:] {
		toX, toY := w.at(place)
		if dx, dy := toX-x, toY-y; dx*dx+dy*dy > least*least || i == len(line)-2 {
			path, x, y, steps = fmt.Appendf(path, "%s%d %d", " "[:min(steps, 1)], dx, dy), toX, toY, steps+1
		}
	}
	return strings.ReplaceAll(string(path), " -", "-")
}

// scaleBar returns a round distance of at most a fifth of the width, and its share of the width.
func (w mapWindow) scaleBar() (label, share string) {
	across := float64(w.width) / w.unitsPerMetre
	power := math.Pow10(int(math.Floor(math.Log10(across / 5))))
	factors := slices.DeleteFunc([]float64{5, 2}, func(factor float64) bool { return factor*power > across/5 })
	metres := power * cmp.Or(factors...)
	if metres = max(metres, power); metres >= 1000 {
		return Number(metres/1000) + " km", fromLeft(metres / across)
	}
	return Number(metres) + " m", fromLeft(metres / across)
}
