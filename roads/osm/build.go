package osm

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/habitcast/habitcast/roads/network"
)

// builder cuts ways into links.
type builder struct {
	network.Spec
	// wayOf gives the way of each link. It is in order, as the ways are.
	wayOf []int64
}

// stretch is a run of a way's nodes that the file has.
type stretch struct {
	way   *way
	nodes []network.Node
}

func (x *extract) build() (*Map, error) {
	if len(x.ways) == 0 {
		return nil, errors.New("the file has no road that a car may drive; export the ways tagged highway, with their nodes")
	}
	b := builder{BendStarts: []int32{0}}
	stretches, incomplete := b.takeNodes(x)
	if len(stretches) == 0 {
		return nil, errors.New("the file has roads, but not their nodes; export it again with the nodes of its ways")
	}
	junctions := findJunctions(stretches, b.Nodes)
	for len(stretches) > 0 {
		count := 1
		for count < len(stretches) && stretches[count].way == stretches[0].way {
			count++
		}
		b.addWay(stretches[0].way, cut(stretches[:count], junctions))
		stretches = stretches[count:]
	}
	if cmp.Or(b.Names...) == "" {
		b.Names = nil
	}
	unusable := b.restrict(x.restrictions)
	net, err := network.New(b.Spec)
	if err != nil {
		return nil, err
	}
	result := &Map{Network: net}
	if len(incomplete) > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("%d of %d roads have nodes that the file lacks, and were cut there (the first is way %d)",
			len(incomplete), len(x.ways), incomplete[0]))
	}
	if len(unusable) > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("ignored %d of %d turn restrictions, whose members are missing, closed to cars or not joined (the first is relation %d)",
			len(unusable), len(x.restrictions), unusable[0]))
	}
	return result, nil
}

// takeNodes numbers the nodes that links will use. It also returns the ways that lack some.
func (b *builder) takeNodes(x *extract) (stretches []stretch, incomplete []int64) {
	numbers := make([]network.Node, len(x.nodeIDs)) // plus one
	var run []int
	for i := range x.ways {
		w := &x.ways[i]
		endRun := func() {
			if len(run) > 1 {
				stretches = append(stretches, stretch{w, b.number(x, run, numbers)})
			}
			run = run[:0]
		}
		for _, id := range w.nodes {
			if at, _ := slices.BinarySearch(x.nodeIDs, id); x.placed[at] {
				run = append(run, at)
			} else {
				endRun()
				incomplete = append(incomplete, w.id)
			}
		}
		endRun()
	}
	return stretches, slices.Compact(incomplete)
}

func (b *builder) number(x *extract, run []int, numbers []network.Node) []network.Node {
	nodes := make([]network.Node, len(run))
	for i, at := range run {
		if numbers[at] == 0 {
			b.Lon, b.Lat, b.NodeIDs = append(b.Lon, x.points[at].Lon), append(b.Lat, x.points[at].Lat), append(b.NodeIDs, x.nodeIDs[at])
			b.Nodes++
			numbers[at] = network.Node(b.Nodes)
		}
		nodes[i] = numbers[at] - 1
	}
	return nodes
}

// findJunctions marks the nodes that roads pass more than once.
func findJunctions(stretches []stretch, nodes int) []bool {
	seen, junctions := make([]bool, nodes), make([]bool, nodes)
	for _, s := range stretches {
		for _, n := range s.nodes {
			junctions[n], seen[n] = seen[n], true
		}
	}
	return junctions
}

// cut returns the nodes of each link of one way, for the directions that are open.
func cut(stretches []stretch, junctions []bool) (paths []path) {
	for _, s := range stretches {
		first := 0
		for i := 1; i < len(s.nodes); i++ {
			if !junctions[s.nodes[i]] && i < len(s.nodes)-1 {
				continue
			}
			nodes := s.nodes[first : i+1]
			if speed := s.way.speeds[forward]; speed > 0 {
				paths = append(paths, path{nodes, speed})
			}
			if speed := s.way.speeds[backward]; speed > 0 {
				nodes = slices.Clone(nodes)
				slices.Reverse(nodes)
				paths = append(paths, path{nodes, speed})
			}
			first = i
		}
	}
	return paths
}

type path struct {
	nodes []network.Node
	speed float32
}

func (p path) ends() [2]network.Node { return [2]network.Node{p.nodes[0], p.nodes[len(p.nodes)-1]} }

func (b *builder) addWay(w *way, paths []path) {
	// A way that doubles back on itself gives the same link twice.
	seen, between := map[[2]network.Node]bool{}, map[[2]network.Node]int{}
	paths = slices.DeleteFunc(paths, func(p path) bool {
		start := [2]network.Node(p.nodes)
		repeated := seen[start]
		seen[start] = true
		return repeated
	})
	for _, p := range paths {
		between[p.ends()]++
	}
	for _, p := range paths {
		ends := p.ends()
		id := fmt.Sprintf("w%d:n%d:n%d", w.id, b.NodeIDs[ends[0]], b.NodeIDs[ends[1]])
		if between[ends] > 1 {
			id = fmt.Sprintf("%s:n%d", id, b.NodeIDs[p.nodes[1]])
		}
		b.addLink(id, p)
		b.wayOf, b.Names = append(b.wayOf, w.id), append(b.Names, w.name)
	}
}

func (b *builder) addLink(id string, p path) {
	shape := make([]network.Point, 0, 32)
	for _, n := range p.nodes {
		shape = append(shape, network.Point{Lon: b.Lon[n], Lat: b.Lat[n]})
	}
	b.IDs, b.Speeds = append(b.IDs, id), append(b.Speeds, p.speed)
	b.Lengths = append(b.Lengths, math.Round(network.LineLength(shape)*100)/100)
	b.From, b.To = append(b.From, p.ends()[0]), append(b.To, p.ends()[1])
	b.Bends = append(b.Bends, p.nodes[1:len(p.nodes)-1]...)
	b.BendStarts = append(b.BendStarts, int32(len(b.Bends)))
}
