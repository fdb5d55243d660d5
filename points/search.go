package points

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/progress"
)

// effort bounds a local search.
type effort struct {
	cycles      int     // of merging, splitting and settling
	rounds      int     // of settling in each cycle
	mostOverlap float64 // of the parts of a split
}

var (
	thorough = effort{cycles: 12, rounds: 8, mostOverlap: math.Inf(1)}
	// With enough rows any flaw of a Gaussian is evidence for a split, so past searchRows only a
	// group that stands clear of its cluster is split off.
	light = effort{cycles: 1, rounds: 2, mostOverlap: 0.1}
)

const (
	searchRows = 1 << 14
	growth     = 8 // from one sample to the next
)

// improve merges, splits and settles until no merge or split raises the evidence.
func (p partition) improve(ctx context.Context, limit effort) (partition, error) {
	best := p
	for cycle := range limit.cycles {
		merged, err := p.merge(ctx)
		if err != nil {
			return p, err
		}
		if len(merged.clusters) < len(p.clusters) {
			if merged, err = merged.settle(ctx, min(2, limit.rounds)); err != nil {
				return p, err
			}
		}
		split, err := merged.split(ctx, limit.mostOverlap)
		if err != nil {
			return p, err
		}
		unchanged := len(split.clusters) == len(merged.clusters) && len(merged.clusters) == len(p.clusters)
		if p, err = split.settle(ctx, limit.rounds); err != nil {
			return p, err
		}
		stalled := p.evidence() < best.evidence()+1
		if cycle == 0 || p.evidence() > best.evidence() {
			best = p
		}
		if cycle > 0 && (unchanged || stalled) {
			break
		}
	}
	return best.merge(ctx)
}

// lookAhead merges on past the first loss, learning the prior anew at each step, in case fewer
// clusters with another template do better.
func (p partition) lookAhead(ctx context.Context) (partition, error) {
	const hopeless = 100 // in log evidence
	best := p
	err := p.coarsen(ctx, func(step partition) bool {
		if step.evidence() > best.evidence() {
			best = step
		}
		return step.evidence() > best.evidence()-hopeless
	})
	if err != nil || len(best.clusters) == len(p.clusters) {
		return p, err
	}
	improved, err := best.improve(ctx, thorough)
	if improved.evidence() > best.evidence() {
		best = improved
	}
	return best, err
}

// shake halves all clusters that share many rows with others, lets the halves compete for those
// rows, and merges back. It finds faint clusters, whose split pays only after such a contest.
func (p partition) shake(ctx context.Context) (partition, error) {
	const mostShakes, rounds, leastEntropy = 4, 16, 0.05
	for range mostShakes {
		unsure := slices.DeleteFunc(slices.Clone(p.clusters), func(c *cluster) bool { return c.entropy < leastEntropy*c.count })
		if len(unsure) == 0 || len(unsure)+len(p.clusters) > MaxClusters {
			break
		}
		divisions, err := p.divideAll(ctx, unsure, partition.halve)
		if err != nil {
			return p, err
		}
		next := p
		for _, d := range divisions {
			if d.parts != nil {
				next = next.replace([]*cluster{d.whole}, d.parts...)
			}
		}
		if next, err = next.settle(ctx, rounds); err == nil {
			next, err = next.improve(ctx, thorough)
		}
		if err != nil || next.evidence() < p.evidence()+1 {
			return p, err
		}
		p = next
	}
	return p, nil
}

// tryShapes searches in each shape, starting from the best clusters so far, and returns the results
// by falling evidence. A shape that lags far behind after its merges is not pursued.
func (p partition) tryShapes(ctx context.Context, shapes []Shape) ([]partition, error) {
	task := progress.Start(ctx, fmt.Sprintf("searching %d rows", p.sample.size()), len(shapes))
	var results []partition
	for _, shape := range shapes {
		next, err := p, error(nil)
		if shape != p.prior.shape {
			next, err = p.reshapeAndMerge(ctx, shape)
		}
		if err == nil && (results == nil || promising(next, p)) {
			next, err = next.improve(ctx, thorough)
			if err == nil {
				next, err = next.lookAhead(ctx)
			}
		}
		if err != nil {
			return nil, err
		}
		if results == nil || next.evidence() > p.evidence() {
			p = next
		}
		results = append(results, next)
		task.Advance(1)
	}
	slices.SortStableFunc(results, func(a, b partition) int { return cmp.Compare(b.evidence(), a.evidence()) })
	return results, nil
}

func promising(next, best partition) bool {
	const within = 10 // in log evidence
	return next.evidence() > best.evidence()-within || len(next.clusters) < len(best.clusters)
}

func (p partition) reshapeAndMerge(ctx context.Context, shape Shape) (partition, error) {
	p, err := p.reshape(ctx, shape)
	if err == nil {
		p, err = p.merge(ctx)
	}
	if err != nil {
		return p, err
	}
	return p.relearn(ctx)
}

// grow carries the clusters over to a larger sample.
func (p partition) grow(ctx context.Context, larger sample) (partition, error) {
	lists, err := larger.assign(ctx, p.components(), nil)
	if err != nil {
		return p, err
	}
	p.sample = larger
	if p, err = p.measure(ctx, lists); err != nil {
		return p, err
	}
	return p.relearn(ctx)
}

// search improves the clusters on samples that grow to all the rows. It returns the best partition,
// and the best of each shape on the last sample on which shapes were compared.
func (p partition) search(ctx context.Context, all sample, shapes []Shape) (partition, []partition, error) {
	p, err := p.shake(ctx)
	var rivals []partition
	for err == nil {
		if p.sample.size() <= searchRows {
			if rivals, err = p.tryShapes(ctx, shapes); err == nil {
				p = rivals[0]
			}
		} else {
			progress.Start(ctx, fmt.Sprintf("refining on %d rows", p.sample.size()), 0)
			p, err = p.improve(ctx, light)
		}
		if err != nil || p.sample.size() == all.size() {
			break
		}
		p, err = p.grow(ctx, all.head(growth*p.sample.size()))
	}
	return p, rivals, err
}

// resize merges or splits, at the least cost in evidence, until there are count clusters or none
// can be split.
func (p partition) resize(ctx context.Context, count int) (partition, error) {
	if len(p.clusters) <= count { // settling would dissolve the clusters that the evidence does not want
		err := p.refine(ctx, count, func(step partition) { p = step })
		return p, err
	}
	err := p.coarsen(ctx, func(step partition) bool {
		p = step
		return len(p.clusters) > count
	})
	for round := 0; round < thorough.rounds && err == nil; round++ {
		var next partition
		if next, err = p.settle(ctx, 1); err != nil || next.winners() < count {
			break
		}
		p = next
	}
	return p, err
}

// winners counts the clusters that hold most of some row.
func (p partition) winners() (count int) {
	for _, c := range p.clusters {
		for i, row := range c.rows {
			if c.weights[i] > 0.6*p.sample.weights[row] {
				count++
				break
			}
		}
	}
	return count
}

// refine splits one cluster at a time until there are count, whatever it costs, and shows each step
// to visit.
func (p partition) refine(ctx context.Context, count int, visit func(partition)) error {
	var divisions []division
	for fresh := p.clusters; len(p.clusters) < count; {
		more, err := p.divideAll(ctx, fresh, partition.halve)
		if err != nil {
			return err
		}
		divisions = append(divisions, more...)
		// The least loss for each row, rather than in all, avoids shaving off ever smaller pieces.
		slices.SortStableFunc(divisions, func(a, b division) int { return cmp.Compare(b.gain/b.whole.count, a.gain/a.whole.count) })
		best := divisions[0]
		if best.parts == nil {
			return nil
		}
		p, fresh, divisions = p.replace([]*cluster{best.whole}, best.parts...), best.parts, divisions[1:]
		visit(p)
	}
	return nil
}
