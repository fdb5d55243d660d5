package network

import (
	"math"
	"slices"
)

const (
	// unitsPerDegree is the precision of OpenStreetMap, about a centimetre.
	unitsPerDegree = 1e7
	fanOut         = 8
)

// spatialIndex is an R-tree of the roads' straight segments, packed along a Hilbert curve (Kamel and
// Faloutsos 1993). It holds one direction of each two-way road.
type spatialIndex struct {
	// vertices are the roads' lines, one after another, with a vertex of no road at either end.
	vertices []vertex
	// segments gives the first vertex of each box of levels[0].
	segments []int32
	// A box of one level encloses fanOut boxes of the level before it.
	levels [][]box
}

type vertex struct {
	lon, lat int32
	offset   float32
	road     Road
}

type box struct{ west, south, east, north int32 }

func (b box) union(c box) box {
	return box{min(b.west, c.west), min(b.south, c.south), max(b.east, c.east), max(b.north, c.north)}
}

func (b box) meets(c box) bool {
	return b.west <= c.east && c.west <= b.east && b.south <= c.north && c.south <= b.north
}

func (v vertex) box() box { return box{v.lon, v.lat, v.lon, v.lat} }

func (n *Network) buildIndex() *spatialIndex {
	x := &spatialIndex{vertices: []vertex{{road: NoRoad}}}
	for road := range Road(n.Roads()) {
		if reverse := n.Reverse(road); reverse == NoRoad || road < reverse {
			x.vertices = n.appendVertices(x.vertices, road)
		}
	}
	x.vertices = append(x.vertices, vertex{road: NoRoad})
	x.sortSegments()
	level := make([]box, len(x.segments))
	for i, segment := range x.segments {
		level[i] = x.vertices[segment].box().union(x.vertices[segment+1].box())
	}
	for x.levels = append(x.levels, level); len(level) > fanOut; x.levels = append(x.levels, level) {
		level = enclose(level)
	}
	return x
}

// appendVertices leaves out repeated points, but gives each road at least two.
func (n *Network) appendVertices(vertices []vertex, road Road) []vertex {
	first := len(vertices)
	var buffer [32]Point
	for _, link := range n.RoadLinks(road) {
		shape := n.AppendShape(buffer[:0], link)
		stretch, offset := n.Length(link)/max(LineLength(shape), 1e-9), n.linkStarts[link]
		for i, point := range shape {
			if i > 0 {
				offset += stretch * shape[i-1].Distance(point)
			}
			v := vertex{int32(math.Round(point.Lon * unitsPerDegree)), int32(math.Round(point.Lat * unitsPerDegree)), float32(offset), road}
			if last := vertices[len(vertices)-1]; last.road != road || last.box() != v.box() {
				vertices = append(vertices, v)
			}
		}
	}
	if len(vertices) == first+1 {
		vertices = append(vertices, vertices[first])
	}
	return vertices
}

func (x *spatialIndex) sortSegments() {
	lines := x.vertices[1 : len(x.vertices)-1]
	all := lines[0].box()
	for _, v := range lines {
		all = all.union(v.box())
	}
	cell := func(a, b, low, high int32) uint32 {
		return uint32(((float64(a)+float64(b))/2 - float64(low)) / (float64(high) - float64(low) + 1) * (1 << 16))
	}
	var keys []uint64
	for i := 1; i < len(lines); i++ {
		if from, to := x.vertices[i], x.vertices[i+1]; from.road == to.road {
			rank := hilbert(cell(from.lon, to.lon, all.west, all.east), cell(from.lat, to.lat, all.south, all.north))
			keys = append(keys, uint64(rank)<<32|uint64(i))
		}
	}
	slices.Sort(keys)
	x.segments = make([]int32, len(keys))
	for i, key := range keys {
		x.segments[i] = int32(uint32(key))
	}
}

// hilbert returns the rank of a cell along the curve that fills a square of 2^16 cells a side.
func hilbert(x, y uint32) (rank uint32) {
	for bit := 15; bit >= 0; bit-- {
		right, up := x>>bit&1, y>>bit&1
		rank = rank<<2 | (3*right ^ up)
		if up == 0 {
			x, y = y^-right, x^-right
		}
	}
	return rank
}

func enclose(boxes []box) []box {
	parents := make([]box, 0, len(boxes)/fanOut+1)
	for children := range slices.Chunk(boxes, fanOut) {
		parent := children[0]
		for _, child := range children[1:] {
			parent = parent.union(child)
		}
		parents = append(parents, parent)
	}
	return parents
}

// appendSegments appends the segments whose boxes meet the area.
func (x *spatialIndex) appendSegments(found []int32, area box) []int32 {
	type group struct{ level, first int32 }
	stack := append(make([]group, 0, 12*fanOut), group{int32(len(x.levels) - 1), 0})
	for len(stack) > 0 {
		top := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		boxes := x.levels[top.level][top.first:]
		for i, b := range boxes[:min(len(boxes), fanOut)] {
			switch position := top.first + int32(i); {
			case !b.meets(area):
			case top.level == 0:
				found = append(found, x.segments[position])
			default:
				stack = append(stack, group{top.level - 1, position * fanOut})
			}
		}
	}
	return found
}
