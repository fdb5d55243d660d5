package network

import (
	"cmp"
	"fmt"
	"slices"
)

// States returns the number of states, which is at least that of roads.
func (n *Network) States() int { return n.Roads() + len(n.copied) }

// Road returns the road that a state is on.
func (n *Network) Road(state State) Road {
	if extra := int(state) - n.Roads(); extra >= 0 {
		return n.copied[extra]
	}
	return Road(state)
}

// Copies returns the states of a road other than State(road). Nearly all roads have none. A search
// has reached a road when it has reached any of its states.
func (n *Network) Copies(road Road) []State { return n.copies[road] }

// Next returns the states that may follow one. They include the U-turn onto [Network.Reverse] of
// its road, unless that is banned.
func (n *Network) Next(state State) []State { return n.next.at(int(state)) }

// Previous returns the states that one may follow.
func (n *Network) Previous(state State) []State {
	previous := n.previous.Get(n.next.transposed)
	return previous.at(int(state))
}

// AppendNextLinks appends the links that may follow a link, as far as that link alone decides.
func (n *Network) AppendNextLinks(links []Link, link Link) []Link {
	road := n.linkRoads[link]
	if chain := n.RoadLinks(road); link != chain[len(chain)-1] {
		near, _ := slices.BinarySearchFunc(chain, n.linkStarts[link], func(other Link, start float64) int { return cmp.Compare(n.linkStarts[other], start) })
		return append(links, chain[near+slices.Index(chain[near:], link)+1])
	}
	for _, state := range n.Next(State(road)) {
		links = append(links, n.RoadLinks(n.Road(state))[0])
	}
	return links
}

// Meet reports whether the second link starts where the first ends, be the turn allowed or not.
// Without nodes, it reports whether a trip made that turn.
func (n *Network) Meet(first, second Link) bool {
	if n.HasNodes() {
		return n.spec.To[first] == n.spec.From[second]
	}
	return slices.Contains(n.Next(State(first)), State(second))
}

// WithTrips returns a network in which one link also leads to another wherever a trip drove them
// in a row. A network with nodes knows its turns already, and is returned as it is.
func (n *Network) WithTrips(trips [][]Link) (*Network, error) {
	if n.HasNodes() {
		return n, nil
	}
	spec := n.spec
	spec.Seen = slices.Clone(spec.Seen)
	for _, trip := range trips {
		for i := 1; i < len(trip); i++ {
			if trip[i-1] != trip[i] {
				spec.Seen = append(spec.Seen, [2]Link{trip[i-1], trip[i]})
			}
		}
	}
	slices.SortFunc(spec.Seen, func(a, b [2]Link) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) })
	spec.Seen = slices.Clone(slices.Compact(spec.Seen))
	return New(spec)
}

func (n *Network) findTurns() error {
	if !n.HasNodes() {
		n.takeSeenTurns()
		return nil
	}
	starts, ends := make([]Node, n.Roads()), make([]Node, n.Roads())
	for road := range starts {
		chain := n.RoadLinks(Road(road))
		starts[road], ends[road] = n.spec.From[chain[0]], n.spec.To[chain[len(chain)-1]]
	}
	leaving := groupBy[Road](starts, n.spec.Nodes)
	bans := n.indexBans()
	turns := 0
	for state := range State(n.States()) {
		turns += len(leaving.at(int(ends[n.Road(state)])))
	}
	if turns > MaxTurns {
		return fmt.Errorf("the network has %d turns, and the limit is %d; look for a node id that many links share by mistake", turns, MaxTurns)
	}
	n.next = newLists[State](n.States(), turns)
	for state := range State(n.States()) {
		for _, road := range leaving.at(int(ends[n.Road(state)])) {
			if next := bans.follow(state, road); next != banned {
				n.next.values = append(n.next.values, next)
			}
		}
		n.next.endList()
	}
	return nil
}

func (n *Network) takeSeenTurns() {
	firsts := make([]Link, len(n.spec.Seen))
	for i, pair := range n.spec.Seen {
		firsts[i] = pair[0]
	}
	n.next = groupBy[State](firsts, n.Links())
	for i, position := range n.next.values {
		n.next.values[i] = State(n.spec.Seen[position][1])
	}
}

// banned is the outcome of a turn that completes a banned run.
const banned State = -1

type turn struct {
	from State
	onto Road
}

// banIndex is the automaton of Aho and Corasick (1975) over the banned runs of roads. Each proper
// prefix of a run is a state.
type banIndex struct {
	steps map[turn]State
	// shorter leads from a prefix to the longest other prefix that it ends with.
	shorter map[State]State
}

// indexBans also adds the states that the bans need. It lengthens all prefixes in step, so that the
// shorter ones which a new state falls back on are complete.
func (n *Network) indexBans() banIndex {
	bans := banIndex{map[turn]State{}, map[State]State{}}
	n.copies = map[Road][]State{}
	type prefix struct {
		state State
		rest  []Link
	}
	var prefixes []prefix
	for _, run := range n.spec.Banned {
		prefixes = append(prefixes, prefix{State(n.linkRoads[run[0]]), run[1:]})
	}
	for len(prefixes) > 0 {
		var longer []prefix
		for _, p := range prefixes {
			if len(p.rest) == 1 {
				bans.steps[turn{p.state, n.linkRoads[p.rest[0]]}] = banned
			}
		}
		for _, p := range prefixes {
			if state := n.lengthen(bans, turn{p.state, n.linkRoads[p.rest[0]]}); state != banned {
				longer = append(longer, prefix{state, p.rest[1:]})
			}
		}
		prefixes = longer
	}
	return bans
}

func (n *Network) lengthen(bans banIndex, step turn) State {
	if state, ok := bans.steps[step]; ok {
		return state
	}
	shorter := bans.follow(step.from, step.onto)
	if shorter == banned {
		return banned
	}
	state := State(n.States())
	n.copied = append(n.copied, step.onto)
	n.copies[step.onto] = append(n.copies[step.onto], state)
	bans.steps[step], bans.shorter[state] = state, shorter
	return state
}

func (b banIndex) follow(state State, onto Road) State {
	for more := true; more; state, more = b.shorter[state] {
		if next, ok := b.steps[turn{state, onto}]; ok {
			return next
		}
	}
	return State(onto)
}
