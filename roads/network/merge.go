package network

import "slices"

const noLink Link = -1

// mergeLinks chains the links into roads.
func (n *Network) mergeLinks() {
	links := n.Links()
	n.roadLinks = newLists[Link](links, links)
	n.linkRoads = make([]Road, links)
	n.linkStarts = make([]float64, links)
	if !n.HasNodes() {
		for link := range Link(links) {
			n.addRoad([]Link{link})
		}
		n.reverses = slices.Repeat([]Road{NoRoad}, links)
		return
	}
	t := newTopology(&n.spec)
	var chain []Link
	for link := range Link(links) {
		if t.junctions[t.From[link]] {
			chain = t.appendChain(chain[:0], link)
			n.addRoad(chain)
		}
	}
	n.reverses = make([]Road, n.Roads())
	for road := range Road(n.Roads()) {
		n.reverses[road] = NoRoad
		if twin := t.twins[n.RoadLinks(road)[0]]; twin != noLink {
			n.reverses[road] = n.linkRoads[twin]
		}
	}
}

func (n *Network) addRoad(chain []Link) {
	length := 0.0
	for _, link := range chain {
		n.linkRoads[link], n.linkStarts[link] = Road(n.Roads()), length
		length += n.Length(link)
	}
	n.roadLinks.values = append(n.roadLinks.values, chain...)
	n.roadLinks.endList()
	n.roadLengths = append(n.roadLengths, length)
}

// topology finds the junctions: the nodes at which a driver has a choice, or a road begins or ends.
type topology struct {
	*Spec
	leaving, entering lists[Link]
	twins             []Link // the other direction of each link
	junctions         []bool
}

func newTopology(spec *Spec) *topology {
	t := &topology{
		Spec:      spec,
		leaving:   groupBy[Link](spec.From, spec.Nodes),
		entering:  groupBy[Link](spec.To, spec.Nodes),
		junctions: make([]bool, spec.Nodes),
	}
	t.pairTwins()
	for node := range t.junctions {
		t.junctions[node] = !t.passesThrough(node)
	}
	for _, run := range spec.Banned {
		for _, link := range run[1:] {
			t.junctions[spec.From[link]] = true
		}
	}
	t.cutRings()
	return t
}

func (t *topology) pairTwins() {
	t.twins = slices.Repeat([]Link{noLink}, len(t.From))
	for link := range Link(len(t.From)) {
		for _, other := range t.leaving.at(int(t.To[link])) {
			if other > link && t.twins[link] == noLink && t.twins[other] == noLink && t.opposite(link, other) {
				t.twins[link], t.twins[other] = other, link
			}
		}
	}
}

func (t *topology) opposite(a, b Link) bool {
	forward, backward := t.bends(a), t.bends(b)
	if t.From[a] != t.To[b] || t.To[a] != t.From[b] || len(forward) != len(backward) {
		return false
	}
	for i, node := range forward {
		if node != backward[len(backward)-1-i] {
			return false
		}
	}
	return true
}

// passesThrough reports whether a node lies in the middle of a one-way or a two-way road.
func (t *topology) passesThrough(node int) bool {
	in, out := t.entering.at(node), t.leaving.at(node)
	if len(in) != len(out) || slices.ContainsFunc(in, func(link Link) bool { return int(t.From[link]) == node }) {
		return false
	}
	switch len(in) {
	case 1:
		return t.twins[in[0]] == noLink
	case 2:
		return t.twins[in[0]] != noLink && t.twins[in[1]] != noLink
	}
	return false
}

// cutRings puts a junction on each ring that has none.
func (t *topology) cutRings() {
	covered := make([]bool, len(t.From))
	var chain []Link
	for _, onlyJunctions := range []bool{true, false} {
		for link := range Link(len(t.From)) {
			if covered[link] || onlyJunctions && !t.junctions[t.From[link]] {
				continue
			}
			t.junctions[t.From[link]] = true
			chain = t.appendChain(chain[:0], link)
			for _, member := range chain {
				covered[member] = true
				if twin := t.twins[member]; twin != noLink {
					covered[twin] = true
				}
			}
		}
	}
}

// appendChain appends a link and those after it, up to the next junction.
func (t *topology) appendChain(chain []Link, link Link) []Link {
	for {
		chain = append(chain, link)
		if t.junctions[t.To[link]] {
			return chain
		}
		out := t.leaving.at(int(t.To[link]))
		if out[0] == t.twins[link] {
			link = out[1]
		} else {
			link = out[0]
		}
	}
}
