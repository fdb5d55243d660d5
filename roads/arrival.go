package roads

import (
	"math"
	"slices"
)

// Arrival is the distribution of the seconds that a whole trip takes, with the time at its stops.
// It ends at the quantiles 0.0002 and 0.9998, so no measure of it is infinite.
type Arrival struct {
	dwell      float64
	logSeconds [knots]float64
}

// Quantile returns the seconds that suffice with a chance between 0 and 1.
func (a Arrival) Quantile(chance float64) float64 {
	place := min(max((normalQuantile(min(max(chance, 0), 1))-firstKnot)/knotStep, 0), knots-1)
	k := min(max(int(place), 0), knots-2)
	return a.dwell + math.Exp(lerp(a.logSeconds[k], a.logSeconds[k+1], place-float64(k)))
}

// CDF returns the chance of taking at most so many seconds. Beyond the ends of the distribution it
// stays at 0.0002 or 0.9998: no trip is certain.
func (a Arrival) CDF(seconds float64) float64 {
	if seconds <= a.dwell {
		return 0
	}
	x := math.Log(seconds - a.dwell)
	above, _ := slices.BinarySearch(a.logSeconds[:], x)
	if above == 0 || above == knots {
		return normalCDF(knotScore(min(above, knots-1)))
	}
	return normalCDF(knotScore(above-1) + knotStep*(x-a.logSeconds[above-1])/(a.logSeconds[above]-a.logSeconds[above-1]))
}

// Mean returns the expected seconds.
func (a Arrival) Mean() float64 { return a.TailMean(0) }

// TailMean returns the mean of the seconds beyond the quantile of a chance below 1.
func (a Arrival) TailMean(chance float64) float64 {
	from := normalQuantile(min(max(chance, 0), 1))
	total := math.Exp(a.logSeconds[0])*max(normalCDF(firstKnot)-chance, 0) + math.Exp(a.logSeconds[knots-1])*min(normalCDF(firstKnot), 1-chance)
	for k := range knots - 1 {
		// Between two knots the seconds are log-normal.
		if low, high := max(knotScore(k), from), knotScore(k+1); low < high {
			slope := (a.logSeconds[k+1] - a.logSeconds[k]) / knotStep
			total += math.Exp(a.logSeconds[k] - slope*knotScore(k) + slope*slope/2 + math.Log(normalCDF(high-slope)-normalCDF(low-slope)))
		}
	}
	return a.dwell + total/(1-chance)
}
