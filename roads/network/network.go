// Package network holds an immutable, directed road network.
//
// It has three levels. A [Link] is what the user named: a row of a link table, or a stretch of an
// OpenStreetMap way. A [Road] is a chain of links from one junction to the next, which is what
// searches work on. A [State] is a road together with as much of the way there as turn restrictions
// depend on, so a search that follows [Network.Next] obeys all of them without knowing of any.
//
// Slices that methods return belong to the network and must not be changed.
package network

import (
	"math"

	"github.com/habitcast/habitcast/roads/internal/lazy"
)

// Link is the position of a link in the network's [Spec], from 0.
type Link int32

// Node is the position of a node in the network's [Spec], from 0.
type Node int32

// Road numbers the chains of links between junctions, from 0.
type Road int32

// State numbers the vertices of the graph of allowed turns, from 0. State(road) is that road entered
// with no history. The states past the last road are copies of roads that lie inside a restriction
// of three or more links.
type State int32

// NoRoad is the reverse of a one-way road.
const NoRoad Road = -1

// DefaultSpeed is the speed in km/h of a link that states none.
const DefaultSpeed = 50

// Network is safe for concurrent use.
type Network struct {
	spec Spec
	ids  lazy.Value[*idIndex]

	roadLinks   lists[Link]
	roadLengths []float64
	reverses    []Road
	linkRoads   []Road
	linkStarts  []float64

	next     lists[State]
	copied   []Road // the road of each state past the last road
	copies   map[Road][]State
	previous lazy.Value[lists[State]]

	index lazy.Value[*spatialIndex]
}

// New checks the spec and builds its network, which keeps the spec's slices.
func New(spec Spec) (*Network, error) {
	if err := spec.check(); err != nil {
		return nil, err
	}
	n := &Network{spec: spec}
	if err := n.ids.Get(n.indexIDs).repeated; err != nil {
		return nil, err
	}
	n.mergeLinks()
	if err := n.findTurns(); err != nil {
		return nil, err
	}
	return n, nil
}

// Spec returns the form in which a network is saved. [New] restores the network from it.
func (n *Network) Spec() Spec { return n.spec }

// HasNodes reports whether the ends of the links are known. Without them, see [Network.WithTrips].
func (n *Network) HasNodes() bool { return len(n.spec.From) > 0 }

// HasCoordinates reports whether the nodes have positions. The methods that take or return a
// [Point] need them.
func (n *Network) HasCoordinates() bool { return len(n.spec.Lon) > 0 }

// HasNodeIDs reports whether the nodes have whole-number ids, as those of OpenStreetMap do.
func (n *Network) HasNodeIDs() bool { return len(n.spec.NodeIDs) > 0 }

// Links returns the number of links.
func (n *Network) Links() int { return len(n.spec.IDs) }

// ID returns the user's name for a link.
func (n *Network) ID(link Link) string { return n.spec.IDs[link] }

// Name returns that of a link's street, or "".
func (n *Network) Name(link Link) string {
	if len(n.spec.Names) == 0 {
		return ""
	}
	return n.spec.Names[link]
}

// Find returns the link with that id.
func (n *Network) Find(id string) (Link, bool) {
	link := *n.ids.Get(n.indexIDs).slot(id) - 1
	return link, link >= 0
}

// Length returns a link's length in metres, which can be 0.
func (n *Network) Length(link Link) float64 { return n.spec.Lengths[link] }

// HasSpeed reports whether the link has a speed of its own.
func (n *Network) HasSpeed(link Link) bool { return len(n.spec.Speeds) > 0 && n.spec.Speeds[link] > 0 }

// Speed returns a link's speed limit in km/h, or [DefaultSpeed].
func (n *Network) Speed(link Link) float64 {
	if !n.HasSpeed(link) {
		return DefaultSpeed
	}
	return float64(n.spec.Speeds[link])
}

// FreeFlowSeconds returns the time that a link takes at its speed limit.
func (n *Network) FreeFlowSeconds(link Link) float64 { return n.Length(link) * 3.6 / n.Speed(link) }

// Ends returns the first and last node of a link. It needs [Network.HasNodes].
func (n *Network) Ends(link Link) (from, to Node) { return n.spec.From[link], n.spec.To[link] }

// AppendNodes appends all the nodes of a link, in driving order. It needs [Network.HasNodes].
func (n *Network) AppendNodes(nodes []Node, link Link) []Node {
	nodes = append(nodes, n.spec.From[link])
	nodes = append(nodes, n.spec.bends(link)...)
	return append(nodes, n.spec.To[link])
}

// NodeID returns the id that a node has in its source. It needs [Network.HasNodeIDs].
func (n *Network) NodeID(node Node) int64 { return n.spec.NodeIDs[node] }

// Roads returns the number of roads.
func (n *Network) Roads() int { return len(n.roadLengths) }

// RoadLinks returns the links of a road, in driving order.
func (n *Network) RoadLinks(road Road) []Link { return n.roadLinks.at(int(road)) }

// RoadLength returns the sum of the lengths of a road's links.
func (n *Network) RoadLength(road Road) float64 { return n.roadLengths[road] }

// Reverse returns the other direction of a two-way road, or [NoRoad].
func (n *Network) Reverse(road Road) Road { return n.reverses[road] }

// OnRoad returns the road that holds a link, and how many metres along it the link starts.
func (n *Network) OnRoad(link Link) (road Road, start float64) {
	return n.linkRoads[link], n.linkStarts[link]
}

// Portion is the part of a link from one distance along it to another, in metres.
type Portion struct {
	Link     Link
	From, To float64
}

// AppendPortions appends the parts of links that lie between two distances along a road. Links that
// the stretch only touches are left out, unless their own length is 0.
func (n *Network) AppendPortions(portions []Portion, road Road, from, to float64) []Portion {
	for _, link := range n.RoadLinks(road) {
		start, length := n.linkStarts[link], n.Length(link)
		if start > to {
			break
		}
		portion := Portion{link, math.Max(from-start, 0), length}
		if to < start+length {
			portion.To = to - start
		}
		if from < start+length && portion.From < portion.To || length == 0 && from <= start {
			portions = append(portions, portion)
		}
	}
	return portions
}
