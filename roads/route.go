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

// journey is the work on one query.
type journey struct {
	model     *Model
	query     Query
	search    *search
	waypoints []waypoint
	found     []Route
}

func (j *journey) stops() []Stop {
	return slices.Concat([]Stop{{Point: j.query.From}}, j.query.Via, []Stop{{Point: j.query.To}})
}

func (j *journey) snap() error {
	const tieMetres = 0.1
	net := j.model.net
	if !net.HasCoordinates() {
		return fmt.Errorf("%w; fit on one that has, or give the links to roads eta", ErrNoCoordinates)
	}
	for _, stop := range j.stops() {
		nearest, found := net.Snap(stop.Point, SnapMetres)
		if !found {
			return offMap(net, stop.Point)
		}
		j.waypoints = append(j.waypoints, waypoint{places: net.AppendNear(nil, stop.Point, nearest.Distance+tieMetres), dwell: stop.Dwell.Seconds()})
	}
	j.model.saved.Landmarks.aim(j.waypoints)
	return nil
}

func offMap(net *network.Network, point network.Point) error {
	if _, swapped := net.Snap(point.Swapped(), SnapMetres); swapped {
		return fmt.Errorf("the point %v is %w: longitude and latitude look swapped; give the longitude first", point, ErrOffMap)
	}
	return fmt.Errorf("the point %v is %w: no road lies within %d m of it", point, ErrOffMap, SnapMetres)
}

// cautions are the weights of a standard deviation against the mean that searches try, from the safest.
var cautions = []float64{6, 3, 1.5, 0.7}

func (j *journey) explore(ctx context.Context) error {
	q, exact := j.query, j.exactPricing()
	depart := q.Depart
	if depart.IsZero() {
		// A first route tells when the drive will be.
		first, err := j.find(ctx, q.ArriveBy, pricing{haste: 1})
		if err != nil {
			return err
		}
		depart = first.Depart
	}
	anchor, err := j.find(ctx, depart, exact)
	if err != nil || q.Risk.addsUp() && !q.Alternatives {
		return err
	}
	if exact.premiums != nil {
		if anchor, err = j.find(ctx, depart, pricing{haste: 1}); err != nil {
			return err
		}
	}
	sums := j.model.sum(anchor.Steps, depart)
	if sums.ownSquares == 0 {
		return nil
	}
	// The penalties of the fastest route's links add up to its deviation, times the caution.
	deviation := anchor.Arrival.Quantile(normalCDF(1)) - anchor.Arrival.Quantile(0.5)
	priced := func(caution float64) pricing {
		penalty := caution * deviation
		return pricing{byShared: penalty / (2 * sums.shared), bySquare: penalty / (2 * sums.ownSquares), haste: 1 + min(max(penalty, 0)/sums.mean/4, 0.2)}
	}
	for _, caution := range cautions {
		route, err := j.find(ctx, depart, priced(caution))
		if err != nil {
			return err
		}
		if slices.Equal(route.Portions, anchor.Portions) {
			break // Less caution finds it too.
		}
	}
	// A gamble can have the lower median, or the only chance at a tight deadline.
	_, err = j.find(ctx, depart, priced(-1))
	return err
}

func (j *journey) exactPricing() pricing {
	if risk := j.query.Risk; risk.addsUp() && risk.Measure != Mean {
		return pricing{premiums: j.model.premiums.of(risk, j.model.net.Links()), haste: 1}
	}
	return pricing{haste: 1}
}

// find searches, and keeps the route if it is new.
func (j *journey) find(ctx context.Context, depart time.Time, p pricing) (route Route, err error) {
	drives, err := j.search.run(ctx, j.waypoints, j.model.weekTime(depart), p)
	if err != nil {
		return route, err
	}
	if drives == nil {
		return route, j.noRoute()
	}
	for _, drive := range drives {
		net := j.model.net
		route.Portions = net.AppendPortions(route.Portions, net.Road(drive.state), drive.from, drive.to)
		if drive.stops && len(route.Portions) == 0 {
			link, metres := net.LinkAt(network.Place{Road: net.Road(drive.state), Offset: drive.to})
			route.Portions = append(route.Portions, network.Portion{Link: link, From: metres, To: metres})
		}
		for _, portion := range route.Portions[len(route.Steps):] {
			route.Steps = append(route.Steps, Step{Link: portion.Link, Metres: portion.To - portion.From})
			route.Metres += portion.To - portion.From
		}
		if drive.stops && int(drive.leg) < len(j.query.Via) {
			route.Steps[len(route.Steps)-1].Dwell += j.query.Via[drive.leg].Dwell
		}
	}
	if i := slices.IndexFunc(j.found, func(other Route) bool { return slices.Equal(other.Portions, route.Portions) }); i >= 0 {
		return j.found[i], nil
	}
	j.assess(&route)
	j.found = append(j.found, route)
	return route, nil
}

func (j *journey) noRoute() error {
	through := ""
	if len(j.query.Via) > 0 {
		through = " through the stops"
	}
	return fmt.Errorf("there is %w from %v to %v%s: the roads are not joined, or one-way streets and turn restrictions forbid it", ErrNoRoute, j.query.From, j.query.To, through)
}

func (j *journey) assess(route *Route) {
	m, q := j.model, j.query
	if route.Depart = q.Depart.In(m.location); q.Depart.IsZero() {
		route.Depart = m.LatestDeparture(route.Steps, q.ArriveBy, q.Chance)
	}
	route.Arrival = m.Arrival(route.Steps, route.Depart)
	switch q.Risk.Measure {
	case Quantile:
		route.Value = route.Arrival.Quantile(q.Risk.Level)
	case Tail:
		route.Value = route.Arrival.TailMean(q.Risk.Level)
	case OnTime:
		route.Value = route.Arrival.CDF(q.ArriveBy.Sub(route.Depart).Seconds())
	default:
		exact, so := m.pricer(j.exactPricing()), meter{clock: m.weekTime(route.Depart)}
		for _, step := range route.Steps {
			so = exact.addPart(so, step.Link, step.Metres)
			so = meter{so.cost + step.Dwell.Seconds(), so.clock + weekTime(step.Dwell.Seconds())}
		}
		route.Value = so.cost
	}
}

// ranked returns the best route, and the alternatives that no other beats on both counts.
func (j *journey) ranked() []Route {
	sign := 1.0
	if j.query.Risk.Measure == OnTime {
		sign = -1
	}
	byMedian := func(a, b Route) int { return cmp.Compare(a.Arrival.Quantile(0.5), b.Arrival.Quantile(0.5)) }
	best := slices.MinFunc(j.found, func(a, b Route) int { return cmp.Or(cmp.Compare(sign*a.Value, sign*b.Value), byMedian(a, b)) })
	routes := []Route{best}
	if !j.query.Alternatives {
		return routes
	}
	slices.SortStableFunc(j.found, byMedian)
	safest := 0.0
	for i, route := range j.found {
		if time := route.Arrival.Quantile(j.query.Chance); i == 0 || time < safest {
			if safest = time; !slices.Equal(route.Portions, best.Portions) {
				routes = append(routes, route)
			}
		}
	}
	return routes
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
