package roads

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/roads/internal/lazy"
)

// Distribution is that of the seconds on one link at one time: a mixture of log-normal or gamma
// distributions.
type Distribution struct {
	free    float64 // the seconds at a pace of 1
	weights []float64
	bases   []base
	// shared is set if all links have these same bases.
	shared *sharedBases
}

// Density returns the probability per second.
func (d Distribution) Density(seconds float64) float64 { return math.Exp(d.LogDensity(seconds)) }

// LogDensity returns the logarithm of the density, which is finite for all seconds above zero.
func (d Distribution) LogDensity(seconds float64) float64 {
	if seconds <= 0 || math.IsInf(seconds, 1) {
		return math.Inf(-1)
	}
	logSeconds := math.Log(seconds)
	return d.logDensityOfLog(logSeconds-math.Log(d.free)) - logSeconds
}

// logDensityOfLog returns the log density of the pace's logarithm.
func (d Distribution) logDensityOfLog(x float64) float64 {
	const negligible = -30
	pace, sum := math.Exp(x), 0.0
	for i, weight := range d.weights {
		if term := d.bases[i].logDensity(x, pace); weight > 0 && term > negligible {
			sum += weight * math.Exp(term)
		}
	}
	if sum == 0 {
		return math.Log(safetyShare) + safetyNet.logDensity(x, pace)
	}
	return math.Log(sum)
}

// CDF returns the chance of taking at most so many seconds.
func (d Distribution) CDF(seconds float64) float64 {
	if seconds <= 0 {
		return 0
	}
	return min(d.sum((*base).cdf, math.Log(seconds/d.free)), 1)
}

func (d Distribution) sum(term func(*base, float64) float64, x float64) (total float64) {
	for i, weight := range d.weights {
		if weight > 0 {
			total += weight * term(&d.bases[i], x)
		}
	}
	return total
}

// Quantile returns the seconds that suffice with a chance between 0 and 1.
func (d Distribution) Quantile(chance float64) float64 {
	if d.shared != nil {
		if x, _, ok := d.shared.grid().invert(d.weights, chance); ok {
			return d.free * math.Exp(x)
		}
	}
	low, high := -40.0, 40.0
	for high-low > 1e-6 {
		if middle := (low + high) / 2; d.sum((*base).cdf, middle) < chance {
			low = middle
		} else {
			high = middle
		}
	}
	return d.free * math.Exp(high)
}

// Mean returns the expected seconds.
func (d Distribution) Mean() float64 {
	if d.shared != nil {
		return d.free * vec.Dot(d.weights, d.shared.means)
	}
	return d.free * d.sum(func(b *base, _ float64) float64 { return b.Mean }, 0)
}

// TailMean returns the mean of the seconds beyond the quantile of a chance.
func (d Distribution) TailMean(chance float64) float64 {
	if d.shared != nil {
		if _, meanAbove, ok := d.shared.grid().invert(d.weights, chance); ok {
			return d.free * meanAbove / (1 - chance)
		}
	}
	return d.free * d.sum((*base).meanAbove, math.Log(d.Quantile(chance)/d.free)) / (1 - chance)
}

// Draw returns random seconds.
func (d Distribution) Draw(random *rand.Rand) float64 {
	left, chosen := random.Float64(), 0
	for ; chosen < len(d.weights)-1 && left >= d.weights[chosen]; chosen++ {
		left -= d.weights[chosen]
	}
	return d.free * d.bases[chosen].draw(random)
}

// detached returns a copy that does not share a reader's buffers.
func (d Distribution) detached() Distribution {
	if d.weights = slices.Clone(d.weights); d.shared == nil {
		d.bases = slices.Clone(d.bases)
	}
	return d
}

// sharedBases turns the means and quantiles of mixtures over fixed bases into dot products.
type sharedBases struct {
	bases     []base
	means     []float64
	centres   []float64
	tabulated lazy.Value[*cdfGrid]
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

// invert returns the log pace at which the CDF reaches a chance, and the part of the mean above that.
func (g *cdfGrid) invert(weights []float64, chance float64) (x, meanAbove float64, inside bool) {
	cdf := func(knot int) float64 { return vec.Dot(weights, g.values.Row(knot)) }
	above := sort.Search(len(g.knots), func(knot int) bool { return cdf(knot) >= chance })
	if above == 0 || above == len(g.knots) {
		return 0, 0, false
	}
	low := cdf(above - 1)
	share := (chance - low) / (cdf(above) - low)
	return lerp(g.knots[above-1], g.knots[above], share), lerp(vec.Dot(weights, g.meansAbove.Row(above-1)), vec.Dot(weights, g.meansAbove.Row(above)), share), true
}

func lerp(from, to, share float64) float64 { return from + (to-from)*share }
