package points

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
)

// effort bounds a local search.
type effort struct {
	cycles      int     // of merging, splitting and settling
	rounds      int     // of settling in each cycle
	mostOverlap float64 // of the parts of a split
}

var (
	thorough = effort{cycles: 12, rounds: 8, mostOverlap: math.Inf(1)}
	// opening comes before shapes are compared; stretched clusters would keep it splitting.
	opening = effort{cycles: 3, rounds: 8, mostOverlap: math.Inf(1)}
	// With enough rows any flaw of a Gaussian is evidence for a split, so past searchRows only a
	// group that stands clear of its cluster is split off.
	light = effort{cycles: 1, rounds: 2, mostOverlap: 0.1}
)

const (
	searchRows  = 1 << 14
	polishRows  = 1 << 17
	strangeRows = 512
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

// tryShapes gives the clusters each shape, searches on from those that do not lag far behind, and
// returns the results by falling evidence.
func (p partition) tryShapes(ctx context.Context, shapes []Shape) (rivals []partition, err error) {
	task := progress.Start(ctx, fmt.Sprintf("searching %d rows", p.sample.size()), len(shapes))
	for _, shape := range shapes {
		rival := p
		if shape != p.prior.shape {
			if rival, err = p.reshapeAndMerge(ctx, shape); err != nil {
				return nil, err
			}
		}
		rivals = append(rivals, rival)
	}
	byFallingEvidence := func(a, b partition) int { return cmp.Compare(b.evidence(), a.evidence()) }
	slices.SortStableFunc(rivals, byFallingEvidence)
	for i, rival := range rivals {
		if i == 0 || promising(rival, slices.MinFunc(rivals[:i], byFallingEvidence), p) {
			if rival, err = rival.improve(ctx, thorough); err == nil {
				rivals[i], err = rival.lookAhead(ctx)
			}
			if err != nil {
				return nil, err
			}
		}
		task.Advance(1)
	}
	slices.SortStableFunc(rivals, byFallingEvidence)
	return rivals, nil
}

// promising reports whether a rival is close to the best, or has merged clusters that the best and
// their common origin keep apart.
func promising(rival, best, origin partition) bool {
	const within = 10 // in log evidence
	return rival.evidence() > best.evidence()-within || len(rival.clusters) < min(len(best.clusters), len(origin.clusters))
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

// search improves the clusters on ever larger samples. It returns the best partition, and the best
// of each shape on the largest sample on which shapes were compared.
func (p partition) search(ctx context.Context, all sample, shapes []Shape) (best partition, rivals []partition, err error) {
	for {
		if rivals, err = p.tryShapes(ctx, shapes); err == nil && p.sample.size() <= startRows {
			rivals[0], err = rivals[0].shake(ctx)
		}
		if err != nil {
			return p, nil, err
		}
		switch p = rivals[0]; p.sample.size() {
		case all.size():
			return p, rivals, nil
		case searchRows:
			best, err = p.polish(ctx, all)
			return best, rivals, err
		}
		if p, err = p.grow(ctx, all.head(searchRows)); err != nil {
			return p, nil, err
		}
	}
}

// polish refits the clusters on polishRows rows. The rows beyond those that the clusters explain
// worst join in, so that a rare group anywhere in the table can be split off.
func (p partition) polish(ctx context.Context, all sample) (partition, error) {
	progress.Start(ctx, "refining the clusters", 0)
	larger, err := all, error(nil)
	if all.size() > polishRows+strangeRows {
		larger, err = all.headAndStrangest(ctx, p.components())
	}
	if err == nil {
		p, err = p.grow(ctx, larger)
	}
	if err != nil {
		return p, err
	}
	return p.improve(ctx, light)
}

func (s sample) headAndStrangest(ctx context.Context, components []component) (sample, error) {
	rest := s.points.Slice(polishRows, s.size())
	logs, density := make([]float64, rest.Rows), newScorer(components, 0)
	if err := shard.Each(ctx, shard.Ranges(rest.Rows, 4096), func(part shard.Range) error {
		density.score(logs[part.From:], rest.Slice(part.From, part.To))
		return nil
	}); err != nil {
		return s, err
	}
	limit := slices.Max(smallest(slices.Clone(logs), strangeRows))
	var chosen members
	for row, weight := range s.weights {
		if row < polishRows || (logs[row-polishRows] <= limit && len(chosen.rows) < polishRows+strangeRows) {
			chosen.add(int32(row), weight)
		}
	}
	return s.subset(chosen.rows, chosen.weights), nil
}
