package points

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// partition is a soft assignment of a sample to clusters. Its methods return new partitions and
// leave the old one valid, so the search can compare and go back.
type partition struct {
	sample   sample
	prior    prior
	clusters []*cluster
}

// evidence is the log marginal likelihood (3.15), with covariances integrated out.
func (p partition) evidence() float64 {
	evidence := sizeEvidence(p.counts()) - p.prior.cost
	for _, c := range p.clusters {
		evidence += c.evidence
	}
	return evidence
}

func (p partition) counts() []float64 {
	counts := make([]float64, len(p.clusters))
	for k, c := range p.clusters {
		counts[k] = c.count
	}
	return counts
}

// components returns the mixture that the clusters predict.
func (p partition) components() []component {
	total := vec.Sum(p.counts())
	components := make([]component, len(p.clusters))
	for k, c := range p.clusters {
		components[k] = c.predictive
		components[k].Weight /= total
	}
	return components
}

// replace returns the partition with some clusters exchanged for others.
func (p partition) replace(old []*cluster, with ...*cluster) partition {
	p.clusters = slices.DeleteFunc(slices.Clone(p.clusters), func(c *cluster) bool { return slices.Contains(old, c) })
	p.clusters = append(p.clusters, with...)
	return p
}

// inParallel calls do for each index below count.
func inParallel(ctx context.Context, count int, do func(index int)) error {
	return shard.Each(ctx, shard.Ranges(count, 1), func(part shard.Range) error {
		do(part.From)
		return nil
	})
}

// newPartition builds clusters of a shape from lists of members.
func newPartition(ctx context.Context, s sample, shape Shape, lists []members) (partition, error) {
	p, err := partition{sample: s, prior: firstPrior(shape, s.width())}.measure(ctx, lists)
	// The template and the sizes depend on each other.
	for round := 0; round < 2 && err == nil; round++ {
		p, err = p.relearn(ctx)
	}
	return p, err
}

// reshape returns the same assignment with clusters of another shape.
func (p partition) reshape(ctx context.Context, shape Shape) (partition, error) {
	lists := make([]members, len(p.clusters))
	for k, c := range p.clusters {
		lists[k] = c.members
	}
	return newPartition(ctx, p.sample, shape, lists)
}

// measure returns clusters, not yet fitted, of the lists that have members. A list at the index of
// a cluster continues that cluster.
func (p partition) measure(ctx context.Context, lists []members) (partition, error) {
	clusters := make([]*cluster, len(lists))
	err := inParallel(ctx, len(lists), func(k int) {
		if len(lists[k].rows) == 0 {
			return
		}
		c := newCluster(lists[k], p.sample.moments(lists[k], p.prior.shape == Full))
		if k < len(p.clusters) {
			c.unsplitAt = p.clusters[k].unsplitAt
		}
		clusters[k] = c
	})
	p.clusters = slices.DeleteFunc(clusters, func(c *cluster) bool { return c == nil })
	return p, err
}

// relearn estimates the prior from the clusters and fits them to it.
func (p partition) relearn(ctx context.Context) (partition, error) {
	p.prior = p.prior.learn(p.clusters)
	return p.refit(ctx)
}

func (p partition) refit(ctx context.Context) (partition, error) {
	p.clusters = slices.Clone(p.clusters)
	return p, inParallel(ctx, len(p.clusters), func(k int) {
		c := *p.clusters[k]
		p.prior.fit(&c)
		p.clusters[k] = &c
	})
}

// memberReach drops shares below about 1e-4, which keeps the lists of members short.
const memberReach = 9

// assign shares the rows out among components. If the components come from clusters of this very
// sample, each row is judged as if it were not among their members.
func (s sample) assign(ctx context.Context, components []component, from []*cluster) ([]members, error) {
	e := newEvaluator(components)
	lists := make([]members, len(components))
	for k, c := range from {
		lists[k] = members{make([]int32, 0, len(c.rows)+16), make([]float64, 0, len(c.rows)+16)}
	}
	type shared struct {
		*block
		first int
	}
	pass := shard.Func[shard.Range, shared](func(_ context.Context, part shard.Range) (shared, error) {
		b := e.evaluate(s.points.Slice(part.From, part.To))
		for k, c := range from {
			c.leaveOut(b.logs.Row(k), b.distances.Row(k), e.peaks[k], part)
		}
		b.normalise(memberReach)
		return shared{b, part.From}, nil
	})
	err := shard.Fold(ctx, e.blocks(s.size()), pass, func(b shared) {
		for k := range lists {
			for i, share := range b.logs.Row(k) {
				if share > 0 {
					lists[k].add(int32(b.first+i), share*s.weights[b.first+i])
				}
			}
		}
		b.release()
	})
	return lists, err
}

// leaveOut corrects the log densities of the cluster's own members for their pull on its mean and
// covariance. With many columns that pull is worth several nats, and would hold every point in the
// cluster where it started.
func (c *cluster) leaveOut(logs, distances []float64, peak float64, part shard.Range) {
	if c.count < 2 {
		return
	}
	width, dof := len(c.mean), c.predictive.Dof
	lost := float64(width) // degrees of freedom that one row brings
	if c.scatter.full() {
		lost = 1
	}
	widening, widened := 1+c.trust/c.count, 1+c.trust/(c.count-1)
	// The change of the peak is taken as linear in the weight left out.
	drop := logPeak(dof-lost, width) - logPeak(dof, width) - float64(width)/2*math.Log(widened/widening) + math.Log(1-1/c.count)
	if !c.scatter.full() {
		drop -= float64(width) / (c.strength + c.dof()) // the pull on each column's own variance
	}
	first, _ := slices.BinarySearch(c.rows, int32(part.From))
	for m := first; m < len(c.rows) && int(c.rows[m]) < part.To; m++ {
		i, weight := int(c.rows[m])-part.From, min(c.weights[m], 1)
		if pull := distances[i] * dof; weight*(float64(width)+pull*pull*lost/dof*c.count/float64(width)) < 0.01*c.count {
			continue
		}
		stretch := 1 / (1 - c.trust*weight/c.count)
		kept := max(1e-6, 1-weight*stretch*widening*distances[i]) // share of the scatter without the row
		distance := stretch * stretch * widening * distances[i] / (kept * (1 + c.trust/(c.count-weight)))
		logs[i] = peak + weight*drop - lost/2*math.Log(kept) - (dof-weight*lost+float64(width))/2*math.Log(1+distance)
	}
}

// reassign shares the rows out anew and measures the clusters, but does not fit them.
func (p partition) reassign(ctx context.Context) (partition, error) {
	const leastCount = 0.5
	if slices.Max(p.counts()) >= leastCount {
		p.clusters = slices.DeleteFunc(slices.Clone(p.clusters), func(c *cluster) bool { return c.count < leastCount })
	}
	lists, err := p.sample.assign(ctx, p.components(), p.clusters)
	if err != nil {
		return p, err
	}
	return p.measure(ctx, lists)
}

// settle alternates assigning and fitting until the evidence stands still, for at most some rounds.
func (p partition) settle(ctx context.Context, rounds int) (partition, error) {
	tolerance := 0.1 + 1e-4*float64(p.sample.size())
	for range rounds {
		next, err := p.reassign(ctx)
		if err == nil {
			next, err = next.relearn(ctx)
		}
		if err != nil || math.Abs(next.evidence()-p.evidence()) < tolerance {
			return next, err
		}
		p = next
	}
	return p, nil
}
