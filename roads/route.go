package roads

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/habitcast/habitcast/roads/network"
)

// The limits of a query.
const (
	// SnapMetres is how far a point may lie from the nearest road.
	SnapMetres = 500
	MaxStops   = 50
	MaxDwell   = 30 * 24 * time.Hour
)

// The reasons why a query has no answer, for use with errors.Is.
var (
	ErrOffMap        = errors.New("off the map")
	ErrNoRoute       = errors.New("no route")
	ErrNoCoordinates = errors.New("the model's network has no coordinates")
)

// Stop is a point on the way, and the time spent there. The vehicle goes on in the direction it came.
type Stop struct {
	Point network.Point
	Dwell time.Duration
}

// Query asks for a route. It needs Depart or ArriveBy, and may have both.
type Query struct {
	From, To network.Point
	Via      []Stop
	// Without Depart, each route leaves at its latest departure for ArriveBy.
	Depart, ArriveBy time.Time
	// Chance is that of being on time from the latest departure. The default is DefaultChance.
	Chance float64
	// Risk is by default Mean with only Depart, Quantile at Chance with only ArriveBy, and OnTime with both.
	Risk Risk
	// Alternatives asks for the routes that trade the median time against the time that suffices with Chance.
	Alternatives bool
}

// Check reports what is missing from a query or out of range.
func (q Query) Check() error {
	switch {
	case q.Depart.IsZero() && q.ArriveBy.IsZero():
		return errors.New("give a time to depart or to arrive by")
	case q.Risk.Measure == OnTime && q.ArriveBy.IsZero():
		return errors.New("the measure on-time needs a time to arrive by")
	case !q.Depart.IsZero() && !q.ArriveBy.IsZero() && !q.ArriveBy.After(q.Depart):
		return errors.New("the time to arrive by is not after the departure")
	case len(q.Via) > MaxStops:
		return fmt.Errorf("there are %d stops, and the limit is %d", len(q.Via), MaxStops)
	case slices.ContainsFunc(q.Via, func(stop Stop) bool { return stop.Dwell < 0 || stop.Dwell > MaxDwell }):
		return errors.New("the time at a stop must be from 0 to 30 days")
	}
	return cmp.Or(checkChances(cmp.Or(q.Chance, DefaultChance)), q.Risk.check())
}

func (q Query) withDefaults() Query {
	q.Chance = cmp.Or(q.Chance, DefaultChance)
	switch {
	case q.Depart.IsZero() && (q.Risk.Measure == "" || q.Risk.Measure == OnTime):
		q.Risk = Risk{Quantile, q.Chance}
	case q.Risk.Measure == "" && q.ArriveBy.IsZero():
		q.Risk.Measure = Mean
	case q.Risk.Measure == "":
		q.Risk.Measure = OnTime
	}
	q.Risk = q.Risk.withDefaultLevel()
	return q
}

// Route is one way to go.
type Route struct {
	Steps []Step
	// Portions say which part of its link each step drives.
	Portions []network.Portion
	Metres   float64
	Depart   time.Time
	Arrival  Arrival
	// Value is that of the risk measure: seconds with the time at stops, or for OnTime a chance.
	Value float64
}

// Answer holds the best route and then, if they were asked for, the alternatives from fast to safe.
type Answer struct {
	// Query has its defaults filled in.
	Query  Query
	Routes []Route
	// Exact says that no route has a better value than the first.
	Exact bool
}

// Route finds the best route for a query, obeying directions and turn restrictions.
func (m *Model) Route(ctx context.Context, query Query) (*Answer, error) {
	if err := query.Check(); err != nil {
		return nil, err
	}
	j := journey{model: m, query: query.withDefaults(), search: m.searches.Get().(*search)}
	defer m.searches.Put(j.search)
	if err := j.snap(); err != nil {
		return nil, err
	}
	if err := j.explore(ctx); err != nil {
		return nil, err
	}
	return &Answer{j.query, j.ranked(), j.query.Risk.addsUp() && !query.Depart.IsZero()}, nil
}

// Line returns the points of a route on the model's network.
func (m *Model) Line(route Route) (line []network.Point) {
	for _, portion := range route.Portions {
		shape := m.net.AppendShape(nil, portion.Link)
		scale, metres := m.net.Length(portion.Link)/network.LineLength(shape), 0.0
		line = append(line, m.net.PointAt(portion.Link, portion.From))
		for i, point := range shape[1:] {
			if metres += scale * shape[i].Distance(point); metres > portion.From && metres < portion.To {
				line = append(line, point)
			}
		}
		line = append(line, m.net.PointAt(portion.Link, portion.To))
	}
	line = slices.CompactFunc(line, func(a, b network.Point) bool { return a.Distance(b) < 1e-3 })
	if len(line) == 1 {
		line = append(line, line[0])
	}
	return line
}
