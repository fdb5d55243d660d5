package osm

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/habitcast/habitcast/roads/network"
)

// sample is a map whose node n lies at thousandths of a degree: n%10 east and n/10 north.
type sample struct {
	ways      []sampleWay
	relations []sampleRelation
	missing   []int64
}

type sampleWay struct {
	nodes []int64
	tags  string
}

type sampleRelation struct {
	members []member
	tags    string
}

func street(nodes ...int64) sampleWay { return sampleWay{nodes, "highway=residential"} }

func (s sample) nodes() (ids []int64) {
	for _, w := range s.ways {
		ids = append(ids, w.nodes...)
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id int64) bool { return slices.Contains(s.missing, id) })
}

// xml numbers the ways and the relations from 1.
func (s sample) xml() []byte {
	text := []byte(`<?xml version="1.0" encoding="UTF-8"?><osm version="0.6">`)
	closeElement := func(tags, kind string) {
		for _, t := range parseTags(tags) {
			text = fmt.Appendf(text, `<tag k="%s" v="%s"/>`, t.key, t.value)
		}
		text = fmt.Appendf(text, "</%s>\n", kind)
	}
	for _, id := range s.nodes() {
		text = fmt.Appendf(text, `<node id="%d" lon="0.00%d" lat="0.00%d"/>`, id, id%10, id/10)
	}
	for i, w := range s.ways {
		text = fmt.Appendf(text, `<way id="%d">`, i+1)
		for _, id := range w.nodes {
			text = fmt.Appendf(text, `<nd ref="%d"/>`, id)
		}
		closeElement(w.tags, "way")
	}
	for i, r := range s.relations {
		text = fmt.Appendf(text, `<relation id="%d">`, i+1)
		for _, m := range r.members {
			text = fmt.Appendf(text, `<member type="%s" ref="%d" role="%s"/>`, m.kind, m.id, m.role)
		}
		closeElement(r.tags, "relation")
	}
	return append(text, "</osm>"...)
}

func readData(t *testing.T, name string, data []byte) (*Map, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadFile(t.Context(), path)
}

// read checks that all formats give the same map.
func (s sample) read(t *testing.T) *Map {
	t.Helper()
	plain, err := readData(t, "map.osm", s.xml())
	if err != nil {
		t.Fatal(err)
	}
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	if _, err := writer.Write(s.xml()); err != nil || writer.Close() != nil {
		t.Fatal(err)
	}
	for name, data := range map[string][]byte{"map.osm.gz": zipped.Bytes(), "map.osm.pbf": s.pbf()} {
		other, err := readData(t, name, data)
		if err != nil || !reflect.DeepEqual(other.Network.Spec(), plain.Network.Spec()) || !slices.Equal(other.Notes, plain.Notes) {
			t.Fatalf("%s differs from the XML: %v", name, err)
		}
	}
	return plain
}

func TestLinksAndTheirIDs(t *testing.T) {
	for name, c := range map[string]struct {
		sample
		ids, note string
	}{
		"cut at junctions with roads only": {
			sample{ways: []sampleWay{{[]int64{1, 2, 3, 3, 4}, "highway=primary,oneway=yes"}, {[]int64{3, 13}, "highway=service,oneway=-1"}, {[]int64{2, 12}, "highway=footway"}}},
			"w1:n1:n3 w1:n3:n4 w2:n13:n3", "",
		},
		"loop":           {sample{ways: []sampleWay{street(1, 2, 12, 1)}}, "w1:n1:n1:n2 w1:n1:n1:n12", ""},
		"roundabout":     {sample{ways: []sampleWay{{[]int64{1, 2, 12, 1}, "highway=primary,junction=roundabout"}}}, "w1:n1:n1", ""},
		"there and back": {sample{ways: []sampleWay{street(1, 2, 1)}}, "w1:n1:n1", ""},
		"missing nodes": {
			sample{ways: []sampleWay{{[]int64{1, 2, 3, 4, 5, 6, 7}, "highway=motorway"}, street(20, 21)}, missing: []int64{3, 6, 20}},
			"w1:n1:n2 w1:n4:n5", "2 of 2 roads have nodes that the file lacks, and were cut there (the first is way 1)",
		},
	} {
		got := c.read(t)
		if ids := strings.Join(got.Network.Spec().IDs, " "); ids != c.ids || strings.Join(got.Notes, "") != c.note {
			t.Errorf("%s: got %s, %q", name, ids, got.Notes)
		}
	}
}

func TestLinksKeepTheirShape(t *testing.T) {
	net := sample{ways: []sampleWay{street(1, 2, 12)}}.read(t).Network
	link, _ := net.Find("w1:n12:n1")
	want := []network.Point{{Lon: 0.002, Lat: 0.001}, {Lon: 0.002}, {Lon: 0.001}}
	if got := net.AppendShape(nil, link); !slices.Equal(got, want) || net.Length(link) != 222.39 || net.NodeID(net.AppendNodes(nil, link)[1]) != 2 {
		t.Errorf("got %v of %v m", got, net.Length(link))
	}
}

func TestTurnRestrictions(t *testing.T) {
	// Ways 1 to 4 run east along nodes 11 to 15. Ways 5, 6 and 7 leave it northward at 12, 13 and 14.
	ways := []sampleWay{street(11, 12), street(12, 13), street(14, 13), street(14, 15), street(12, 22), street(13, 23), street(14, 24), street(30, 31, 32), street(31, 41)}
	from, to := func(id int64) member { return member{"way", "from", id} }, func(id int64) member { return member{"way", "to", id} }
	atNode, viaWay := func(id int64) member { return member{"node", "via", id} }, func(id int64) member { return member{"way", "via", id} }
	for name, c := range map[string]struct {
		value   string
		members []member
		banned  string
	}{
		"via node":           {"no_left_turn", []member{from(1), atNode(12), to(5)}, "11 12 22"},
		"u-turn":             {"no_u_turn", []member{from(2), atNode(13), to(2)}, "12 13 12"},
		"only":               {"only_straight_on", []member{from(1), atNode(12), to(2)}, "11 12 11,11 12 22"},
		"no entry":           {"no_entry", []member{from(1), from(2), atNode(12), to(5)}, "11 12 22,13 12 22"},
		"via ways, shuffled": {"no_left_turn", []member{from(1), viaWay(3), viaWay(2), to(7)}, "11 12 13 14 24"},
		"only, via way":      {"only_left_turn", []member{from(1), viaWay(2), to(6)}, "11 12 11,11 12 22,11 12 13 12,11 12 13 14"},
		"missing way":        {"only_left_turn", []member{from(1), atNode(12), to(99)}, ""},
		"no via":             {"no_left_turn", []member{from(1), to(5)}, ""},
		"way not split":      {"no_left_turn", []member{from(8), atNode(31), to(9)}, ""},
	} {
		got := sample{ways: ways, relations: []sampleRelation{{c.members, "type=restriction,restriction=" + c.value}}}.read(t)
		spec := got.Network.Spec()
		var runs []string
		for _, run := range spec.Banned {
			nodes := []any{spec.NodeIDs[spec.From[run[0]]]}
			for _, link := range run {
				nodes = append(nodes, spec.NodeIDs[spec.To[link]])
			}
			runs = append(runs, fmt.Sprint(nodes...))
		}
		if banned := strings.Join(runs, ","); banned != c.banned || (len(got.Notes) == 1) != (c.banned == "") {
			t.Errorf("%s: got %q, %q", name, banned, got.Notes)
		}
	}
}

func TestBadFiles(t *testing.T) {
	good := sample{ways: []sampleWay{street(1, 2)}}
	for _, c := range []struct {
		name string
		data []byte
		want string
	}{
		{"a.osm", nil, "empty or cut off"},
		{"a.osm", good.xml()[:150], "unexpected EOF"},
		{"a.osm", []byte("<html></html>"), "<html>"},
		{"a.osm", []byte(`<osm><way id="x"/></osm>`), "line 1"},
		{"a.osm", sample{ways: []sampleWay{{[]int64{1, 2}, "highway=path"}}}.xml(), "no road"},
		{"a.osm", sample{ways: good.ways, missing: []int64{1, 2}}.xml(), "not their nodes"},
		{"a.osm.gz", good.xml(), "gzip"},
		{"a.pbf", good.xml(), "another format"},
		{"a.pbf", good.pbf()[:len(good.pbf())-1], "cut off"},
		{"a.pbf", blob("OSMHeader", message(nil).bytes(requiredFeature, []byte("HistoricalInformation"))), "HistoricalInformation"},
	} {
		if _, err := readData(t, c.name, c.data); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), c.name) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestLinksHaveTheirWaysNames(t *testing.T) {
	ways := []sampleWay{{[]int64{1, 2}, "highway=motorway,name=Ring,ref=A1"}, {[]int64{2, 3}, "highway=motorway,ref=A2"}, {[]int64{3, 4}, "highway=motorway"}}
	if names := (sample{ways: ways}).read(t).Network.Spec().Names; !slices.Equal(names, []string{"Ring", "A2", ""}) {
		t.Errorf("the names are %q", names)
	}
}
