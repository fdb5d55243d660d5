package match

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/roads/network"
)

// offMap is the state of a vehicle that is on no road of the network.
const offMap network.State = -1

// hypothesis is one state of the vehicle at one key fix, with the best history that leads to it.
type hypothesis struct {
	state network.State
	place network.Place
	cost  float64
	// key is the position of the fix among the key fixes, and previous that of a hypothesis.
	key, previous int32
	// routed says that roads[wayFrom:wayTo], last first, lead here from the previous hypothesis, after
	// turning round there if turned is set.
	routed, turned bool
	wayFrom, wayTo int32
}

// lattice runs the Viterbi algorithm. Its slices are reused from one run of fixes to the next.
type lattice struct {
	model      model
	search     search
	keys       []Fix
	hypotheses []hypothesis
	// The hypotheses of key i start at layers[i], with the one that is off the map.
	layers []int32
	roads  []network.Road
	places []network.Place
	best   []hypothesis
}

// decode returns the most likely states of the key fixes, less those that it takes to be wrong.
func (l *lattice) decode(ctx context.Context, keys []Fix) []hypothesis {
	l.keys, l.hypotheses, l.layers, l.roads = keys, l.hypotheses[:0], l.layers[:0], l.roads[:0]
	for key := range keys {
		if key%256 == 255 && ctx.Err() != nil {
			return nil
		}
		l.addLayer(key)
	}
	l.best = l.best[:0]
	last, _ := l.cheapest(len(keys)-1, 0, borderCost/2)
	for at := last; at != none; at = l.hypotheses[at].previous {
		l.best = append(l.best, l.hypotheses[at])
	}
	slices.Reverse(l.best)
	return l.best
}

// cheapest returns the best hypothesis of the newest key, with a cost added to those on and off the map.
func (l *lattice) cheapest(key int, onRoad, offRoad float64) (best int32, cost float64) {
	best = l.layers[key]
	cost = l.hypotheses[best].cost + offRoad
	for at := best + 1; int(at) < len(l.hypotheses); at++ {
		if candidate := l.hypotheses[at].cost + onRoad; candidate < cost {
			best, cost = at, candidate
		}
	}
	return best, cost
}

func (l *lattice) addLayer(key int) {
	// Being off the map at an end of the run costs half a border, so that a stray fix there is let go.
	outside, outsideCost, restartCost := int32(none), borderCost/2, 0.0
	if key > 0 {
		outside, outsideCost = l.cheapest(key-1, borderCost, 0)
		restartCost = outsideCost + borderCost
	}
	l.layers = append(l.layers, int32(len(l.hypotheses)))
	l.hypotheses = append(l.hypotheses, hypothesis{state: offMap, cost: outsideCost + l.model.offMapCost, key: int32(key), previous: outside})

	s := &l.search
	if l.findTargets(key, restartCost); len(s.targets) == 0 {
		return
	}
	s.narrow()
	for earlier := key - 1; earlier >= max(0, key-1-maxSkipped); earlier-- {
		l.departFrom(earlier, key)
	}
	s.run()
	for i := range s.targets {
		t := &s.targets[i]
		if t.cost > s.limit {
			continue
		}
		h := hypothesis{state: t.state, place: t.place, cost: t.cost, key: int32(key), previous: outside}
		if t.origin != none {
			h.previous, h.routed, h.turned, h.wayFrom = t.origin, true, t.turned, int32(len(l.roads))
			l.roads = s.appendWay(l.roads, t)
			h.wayTo = int32(len(l.roads))
		}
		l.hypotheses = append(l.hypotheses, h)
	}
}

// findTargets aims the search at the places near a key.
//
// A move costs the length of its route less that of the straight line, over the detour scale. The
// line is taken as the distance from the earlier place to this fix, plus how far this place lies
// beyond the fix. The first part goes to the departure and the second to the target.
func (l *lattice) findTargets(key int, restartCost float64) {
	s, fix, before := &l.search, l.keys[key], l.keys[max(key-1, 0)]
	l.places = s.AppendNear(l.places[:0], fix.Point, l.model.radius)
	east, north := before.Toward(fix.Point)
	metres := max(math.Sqrt(east*east+north*north), 1e-9)
	seconds := fix.secondsAfter(before)
	perMetre := 1 / l.model.detourScale(seconds)
	s.aim(fix.Point, perMetre, perMetre*min(seconds/planningSeconds, 1), restartCost-4*borderCost)
	for _, place := range l.places {
		errorCost := l.model.errorCost(place.Distance)
		own := errorCost - (place.East*east+place.North*north)/metres*s.perMetre
		s.addTarget(network.State(place.Road), place, own, restartCost+errorCost)
		if key > 0 {
			for _, state := range s.Copies(place.Road) {
				s.addTarget(state, place, own, restartCost+errorCost)
			}
		}
	}
}

// departFrom starts ways from the hypotheses of an earlier key, passing over the keys in between.
func (l *lattice) departFrom(earlier, key int) {
	s, from := &l.search, l.keys[earlier]
	skipped := float64(key-1-earlier) * (l.model.offMapCost + skipCost)
	spare := l.model.reach(l.keys[key].secondsAfter(from))
	east, north := from.Toward(l.keys[key].Point)
	for at := l.layers[earlier] + 1; at < l.layers[earlier+1]; at++ {
		h := &l.hypotheses[at]
		cost := h.cost + skipped
		if cost > s.horizon {
			continue
		}
		x, y := east-h.place.East, north-h.place.North
		line := math.Sqrt(x*x+y*y) * s.perMetre
		s.depart(departure{at, h.state, h.place.Offset, cost - line, spare, false}, &l.model)
		// At a junction, the network decides whether a vehicle may turn round.
		if cost += uTurnCost; cost <= s.horizon && h.place.Offset > 1 && h.place.Offset < s.RoadLength(h.place.Road)-1 {
			if back, ok := s.Opposite(h.place); ok {
				s.depart(departure{at, network.State(back.Road), back.Offset, cost - line, spare, true}, &l.model)
			}
		}
	}
}
