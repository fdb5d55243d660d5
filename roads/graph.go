package roads

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/habitcast/habitcast/roads/network"
)

// tie is a link with a weight.
type tie struct {
	link   network.Link
	weight float64
}

// appendAdjacent appends a row of the adjacency matrix of equation 4.7: the links just before and
// after a link, weighted from 1 for straight on to 0 for a U-turn. Without coordinates all turns but
// U-turns count as straight.
func appendAdjacent(ties []tie, net *network.Network, link network.Link) []tie {
	var buffer [16]network.Link
	others := appendPrevious(net.AppendNextLinks(buffer[:0], link), net, link)
	slices.Sort(others)
	east, north := heading(net, link)
	for _, other := range slices.Compact(others) {
		if other == link || isReverse(net, link, other) {
			continue
		}
		weight := 1.0
		if net.HasCoordinates() {
			otherEast, otherNorth := heading(net, other)
			weight = (1 + east*otherEast + north*otherNorth) / 2
		}
		if weight > 1e-6 {
			ties = append(ties, tie{other, weight})
		}
	}
	return ties
}

func appendPrevious(links []network.Link, net *network.Network, link network.Link) []network.Link {
	road, _ := net.OnRoad(link)
	if chain := net.RoadLinks(road); chain[0] != link {
		return append(links, chain[slices.Index(chain, link)-1])
	}
	for _, state := range append([]network.State{network.State(road)}, net.Copies(road)...) {
		for _, previous := range net.Previous(state) {
			if int(previous) < net.Roads() {
				chain := net.RoadLinks(network.Road(previous))
				links = append(links, chain[len(chain)-1])
			}
		}
	}
	return links
}

func isReverse(net *network.Network, a, b network.Link) bool {
	if !net.HasNodes() {
		return false
	}
	from, to := net.Ends(a)
	otherFrom, otherTo := net.Ends(b)
	return from == otherTo && to == otherFrom
}

// heading returns the unit vector from a link's start to its end, in metres, or zero if it has none.
func heading(net *network.Network, link network.Link) (east, north float64) {
	if !net.HasCoordinates() {
		return 0, 0
	}
	from, to := net.Ends(link)
	east, north = net.Position(from).Toward(net.Position(to))
	if length := math.Sqrt(east*east + north*north); length > 0 {
		return east / length, north / length
	}
	return 0, 0
}

// markNear marks the links within some steps of those that are marked.
func markNear(net *network.Network, marked []bool, steps int) {
	var front []network.Link
	for link, isMarked := range marked {
		if isMarked {
			front = append(front, network.Link(link))
		}
	}
	var ties []tie
	for range steps {
		var next []network.Link
		for _, link := range front {
			ties = appendAdjacent(ties[:0], net, link)
			for _, t := range ties {
				if !marked[t.link] {
					marked[t.link], next = true, append(next, t.link)
				}
			}
		}
		front = next
	}
}

const (
	diffusionSteps = 8 // p
	// Similarities below leastSimilarity are most of the kernel's cells, and almost none of its mass.
	leastSimilarity = 1e-4
)

// linkGraph holds D^-½ A D^-½ in compressed rows.
type linkGraph struct {
	starts    []int
	links     []network.Link
	weights   []float32
	diffusers sync.Pool                  `wire:"-"`
	recent    atomic.Pointer[kernelRows] `wire:"-"`
}

// kernelRows keeps rows of the kernel at one spread, as every hour and every fit asks for the same ones.
type kernelRows struct {
	spread float64
	rows   sync.Map
	cells  atomic.Int64
}

// mostKeptCells take 16 MB.
const mostKeptCells = 1 << 20

func newLinkGraph(net *network.Network) *linkGraph {
	g := &linkGraph{starts: make([]int, 1, net.Links()+1)}
	degrees := make([]float64, net.Links())
	var ties []tie
	for link := range network.Link(net.Links()) {
		ties = appendAdjacent(ties[:0], net, link)
		for _, t := range ties {
			g.links, g.weights = append(g.links, t.link), append(g.weights, float32(t.weight))
			degrees[link] += t.weight
		}
		g.starts = append(g.starts, len(g.links))
	}
	for link, degree := range degrees {
		for i := g.starts[link]; i < g.starts[link+1]; i++ {
			g.weights[i] /= float32(math.Sqrt(degree * degrees[g.links[i]]))
		}
	}
	return g
}

type diffuser struct {
	places []int32 // the place of each link among the reached ones, plus one
	before []float64
}

// kernelRow returns a row of K = (I + βH/p)ᵖ (equation 4.8), in a buffer.
func (g *linkGraph) kernelRow(buffer []tie, from network.Link, spread float64) []tie {
	kept := g.recent.Load()
	if kept == nil || kept.spread != spread {
		kept = &kernelRows{spread: spread}
		g.recent.Store(kept)
	}
	if row, isKept := kept.rows.Load(from); isKept {
		return append(buffer[:0], row.([]tie)...)
	}
	buffer = g.diffuse(buffer, from, spread)
	if kept.cells.Add(int64(len(buffer))) <= mostKeptCells {
		kept.rows.Store(from, slices.Clone(buffer))
	}
	return buffer
}

// diffuse works out a kernelRow. A link with no neighbours has H = 0, and so is similar to itself alone.
func (g *linkGraph) diffuse(reached []tie, from network.Link, spread float64) []tie {
	reached = append(reached[:0], tie{from, 1})
	if g.starts[from] == g.starts[from+1] {
		return reached
	}
	d, _ := g.diffusers.Get().(*diffuser)
	if d == nil {
		d = &diffuser{places: make([]int32, len(g.starts))}
	}
	defer g.diffusers.Put(d)
	d.places[from] = 1
	moving := spread / diffusionSteps
	for range diffusionSteps {
		d.before = d.before[:0]
		for i := range reached {
			d.before = append(d.before, reached[i].weight)
			reached[i].weight *= 1 - moving
		}
		for i, weight := range d.before {
			if weight < leastSimilarity/10 {
				continue
			}
			link := reached[i].link
			for j := g.starts[link]; j < g.starts[link+1]; j++ {
				place := &d.places[g.links[j]]
				if *place == 0 {
					reached = append(reached, tie{link: g.links[j]})
					*place = int32(len(reached))
				}
				reached[*place-1].weight += moving * weight * float64(g.weights[j])
			}
		}
	}
	for _, t := range reached {
		d.places[t.link] = 0
	}
	return slices.DeleteFunc(reached, func(t tie) bool { return t.weight < leastSimilarity })
}
