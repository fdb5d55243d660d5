package city

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/habitcast/habitcast/internal/minqueue"
	"github.com/habitcast/habitcast/roads/network"
)

const noState network.State = -1

type driver struct {
	net    *network.Network
	random *rand.Rand
	// reached gives the state before each state that a search has settled.
	reached map[network.State]network.State
}

// route returns roads of about that length. It settles for less each time that it meets a dead end.
func (d *driver) route(metres float64, wander bool) []network.Road {
	for range 200 {
		choose := d.fastest
		if wander {
			choose = d.wander
		}
		if roads := choose(network.State(d.random.IntN(d.net.Roads())), metres); len(roads) > 1 {
			return roads
		}
		metres *= 0.95
	}
	return nil
}

func (d *driver) turnsRound(from, onto network.State) bool {
	return d.net.Road(onto) == d.net.Reverse(d.net.Road(from))
}

func (d *driver) wander(state network.State, metres float64) (roads []network.Road) {
	for {
		roads = append(roads, d.net.Road(state))
		if metres -= max(d.net.RoadLength(d.net.Road(state)), 1); metres <= 0 {
			return roads
		}
		choices := slices.DeleteFunc(slices.Clone(d.net.Next(state)), func(onto network.State) bool { return d.turnsRound(state, onto) })
		if len(choices) == 0 {
			return nil
		}
		state = choices[d.random.IntN(len(choices))]
	}
}

// fastest searches outward, with a misjudged time for each road, and picks one of the first routes
// that are long enough.
func (d *driver) fastest(start network.State, metres float64) (roads []network.Road) {
	const choices = 12
	clear(d.reached)
	var ends []network.State
	var open minqueue.Queue
	steps := []step{{state: start, before: noState, metres: d.net.RoadLength(d.net.Road(start))}}
	for open.Push(0, 0); len(open) > 0 && len(ends) < choices; {
		_, index := open.Pop()
		at := steps[index]
		if _, settled := d.reached[at.state]; settled {
			continue
		}
		d.reached[at.state] = at.before
		if at.metres >= metres {
			ends = append(ends, at.state)
		}
		for _, onto := range d.net.Next(at.state) {
			if _, settled := d.reached[onto]; !settled && !d.turnsRound(at.state, onto) {
				road := d.net.Road(onto)
				seconds := d.net.RoadLength(road) / d.net.Speed(d.net.RoadLinks(road)[0]) * math.Exp(0.3*d.random.NormFloat64())
				open.Push(float32(at.seconds+seconds), int32(len(steps)))
				steps = append(steps, step{onto, at.state, at.seconds + seconds, at.metres + d.net.RoadLength(road)})
			}
		}
	}
	if len(ends) == 0 {
		return nil
	}
	for state := ends[d.random.IntN(len(ends))]; state != noState; state = d.reached[state] {
		roads = append(roads, d.net.Road(state))
	}
	slices.Reverse(roads)
	return roads
}

type step struct {
	state, before   network.State
	seconds, metres float64
}
