package roads

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/minqueue"
	"github.com/habitcast/habitcast/roads/network"
)

// waypoint is a point of a query, on each of the roads that are nearest to it.
type waypoint struct {
	places []network.Place
	dwell  float64
	// goal bounds the seconds to the nearest of the places, and rest those from there to the end.
	goal bearings
	rest float64
}

// label is a drive along a road from one offset to another, on a leg of the journey.
type label struct {
	meter
	from, to float64
	parent   int32
	state    network.State
	leg      int32
	// stops says that the drive ends at the leg's waypoint, and not at a junction.
	stops, stale bool
}

// search is A* over the network's states, with a layer for each leg. So the direction in which a
// vehicle passes a stop is chosen with the whole journey in view.
type search struct {
	model *Model
	// best holds the label, plus one, of each leg and vertex. It is all zero between searches.
	best     [][]int32
	labels   []label
	waiting  minqueue.Queue
	portions []network.Portion

	pricer pricer
	bounds bounds
	// ends holds the waypoint at which each leg ends.
	ends []waypoint
}

// run returns the cheapest drives, or nil if there is no route.
func (s *search) run(ctx context.Context, waypoints []waypoint, depart weekTime, p pricing) ([]label, error) {
	marks := s.model.saved.Landmarks
	s.pricer, s.bounds = s.model.pricer(p), marks.tightest(depart)
	drives, err := s.runOnce(ctx, waypoints, depart)
	// A route that ends while the bounds hold beats all those that end later.
	if drives == nil || drives[len(drives)-1].clock <= s.bounds.until {
		return drives, err
	}
	s.bounds = marks.always()
	return s.runOnce(ctx, waypoints, depart)
}

func (s *search) runOnce(ctx context.Context, waypoints []waypoint, depart weekTime) ([]label, error) {
	net := s.model.net
	s.bounds.aim(waypoints)
	s.ends = waypoints[1:]
	for len(s.best) < len(s.ends) {
		s.best = append(s.best, make([]int32, s.model.vertices))
	}
	defer s.reset()
	for _, place := range waypoints[0].places {
		s.drive(&label{clock: depart, from: place.Offset, parent: -1, state: network.State(place.Road)})
	}
	for settled := 0; len(s.waiting) > 0; settled++ {
		if settled%1024 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		_, index := s.waiting.Pop()
		l := s.labels[index]
		if l.stops {
			return s.drivesTo(index), nil
		}
		if l.stale {
			continue
		}
		for _, next := range net.Next(l.state) {
			s.drive(&label{meter: l.meter, parent: index, state: next, leg: l.leg})
		}
	}
	return nil, nil
}

func (s *search) reset() {
	for _, l := range s.labels {
		s.best[l.leg][s.bounds.Vertices[l.state]] = 0
	}
	s.labels, s.waiting = s.labels[:0], s.waiting[:0]
}

// drive takes a label that has only begun, and follows its road to the leg's waypoint and to its end.
func (s *search) drive(start *label) {
	net, marks, end := s.model.net, &s.bounds, &s.ends[start.leg]
	road := net.Road(start.state)
	for i := range end.places {
		if place := &end.places[i]; place.Road == road && place.Offset >= start.from {
			s.stop(*start, place.Offset)
		}
	}
	best, known := &s.best[start.leg][marks.Vertices[start.state]], math.Inf(1)
	if *best != 0 {
		known = s.labels[*best-1].cost
	}
	if known <= start.cost {
		return
	}
	if s.advance(start, road, net.RoadLength(road)); known <= start.cost {
		return
	}
	bound := marks.at(marks.Ends[road]).boundTo(&end.goal) + end.rest
	if bound > unreachable/2 {
		return
	}
	if *best != 0 {
		s.labels[*best-1].stale = true
	}
	*best = s.add(*start) + 1
	s.waiting.Push(float32(start.cost+s.pricer.haste*bound), *best-1)
}

// stop ends a leg, and starts the next one in the same direction.
func (s *search) stop(l label, offset float64) {
	s.advance(&l, s.model.net.Road(l.state), offset)
	l.stops = true
	index := s.add(l)
	if int(l.leg) == len(s.ends)-1 {
		s.waiting.Push(float32(l.cost), index)
		return
	}
	dwell := s.ends[l.leg].dwell
	s.drive(&label{meter: meter{l.cost, l.clock + weekTime(dwell)}, from: offset, parent: index, state: l.state, leg: l.leg + 1})
}

func (s *search) add(l label) int32 {
	s.labels = append(s.labels, l)
	return int32(len(s.labels) - 1)
}

func (s *search) advance(l *label, road network.Road, to float64) {
	net := s.model.net
	if l.to = to; l.from == 0 && to == net.RoadLength(road) {
		l.meter = s.pricer.add(l.meter, s.model.stretches.of(road))
		return
	}
	s.portions = net.AppendPortions(s.portions[:0], road, l.from, to)
	for _, portion := range s.portions {
		l.meter = s.pricer.addPart(l.meter, portion.Link, portion.To-portion.From)
	}
}

func (s *search) drivesTo(index int32) (drives []label) {
	for ; index >= 0; index = s.labels[index].parent {
		drives = append(drives, s.labels[index])
	}
	slices.Reverse(drives)
	return drives
}

// aim sets the waypoints' bounds.
func (b *bounds) aim(waypoints []waypoint) {
	for i := len(waypoints) - 1; i > 0; i-- {
		w := &waypoints[i]
		w.goal = *b.at(b.Starts[w.places[0].Road])
		for _, place := range w.places[1:] {
			for entry, seconds := range b.at(b.Starts[place.Road]) {
				w.goal[entry] = max(w.goal[entry], seconds)
			}
		}
		if i+1 < len(waypoints) {
			w.rest = b.between(w, &waypoints[i+1]) + waypoints[i+1].rest
		}
	}
}

func (b *bounds) between(from, to *waypoint) float64 {
	least := math.Inf(1)
	for _, place := range from.places {
		if slices.ContainsFunc(to.places, func(other network.Place) bool { return other.Road == place.Road }) {
			return 0
		}
		least = min(least, b.at(b.Ends[place.Road]).boundTo(&to.goal))
	}
	return least
}
