package roads

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/habitcast/habitcast/internal/simulated/city"
	"github.com/habitcast/habitcast/roads/network"
)

// randomTown is a small grid with random speeds, and bans on runs of two and three links.
func randomTown(random *rand.Rand) *network.Network {
	grid := must(city.Streets(3, random.Uint64()))
	spec := grid.Spec()
	for link := range spec.Speeds {
		spec.Speeds[link] = []float32{30, 50, 70}[random.IntN(3)]
	}
	for range 25 {
		run := []network.Link{network.Link(random.IntN(grid.Links()))}
		for range 1 + random.IntN(2) {
			next := grid.AppendNextLinks(nil, run[len(run)-1])
			run = append(run, next[random.IntN(len(next))])
		}
		spec.Banned = append(spec.Banned, run)
	}
	return must(network.New(spec))
}

// enumeration tries all walks that pass the stops in order, and drops one only when it costs more than
// the best, or than another walk that ends in the same three links. It knows nothing of roads, states or landmarks.
type enumeration struct {
	model *Model
	risk  Risk
	stops []network.Node
	dwell float64
	best  float64
	least map[[4]int]float64
}

func (e *enumeration) walk(here network.Node, reached int, links []network.Link, so meter) {
	net := e.model.net
	if here == e.stops[reached] {
		if reached+1 == len(e.stops) {
			e.best = min(e.best, so.cost)
			return
		}
		// The walk may also pass by, and stop when it comes again.
		e.walk(here, reached+1, links, meter{so.cost + e.dwell, so.clock + weekTime(e.dwell)})
	}
	for link := range network.Link(net.Links()) {
		from, to := net.Ends(link)
		if from != here {
			continue
		}
		longer := append(slices.Clone(links), link)
		if breaksBan(net, longer) || turnsMidRoad(net, longer) {
			continue
		}
		pace, _ := e.model.saved.Timetable.pace(link, so.clock)
		seconds := net.FreeFlowSeconds(link) * pace
		if e.risk.Measure != Mean {
			seconds += e.model.premiums.of(e.risk, net.Links()).at(e.model, link, so.clock)
		}
		ending := [4]int{3: reached}
		for i, link := range longer[max(len(longer)-3, 0):] {
			ending[i] = int(link) + 1
		}
		if cost := so.cost + seconds; cost < cmp.Or(e.least[ending], e.best) {
			e.least[ending] = cost
			e.walk(to, reached, longer, meter{so.cost + seconds, so.clock + weekTime(seconds)})
		}
	}
}

func breaksBan(net *network.Network, links []network.Link) bool {
	return slices.ContainsFunc(net.Spec().Banned, func(run []network.Link) bool {
		return len(run) <= len(links) && slices.Equal(run, links[len(links)-len(run):])
	})
}

// turnsMidRoad reports a U-turn where there is no junction.
func turnsMidRoad(net *network.Network, links []network.Link) bool {
	last := len(links) - 1
	if last == 0 {
		return false
	}
	road, _ := net.OnRoad(links[last])
	return isReverse(net, links[last-1], links[last]) && net.RoadLinks(road)[0] != links[last]
}

func TestExactMeasuresMatchEnumeration(t *testing.T) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 7))
		net := randomTown(random)
		m := must(Fit(background, samplesOn(net, 60, seed), Options{}))
		for trial := range 30 {
			nodes := random.Perm(net.Spec().Nodes)[:2+trial%2]
			risk := []Risk{{Mean, 0}, {IteratedTail, 0.9}, {Entropic, 5}}[trial%3]
			query := Query{Depart: wednesday(24 * 7 * random.Float64()), Risk: risk, Alternatives: trial%5 == 0}
			e := enumeration{model: m, risk: risk, dwell: 2400, least: map[[4]int]float64{}}
			for _, node := range nodes[1:] {
				e.stops = append(e.stops, network.Node(node))
				query.Via = append(query.Via, Stop{net.Position(network.Node(node)), 40 * time.Minute})
			}
			query.From, query.To, query.Via = net.Position(network.Node(nodes[0])), query.Via[len(query.Via)-1].Point, query.Via[:len(query.Via)-1]
			answer := must(m.Route(background, query))
			e.best = answer.Routes[0].Value + 1
			e.walk(network.Node(nodes[0]), 0, nil, meter{clock: m.weekTime(query.Depart)})
			if near(t, risk.String(), answer.Routes[0].Value, e.best, 0.02); !answer.Exact {
				t.Error("the answer is not called exact")
			}
		}
	}
}

func acrossTown() Query {
	return Query{From: town().Position(0), To: town().Position(network.Node(town().Spec().Nodes - 1))}
}

func TestCautionLeavesTheRoadThatJams(t *testing.T) {
	m, query := townModel(), acrossTown()
	query.Depart = wednesday(12)
	jamMetres := func(risk Risk) (metres float64) {
		query.Risk = risk
		for _, step := range must(m.Route(background, query)).Routes[0].Steps {
			if city.Unreliable(town(), step.Link) {
				metres += step.Metres
			}
		}
		return metres
	}
	fast := jamMetres(Risk{Measure: Mean})
	for _, risk := range []Risk{{Quantile, 0.99}, {Tail, 0.97}, {IteratedTail, 0.99}, {Entropic, 100}} {
		if safe := jamMetres(risk); fast < 1000 || safe >= fast {
			t.Errorf("%v drives %v m of expressway, and the mean %v", risk, safe, fast)
		}
	}
}

// A route that leaves by day may end at night, when the day's bounds are too high.
func TestDaytimeBoundsChangeNoExactRoute(t *testing.T) {
	m, older := townModel(), must(Load(bytes.NewReader(bytesOf(townModel()))))
	older.saved.Landmarks.Daytime = nil
	for node := range network.Node(town().Spec().Nodes) {
		query := acrossTown()
		query.Depart, query.Via = wednesday(7+float64(node%14)), []Stop{{town().Position(node), time.Duration(node%3) * 4 * time.Hour}}
		near(t, "the mean", must(m.Route(background, query)).Routes[0].Value, must(older.Route(background, query)).Routes[0].Value, 1e-3)
	}
}

func TestTheRoadThatJamsIsTheLeastReliable(t *testing.T) {
	m := townModel()
	ranked := must(m.UnreliableStreets(background, wednesday(12), 0))
	worst, best := ranked[0], ranked[len(ranked)-1]
	if !city.Unreliable(town(), town().RoadLinks(worst.Road)[0]) || city.Unreliable(town(), town().RoadLinks(best.Road)[0]) {
		t.Errorf("the ranking runs from %+v to %+v", worst, best)
	}
	p95 := 0.0
	for _, link := range town().RoadLinks(worst.Road) {
		p95 += m.Link(link, wednesday(12)).Quantile(0.95)
	}
	near(t, "p95", worst.P95, p95, 1e-9)
}

func TestTheLatestDepartureIsTheLast(t *testing.T) {
	m, query := townModel(), acrossTown()
	query.ArriveBy, query.Chance = wednesday(9), 0.9
	route := must(m.Route(background, query)).Routes[0]
	chance := func(depart time.Time) float64 {
		return m.Arrival(route.Steps, depart).CDF(query.ArriveBy.Sub(depart).Seconds())
	}
	if then, later := chance(route.Depart), chance(route.Depart.Add(time.Second)); then < 0.9 || later >= 0.9 {
		t.Errorf("the chance is %v, and a second later %v", then, later)
	}
}

func TestTheClockAdvancesAlongTheRoute(t *testing.T) {
	m, drive := townModel(), Step{Link: 0, Metres: 130}
	sums := m.sum([]Step{{Dwell: 4 * time.Hour}, drive}, wednesday(4.5))
	near(t, "the mean after a wait", sums.mean, m.Link(0, wednesday(8.5)).Mean()*130/town().Length(0), 0.01)
}

func TestRoutesStartAndEndInsideLinks(t *testing.T) {
	m, net := townModel(), town()
	query := Query{From: net.PointAt(0, 20), To: net.PointAt(0, 90), Via: []Stop{{net.PointAt(0, 50), time.Minute}}, Depart: wednesday(8)}
	route := must(m.Route(background, query)).Routes[0]
	near(t, "the metres", route.Metres, 70, 0.1)
	near(t, "the line's metres", network.LineLength(m.Line(route)), 70, 0.2)
	if ids := m.LinkIDs(route); !slices.Equal(ids, []string{"L1"}) || route.Steps[0].Dwell != time.Minute {
		t.Errorf("links %v, steps %v", ids, route.Steps)
	}
	query.To, query.Via = query.From, nil
	near(t, "the time to stay put", must(m.Route(background, query)).Routes[0].Arrival.Quantile(0.95), 0, 1e-3)
}

func TestAQueryTouchesOnlyItsSurroundings(t *testing.T) {
	net := must(city.Streets(80, 1))
	m := must(Fit(background, samplesOn(net, 20, 1), Options{}))
	j := journey{model: m, query: Query{From: city.Centre, To: city.Centre.Moved(900, -700), Depart: wednesday(8)}.withDefaults(), search: &search{model: m}}
	must(0, errors.Join(j.snap(), j.explore(background)))
	if touched := cap(j.search.labels); touched > net.Links()/40 {
		t.Errorf("the search made %d labels on %d links", touched, net.Links())
	}
}

func TestQueriesCanRunTogether(t *testing.T) {
	query := acrossTown()
	query.Depart, query.Risk = wednesday(17), Risk{IteratedTail, 0.77}
	values := make([]float64, 8)
	var group sync.WaitGroup
	for i := range values {
		group.Go(func() { values[i] = must(townModel().Route(background, query)).Routes[0].Value })
	}
	group.Wait()
	if len(slices.Compact(values)) != 1 || math.IsNaN(values[0]) {
		t.Errorf("the values are %v", values)
	}
}

func TestParseRisk(t *testing.T) {
	for text, want := range map[string]Risk{"p90": {Quantile, 0.9}, "Tail:0.8": {Tail, 0.8}, "entropic:3": {Entropic, 3}, "on-time": {OnTime, 0}} {
		if got, err := ParseRisk(text); got != want || err != nil {
			t.Errorf("%s gives %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{"p100": "not a chance", "safe": "no risk measure", "mean:2": "no level", "tail:x": "not a level", "entropic:-1": "aversion", "tail:nan": "not a chance"} {
		if _, err := ParseRisk(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", text, err)
		}
	}
}
