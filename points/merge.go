package points

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// merger joins clusters one pair at a time, always the pair that leaves the highest evidence.
type merger struct {
	partition
	offers []offer
}

// offer is a pair of clusters and, once priced, their union.
type offer struct {
	pair  [2]*cluster
	union *cluster
}

// partners is how many of its nearest clusters each cluster is offered to.
const partners = 3

func (m *merger) offerNeighbours() {
	components := m.components()
	width := m.sample.width()
	means := vec.NewMatrix(len(components), width)
	for k, c := range m.clusters {
		copy(means.Row(k), c.mean)
	}
	e := newEvaluator(components)
	b := e.evaluate(means)
	defer b.release()
	logVariance := func(k int) float64 { return e.logDets[k]/float64(width) - math.Log(components[k].Dof-2) }
	for k, c := range m.clusters {
		// Twice the Kullback-Leibler divergence from each cluster, were the two of one shape.
		divergences := make([]float64, len(components))
		for other := range components {
			ratio := logVariance(k) - logVariance(other)
			divergences[other] = b.distances.Row(other)[k]*(components[other].Dof-2) + float64(width)*(math.Expm1(ratio)-ratio)
		}
		for _, other := range ascending(divergences)[:min(partners+1, len(components))] {
			m.offer(c, m.clusters[other])
		}
	}
}

// ascending returns the indexes of the values from smallest to largest.
func ascending(values []float64) []int {
	order := indexes(len(values))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	return order
}

func indexes(count int) []int {
	all := make([]int, count)
	for i := range all {
		all[i] = i
	}
	return all
}

func (m *merger) offer(a, b *cluster) {
	known := func(o offer) bool { return o.pair == [2]*cluster{a, b} || o.pair == [2]*cluster{b, a} }
	if a != b && !slices.ContainsFunc(m.offers, known) {
		m.offers = append(m.offers, offer{pair: [2]*cluster{a, b}})
	}
}

// best returns the best merge and the change in evidence. There must be two clusters or more.
func (m *merger) best(ctx context.Context) (offer, float64, error) {
	if len(m.offers) == 0 {
		m.offerNeighbours()
	}
	gains := make([]float64, len(m.offers))
	err := inParallel(ctx, len(m.offers), func(i int) {
		o := &m.offers[i]
		a, b := o.pair[0], o.pair[1]
		if o.union == nil {
			o.union = newCluster(a.members.union(b.members), a.moments.union(b.moments))
			m.prior.fit(o.union)
		}
		gains[i] = o.union.evidence - a.evidence - b.evidence
	})
	if err != nil {
		return offer{}, 0, err
	}
	// The sizes change the evidence far less than the points do, so only the leaders are compared in full.
	const leaders = 4
	chosen, highest := offer{}, math.Inf(-1)
	for _, i := range ascending(gains)[max(0, len(gains)-leaders):] {
		if evidence := m.replace(m.offers[i].pair[:], m.offers[i].union).evidence(); chosen.union == nil || evidence > highest {
			chosen, highest = m.offers[i], evidence
		}
	}
	return chosen, highest - m.evidence(), nil
}

// accept makes a merge, and hands the offers of the pair on to their union.
func (m *merger) accept(chosen offer) {
	m.partition = m.replace(chosen.pair[:], chosen.union)
	var heirs []*cluster
	m.offers = slices.DeleteFunc(m.offers, func(o offer) bool {
		for side, c := range o.pair {
			if other := o.pair[1-side]; slices.Contains(chosen.pair[:], c) {
				if !slices.Contains(chosen.pair[:], other) {
					heirs = append(heirs, other)
				}
				return true
			}
		}
		return false
	})
	for _, heir := range heirs {
		m.offer(chosen.union, heir)
	}
}

// merge joins clusters while the evidence rises.
func (p partition) merge(ctx context.Context) (partition, error) {
	m := merger{partition: p}
	for len(m.clusters) > 1 {
		chosen, gain, err := m.best(ctx)
		if err != nil || gain <= 0 {
			return m.partition, err
		}
		m.accept(chosen)
	}
	return m.partition, nil
}

// coarsen joins clusters whatever it costs, and shows each step to visit until that returns false.
func (p partition) coarsen(ctx context.Context, visit func(partition) bool) error {
	m := merger{partition: p}
	for len(m.clusters) > 1 {
		chosen, _, err := m.best(ctx)
		if err != nil {
			return err
		}
		m.accept(chosen)
		step, err := m.relearn(ctx)
		if err != nil || !visit(step) {
			return err
		}
	}
	return nil
}
