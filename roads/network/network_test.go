package network_test

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/habitcast/habitcast/internal/modelfile"
	"github.com/habitcast/habitcast/internal/property"
	"github.com/habitcast/habitcast/roads/network"
)

var origin = network.Point{Lon: 10, Lat: 50}

// drawSpec draws a small network that may have loops, parallel links, rings and restrictions.
func drawSpec(t *rapid.T) network.Spec {
	var spec network.Spec
	numbers := map[int]network.Node{}
	node := func() network.Node {
		name := rapid.IntRange(0, 7).Draw(t, "node")
		if _, known := numbers[name]; !known {
			numbers[name] = network.Node(spec.Nodes)
			point := origin.Moved(float64(rapid.IntRange(0, 40).Draw(t, "east"))*10, float64(rapid.IntRange(0, 40).Draw(t, "north"))*10)
			spec.Nodes, spec.Lon, spec.Lat = spec.Nodes+1, append(spec.Lon, point.Lon), append(spec.Lat, point.Lat)
		}
		return numbers[name]
	}
	add := func(from, to network.Node) {
		spec.IDs, spec.From, spec.To = append(spec.IDs, strconv.Itoa(len(spec.IDs))), append(spec.From, from), append(spec.To, to)
		spec.Lengths = append(spec.Lengths, network.Point{Lon: spec.Lon[from], Lat: spec.Lat[from]}.Distance(network.Point{Lon: spec.Lon[to], Lat: spec.Lat[to]}))
	}
	for range rapid.IntRange(1, 8).Draw(t, "streets") {
		a, b := node(), node()
		if add(a, b); rapid.Bool().Draw(t, "twoWay") {
			add(b, a)
		}
	}
	for range rapid.IntRange(0, 5).Draw(t, "bans") {
		run := []network.Link{network.Link(rapid.IntRange(0, len(spec.IDs)-1).Draw(t, "first"))}
		for range rapid.IntRange(1, 3).Draw(t, "length") {
			if choices := after(spec, run[len(run)-1]); len(choices) > 0 {
				run = append(run, rapid.SampledFrom(choices).Draw(t, "next"))
			}
		}
		if len(run) > 1 {
			spec.Banned = append(spec.Banned, run)
		}
	}
	return spec
}

func after(spec network.Spec, link network.Link) (links []network.Link) {
	for next, from := range spec.From {
		if from == spec.To[link] {
			links = append(links, network.Link(next))
		}
	}
	return links
}

func drawNetwork(t *rapid.T) *network.Network {
	net, err := network.New(drawSpec(t))
	if err != nil {
		t.Fatal(err)
	}
	return net
}

func TestRoadsHoldEachLinkOnce(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		net := drawNetwork(t)
		count := 0
		for road := range network.Road(net.Roads()) {
			links, metres := net.RoadLinks(road), 0.0
			for i, link := range links {
				if on, start := net.OnRoad(link); on != road || start != metres || i > 0 && !net.Meet(links[i-1], link) {
					t.Fatalf("link %d is out of place on road %d", link, road)
				}
				metres += net.Length(link)
				count++
			}
			if reverse := net.Reverse(road); reverse != network.NoRoad {
				back := net.RoadLinks(reverse)
				if net.Reverse(reverse) != road || len(back) != len(links) || !net.Meet(links[len(links)-1], back[0]) {
					t.Fatalf("%v is not the reverse of %v", back, links)
				}
			}
		}
		if count != net.Links() {
			t.Fatalf("roads hold %d of %d links", count, net.Links())
		}
	})
}

func TestStatesAllowExactlyTheWalksWithoutABannedRun(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		net := drawNetwork(t)
		spec := net.Spec()
		var walk func(state network.State, links []network.Link, depth int)
		walk = func(state network.State, links []network.Link, depth int) {
			var want, got []network.Link
			for _, link := range after(spec, links[len(links)-1]) {
				longer := append(slices.Clone(links), link)
				ends := func(run []network.Link) bool { return slices.Equal(run, longer[max(0, len(longer)-len(run)):]) }
				if !slices.ContainsFunc(spec.Banned, ends) {
					want = append(want, link)
				}
			}
			for _, next := range net.Next(state) {
				road := net.Road(next)
				got = append(got, net.RoadLinks(road)[0])
				if !slices.Contains(net.Previous(next), state) || next != network.State(road) && !slices.Contains(net.Copies(road), next) {
					t.Fatalf("state %d is not listed with its neighbours", next)
				}
				if depth > 0 {
					walk(next, slices.Concat(links, net.RoadLinks(road)), depth-1)
				}
			}
			if slices.Sort(got); !slices.Equal(got, want) {
				t.Fatalf("after %v: got %v, want %v", links, got, want)
			}
		}
		for road := range network.Road(net.Roads()) {
			walk(network.State(road), net.RoadLinks(road), 2)
		}
	})
}

func TestSnapFindsTheClosestPoint(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		net := drawNetwork(t)
		point := origin.Moved(rapid.Float64Range(-100, 500).Draw(t, "east"), rapid.Float64Range(-100, 500).Draw(t, "north"))
		want := math.Inf(1)
		for link := range network.Link(net.Links()) {
			for metres := 0.0; metres < net.Length(link)+1; metres++ {
				want = min(want, point.Distance(net.PointAt(link, metres)))
			}
		}
		place, found := net.Snap(point, math.Inf(1))
		if !found || math.Abs(place.Distance-want) > 0.6 {
			t.Fatalf("got %v, want a distance of %v", place, want)
		}
		places := []network.Place{place}
		if back, twoWay := net.Opposite(place); twoWay {
			places = append(places, back)
		}
		for _, p := range places {
			if at := net.PointAt(net.LinkAt(p)); at.Distance(point.Moved(p.East, p.North)) > 0.2 {
				t.Fatalf("%v is not at %v", p, at)
			}
		}
		if _, found := net.Snap(point, want-1); found && want > 1 {
			t.Fatal("found a place beyond the radius")
		}
	})
}

func TestPortionsAddUpToTheStretch(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		net := drawNetwork(t)
		length := net.RoadLength(0)
		from := length * rapid.Float64Range(0, 1).Draw(t, "from")
		to := from + (length-from)*rapid.Float64Range(0, 1).Draw(t, "to")
		sum := 0.0
		for _, portion := range net.AppendPortions(nil, 0, from, to) {
			sum += portion.To - portion.From
		}
		if math.Abs(sum-(to-from)) > 1e-9 {
			t.Fatalf("got %v, want %v", sum, to-from)
		}
	})
}

func TestDistanceAgreesWithTheGreatCircle(t *testing.T) {
	const radian = math.Pi / 180
	for _, lat := range []float64{0, 37, -60} {
		p, q := network.Point{Lon: 5, Lat: lat}, network.Point{Lon: 5.6, Lat: lat + 0.6}
		haversine := math.Pow(math.Sin(0.3*radian), 2) * (1 + math.Cos(p.Lat*radian)*math.Cos(q.Lat*radian))
		if want := 2 * 6_371_008.8 * math.Asin(math.Sqrt(haversine)); math.Abs(p.Distance(q)/want-1) > 1e-4 {
			t.Errorf("at latitude %v: got %v, want %v", lat, p.Distance(q), want)
		}
	}
}

func TestSpecSurvivesAModelFile(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		saved := drawSpec(t)
		var file bytes.Buffer
		var loaded network.Spec
		if err := modelfile.Write(&file, "test", 1, saved); err != nil {
			t.Fatal(err)
		}
		if err := modelfile.Read(&file, "test", 1, &loaded); err != nil || !reflect.DeepEqual(saved, loaded) {
			t.Fatalf("got %v, %v", loaded, err)
		}
	})
}

func TestDamagedSpecsAreRefused(t *testing.T) {
	for name, damage := range map[string]func(*network.Spec){
		"no links":       func(s *network.Spec) { *s = network.Spec{} },
		"short column":   func(s *network.Spec) { s.To = s.To[:1] },
		"unknown node":   func(s *network.Spec) { s.From[0] = 3 },
		"too many nodes": func(s *network.Spec) { s.Nodes, s.Lon, s.Lat = 1<<30, nil, nil },
		"NaN length":     func(s *network.Spec) { s.Lengths[0] = math.NaN() },
		"NaN position":   func(s *network.Spec) { s.Lat[0] = math.NaN() },
		"negative speed": func(s *network.Spec) { s.Speeds = []float32{50, -1} },
		"repeated id":    func(s *network.Spec) { s.IDs[1] = "a" },
		"unsorted bends": func(s *network.Spec) { s.BendStarts, s.Bends = []int32{0, 2, 1}, []network.Node{0} },
		"ban with a gap": func(s *network.Spec) { s.Banned = [][]network.Link{{1, 0}} },
		"ban of no link": func(s *network.Spec) { s.Banned = [][]network.Link{{0, 2}} },
		"turn of no link": func(s *network.Spec) {
			*s = network.Spec{IDs: s.IDs, Lengths: s.Lengths, Seen: [][2]network.Link{{0, 2}}}
		},
	} {
		spec := network.Spec{
			IDs: []string{"a", "b"}, Lengths: []float64{1, 1}, Nodes: 3,
			From: []network.Node{0, 1}, To: []network.Node{1, 2}, Lon: make([]float64, 3), Lat: make([]float64, 3),
		}
		if _, err := network.New(spec); err != nil {
			t.Fatal(err)
		}
		damage(&spec)
		if _, err := network.New(spec); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}
