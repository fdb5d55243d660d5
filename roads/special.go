package roads

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/habitcast/habitcast/roads/network"
)

// SpecialLink is a link with the distance of its distribution from a simple one.
type SpecialLink struct {
	Link       network.Link
	Divergence float64
}

// SpecialLinks ranks the links with at least so many samples by [Distribution.Divergence] at a time.
func (m *Model) SpecialLinks(ctx context.Context, at time.Time, leastSamples int) ([]SpecialLink, error) {
	var links []network.Link
	for link := range network.Link(m.net.Links()) {
		if m.SampleCount(link) >= leastSamples {
			links = append(links, link)
		}
	}
	ranked, when := make([]SpecialLink, len(links)), m.weekTime(at)
	err := eachLink(ctx, m.links, links, func(r reader, i int) {
		ranked[i] = SpecialLink{links[i], r.at(when, m.net.Length(links[i])).Divergence()}
	})
	slices.SortStableFunc(ranked, func(a, b SpecialLink) int { return cmp.Compare(b.Divergence, a.Divergence) })
	return ranked, err
}

// Divergence returns the Cauchy-Schwarz divergence from the single log-normal or gamma with the same
// two moments (Takahashi 2014, section 4.6.4). It is taken on log time, where it is always finite.
// It is 0 for a simple shape, and large for several modes or a heavy tail.
func (d Distribution) Divergence() float64 {
	const negligible = 2e-5
	var weights []float64
	var bases []*base
	for i, weight := range d.weights[:len(d.weights)-1] { // The safety net comes last.
		if weight > negligible {
			weights, bases = append(weights, weight), append(bases, &d.bases[i])
		}
	}
	simple := matchMoments(weights, bases)
	cross := 0.0
	for i, b := range bases {
		cross += weights[i] * b.overlap(&simple)
	}
	return max(math.Log(d.ownOverlap(weights, bases)*simple.overlap(&simple))/2-math.Log(cross), 0)
}

// ownOverlap integrates the square of the density, whose notable terms are given.
func (d Distribution) ownOverlap(weights []float64, bases []*base) (own float64) {
	if d.shared != nil {
		return d.shared.ownOverlap(d.weights[:len(d.weights)-1])
	}
	for i, b := range bases {
		own += weights[i] * weights[i] * b.overlap(b)
		for j, other := range bases[:i] {
			own += 2 * weights[i] * weights[j] * b.overlap(other)
		}
	}
	return own
}

// matchMoments matches those of the pace for gammas, and of its logarithm for log-normals.
func matchMoments(weights []float64, bases []*base) base {
	total, mean, square := 0.0, 0.0, 0.0
	for i, b := range bases {
		centre, variance := b.MeanLog, b.Shape*b.Shape
		if b.Gamma {
			centre, variance = b.Mean, b.Mean*b.Mean/b.Shape
		}
		total, mean, square = total+weights[i], mean+weights[i]*centre, square+weights[i]*(variance+centre*centre)
	}
	mean /= total
	variance := square/total - mean*mean
	if bases[0].Gamma {
		return gamma(mean*mean/variance, mean)
	}
	return logNormal(mean, math.Sqrt(variance))
}
