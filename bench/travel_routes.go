package main

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/habitcast/habitcast/internal/minqueue"
	"github.com/habitcast/habitcast/internal/simulated/city"
	"github.com/habitcast/habitcast/roads"
	"github.com/habitcast/habitcast/roads/network"
)

// dijkstra is a plain search over nodes, with fixed times and no turn restrictions. It has the same
// queue as habitcast's search, stops at its goal, and allocates nothing.
type dijkstra struct {
	starts  []int32
	arcs    []dijkstraArc
	seconds []float64
	touched []network.Node
	waiting minqueue.Queue
}

type dijkstraArc struct {
	from, to network.Node
	seconds  float64
}

// newDijkstra has an arc for each link, or if merged for each road between junctions.
func newDijkstra(net *network.Network, merged bool, seconds func(network.Link) float64) *dijkstra {
	nodes := net.Spec().Nodes
	d := &dijkstra{starts: make([]int32, nodes+1), seconds: slices.Repeat([]float64{math.Inf(1)}, nodes)}
	for road := range network.Road(net.Roads()) {
		for i, link := range net.RoadLinks(road) {
			from, to := net.Ends(link)
			if i == 0 || !merged {
				d.arcs = append(d.arcs, dijkstraArc{from: from})
				d.starts[from+1]++
			}
			arc := &d.arcs[len(d.arcs)-1]
			arc.to, arc.seconds = to, arc.seconds+seconds(link)
		}
	}
	slices.SortFunc(d.arcs, func(a, b dijkstraArc) int { return int(a.from - b.from) })
	for node := range nodes {
		d.starts[node+1] += d.starts[node]
	}
	return d
}

func (d *dijkstra) search(from, to network.Node) {
	for _, node := range d.touched {
		d.seconds[node] = math.Inf(1)
	}
	d.touched, d.waiting, d.seconds[from] = append(d.touched[:0], from), d.waiting[:0], 0
	for d.waiting.Push(0, int32(from)); len(d.waiting) > 0; {
		key, node := d.waiting.Pop()
		if network.Node(node) == to {
			return
		}
		seconds := d.seconds[node]
		if key > float32(seconds) {
			continue
		}
		for _, arc := range d.arcs[d.starts[node]:d.starts[node+1]] {
			if total := seconds + arc.seconds; total < d.seconds[arc.to] {
				d.seconds[arc.to], d.touched = total, append(d.touched, arc.to)
				d.waiting.Push(float32(total), int32(arc.to))
			}
		}
	}
}

// junctionPairs draws pairs of junctions that a route joins.
func junctionPairs(ctx context.Context, m *roads.Model, count int) (pairs [][2]network.Node, _ error) {
	net, random := m.Network(), rand.New(rand.NewPCG(1, 0))
	for len(pairs) < count {
		var pair [2]network.Node
		for i := range pair {
			pair[i], _ = net.Ends(net.RoadLinks(network.Road(random.IntN(net.Roads())))[0])
		}
		_, err := m.Route(ctx, roads.Query{From: net.Position(pair[0]), To: net.Position(pair[1]), Depart: m.BusiestTime()})
		if err != nil && !errors.Is(err, roads.ErrNoRoute) {
			return nil, err
		}
		if err == nil && pair[0] != pair[1] {
			pairs = append(pairs, pair)
		}
	}
	return pairs, nil
}

// secondsPerQuery returns the mean time of a query between the pairs, on one thread.
func secondsPerQuery(ctx context.Context, m *roads.Model, pairs [][2]network.Node, query roads.Query, runs int) (float64, error) {
	seconds, err := medianSeconds(runs, func() error {
		for _, pair := range pairs {
			query.From, query.To = m.Network().Position(pair[0]), m.Network().Position(pair[1])
			if _, err := m.Route(ctx, query); err != nil {
				return err
			}
		}
		return nil
	})
	return seconds / float64(len(pairs)), err
}

func (d *dijkstra) secondsPerSearch(pairs [][2]network.Node) float64 {
	seconds, _ := medianSeconds(3, func() error { // This work cannot fail.
		for _, pair := range pairs {
			d.search(pair[0], pair[1])
		}
		return nil
	})
	return seconds / float64(len(pairs))
}

// routeSpeedSuite times queries on San Francisco beside Dijkstra's search.
func routeSpeedSuite(ctx context.Context, b *bench) error {
	samples, err := b.fleetSamples(ctx, sanFrancisco)
	if err != nil {
		return err
	}
	m, err := roads.Fit(ctx, samples, roads.Options{})
	if err != nil {
		return err
	}
	pairs, err := junctionPairs(ctx, m, 200)
	if err != nil {
		return err
	}
	report := newResults("Queries between 200 random pairs of San Francisco's junctions, on a weekday",
		"hour", "measure", "ms", "over Dijkstra on links", "over Dijkstra on merged roads", "the same on links, first run")
	for _, hour := range []float64{8.25, 14} {
		depart := m.TimeAt(false, hour)
		means, err := m.Export(ctx, roads.ExportOptions{Times: []time.Time{depart}})
		if err != nil {
			return err
		}
		mean := func(link network.Link) float64 { return means.Column("mean").Numbers[link] }
		plain, merged := newDijkstra(m.Network(), false, mean).secondsPerSearch(pairs), newDijkstra(m.Network(), true, mean).secondsPerSearch(pairs)
		for _, measure := range []roads.Measure{roads.Mean, roads.Quantile, roads.Tail, roads.OnTime, roads.IteratedTail, roads.Entropic} {
			query := roads.Query{Depart: depart, ArriveBy: depart.Add(20 * time.Minute), Risk: roads.Risk{Measure: measure}}
			first, firstErr := secondsPerQuery(ctx, m, pairs, query, 1)
			seconds, err := secondsPerQuery(ctx, m, pairs, query, 3)
			if err := errors.Join(firstErr, err); err != nil {
				return err
			}
			report.row(depart.Format("15:04"), measure, 1e3*seconds, seconds/plain, seconds/merged, first/plain)
		}
	}
	return report.print()
}

// localQueries holds times in seconds. A sweep is a search of the whole network.
type localQueries struct {
	summary                     roads.Summary
	bytes                       int64
	load, mean, quantile, sweep float64
}

func timeLocalQueries(ctx context.Context, path string) (q localQueries, err error) {
	file, err := os.Open(path)
	if err != nil {
		return q, err
	}
	defer file.Close()
	start := time.Now()
	m, err := roads.Load(file)
	if err != nil {
		return q, err
	}
	q.load, q.summary = time.Since(start).Seconds(), m.Summary()
	info, err := file.Stat()
	if err != nil {
		return q, err
	}
	net, random := m.Network(), rand.New(rand.NewPCG(1, 0))
	pairs := make([][2]network.Node, 0, 200)
	for len(pairs) < cap(pairs) {
		from, to := network.Node(random.IntN(net.Spec().Nodes)), network.Node(random.IntN(net.Spec().Nodes))
		if math.Abs(net.Position(from).Distance(net.Position(to))-3000) < 500 {
			pairs = append(pairs, [2]network.Node{from, to})
		}
	}
	q.bytes, q.sweep = info.Size(), newDijkstra(net, false, net.FreeFlowSeconds).secondsPerSearch([][2]network.Node{{0, -1}})
	if q.mean, err = secondsPerQuery(ctx, m, pairs, roads.Query{Depart: m.BusiestTime()}, 3); err == nil {
		q.quantile, err = secondsPerQuery(ctx, m, pairs, roads.Query{Depart: m.BusiestTime(), Risk: roads.Risk{Measure: roads.Quantile}}, 3)
	}
	return q, err
}

// regretSuite compares the approximate searches with all routes that pass no junction twice.
func regretSuite(ctx context.Context, _ *bench) error {
	risks := []roads.Risk{{Measure: roads.Quantile, Level: 0.5}, {Measure: roads.Quantile, Level: 0.95}, {Measure: roads.Tail, Level: 0.9}, {Measure: roads.OnTime}}
	regrets := make([][]float64, len(risks))
	for seed := range uint64(10) {
		m, err := smallCityModel(ctx, seed)
		if err != nil {
			return err
		}
		pairs, err := junctionPairs(ctx, m, 20)
		if err != nil {
			return err
		}
		for i, pair := range pairs {
			depart := m.TimeAt(false, 6+0.7*float64(i))
			var all []roads.Arrival
			eachRoute(m.Network(), []network.Node{pair[0]}, pair[1], nil, func(steps []roads.Step) { all = append(all, m.Arrival(steps, depart)) })
			for r, risk := range risks {
				regret, err := regretOf(ctx, m, roads.Query{From: m.Network().Position(pair[0]), To: m.Network().Position(pair[1]), Depart: depart, Risk: risk}, all)
				if err != nil {
					return err
				}
				regrets[r] = append(regrets[r], 100*max(regret, 0))
			}
		}
	}
	report := newResults("Regret on 200 queries in 10 simulated cities of 4 by 4 blocks: % of the time, or points of the chance", "measure", "% that are the best", "mean", "largest")
	for r, risk := range risks {
		best := len(slices.DeleteFunc(slices.Clone(regrets[r]), func(regret float64) bool { return regret > 1e-4 }))
		report.row(risk, 100*float64(best)/float64(len(regrets[r])), stat.Mean(regrets[r], nil), slices.Max(regrets[r]))
	}
	return report.print()
}

func smallCityModel(ctx context.Context, seed uint64) (*roads.Model, error) {
	net, err := city.Streets(4, seed)
	if err != nil {
		return nil, err
	}
	drives, err := city.Drives(ctx, net, city.Options{Trips: 1000, Metres: 600, Wander: true, Seed: seed})
	if err != nil {
		return nil, err
	}
	samples, err := roads.NewSamples(ctx, net, city.Samples(net, drives))
	if err != nil {
		return nil, err
	}
	return roads.Fit(ctx, samples, roads.Options{})
}

func eachRoute(net *network.Network, passed []network.Node, goal network.Node, steps []roads.Step, visit func([]roads.Step)) {
	here := passed[len(passed)-1]
	if here == goal {
		visit(steps)
		return
	}
	for link := range network.Link(net.Links()) {
		if from, to := net.Ends(link); from == here && !slices.Contains(passed, to) {
			eachRoute(net, append(passed, to), goal, append(steps, roads.Step{Link: link, Metres: net.Length(link)}), visit)
		}
	}
}

// regretOf sets the deadline at which the best route is on time 4 times in 5.
func regretOf(ctx context.Context, m *roads.Model, query roads.Query, all []roads.Arrival) (float64, error) {
	least := func(value func(roads.Arrival) float64) float64 {
		best := math.Inf(1)
		for _, arrival := range all {
			best = min(best, value(arrival))
		}
		return best
	}
	query.ArriveBy = query.Depart.Add(time.Duration(1e9 * least(func(a roads.Arrival) float64 { return a.Quantile(0.8) })))
	answer, err := m.Route(ctx, query)
	if err != nil {
		return 0, err
	}
	value, level := answer.Routes[0].Value, query.Risk.Level
	switch query.Risk.Measure {
	case roads.OnTime:
		return 0.8 - value, nil
	case roads.Tail:
		return value/least(func(a roads.Arrival) float64 { return a.TailMean(level) }) - 1, nil
	}
	return value/least(func(a roads.Arrival) float64 { return a.Quantile(level) }) - 1, nil
}
