package roads

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/minqueue"
	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/roads/network"
)

const (
	landmarkCount = 8
	// unreachable stands for the seconds between junctions that no road joins.
	unreachable = 1e12
	// mostDaytimeJunctions keeps the second table to 32 MB, as memory is what limits larger fits.
	mostDaytimeJunctions = 500_000
)

// landmarks bound the seconds between junctions from below, by the triangle inequality (Goldberg and
// Harrelson 2005). They take every link at its quickest hour and ignore turn restrictions.
type landmarks struct {
	// Starts and Ends give the junctions of each road.
	Starts, Ends packed[int32]
	// Vertices merges the states that a search need not tell apart. A state from which every turn is
	// free has the number of its end's junction, and any other a number of its own above those.
	Vertices packed[int32]
	// Seconds holds a bearings for each junction.
	Seconds packed[float32]
	// Daytime is Seconds for the quickest hour of a working day, so its bounds are tighter then. It may be empty.
	Daytime packed[float32]
}

// Daytime holds from the middle of its first slot to that of its last.
const firstDaySlot, lastDaySlot = 7, 19

// bounds is one of the tables of landmarks.
type bounds struct {
	*landmarks
	table []float32
	// until is the time at which the bounds cease to hold.
	until weekTime
}

func (l *landmarks) always() bounds { return bounds{l, l.Seconds, weekTime(math.Inf(1))} }

// tightest returns the best bounds for a departure.
func (l *landmarks) tightest(depart weekTime) bounds {
	before, _, share := depart.between()
	if len(l.Daytime) == 0 || before < firstDaySlot || before >= lastDaySlot {
		return l.always()
	}
	return bounds{l, l.Daytime, depart + weekTime((float64(lastDaySlot-before)-share)*secondsPerHour)}
}

// bearings holds the seconds to each landmark, and then the negated seconds from each. Driving for
// some seconds lowers no entry by more than those.
type bearings [2 * landmarkCount]float32

func (b *bounds) at(junction int32) *bearings {
	return (*bearings)(b.table[int(junction)*len(bearings{}):])
}

func (l *landmarks) valid(net *network.Network) bool {
	junctions := len(l.Seconds) / len(bearings{})
	return len(l.Starts) == net.Roads() && len(l.Ends) == net.Roads() && allBelow(l.Starts, junctions) && allBelow(l.Ends, junctions) &&
		len(l.Vertices) == net.States() && allBelow(l.Vertices, junctions+net.States()) && (len(l.Daytime) == 0 || len(l.Daytime) == len(l.Seconds))
}

// boundTo returns a lower bound on the seconds to a goal.
func (b *bearings) boundTo(goal *bearings) float64 {
	// Numbers that are not negative order as their bits do, and integers compare without branches.
	var most int32
	for i, seconds := range b {
		most = max(most, int32(math.Float32bits(seconds-goal[i])))
	}
	return float64(math.Float32frombits(uint32(most)))
}

// junctionGraph lists the roads that leave each junction.
type junctionGraph struct {
	starts []int32
	arcs   []arc
}

type arc struct {
	to      int32
	seconds float32
}

func newJunctionGraph(junctions int, from, to []int32, seconds []float32) junctionGraph {
	g := junctionGraph{make([]int32, junctions+1), make([]arc, len(from))}
	for _, junction := range from {
		g.starts[junction]++
	}
	for junction := range junctions {
		g.starts[junction+1] += g.starts[junction]
	}
	for road, junction := range from {
		g.starts[junction]--
		g.arcs[g.starts[junction]] = arc{to[road], seconds[road]}
	}
	return g
}

func (g junctionGraph) secondsFrom(source int32) []float64 {
	seconds := slices.Repeat([]float64{unreachable}, len(g.starts)-1)
	var waiting minqueue.Queue
	seconds[source] = 0
	for waiting.Push(0, source); len(waiting) > 0; {
		key, junction := waiting.Pop()
		reached := seconds[junction]
		if key > float32(reached) {
			continue
		}
		for _, a := range g.arcs[g.starts[junction]:g.starts[junction+1]] {
			if total := reached + float64(a.seconds); total < seconds[a.to] {
				seconds[a.to] = total
				waiting.Push(float32(total), a.to)
			}
		}
	}
	return seconds
}

// findLandmarks returns nil for a network without coordinates, on which no route can be asked for.
func (m *Model) findLandmarks(ctx context.Context) (_ *landmarks, err error) {
	if !m.net.HasCoordinates() {
		return nil, nil
	}
	progress.Start(ctx, "placing landmarks", 0)
	l, nodes := numberJunctions(m.net)
	forward, backward := m.junctionGraphs(l, len(nodes), 0, slots-1)
	l.findVertices(m.net, forward)
	busiest, _ := m.net.OnRoad(network.Link(slices.Index(m.saved.Samples, slices.Max(m.saved.Samples))))
	chosen := outposts(m.net, nodes, forward.secondsFrom(l.Ends[busiest]), backward.secondsFrom(l.Starts[busiest]))
	if l.Seconds, err = measureBearings(ctx, forward, backward, chosen); err != nil || len(nodes) > mostDaytimeJunctions {
		return l, err
	}
	forward, backward = m.junctionGraphs(l, len(nodes), firstDaySlot, lastDaySlot)
	l.Daytime, err = measureBearings(ctx, forward, backward, chosen)
	return l, err
}

// junctionGraphs take every link at its quickest among some slots.
func (m *Model) junctionGraphs(l *landmarks, junctions, firstSlot, lastSlot int) (forward, backward junctionGraph) {
	seconds, least := make([]float32, m.net.Roads()), m.saved.Timetable.leastPaces(firstSlot, lastSlot)
	for link := range network.Link(m.net.Links()) {
		road, _ := m.net.OnRoad(link)
		// The margin covers rounding, and the error of risk measures that are taken by quadrature.
		seconds[road] += float32(0.999 * m.net.FreeFlowSeconds(link) * lengthen(least[m.saved.Timetable.Rows[link]]))
	}
	return newJunctionGraph(junctions, l.Starts, l.Ends, seconds), newJunctionGraph(junctions, l.Ends, l.Starts, seconds)
}

func measureBearings(ctx context.Context, forward, backward junctionGraph, chosen [landmarkCount]int32) ([]float32, error) {
	measured := bounds{table: make([]float32, (len(forward.starts)-1)*len(bearings{}))}
	return measured.table, shard.Each(ctx, shard.Ranges(len(bearings{}), 1), func(entry shard.Range) error {
		graph, sign := backward, 1.0
		if entry.From >= landmarkCount {
			graph, sign = forward, -1
		}
		for junction, seconds := range graph.secondsFrom(chosen[entry.From%landmarkCount]) {
			measured.at(int32(junction))[entry.From] = float32(sign * seconds)
		}
		return nil
	})
}

func numberJunctions(net *network.Network) (l *landmarks, nodes []network.Node) {
	l = &landmarks{Starts: make([]int32, net.Roads()), Ends: make([]int32, net.Roads())}
	numbers := make([]int32, net.Spec().Nodes)
	number := func(node network.Node) int32 {
		if numbers[node] == 0 {
			nodes = append(nodes, node)
			numbers[node] = int32(len(nodes))
		}
		return numbers[node] - 1
	}
	for road := range network.Road(net.Roads()) {
		chain := net.RoadLinks(road)
		from, _ := net.Ends(chain[0])
		_, to := net.Ends(chain[len(chain)-1])
		l.Starts[road], l.Ends[road] = number(from), number(to)
	}
	return l, nodes
}

func (l *landmarks) findVertices(net *network.Network, forward junctionGraph) {
	own := int32(len(forward.starts) - 1)
	l.Vertices = make([]int32, net.States())
	for state := range network.State(net.States()) {
		end, next := l.Ends[net.Road(state)], net.Next(state)
		if l.Vertices[state] = end; len(next) < int(forward.starts[end+1]-forward.starts[end]) || !allBelow(next, net.Roads()) {
			l.Vertices[state], own = own, own+1
		}
	}
}

// outposts returns the junction that lies furthest in each of the compass's directions, among those
// that can be driven to and from a hub.
func outposts(net *network.Network, nodes []network.Node, fromHub, toHub []float64) (chosen [landmarkCount]int32) {
	for direction := range chosen {
		sine, cosine := math.Sincos(2 * math.Pi * float64(direction) / landmarkCount)
		furthest := math.Inf(-1)
		for junction, node := range nodes {
			east, north := net.Position(nodes[0]).Toward(net.Position(node))
			if distance := east*cosine + north*sine; distance > furthest && fromHub[junction]+toHub[junction] < unreachable {
				furthest, chosen[direction] = distance, int32(junction)
			}
		}
	}
	return chosen
}
