package roads

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/habitcast/habitcast/roads/network"
)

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
