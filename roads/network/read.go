package network

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/habitcast/habitcast/table"
)

// nodeTolerance is how far apart, in metres, two links may place the node that they share.
const nodeTolerance = 100

// endColumns names the columns that describe one end of a link.
type endColumns struct{ node, lon, lat string }

var linkEnds = [2]endColumns{{"from", "from_lon", "from_lat"}, {"to", "to_lon", "to_lat"}}

// Schema returns the columns of a link table. Each row is one direction of a link. It needs link,
// and length_m unless it has from_lon, from_lat, to_lon and to_lat. Links meet where their from and
// to agree or, lacking those, their coordinates. speed_kmh and name are optional.
func Schema() table.Schema {
	fields := []table.Field{
		{Name: "link", Type: table.Text},
		{Name: "length_m", Type: table.Number, Optional: true, AllowEmpty: true},
		{Name: "speed_kmh", Type: table.Number, Optional: true, AllowEmpty: true},
		{Name: "name", Type: table.Text, Optional: true, AllowEmpty: true},
	}
	for _, end := range linkEnds {
		fields = append(fields,
			table.Field{Name: end.node, Type: table.Text, Optional: true},
			table.Field{Name: end.lon, Type: table.Number, Optional: true},
			table.Field{Name: end.lat, Type: table.Number, Optional: true})
	}
	return table.Schema{Fields: fields}
}

// ReadFile reads the link table at path, where "-" is the standard input.
func ReadFile(ctx context.Context, path string, options table.Options) (*Network, error) {
	links, err := table.ReadFile(ctx, path, Schema(), options)
	if err != nil {
		return nil, err
	}
	return FromTable(links)
}

// FromTable builds the network of a table that was read with [Schema].
func FromTable(links *table.Table) (*Network, error) {
	spec, err := specOf(links)
	if err != nil {
		return nil, err
	}
	n, err := New(spec)
	if bad, ok := errors.AsType[*LinkError](err); ok {
		return nil, links.ErrorAt(int(bad.Link), bad.Column, bad.Problem, bad.Mend)
	}
	if err != nil {
		return nil, &table.Error{File: links.Source, Problem: err.Error()}
	}
	return n, nil
}

// Table returns the network as a link table. It has no place for bends or turn restrictions.
func (n *Network) Table() *table.Table {
	columns := []table.Column{table.Texts("link", n.spec.IDs)}
	ends := [2][]Node{n.spec.From, n.spec.To}
	for i, end := range linkEnds {
		if n.HasNodeIDs() {
			columns = append(columns, table.Wholes(end.node, pick(n.spec.NodeIDs, ends[i])))
		} else if n.HasNodes() {
			numbers := make([]int32, n.Links())
			for link, node := range ends[i] {
				numbers[link] = int32(node) + 1
			}
			columns = append(columns, table.Wholes(end.node, numbers))
		}
	}
	for i, end := range linkEnds {
		if n.HasCoordinates() {
			columns = append(columns, table.Numbers(end.lon, pick(n.spec.Lon, ends[i])), table.Numbers(end.lat, pick(n.spec.Lat, ends[i])))
		}
	}
	speeds := make([]float64, n.Links())
	for link := range Link(n.Links()) {
		if speeds[link] = math.NaN(); n.HasSpeed(link) {
			speeds[link] = math.Round(n.Speed(link)*100) / 100
		}
	}
	if columns = append(columns, table.Numbers("length_m", n.spec.Lengths), table.Numbers("speed_kmh", speeds)); len(n.spec.Names) > 0 {
		columns = append(columns, table.Texts("name", n.spec.Names))
	}
	return table.New(columns...)
}

func pick[T any](values []T, nodes []Node) []T {
	picked := make([]T, len(nodes))
	for i, node := range nodes {
		picked[i] = values[node]
	}
	return picked
}

func specOf(links *table.Table) (spec Spec, err error) {
	named, err := hasAllOrNone(links, "from", "to")
	if err != nil {
		return spec, err
	}
	placed, err := hasAllOrNone(links, "from_lon", "from_lat", "to_lon", "to_lat")
	if err != nil {
		return spec, err
	}
	switch {
	case named:
		spec.nameNodes(links)
	case placed:
		spec.joinAtEqualPoints(links)
	}
	if placed {
		if err := spec.placeNodes(links); err != nil {
			return spec, err
		}
	}
	return spec, spec.takeLinks(links)
}

func hasAllOrNone(links *table.Table, names ...string) (bool, error) {
	has := links.Column(names[0]) != nil
	for _, name := range names[1:] {
		if (links.Column(name) != nil) != has {
			return false, &table.Error{
				File:    links.Source,
				Problem: fmt.Sprintf("only one of the columns %q and %q is there", names[0], name),
				Mend:    "add the other, or name it with --columns",
			}
		}
	}
	return has, nil
}

func (s *Spec) nameNodes(links *table.Table) {
	nodes := map[string]Node{}
	whole := true
	number := func(column *table.Column) []Node {
		ofLabel := make([]Node, len(column.Labels))
		for code, label := range column.Labels {
			node, known := nodes[label]
			if !known {
				node = Node(len(nodes))
				nodes[label] = node
				id, err := strconv.ParseInt(label, 10, 64)
				s.NodeIDs, whole = append(s.NodeIDs, id), whole && err == nil && strconv.FormatInt(id, 10) == label
			}
			ofLabel[code] = node
		}
		ofRow := make([]Node, len(column.Codes))
		for row, code := range column.Codes {
			ofRow[row] = ofLabel[code]
		}
		return ofRow
	}
	s.From, s.To = number(links.Column("from")), number(links.Column("to"))
	if s.Nodes = len(nodes); !whole {
		s.NodeIDs = nil
	}
}

func (s *Spec) joinAtEqualPoints(links *table.Table) {
	nodes := map[Point]Node{}
	number := func(end endColumns) []Node {
		ofRow, lats := make([]Node, links.Len()), links.Column(end.lat).Numbers
		for row, lon := range links.Column(end.lon).Numbers {
			point := Point{lon, lats[row]}
			if _, known := nodes[point]; !known {
				nodes[point] = Node(len(nodes))
			}
			ofRow[row] = nodes[point]
		}
		return ofRow
	}
	s.From, s.To = number(linkEnds[0]), number(linkEnds[1])
	s.Nodes = len(nodes)
}

func (s *Spec) placeNodes(links *table.Table) error {
	s.Lon, s.Lat = make([]float64, s.Nodes), make([]float64, s.Nodes)
	placed := make([]bool, s.Nodes)
	for i, nodes := range [2][]Node{s.From, s.To} {
		end := linkEnds[i]
		lons, lats := links.Column(end.lon).Numbers, links.Column(end.lat).Numbers
		for row, node := range nodes {
			point, earlier := Point{lons[row], lats[row]}, Point{s.Lon[node], s.Lat[node]}
			switch {
			case !point.Valid() && point.Swapped().Valid():
				return links.ErrorAt(row, end.lat, "is past 90 degrees, so longitude and latitude look swapped", "exchange the two columns")
			case !point.Valid():
				return links.ErrorAt(row, end.lon, "is not part of a longitude and latitude", "convert the coordinates to degrees of WGS 84")
			case !placed[node]:
				s.Lon[node], s.Lat[node], placed[node] = point.Lon, point.Lat, true
			case point != earlier && point.Distance(earlier) > nodeTolerance:
				return links.ErrorAt(row, end.node, fmt.Sprintf("is at %v here and at %v in another row", point, earlier), "give each node one position")
			}
		}
	}
	return nil
}

func (s *Spec) takeLinks(links *table.Table) error {
	ids, lengths, speeds := links.Column("link"), links.Column("length_m"), links.Column("speed_kmh")
	s.IDs, s.Lengths = make([]string, links.Len()), make([]float64, links.Len())
	for row := range s.IDs {
		s.IDs[row] = ids.Text(row)
		switch from, to := s.From, s.To; {
		case lengths != nil && !lengths.Missing(row):
			s.Lengths[row] = lengths.Numbers[row]
		case len(s.Lon) > 0:
			s.Lengths[row] = Point{s.Lon[from[row]], s.Lat[from[row]]}.Distance(Point{s.Lon[to[row]], s.Lat[to[row]]})
		default:
			return links.ErrorAt(row, "length_m", "the link has neither a length nor coordinates", "give length_m, or from_lon, from_lat, to_lon and to_lat")
		}
	}
	if names := links.Column("name"); names != nil {
		s.Names = make([]string, links.Len())
		for row := range s.Names {
			s.Names[row] = names.Text(row)
		}
	}
	if speeds != nil {
		s.Speeds = make([]float32, links.Len())
		for row, speed := range speeds.Numbers {
			if !speeds.Missing(row) {
				s.Speeds[row] = float32(speed)
			}
		}
	}
	return nil
}
