package match_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/habitcast/habitcast/internal/simulated/city"
	"github.com/habitcast/habitcast/roads/match"
	"github.com/habitcast/habitcast/roads/network"
)

// avenue is a two-way road of ten 200 m links, named e0 to e9 eastward and w0 to w9 westward.
func avenue() *network.Network {
	spec := network.Spec{Nodes: 11}
	for node := range network.Node(11) {
		point := city.Centre.Moved(200*float64(node), 0)
		spec.Lon, spec.Lat = append(spec.Lon, point.Lon), append(spec.Lat, point.Lat)
		if node < 10 {
			spec.IDs, spec.Lengths = append(spec.IDs, fmt.Sprint("e", node), fmt.Sprint("w", node)), append(spec.Lengths, 200, 200)
			spec.From, spec.To = append(spec.From, node, node+1), append(spec.To, node+1, node)
		}
	}
	return must(network.New(spec))
}

// waypoint is a time in seconds, and metres east and north of the avenue's start.
type waypoint struct{ seconds, east, north float64 }

// travel returns fixes with 3 m of noise, on straight lines between the waypoints.
func travel(every float64, waypoints ...waypoint) (fixes []match.Fix) {
	random := rand.New(rand.NewPCG(1, 2))
	for seconds, leg := 0.0, 1; seconds <= waypoints[len(waypoints)-1].seconds; seconds += every {
		for waypoints[leg].seconds < seconds {
			leg++
		}
		from, to := waypoints[leg-1], waypoints[leg]
		share := (seconds - from.seconds) / (to.seconds - from.seconds)
		east, north := from.east+share*(to.east-from.east), from.north+share*(to.north-from.north)
		fixes = append(fixes, match.Fix{Time: int64(seconds * 1e6), Point: city.Centre.Moved(east+3*random.NormFloat64(), north+3*random.NormFloat64())})
	}
	return fixes
}

// describe lists the links, with "|" between pieces and an id before each trip, and sums the seconds.
func describe(net *network.Network, trips []match.Trip) (route string, seconds float64) {
	var words []string
	for _, trip := range trips {
		for i, piece := range trip.Pieces {
			if words = append(words, "|"); i == 0 {
				words[len(words)-1] = trip.ID + ":"
			}
			for _, t := range piece {
				words, seconds = append(words, net.ID(t.Link)), seconds+t.Seconds
			}
		}
	}
	return strings.Join(words, " "), seconds
}

func TestAwkwardTraces(t *testing.T) {
	const whole = "a: e0 e1 e2 e3 e4"
	steady := func() []match.Fix { return travel(1, waypoint{0, 100, 0}, waypoint{80, 900, 0}) }
	stopping := func(every, wait float64) []match.Fix {
		return travel(every, waypoint{0, 100, 0}, waypoint{40, 500, 0}, waypoint{40 + wait, 500, 0}, waypoint{80 + wait, 900, 0})
	}
	thrown := func(first, count int, east, north float64) []match.Fix {
		fixes := steady()
		for i := first; i < first+count; i++ {
			fixes[i].Point = fixes[i].Moved(east, north)
		}
		return fixes
	}
	for name, c := range map[string]struct {
		fixes          []match.Fix
		vehicle        bool
		route          string
		seconds, slack float64
		reason         match.Reason
		omitted        int
	}{
		"steady":               {fixes: steady(), route: whole, seconds: 80},
		"red light":            {fixes: stopping(1, 100), route: whole, seconds: 180, reason: match.Parked},
		"parked":               {stopping(1, 600), false, "a: e0 e1 e2 | e2 e3 e4", 80, 3, match.Parked, 600},
		"parked vehicle":       {stopping(5, 600), true, "a-1: e0 e1 e2 a-2: e2 e3 e4", 80, 3, match.Parked, 119},
		"parked with no fixes": {fixes: slices.Delete(stopping(1, 600), 41, 640), route: "a: e0 e1 e2 | e2 e3 e4", seconds: 80},
		"parked between sparse fixes": {
			travel(60, waypoint{0, 100, 0}, waypoint{190, 1050, 0}, waypoint{1000, 1050, 0}), false, "a: e0 e1 e2 e3 e4 e5", 190, 3, match.Parked, 12,
		},
		"idling first":       {travel(1, waypoint{0, 100, 0}, waypoint{90, 100, 0}, waypoint{170, 900, 0}), false, whole, 80, 2, match.Parked, 90},
		"never moves":        {travel(1, waypoint{0, 100, 0}, waypoint{90, 100, 0}), false, "", 0, 0, match.Parked, 91},
		"repeated rows":      {append(steady(), steady()...), false, whole, 80, 0, match.RepeatedTime, 81},
		"jump":               {thrown(30, 1, 0, 5000), false, whole, 80, 0, match.Jump, 1},
		"short jump":         {thrown(30, 1, 0, 90), false, whole, 80, 0, match.Jump, 1},
		"jump onto the road": {thrown(30, 6, 1000, 0), false, whole, 80, 0, match.Jump, 6},
		"first fix astray":   {thrown(0, 1, 0, 5000), false, whole, 79, 0, match.OffMap, 1},
		"tunnel":             {fixes: slices.Delete(steady(), 15, 65), route: whole, seconds: 80},
		"gap": {
			fixes: slices.Delete(travel(1, waypoint{0, 100, 0}, waypoint{20, 300, 0}, waypoint{920, 1500, 0}, waypoint{940, 1700, 0}), 21, 920),
			route: "a: e0 e1 | e7 e8", seconds: 40,
		},
		"off the map": {
			travel(1, waypoint{0, 100, 0}, waypoint{20, 300, 0}, waypoint{50, 300, 300}, waypoint{130, 1100, 300}, waypoint{160, 1100, 0}, waypoint{180, 1300, 0}),
			false, "a: e0 e1 | e5 e6", 40, 10, match.OffMap, 132,
		},
		"u-turn":         {fixes: travel(1, waypoint{0, 100, 0}, waypoint{40, 500, 0}, waypoint{80, 100, 0}), route: "a: e0 e1 e2 w2 w1 w0", seconds: 80},
		"a minute apart": {fixes: travel(60, waypoint{0, 100, 0}, waypoint{120, 1500, 0}), route: whole + " e5 e6 e7", seconds: 120},
	} {
		net := avenue()
		result := checked(t, net, &match.GPS{Traces: []match.Trace{{ID: "a", Fixes: c.fixes}}, Vehicles: c.vehicle})
		route, seconds := describe(net, result.Trips)
		omitted := result.Omitted[c.reason].Fixes
		if route != c.route || math.Abs(seconds-c.seconds) > c.slack+0.01 || math.Abs(float64(omitted-c.omitted)) > c.slack {
			t.Errorf("%s: got %q in %.1f s; %q", name, route, seconds, result.Notes())
		}
	}
}

func TestALongStayOffTheRoadIsNeitherNoiseNorATrip(t *testing.T) {
	// The receiver drifts 50 m and back in the middle of an hour in a car park.
	fixes := travel(1, waypoint{0, 100, 0}, waypoint{80, 900, 0}, waypoint{84, 900, 40}, waypoint{1800, 900, 40},
		waypoint{1830, 950, 40}, waypoint{1860, 900, 40}, waypoint{3600, 900, 40})
	net := avenue()
	result := checked(t, net, &match.GPS{Traces: []match.Trace{{ID: "a", Fixes: fixes}}, Vehicles: true})
	if route, seconds := describe(net, result.Trips); route != "a-1: e0 e1 e2 e3 e4" || seconds > 86 || result.Noise > 5 {
		t.Errorf("got %q in %v s, with %v m of noise", route, seconds, result.Noise)
	}
}

func TestBannedTurnsAreNotTaken(t *testing.T) {
	drives, gps := simulate(1, time.Minute, 5)
	free := city.Links(checked(t, streets, gps).Trips...)
	if len(drives[0].Traversals) < 8 {
		t.Fatal("the drive is too short for this test")
	}
	for _, length := range []int{2, 3} {
		spec := streets.Spec()
		run := free[1 : 1+length]
		spec.Banned = [][]network.Link{run}
		for _, piece := range checked(t, must(network.New(spec)), gps).Trips[0].Pieces {
			links := city.Links(match.Trip{Pieces: [][]match.Traversal{piece}})
			if at := slices.Index(links, run[0]); at >= 0 && slices.Equal(links[at:min(at+length, len(links))], run) {
				t.Errorf("%v takes the banned %v", links, run)
			}
		}
	}
}
