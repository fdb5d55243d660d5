package match

import (
	"math"

	"github.com/habitcast/habitcast/internal/minqueue"
	"github.com/habitcast/habitcast/roads/network"
)

const none = -1

// target is a place at which the vehicle may be at the new fix, with the best way there so far.
type target struct {
	state network.State
	place network.Place
	// own is the part of the cost that does not depend on the way there.
	own, cost float64
	origin    int32 // the hypothesis that the way starts from
	last      int32 // the label of the road before, or none if the way stays on one road
	turned    bool
	sibling   int32 // the next target of the same state
}

// label is the best known way to the end of a road.
type label struct {
	state          network.State
	parent, origin int32
	turned, done   bool
	cost           float64
	// spare is how much farther the vehicle could have driven in the time.
	spare float64
}

// departure is a hypothesis about an earlier fix, as the start of a search.
type departure struct {
	origin      int32
	state       network.State
	offset      float64
	cost, spare float64
	turned      bool
}

// search is A* from many departures to many targets, all of which lie around one fix.
type search struct {
	*graph
	// labelOf and targetOf give, for each state, a position in labels or targets plus one.
	labelOf, targetOf []int32
	labels            []label
	targets           []target
	queue             minqueue.Queue

	goal         network.Point
	metresPerLon float64
	// perMetre is the cost of a metre of fast road, and perSlowMetre is added for each unit of slowness.
	perMetre, perSlowMetre float64
	// limit is the cost above which a target is of no interest, and horizon the priority above which
	// a label can better no target of interest.
	limit, horizon float64
	// floor is below all priorities. The queue holds their excess over it, which keeps its precision.
	floor float64
}

func newSearch(g *graph) search {
	return search{graph: g, labelOf: make([]int32, g.States()), targetOf: make([]int32, g.States())}
}

// aim starts a search toward a fix.
func (s *search) aim(goal network.Point, perMetre, perSlowMetre, floor float64) {
	for _, l := range s.labels {
		s.labelOf[l.state] = 0
	}
	for i := range s.targets {
		s.targetOf[s.targets[i].state] = 0
	}
	s.labels, s.targets, s.queue = s.labels[:0], s.targets[:0], s.queue[:0]
	s.goal, s.perMetre, s.perSlowMetre = goal, perMetre, perSlowMetre
	s.metresPerLon = network.MetresPerDegree * math.Cos(goal.Lat*math.Pi/180)
	s.limit, s.floor = math.Inf(1), floor
}

// addTarget adds a place that can be had for a cost without any route.
func (s *search) addTarget(state network.State, place network.Place, own, cost float64) {
	s.targets = append(s.targets, target{state: state, place: place, own: own, cost: cost, origin: none, last: none, sibling: s.targetOf[state] - 1})
	s.targetOf[state] = int32(len(s.targets))
	s.limit = min(s.limit, cost+beam)
}

// narrow updates the horizon. A label's priority counts the line to the fix, which exceeds the line
// to a target by at most that target's distance from the fix.
func (s *search) narrow() {
	s.horizon = math.Inf(-1)
	for i := range s.targets {
		t := &s.targets[i]
		cost := t.cost
		if cost > s.limit {
			cost = s.limit
		}
		if priority := cost - t.own + t.place.Distance*s.perMetre; priority > s.horizon {
			s.horizon = priority
		}
	}
}

func (s *search) rate(r *road) float64 { return s.perMetre + float64(r.slowness)*s.perSlowMetre }

func (s *search) toGoal(point network.Point) float64 {
	east, north := (point.Lon-s.goal.Lon)*s.metresPerLon, (point.Lat-s.goal.Lat)*network.MetresPerDegree
	return math.Sqrt(east*east + north*north)
}

// depart starts ways from a place. A target behind it on the same road is reached by standing still,
// with the distance put down to noise.
func (s *search) depart(from departure, model *model) {
	r := &s.roads[from.state]
	rate := s.rate(r)
	for i := s.targetOf[from.state] - 1; i != none; i = s.targets[i].sibling {
		t := &s.targets[i]
		switch ahead := t.place.Offset - from.offset; {
		case ahead < 0:
			s.offer(t, from.cost-ahead*rate+model.retreatCost(-ahead), from.origin, none, from.turned)
		case ahead <= from.spare:
			s.offer(t, from.cost+ahead*rate, from.origin, none, from.turned)
		}
	}
	rest := float64(r.length) - from.offset
	if cost := from.cost + rest*rate; s.improves(from.state, cost) {
		s.reach(r, label{state: from.state, parent: none, origin: from.origin, turned: from.turned, cost: cost, spare: from.spare - rest})
	}
}

func (s *search) offer(t *target, cost float64, origin, last int32, turned bool) {
	if cost += t.own; cost < t.cost && cost <= s.limit {
		t.cost, t.origin, t.last, t.turned = cost, origin, last, turned
		s.limit = min(s.limit, cost+beam)
		s.narrow()
	}
}

func (s *search) improves(state network.State, cost float64) bool {
	at := s.labelOf[state] - 1
	return at == none || cost < s.labels[at].cost && !s.labels[at].done
}

// reach records a better way to the end of a road, unless it cannot matter.
func (s *search) reach(r *road, l label) {
	priority := l.cost + s.toGoal(r.end)*s.perMetre
	if priority > s.horizon || l.spare < 0 {
		return
	}
	at := s.labelOf[l.state] - 1
	if at == none {
		at = int32(len(s.labels))
		s.labels = append(s.labels, l)
		s.labelOf[l.state] = at + 1
	} else {
		s.labels[at] = l
	}
	s.queue.Push(float32(max(priority-s.floor, 0)), at)
}

// run finds the best way to every target that ends up within the beam.
func (s *search) run() {
	for len(s.queue) > 0 {
		priority, at := s.queue.Pop()
		if s.floor+float64(priority) > s.horizon {
			return
		}
		if !s.labels[at].done {
			s.labels[at].done = true
			s.expand(at)
		}
	}
}

func (s *search) expand(at int32) {
	l := s.labels[at]
	for _, turn := range s.turnsFrom(l.state) {
		r := &s.roads[turn.onto]
		cost, rate := l.cost+float64(turn.cost), s.rate(r)
		for i := s.targetOf[turn.onto] - 1; i != none; i = s.targets[i].sibling {
			if t := &s.targets[i]; t.place.Offset <= l.spare {
				s.offer(t, cost+t.place.Offset*rate, l.origin, at, l.turned)
			}
		}
		length := float64(r.length)
		if cost += length * rate; s.improves(turn.onto, cost) {
			s.reach(r, label{state: turn.onto, parent: at, origin: l.origin, turned: l.turned, cost: cost, spare: l.spare - length})
		}
	}
}

// appendWay appends the roads that the best way to a target enters, last first.
func (s *search) appendWay(roads []network.Road, t *target) []network.Road {
	entered := t.place.Road
	for at := t.last; at != none; at = s.labels[at].parent {
		roads = append(roads, entered)
		entered = s.Road(s.labels[at].state)
	}
	return roads
}
