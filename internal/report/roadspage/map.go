package roadspage

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/habitcast/habitcast/internal/report"
	"github.com/habitcast/habitcast/roads"
	"github.com/habitcast/habitcast/roads/network"
)

// ground places the points of one network on a plane.
type ground struct {
	net    *network.Network
	origin network.Point
}

func groundOf(net *network.Network) ground {
	low, high := net.Bounds()
	return ground{net, network.Point{Lon: (low.Lon + high.Lon) / 2, Lat: (low.Lat + high.Lat) / 2}}
}

func (g ground) place(point network.Point) report.Place {
	east, north := g.origin.Toward(point)
	return report.Place{East: east, North: north}
}

func (g ground) line(points []network.Point) []report.Place {
	places := make([]report.Place, len(points))
	for i, point := range points {
		places[i] = g.place(point)
	}
	return places
}

// street is the busier direction of a road, with the link that has most of its samples.
type street struct {
	road    network.Road
	link    network.Link
	samples int
}

// streetsOf returns the streets from the busiest, and among those without samples from the longest.
func streetsOf(m *roads.Model) []street {
	net := m.Network()
	all := make([]street, net.Roads())
	for road := range network.Road(len(all)) {
		link := slices.MaxFunc(net.RoadLinks(road), func(a, b network.Link) int {
			return cmp.Or(cmp.Compare(m.SampleCount(a), m.SampleCount(b)), cmp.Compare(net.Length(a), net.Length(b)))
		})
		all[road] = street{road, link, m.SampleCount(link)}
	}
	var streets []street
	for _, s := range all {
		if reverse := net.Reverse(s.road); reverse == network.NoRoad || cmp.Or(s.samples-all[reverse].samples, int(reverse-s.road)) >= 0 {
			streets = append(streets, s)
		}
	}
	slices.SortStableFunc(streets, func(a, b street) int {
		return cmp.Or(cmp.Compare(b.samples, a.samples), cmp.Compare(net.RoadLength(b.road), net.RoadLength(a.road)))
	})
	return streets
}

func (g ground) lines(streets []street) [][]report.Place {
	lines := make([][]report.Place, len(streets))
	var points []network.Point
	for i, s := range streets {
		points = points[:0]
		for _, link := range g.net.RoadLinks(s.road) {
			points = g.net.AppendShape(points, link)
		}
		lines[i] = g.line(points)
	}
	return lines
}

func networkSection(ctx context.Context, m *roads.Model, at time.Time, pins []report.Pin) (report.Section, error) {
	g, streets := groundOf(m.Network()), streetsOf(m)
	caption := "Each street shows its busier direction, at " + Clock(at) + ". Unreliability is the buffer index: the time to add to the mean, to be on time 19 days in 20. Letters mark the least reliable streets; close ones share a letter."
	if len(streets) > report.MostMapLines {
		caption += " The map shows the busiest " + report.Count(report.MostMapLines) + " of " + report.Counted(len(streets), "street") + "."
		streets = streets[:report.MostMapLines]
	}
	links := make([]network.Link, len(streets))
	for i, s := range streets {
		links[i] = s.link
	}
	measures, err := m.Export(ctx, roads.ExportOptions{Links: links, Times: []time.Time{at}})
	if err != nil {
		return report.Section{}, err
	}
	speeds, buffers, counts := measures.Column("speed_kmh").Numbers, measures.Column("buffer_index").Numbers, make([]float64, len(streets))
	for i, s := range streets {
		if counts[i] = float64(s.samples); s.samples == 0 {
			speeds[i], buffers[i], counts[i] = math.NaN(), math.NaN(), math.NaN()
		}
	}
	const missing = "no samples"
	drawn := report.Map{Caption: caption, Lines: g.lines(streets), Pins: pins, Layers: []report.Layer{
		{Name: "Speed, km/h", Values: speeds, Missing: missing, Breaks: breaks(speeds, 1), Label: report.Number, LowIsDark: true},
		{Name: "Unreliability", Values: buffers, Missing: missing, Breaks: breaks(buffers, 0.05), Label: report.Percent},
		{Name: "Samples", Values: counts, Missing: missing, Breaks: [4]float64{3, 10, 100, 1000}, Label: report.Number},
	}}
	return report.Section{Heading: "Where it is slow, and where it is hard to predict", Charts: []report.Graphic{drawn}}, nil
}

// breaks returns distinct multiples of a unit that part the values, with fewer in the outer ranges.
func breaks(values []float64, unit float64) (breaks [4]float64) {
	sorted := slices.DeleteFunc(slices.Sorted(slices.Values(values)), math.IsNaN)
	last := 0.0
	for i, share := range [...]float64{0.12, 0.37, 0.63, 0.88} {
		last = max(math.Round(sorted[int(share*float64(len(sorted)))]/unit)*unit, last+unit)
		breaks[i] = last
	}
	return breaks
}
