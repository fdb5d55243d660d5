package match

import (
	"math"

	"github.com/habitcast/habitcast/roads/network"
)

// graph is the network with what a search needs of each state in one place.
type graph struct {
	*network.Network
	// roads has an entry for each state, and one more that ends the last list of turns.
	roads []road
	turns []turn
}

type road struct {
	end              network.Point
	length, slowness float32
	firstTurn        int32
}

type turn struct {
	onto network.State
	cost float32
}

func (g *graph) turnsFrom(state network.State) []turn {
	return g.turns[g.roads[state].firstTurn:g.roads[state+1].firstTurn]
}

func newGraph(net *network.Network) *graph {
	g := &graph{Network: net, roads: make([]road, net.States()+1)}
	entries, exits := make([]heading, net.States()), make([]heading, net.States())
	var shape []network.Point
	turns := 0
	for state := range network.State(net.States()) {
		links := net.RoadLinks(net.Road(state))
		shape = net.AppendShape(shape[:0], links[0])
		entries[state] = headingOf(shape[0], shape[1])
		shape = net.AppendShape(shape[:0], links[len(links)-1])
		exits[state] = headingOf(shape[len(shape)-2], shape[len(shape)-1])
		g.roads[state] = newRoad(net, links, shape[len(shape)-1])
		turns += len(net.Next(state))
	}
	g.turns = make([]turn, 0, turns)
	for state := range network.State(net.States()) {
		choices, reverse := net.Next(state), net.Reverse(net.Road(state))
		for _, onto := range choices {
			cost := turnCost * (1 - exits[state].east*entries[onto].east - exits[state].north*entries[onto].north)
			if net.Road(onto) == reverse {
				if cost = uTurnCost; len(choices) == 1 {
					cost = deadEndCost
				}
			}
			g.turns = append(g.turns, turn{onto, cost})
		}
		g.roads[state+1].firstTurn = int32(len(g.turns))
	}
	return g
}

func newRoad(net *network.Network, links []network.Link, end network.Point) road {
	metres, seconds := 0.0, 0.0
	for _, link := range links {
		metres, seconds = metres+net.Length(link), seconds+net.FreeFlowSeconds(link)
	}
	r := road{end: end, length: float32(metres)}
	if seconds > 0 {
		r.slowness = float32(slowness(3.6 * metres / seconds))
	}
	return r
}

// heading is a unit vector, or zero on a road of no extent.
type heading struct{ east, north float32 }

func headingOf(from, to network.Point) heading {
	east, north := from.Toward(to)
	length := max(math.Sqrt(east*east+north*north), 1e-9)
	return heading{float32(east / length), float32(north / length)}
}
