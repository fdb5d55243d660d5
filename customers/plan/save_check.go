package plan

import (
	"slices"

	"github.com/habitcast/habitcast/internal/budget"
)

func every[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

func hasShape(grid [][][]float64, periods, rows, columns int) bool {
	return len(grid) == periods && every(grid, func(period [][]float64) bool {
		return len(period) == rows && every(period, func(row []float64) bool { return len(row) == columns })
	})
}

// isSound checks every size and index of a loaded plan, whose model has so many responses.
func (p *stored) isSound(responses int) bool {
	r := &p.Rules
	if !r.isSound() || !hasShape(p.Contacts, r.periods(), r.Terms.Segments, len(r.Channels)) || len(p.Summary.Outcomes) == 0 {
		return false
	}
	if p.Pricing != nil {
		return p.Pricing.isSound(r)
	}
	t := p.Targeting
	return t != nil && len(t.Trees.Roots) == r.Terms.Segments && t.Trees.isSound(len(newFeatures(len(r.Channels)+responses))) &&
		hasShape(t.Targets, r.periods(), len(t.Trees.Leaves), len(r.Channels)+1)
}

func (r *rules) isSound() bool {
	periods, segments := r.periods(), r.Terms.Segments
	return periods > 0 && r.Days > 0 && len(r.Channels) > 0 && len(r.Segments.Names) == segments && len(r.Segments.Bounds) == segments-1 &&
		every(r.Terms.Limits, func(l budget.Limit) bool { return l.First >= 0 && l.First <= periods-len(l.Weights) }) &&
		every(r.Terms.Tariffs, func(tariffs []budget.Tariff) bool {
			return len(tariffs) == len(r.Channels) && every(tariffs, func(t budget.Tariff) bool { return len(t) > 0 })
		})
}

func (p *pricing) isSound(r *rules) bool {
	return len(p.Outlook) == r.periods() && every(slices.Concat(p.Outlook...), func(g budget.Group) bool {
		return g.Segment >= 0 && g.Segment < r.Terms.Segments && len(g.Gains) == len(r.Channels)
	})
}

// isSound also makes sure that each step of leafOf goes to a later node.
func (t *forest) isSound(features int) bool {
	for at, n := range t.Nodes {
		if n.First < 0 || n.End <= n.First || n.End > len(t.Leaves) ||
			!n.isLeaf() && (n.Feature < 0 || n.Feature >= features || n.Right <= at || n.Right >= len(t.Nodes)) {
			return false
		}
	}
	isNode := func(at int) bool { return at >= 0 && at < len(t.Nodes) }
	return every(t.Roots, isNode) && every(t.Leaves, func(l leaf) bool { return every(l.Path, isNode) })
}
