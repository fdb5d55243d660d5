package roads

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/kdtree"

	"github.com/habitcast/habitcast/internal/holdout"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/roads/network"
)

// regression is a baseline of section 4.6.2: a log-normal fitted to the samples of weighted links.
type regression struct {
	// settings are the values of β or k to choose among.
	settings []float64
	// prepare takes the links with samples, and returns what weighs them for another link.
	prepare func(observed []network.Link) func(buffer []tie, link network.Link, setting float64) []tie
}

func nadarayaWatson(graph *linkGraph) regression {
	return regression{spreads, func([]network.Link) func([]tie, network.Link, float64) []tie { return graph.kernelRow }}
}

func nearestNeighbours(net *network.Network) regression {
	return regression{[]float64{10, 9, 8, 7, 6, 5, 4, 3, 2, 1}, func(observed []network.Link) func([]tie, network.Link, float64) []tie {
		middles := make(linkMiddles, len(observed))
		for i, link := range observed {
			middles[i] = middleOfLink(net, link)
		}
		tree := kdtree.New(middles, false)
		return func(buffer []tie, link network.Link, count float64) []tie {
			keeper := kdtree.NewNKeeper(int(count))
			tree.NearestSet(keeper, middleOfLink(net, link))
			buffer = buffer[:0]
			for _, found := range keeper.Heap {
				if middle, ok := found.Comparable.(linkMiddle); ok { // An empty tree leaves the keeper's sentinel.
					buffer = append(buffer, tie{middle.link, 1})
				}
			}
			return buffer
		}
	}}
}

// powerSums holds the weighted count of log paces, their sum and the sum of their squares.
type powerSums struct{ count, sum, squares float64 }

// logDensities scores the log paces of test, which like training is sorted by link.
func (r regression) logDensities(training, test []observation, prior base, objective Objective, setting float64) []float64 {
	const leastDeviation = 0.05
	sums, observed := map[network.Link]powerSums{}, []network.Link(nil)
	for _, run := range linkRuns(training) {
		total, weight := powerSums{}, objective.weight(len(run))
		for _, x := range logPaces(run) {
			total = powerSums{total.count + weight, total.sum + weight*x, total.squares + weight*x*x}
		}
		sums[run[0].Link], observed = total, append(observed, run[0].Link)
	}
	weigh := r.prepare(observed)
	var scores []float64
	var ties []tie
	for _, run := range linkRuns(test) {
		var near powerSums
		ties = weigh(ties, run[0].Link, setting)
		for _, t := range ties {
			s := sums[t.link]
			near = powerSums{near.count + t.weight*s.count, near.sum + t.weight*s.sum, near.squares + t.weight*s.squares}
		}
		mean := (prior.MeanLog + near.sum) / (1 + near.count)
		variance := (prior.Shape*prior.Shape + near.squares - 2*mean*near.sum + mean*mean*near.count) / (1 + near.count)
		fitted := logNormal(mean, math.Sqrt(max(variance, leastDeviation*leastDeviation)))
		d := Distribution{weights: []float64{1 - safetyShare, safetyShare}, bases: []base{fitted, safetyNet}}
		for _, x := range logPaces(run) {
			scores = append(scores, d.logDensityOfLog(x))
		}
	}
	return scores
}

// scored is an observation with the log density of its pace.
type scored struct {
	observation
	logDensity float64
}

// scoreSlots scores each slot of test from the same slot of training.
func (r regression) scoreSlots(ctx context.Context, training, test [][]observation, objective Objective, setting float64) ([]scored, error) {
	const leastDeviation, enough = 0.05, 100_000
	overall := fitBase(logPaces(thinned(slices.Concat(training...), enough)), false, leastDeviation)
	pass := shard.Func[shard.Range, []scored](func(_ context.Context, part shard.Range) (scores []scored, _ error) {
		slot, prior := part.From, overall
		if len(training[slot]) >= leastInSlot {
			prior = fitBase(logPaces(thinned(training[slot], enough)), false, leastDeviation)
		}
		for i, score := range r.logDensities(training[slot], test[slot], prior, objective, setting) {
			scores = append(scores, scored{test[slot][i], score - float64(test[slot][i].LogPace)})
		}
		return scores, nil
	})
	parts, err := shard.Collect(ctx, shard.Ranges(slots, 1), pass)
	return slices.Concat(parts...), err
}

// score chooses the setting, and whether to fit each hour apart, on validation trips. Then it scores test.
func (r regression) score(ctx context.Context, training, test *Samples, objective Objective) ([]scored, error) {
	type candidate struct {
		allDay  bool
		setting float64
		groups  [][]observation
	}
	var choice holdout.Choice[candidate]
	for _, allDay := range []bool{true, false} {
		groups, err := training.groupsBySlot(ctx, allDay)
		if err != nil {
			return nil, err
		}
		rest, held := make([][]observation, slots), make([][]observation, slots)
		for slot, group := range groups {
			rest[slot], held[slot] = splitHeld(group)
		}
		for _, setting := range r.settings {
			scores, err := r.scoreSlots(ctx, rest, held, objective, setting)
			if err != nil {
				return nil, err
			}
			choice.Consider(candidate{allDay, setting, groups}, -meanLogDensity(scores, objective)*float64(len(scores)))
		}
	}
	groups, err := test.groupsBySlot(ctx, choice.Best.allDay)
	if err != nil {
		return nil, err
	}
	return r.scoreSlots(ctx, choice.Best.groups, groups, objective, choice.Best.setting)
}

// linkMiddle is the point halfway between a link's ends, in metres.
type linkMiddle struct {
	link network.Link
	at   [2]float64
}

// middleOfLink lies a hand's width right of the line, so that a link is nearer to itself than to its reverse.
func middleOfLink(net *network.Network, link network.Link) linkMiddle {
	from, to := net.Ends(link)
	a, b := net.Position(from), net.Position(to)
	east, north := net.Position(0).Toward(network.Point{Lon: (a.Lon + b.Lon) / 2, Lat: (a.Lat + b.Lat) / 2})
	aheadEast, aheadNorth := heading(net, link)
	return linkMiddle{link, [2]float64{east + aheadNorth/10, north - aheadEast/10}}
}

func (m linkMiddle) Dims() int { return len(m.at) }

func (m linkMiddle) Compare(other kdtree.Comparable, d kdtree.Dim) float64 {
	return m.at[d] - other.(linkMiddle).at[d]
}

func (m linkMiddle) Distance(other kdtree.Comparable) float64 {
	east, north := m.Compare(other, 0), m.Compare(other, 1)
	return east*east + north*north
}

type linkMiddles []linkMiddle

func (m linkMiddles) Len() int                            { return len(m) }
func (m linkMiddles) Index(i int) kdtree.Comparable       { return m[i] }
func (m linkMiddles) Slice(from, to int) kdtree.Interface { return m[from:to] }

func (m linkMiddles) Pivot(d kdtree.Dim) int {
	slices.SortFunc(m, func(a, b linkMiddle) int { return cmp.Compare(a.at[d], b.at[d]) })
	return len(m) / 2
}
