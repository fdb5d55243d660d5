package points

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// Start describes the convex problem that the clusters grew from.
type Start struct {
	Rows       int     `json:"rows"`
	Candidates int     `json:"candidates"`
	Exemplars  int     `json:"exemplars"` // the candidates that kept a weight
	Tempering  float64 `json:"tempering"`
	Gap        float64 `json:"gap"` // bounds the distance of its mean log-likelihood from the optimum
}

// start is a solved convex problem and the clusters that it leads to.
type start struct {
	Start
	kernels []component
	partition
}

// The size of the convex problem. The search mends a coarse start, so it takes a smaller one.
const (
	startRows        = 2048
	startCandidates  = 384
	exemplarRows     = 4096
	mostStartingFrom = 100 // clusters
)

// bestStart solves the convex problem in each metric and for each tempering, and keeps the one that
// leads to the most evidence.
func (p prepared) bestStart(ctx context.Context, options ClusterOptions) (start, error) {
	temperings, metrics := options.temperings(p.width()), p.startMetrics(options)
	rows, count := startRows, startCandidates
	switch {
	case options.Method == Exemplars && len(temperings) == 1:
		rows, count = exemplarRows, exemplarRows
	case !options.searches():
		count = 1024
	}
	task := progress.Start(ctx, "choosing exemplars", len(metrics)*len(temperings))
	ctx = progress.With(ctx, nil)
	var starts []start
	pass := shard.Func[spread, []start](func(ctx context.Context, metric spread) ([]start, error) {
		pool, err := newCandidates(ctx, p.head(rows), count, metric)
		if err != nil {
			return nil, err
		}
		variances, err := pool.variances(ctx, options)
		found := make([]start, len(temperings))
		for i := 0; i < len(found) && err == nil; i++ {
			found[i], err = pool.start(ctx, variances, temperings[i], options)
		}
		return found, err
	})
	if err := shard.Fold(ctx, metrics, pass, func(found []start) {
		starts = append(starts, found...)
		task.Advance(len(found))
	}); err != nil {
		return start{}, err
	}
	return slices.MaxFunc(starts, func(a, b start) int { return cmp.Compare(a.evidence(), b.evidence()) }), nil
}

// startMetrics returns the ways to measure distance. Scaling hides clusters that show in a few wide
// columns among many narrow ones, so a search in many columns also starts from their own units.
func (p prepared) startMetrics(options ClusterOptions) shard.Slice[spread] {
	if options.Bandwidth > 0 {
		return []spread{p.metric(options.Bandwidth)}
	}
	const manyColumns, unlike = 8, 4
	metrics, own := []spread{isotropic(p.width(), 1)}, p.ownUnits()
	if options.searches() && p.width() >= manyColumns && slices.Max(own.Values) > unlike*slices.Min(own.Values) {
		metrics = append(metrics, own)
	}
	return metrics
}

// ownUnits returns a covariance that is round in the units of the data.
func (p prepared) ownUnits() spread {
	logScale := 0.0
	for _, c := range p.columns {
		logScale += math.Log(c.Scale)
	}
	return p.metric(math.Exp(logScale / float64(p.width())))
}

// metric returns the scaled covariance of a kernel of the bandwidth.
func (p prepared) metric(bandwidth float64) spread {
	metric := isotropic(p.width(), 1)
	for j, c := range p.columns {
		ratio := bandwidth / c.Scale
		metric.Values[j] = max(leastBlur, min(ratio*ratio, 1/leastBlur))
	}
	return metric
}

func (c candidates) variances(ctx context.Context, options ClusterOptions) ([]float64, error) {
	if options.Bandwidth > 0 {
		return slices.Repeat([]float64{1}, c.distances.Cols), nil
	}
	local, err := c.localVariances(ctx, options.neighbours(c.sample.size()))
	return local[0], err
}

func (c candidates) start(ctx context.Context, variances []float64, tempering float64, options ClusterOptions) (start, error) {
	refit := options.Method != Exemplars
	kernels, gap, err := c.exemplars(ctx, variances, tempering)
	if err != nil {
		return start{}, err
	}
	s := start{Start: Start{c.sample.size(), len(variances), len(kernels), tempering, gap}, kernels: kernels}
	lists, err := c.sample.assign(ctx, kernels, nil)
	if err == nil && refit && len(lists) > mostStartingFrom {
		order := indexes(len(lists))
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(vec.Sum(lists[b].weights), vec.Sum(lists[a].weights)) })
		lists, err = c.sample.assign(ctx, pick(kernels, order[:mostStartingFrom]), nil)
	}
	if err == nil {
		s.partition, err = newPartition(ctx, c.sample, Spherical, lists)
	}
	if err == nil && refit {
		s.partition, err = s.prune(ctx)
	}
	if err == nil && options.searches() {
		s.partition, err = s.improve(ctx, opening)
	}
	return s, err
}

// prune is Algorithm 2: it solves for the weights and refits the clusters that keep one, until
// none is lost.
func (p partition) prune(ctx context.Context) (partition, error) {
	const mostRounds = 5
	for round := range mostRounds {
		weighed, _, err := p.sample.reweigh(ctx, p.components())
		if err != nil {
			return p, err
		}
		var lost []*cluster
		for k, c := range weighed {
			if c.Weight == 0 {
				lost = append(lost, p.clusters[k])
			}
		}
		if p, err = p.replace(lost).settle(ctx, 1); err != nil || (round > 0 && lost == nil) {
			return p, err
		}
	}
	return p, nil
}
