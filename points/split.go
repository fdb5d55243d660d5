package points

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/habitcast/habitcast/internal/vec"
)

// division is the best way found to cut a cluster in two.
type division struct {
	whole *cluster
	parts []*cluster // nil if every cut fell back into one cluster
	gain  float64    // in the evidence of the partition
}

// overlap is the entropy of the choice between the parts, for each row of the smaller one.
func (d division) overlap() float64 {
	return (d.parts[0].entropy + d.parts[1].entropy - d.whole.entropy) / min(d.parts[0].count, d.parts[1].count)
}

// divide cuts a cluster in several ways and lets the two parts settle, with the other clusters and
// the prior held still.
func (p partition) divide(ctx context.Context, whole *cluster) (division, error) {
	const rounds = 12
	return p.bestCut(ctx, whole, rounds, 3)
}

// halve cuts a cluster across its longest axis. Unlike divide it yields two solid parts even where
// the evidence wants one.
func (p partition) halve(ctx context.Context, whole *cluster) (division, error) {
	return p.bestCut(ctx, whole, 0, 1)
}

// bestCut tries the first few cuts, each settling for at most some rounds.
func (p partition) bestCut(ctx context.Context, whole *cluster, rounds, cuts int) (division, error) {
	best, before := division{whole: whole, gain: math.Inf(-1)}, p.evidence()
	if len(whole.rows) < 2 {
		return best, nil
	}
	local := partition{sample: p.sample.subset(whole.rows, whole.weights), prior: p.prior}
	for _, cut := range local.cuts(whole)[:cuts] {
		parts, err := local.settleCut(ctx, cut, rounds, whole.evidence)
		if err != nil {
			return best, err
		}
		if gain := p.replace([]*cluster{whole}, parts...).evidence() - before; len(parts) == 2 && gain > best.gain {
			best.parts, best.gain = parts, gain
		}
	}
	for _, part := range best.parts {
		for i, row := range part.rows {
			part.rows[i] = whole.rows[row]
		}
	}
	return best, nil
}

// settleCut starts from the rows with a positive value in cut against the rest. It gives up once
// the parts, at their present pace, would not reach the evidence of the whole.
func (p partition) settleCut(ctx context.Context, cut []float64, rounds int, whole float64) ([]*cluster, error) {
	lists := make([]members, 2)
	for row, value := range cut {
		side := 0
		if value > 0 {
			side = 1
		}
		lists[side].add(int32(row), p.sample.weights[row])
	}
	p, err := p.measure(ctx, lists)
	goal, last := whole+sizeEvidence([]float64{vec.Sum(p.sample.weights)}), math.Inf(-1)
	for round := 0; err == nil; round++ {
		if p, err = p.refit(ctx); err != nil {
			break
		}
		evidence := p.evidence() + p.prior.cost
		pace := math.Abs(evidence - last)
		if round == rounds || len(p.clusters) < 2 || pace < 0.05 || evidence+pace*float64(rounds-round) < goal {
			return p.clusters, nil
		}
		last = evidence
		p, err = p.reassign(ctx)
	}
	return nil, err
}

// cuts returns ways to start a split, as a signed value for each row: across the longest axis, a
// core against its halo, and the neighbourhood of the farthest row against the rest.
func (p partition) cuts(whole *cluster) [][]float64 {
	rows, width := p.sample.size(), p.sample.width()
	centred, stretched := vec.NewMatrix(rows, width), make([]float64, width)
	radii, unsure := make([]float64, rows), make([]float64, rows)
	for i := range rows {
		copy(centred.Row(i), p.sample.points.Row(i))
		vec.Axpy(centred.Row(i), -1, whole.mean)
		p.prior.precision.apply(stretched, centred.Row(i))
		radii[i] = vec.Dot(stretched, centred.Row(i))
		unsure[i] = radii[i] * min(1, p.sample.weights[i])
	}
	farthest := floats.MaxIdx(unsure)
	along, toward := make([]float64, rows), make([]float64, rows)
	axis := slices.Clone(centred.Row(farthest))
	const powerSteps = 10
	for step := range powerSteps {
		p.prior.precision.apply(stretched, axis)
		vec.MatVec(along, centred, stretched)
		if step == 0 {
			vec.Shift(toward, along, -radii[farthest]/2)
		}
		clear(axis)
		vec.Mul(unsure, along, p.sample.weights)
		vec.AddMatTVec(axis, centred, unsure)
		floats.Scale(1/(floats.Norm(axis, math.Inf(1))+1e-300), axis)
	}
	vec.Shift(radii, radii, -vec.Dot(radii, p.sample.weights)/whole.count)
	return [][]float64{along, radii, toward}
}

// divideOrHalve is divide, or halve where that leaves one part.
func (p partition) divideOrHalve(ctx context.Context, whole *cluster) (division, error) {
	d, err := p.divide(ctx, whole)
	if err != nil || d.parts != nil {
		return d, err
	}
	return p.halve(ctx, whole)
}

// divider is one of the ways to cut a cluster.
type divider func(partition, context.Context, *cluster) (division, error)

// divideAll finds a division for each of the clusters, best first.
func (p partition) divideAll(ctx context.Context, clusters []*cluster, divide divider) ([]division, error) {
	divisions, errs := make([]division, len(clusters)), make([]error, len(clusters))
	err := inParallel(ctx, len(clusters), func(k int) { divisions[k], errs[k] = divide(p, ctx, clusters[k]) })
	slices.SortStableFunc(divisions, func(a, b division) int { return cmp.Compare(b.gain, a.gain) })
	return divisions, cmp.Or(err, cmp.Or(errs...))
}

// split divides every cluster whose parts have more evidence and overlap less than mostOverlap.
// It passes over clusters that have hardly changed since they were last tried.
func (p partition) split(ctx context.Context, mostOverlap float64) (partition, error) {
	untried := slices.DeleteFunc(slices.Clone(p.clusters), func(c *cluster) bool { return math.Abs(c.count-c.unsplitAt) < 0.05*c.count })
	divisions, err := p.divideAll(ctx, untried, partition.divide)
	if err != nil {
		return p, err
	}
	for _, d := range divisions {
		if d.gain > 0 && d.overlap() < mostOverlap && len(p.clusters) < MaxClusters {
			p = p.replace([]*cluster{d.whole}, d.parts...)
		} else {
			d.whole.unsplitAt = d.whole.count
		}
	}
	return p, nil
}
