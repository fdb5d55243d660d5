package osm

import (
	"slices"
	"strings"

	"github.com/habitcast/habitcast/roads/network"
)

// The search for the links of a restriction gives up after maxSteps, or on a run of maxRun links.
const maxSteps, maxRun = 2000, 100

// restriction is a turn restriction that binds cars at all times.
type restriction struct {
	id int64
	// only says that the turn is the one allowed, and not one that is banned.
	only                        bool
	from, to, viaWays, viaNodes []int64
}

func (e *elements) addRelation(id int64, members []member, tags tags) {
	value := tags.restriction()
	if value == "" {
		return
	}
	r := restriction{id: id, only: strings.HasPrefix(value, "only_")}
	for _, m := range members {
		switch {
		case m.role == "via" && m.kind == "node":
			r.viaNodes = append(r.viaNodes, m.id)
		case m.kind != "way":
		case m.role == "via":
			r.viaWays = append(r.viaWays, m.id)
		case m.role == "from":
			r.from = append(r.from, m.id)
		case m.role == "to":
			r.to = append(r.to, m.id)
		}
	}
	e.restrictions = append(e.restrictions, r)
}

// restrict bans runs of links, and returns the ids of the restrictions that fit none.
func (b *builder) restrict(restrictions []restriction) (unusable []int64) {
	if len(restrictions) == 0 {
		return nil
	}
	t := tracer{builder: b, leaving: make([][]network.Link, b.Nodes)}
	for link, from := range b.From {
		t.leaving[from] = append(t.leaving[from], network.Link(link))
	}
	for _, r := range restrictions {
		runs := t.trace(r)
		switch {
		case len(runs) == 0:
			unusable = append(unusable, r.id)
		case r.only:
			t.banOthers(runs)
		default:
			b.Banned = append(b.Banned, runs...)
		}
	}
	return unusable
}

// tracer finds the links that a restriction speaks of.
type tracer struct {
	*builder
	leaving [][]network.Link
	found   [][]network.Link
	steps   int
}

// trace returns a run of links for each pair of a from way and a to way. A pair that could mean more
// than one run, as when a way was not split at the via node, gives none.
func (t *tracer) trace(r restriction) (runs [][]network.Link) {
	if len(r.viaNodes)+min(len(r.viaWays), 1) != 1 {
		return nil
	}
	t.steps = 0
	for _, from := range r.from {
		first, _ := slices.BinarySearch(t.wayOf, from)
		for _, to := range r.to {
			t.found = nil
			for link := first; link < len(t.wayOf) && t.wayOf[link] == from; link++ {
				if len(r.viaWays) > 0 || t.NodeIDs[t.To[link]] == r.viaNodes[0] {
					t.extend([]network.Link{network.Link(link)}, r.viaWays, to)
				}
			}
			if t.steps++; t.steps > maxSteps {
				return nil
			}
			if len(t.found) == 1 {
				runs = append(runs, t.found[0])
			}
		}
	}
	return runs
}

// extend follows the via ways, in whatever order they join, until all are used and the to way begins.
func (t *tracer) extend(run []network.Link, via []int64, to int64) {
	if t.steps++; t.steps > maxSteps || len(run) > maxRun {
		return
	}
	inVia := run[1:]
	complete := !slices.ContainsFunc(via, func(way int64) bool {
		return !slices.ContainsFunc(inVia, func(link network.Link) bool { return t.wayOf[link] == way })
	})
	for _, link := range t.leaving[t.To[run[len(run)-1]]] {
		returns := slices.ContainsFunc(inVia, func(earlier network.Link) bool { return t.From[earlier] == t.To[link] })
		switch longer := append(slices.Clip(run), link); {
		case complete && t.wayOf[link] == to:
			t.found = append(t.found, longer)
		case slices.Contains(via, t.wayOf[link]) && !returns:
			t.extend(longer, via, to)
		}
	}
}

// banOthers bans every way of leaving the runs before their end.
func (t *tracer) banOthers(runs [][]network.Link) {
	for _, run := range runs {
		for driven := 1; driven < len(run); driven++ {
			for _, link := range t.leaving[t.From[run[driven]]] {
				other := append(slices.Clone(run[:driven]), link)
				allowed := func(run []network.Link) bool { return len(run) > driven && slices.Equal(run[:driven+1], other) }
				if !slices.ContainsFunc(runs, allowed) {
					t.Banned = append(t.Banned, other)
				}
			}
		}
	}
}
