package roads

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

// leastStreetMetres leaves out the stubs inside junctions, on which any wait is many times the drive.
const leastStreetMetres = 50

// Street is one direction of a road, from a junction to the next, at some time.
type Street struct {
	Road network.Road
	// Name is that of its first link that has one.
	Name string
	// Middle is the point halfway along it.
	Middle network.Point
	// Heading is a point of the compass, such as "north-east".
	Heading string
	// Samples is the most that one of its links has, at all times.
	Samples int
	// These are seconds. The quantiles add up those of the links, which share their delays.
	Mean, P50, P95 float64
}

// BufferIndex is the share of the mean to add to it, to be on time 19 days in 20.
func (s Street) BufferIndex() float64 { return (s.P95 - s.Mean) / s.Mean }

// UnreliableStreets ranks by [Street.BufferIndex] at a time the streets of 50 m or more that have at
// least so many samples. With 0 it ranks the busiest streets, which together have 9 in 10 of the
// samples. Without coordinates, streets have no Middle and no Heading.
func (m *Model) UnreliableStreets(ctx context.Context, at time.Time, leastSamples int) ([]Street, error) {
	streets := m.busyStreets(leastSamples)
	var links []network.Link
	for i, street := range streets {
		streets[i], links = m.placed(street), append(links, m.net.RoadLinks(street.Road)...)
	}
	seconds, when := make([][3]float64, len(links)), m.weekTime(at)
	err := eachLink(ctx, m.links, links, func(r reader, i int) {
		d := r.at(when, m.net.Length(links[i]))
		seconds[i][0] = d.Mean()
		d.quantiles(seconds[i][1:], 0.5, 0.95)
	})
	for i := range streets {
		s := &streets[i]
		for range m.net.RoadLinks(s.Road) {
			s.Mean, s.P50, s.P95, seconds = s.Mean+seconds[0][0], s.P50+seconds[0][1], s.P95+seconds[0][2], seconds[1:]
		}
	}
	slices.SortStableFunc(streets, func(a, b Street) int { return cmp.Compare(b.BufferIndex(), a.BufferIndex()) })
	return streets, err
}

func (m *Model) busyStreets(leastSamples int) (streets []Street) {
	total := 0
	for road := range network.Road(m.net.Roads()) {
		street := Street{Road: road}
		for _, link := range m.net.RoadLinks(road) {
			street.Name, street.Samples = cmp.Or(street.Name, m.net.Name(link)), max(street.Samples, m.SampleCount(link))
		}
		if street.Samples >= max(leastSamples, 1) && m.net.RoadLength(road) >= leastStreetMetres {
			streets, total = append(streets, street), total+street.Samples
		}
	}
	slices.SortStableFunc(streets, func(a, b Street) int { return cmp.Compare(b.Samples, a.Samples) })
	for i, passed := 0, 0; leastSamples == 0 && i < len(streets); i++ {
		if passed += streets[i].Samples; 10*passed >= 9*total {
			return streets[:i+1]
		}
	}
	return streets
}

var compass = [...]string{"north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"}

func (m *Model) placed(s Street) Street {
	if m.net.HasCoordinates() {
		link, metres := m.net.LinkAt(network.Place{Road: s.Road, Offset: m.net.RoadLength(s.Road) / 2})
		turns := math.Atan2(heading(m.net, link))/(2*math.Pi) + 1
		s.Middle, s.Heading = m.net.PointAt(link, metres), compass[int(math.Round(turns*float64(len(compass))))%len(compass)]
	}
	return s
}

// StreetTable returns the columns name, heading, lon and lat if the network has them, and then length_m,
// samples, mean, p50, p95, buffer_index and links, whose ids lie between spaces.
func (m *Model) StreetTable(streets []Street) *table.Table {
	texts := func(name string, value func(Street) string) table.Column {
		return table.Texts(name, each(streets, value))
	}
	numbers := func(name string, value func(Street) float64) table.Column {
		return table.Numbers(name, each(streets, value))
	}
	var columns []table.Column
	if len(m.net.Spec().Names) > 0 {
		columns = append(columns, texts("name", func(s Street) string { return s.Name }))
	}
	if m.net.HasCoordinates() {
		columns = append(columns, texts("heading", func(s Street) string { return s.Heading }),
			numbers("lon", func(s Street) float64 { return degrees(s.Middle.Lon) }),
			numbers("lat", func(s Street) float64 { return degrees(s.Middle.Lat) }))
	}
	return table.New(append(columns,
		numbers("length_m", func(s Street) float64 { return math.Round(m.net.RoadLength(s.Road)) }),
		table.Wholes("samples", each(streets, func(s Street) int { return s.Samples })),
		numbers("mean", func(s Street) float64 { return rounded(s.Mean) }),
		numbers("p50", func(s Street) float64 { return rounded(s.P50) }),
		numbers("p95", func(s Street) float64 { return rounded(s.P95) }),
		numbers("buffer_index", func(s Street) float64 { return rounded(s.BufferIndex()) }),
		texts("links", func(s Street) string { return strings.Join(each(m.net.RoadLinks(s.Road), m.net.ID), " ") }))...)
}

func each[T, V any](items []T, value func(T) V) []V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return values
}
