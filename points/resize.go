package points

import (
	"cmp"
	"context"
	"slices"
)

// resize merges or splits, at the least cost in evidence, until there are count clusters or none
// can be split.
func (p partition) resize(ctx context.Context, count int) (partition, error) {
	if len(p.clusters) <= count { // settling would dissolve the clusters that the evidence does not want
		err := p.refine(ctx, count, partition.halve, func(step partition) { p = step })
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
func (p partition) refine(ctx context.Context, count int, divide divider, visit func(partition)) error {
	var divisions []division
	for fresh := p.clusters; len(p.clusters) < count; {
		more, err := p.divideAll(ctx, fresh, divide)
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
