package match

import (
	"math"

	"github.com/habitcast/habitcast/roads/network"
)

// graph is the network with what a search needs of each road in one place.
type graph struct {
	*network.Network
	roads []road
}

type road struct {
	end              network.Point
	length, slowness float32
	entry, exit      heading
	reverse          network.Road
}

// heading is a unit vector, or zero on a road of no extent.
type heading struct{ east, north float32 }

func headingOf(from, to network.Point) heading {
	east, north := from.Toward(to)
	length := max(math.Sqrt(east*east+north*north), 1e-9)
	return heading{float32(east / length), float32(north / length)}
}

func newGraph(net *network.Network) *graph {
	g := &graph{net, make([]road, net.Roads())}
	var shape []network.Point
	for id := range network.Road(net.Roads()) {
		links, length := net.RoadLinks(id), net.RoadLength(id)
		r := road{length: float32(length), reverse: net.Reverse(id)}
		shape = net.AppendShape(shape[:0], links[0])
		r.entry = headingOf(shape[0], shape[1])
		shape = net.AppendShape(shape[:0], links[len(links)-1])
		r.end = shape[len(shape)-1]
		r.exit = headingOf(shape[len(shape)-2], r.end)
		seconds := 0.0
		for _, link := range links {
			seconds += net.FreeFlowSeconds(link)
		}
		if seconds > 0 {
			r.slowness = float32(slowness(3.6 * length / seconds))
		}
		g.roads[id] = r
	}
	return g
}

// turnCost is the cost of going on from a road to another, which is one of so many choices.
func (g *graph) turnCost(from *road, onto network.Road, choices int) float64 {
	switch {
	case onto == from.reverse && choices == 1:
		return deadEndCost
	case onto == from.reverse:
		return uTurnCost
	}
	entry := g.roads[onto].entry
	return turnCost * float64(1-from.exit.east*entry.east-from.exit.north*entry.north)
}
