// Package osm reads the roads that a car may drive from an OpenStreetMap extract.
//
// A link is one direction of a way from one junction to the next. Its id is "w" and the way's id,
// then ":n" and the id of its first node, and ":n" and that of its last, as in w12:n345:n678. Where a
// way joins the same two nodes twice, as a loop does, the link's second node is added.
package osm

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/roads/internal/source"
	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

// Map is the drivable part of an extract.
type Map struct {
	Network *network.Network
	// Notes count the ways and turn restrictions that were incomplete.
	Notes []string
}

// IsFile reports whether a path is named as an extract: .pbf, .osm or .xml, with or without .gz or .bz2.
func IsFile(path string) bool { return source.Has(path, ".pbf", ".osm", ".xml") }

// ReadFile reads an extract: as PBF if its name ends in .pbf or .pbf.gz, and else as XML. It reads the
// file twice, so that only the nodes of roads are ever kept.
func ReadFile(ctx context.Context, path string) (*Map, error) {
	format, scan := "OpenStreetMap XML", scanXML
	if source.Has(path, ".pbf") {
		format, scan = "OpenStreetMap PBF", scanPBF
	}
	var roads extract
	task := progress.Start(ctx, "reading the map", 3)
	pass := func(want wanted, add func(*elements)) error {
		defer task.Advance(1)
		return source.With(ctx, path, format, func(r io.Reader) error { return scan(ctx, r, want, add) })
	}
	if err := pass(waysAndRelations, roads.addRoads); err != nil {
		return nil, err
	}
	roads.listNodes()
	if err := pass(nodesOnly, roads.placeNodes); err != nil {
		return nil, err
	}
	defer task.Advance(1)
	result, err := roads.build()
	if err != nil {
		return nil, &table.Error{File: path, Problem: err.Error()}
	}
	return result, nil
}

// wanted says which elements a pass over the file needs.
type wanted bool

const waysAndRelations, nodesOnly wanted = false, true

// elements is what matters of one part of a file.
type elements struct {
	nodes        []node
	ways         []way
	restrictions []restriction
}

type node struct {
	id int64
	network.Point
}

type way struct {
	id    int64
	name  string
	nodes []int64
	// speeds are in km/h along the way and against it, and 0 in a direction that is closed.
	speeds [2]float32
}

type member struct {
	kind, role string
	id         int64
}

func (e *elements) addWay(id int64, nodes []int64, tags tags) {
	if speeds := tags.speeds(); speeds != [2]float32{} {
		name := cmp.Or(tags.get("name"), tags.get("ref"))
		e.ways = append(e.ways, way{id, name, slices.Compact(slices.Clone(nodes)), speeds})
	}
}

// extract gathers the elements of a whole file.
type extract struct {
	ways         []way
	restrictions []restriction
	// nodeIDs are those of all roads, in order. The other two slices follow them.
	nodeIDs []int64
	points  []network.Point
	placed  []bool
}

func (x *extract) addRoads(part *elements) {
	x.ways, x.restrictions = append(x.ways, part.ways...), append(x.restrictions, part.restrictions...)
}

// listNodes also sorts the ways and drops repeats, which files that were joined from others have.
func (x *extract) listNodes() {
	slices.SortStableFunc(x.ways, func(a, b way) int { return cmp.Compare(a.id, b.id) })
	x.ways = slices.CompactFunc(x.ways, func(a, b way) bool { return a.id == b.id })
	for _, w := range x.ways {
		x.nodeIDs = append(x.nodeIDs, w.nodes...)
	}
	slices.Sort(x.nodeIDs)
	x.nodeIDs = slices.Compact(x.nodeIDs)
	x.points, x.placed = make([]network.Point, len(x.nodeIDs)), make([]bool, len(x.nodeIDs))
}

func (x *extract) placeNodes(part *elements) {
	for _, n := range part.nodes {
		if at, needed := slices.BinarySearch(x.nodeIDs, n.id); needed && n.Valid() {
			x.points[at], x.placed[at] = n.Point, true
		}
	}
}
