package points

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/progress"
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

// bestStart solves the convex problem for each tempering and keeps the one with the most evidence.
func (p prepared) bestStart(ctx context.Context, options ClusterOptions) (start, error) {
	rows, count := startRows, startCandidates
	switch {
	case options.Method == Exemplars && len(options.temperings(p.width())) == 1:
		rows, count = exemplarRows, exemplarRows
	case !options.searches():
		count = 1024
	}
	temperings := options.temperings(p.width())
	task := progress.Start(ctx, "choosing exemplars", len(temperings))
	pool, err := newCandidates(ctx, p.head(rows), count, p.metric(options.Bandwidth))
	if err != nil {
		return start{}, err
	}
	variances, err := pool.variances(ctx, options)
	if err != nil {
		return start{}, err
	}
	var best start
	for _, tempering := range temperings {
		next, err := pool.start(ctx, variances, tempering, options.Method != Exemplars)
		if err != nil {
			return start{}, err
		}
		if best.kernels == nil || next.evidence() > best.evidence() {
			best = next
		}
		task.Advance(1)
	}
	return best, nil
}

// metric returns the scaled covariance of a kernel of the bandwidth, or the identity if it is 0.
func (p prepared) metric(bandwidth float64) spread {
	metric := isotropic(p.width(), 1)
	for j, c := range p.columns {
		if bandwidth > 0 {
			metric.Values[j] = max(leastBlur, min(math.Pow(bandwidth/c.Scale, 2), 1/leastBlur))
		}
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

func (c candidates) start(ctx context.Context, variances []float64, tempering float64, refit bool) (start, error) {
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
