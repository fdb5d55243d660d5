package roads

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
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
	var seconds [1]float64
	d.quantiles(seconds[:], chance)
	return seconds[0]
}

// quantiles writes that of each chance. Rising chances take the least work.
func (d Distribution) quantiles(seconds []float64, chances ...float64) {
	var search gridSearch
	if d.shared != nil {
		search = d.shared.grid().search(d.weights)
	}
	for i, chance := range chances {
		if knot, share, inside := search.invert(chance); inside {
			seconds[i] = d.free * math.Exp(lerp(search.knots[knot], search.knots[knot+1], share))
		} else {
			seconds[i] = d.bisect(chance)
		}
	}
}

func (d Distribution) bisect(chance float64) float64 {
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
		search := d.shared.grid().search(d.weights)
		if knot, share, inside := search.invert(chance); inside {
			above := lerp(vec.Dot(d.weights, search.meansAbove.Row(knot)), vec.Dot(d.weights, search.meansAbove.Row(knot+1)), share)
			return d.free * above / (1 - chance)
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

func lerp(from, to, share float64) float64 { return from + (to-from)*share }
