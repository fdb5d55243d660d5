package roads

import (
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/roads/internal/lazy"
)

// sharedBases turns the means and quantiles of mixtures over fixed bases into dot products.
type sharedBases struct {
	bases     []base
	means     []float64
	centres   []float64
	tabulated lazy.Value[*cdfGrid]
	crossed   lazy.Value[vec.Matrix]
}

// newSharedBases takes the ascending log paces around which the bases are dense.
func newSharedBases(bases []base, centres []float64) *sharedBases {
	shared := &sharedBases{bases: bases, centres: centres}
	for _, b := range bases {
		shared.means = append(shared.means, b.Mean)
	}
	return shared
}

func (s *sharedBases) grid() *cdfGrid {
	return s.tabulated.Get(func() *cdfGrid { return newCDFGrid(s.bases, s.centres) })
}

// ownOverlap integrates the square of a mixture of the first bases.
func (s *sharedBases) ownOverlap(weights []float64) (own float64) {
	overlaps := s.crossed.Get(func() vec.Matrix {
		overlaps := vec.NewMatrix(len(s.bases), len(s.bases))
		for i := range s.bases {
			for j := range s.bases {
				overlaps.Row(i)[j] = s.bases[i].overlap(&s.bases[j])
			}
		}
		return overlaps
	})
	for i, weight := range weights {
		own += weight * vec.Dot(weights, overlaps.Row(i)[:len(weights)])
	}
	return own
}

// cdfGrid holds every base's CDF and meanAbove at knots so close that lines between them err by 1e-4 at most.
type cdfGrid struct {
	knots              []float64
	values, meansAbove vec.Matrix
}

func newCDFGrid(bases []base, centres []float64) *cdfGrid {
	const knotsPerGap, outerGaps, outerGap = 24, 8, 0.5
	for range outerGaps {
		centres = slices.Concat([]float64{centres[0] - outerGap}, centres, []float64{centres[len(centres)-1] + outerGap})
	}
	var g cdfGrid
	for i, centre := range centres[1:] {
		for step := range knotsPerGap {
			g.knots = append(g.knots, lerp(centres[i], centre, float64(step)/knotsPerGap))
		}
	}
	g.values, g.meansAbove = vec.NewMatrix(len(g.knots), len(bases)), vec.NewMatrix(len(g.knots), len(bases))
	for k, knot := range g.knots {
		for i := range bases {
			g.values.Row(k)[i], g.meansAbove.Row(k)[i] = bases[i].cdf(knot), bases[i].meanAbove(knot)
		}
	}
	return &g
}

// gridSearch inverts the CDF of one mixture. Its zero value finds nothing.
type gridSearch struct {
	*cdfGrid
	weights []float64
	// The search for a chance starts from the narrowest range between these. A CDF costs a dot product.
	first, below, above, last gridPoint
}

type gridPoint struct {
	knot int
	cdf  float64
}

func (g *cdfGrid) search(weights []float64) gridSearch {
	s := gridSearch{cdfGrid: g, weights: weights}
	s.first, s.last = s.at(0), s.at(len(g.knots)-1)
	s.below, s.above = s.first, s.last
	return s
}

func (s *gridSearch) at(knot int) gridPoint {
	return gridPoint{knot, vec.Dot(s.weights, s.values.Row(knot))}
}

// invert returns the knot after which the CDF reaches a chance, and how far toward the next.
func (s *gridSearch) invert(chance float64) (knot int, share float64, inside bool) {
	// Over so few knots the CDF is nearly straight.
	const straight = 128
	if !(chance > s.first.cdf && chance <= s.last.cdf) {
		return 0, 0, false
	}
	if chance <= s.below.cdf {
		s.below = s.first
	} else if chance > s.above.cdf {
		s.below, s.above = s.above, s.last
	}
	for step := 0; ; step++ {
		width := s.above.knot - s.below.knot
		if share = (chance - s.below.cdf) / (s.above.cdf - s.below.cdf); width == 1 {
			return s.below.knot, share, true
		}
		if width > straight || step%4 == 3 {
			share = 0.5
		}
		if point := s.at(s.below.knot + min(max(int(share*float64(width)+0.5), 1), width-1)); point.cdf < chance {
			s.below = point
		} else {
			s.above = point
		}
	}
}
