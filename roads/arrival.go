package roads

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Quantiles of trips are kept at knots that are evenly spaced normal scores.
const (
	knots     = 29
	knotStep  = 0.25
	firstKnot = -knotStep * (knots - 1) / 2
)

func knotScore(k int) float64 { return firstKnot + knotStep*float64(k) }

// shape holds the quantiles of the standardised errors of trips of about one size.
type shape struct {
	Size   float64
	Scores [knots]float64
}

// shapeOf sorts the errors. It works outward from their median, and takes the step to each knot from
// the errors as far as enough of them lie beyond it, and otherwise from Student's t.
func shapeOf(errors []float64, size float64) shape {
	const priorWorth, leastStep = 1, 1e-3 // in trips beyond the knot
	slices.Sort(errors)
	prior := distuv.StudentsT{Sigma: 1, Nu: 8}
	seen := func(k int) float64 {
		if len(errors) == 0 {
			return 0
		}
		return stat.Quantile(normalCDF(knotScore(k)), stat.Empirical, errors, nil)
	}
	step := func(k int) float64 { // from knot k to the next
		low, high := normalCDF(knotScore(k)), normalCDF(knotScore(k+1))
		beyond := float64(len(errors)) * min(low, 1-high)
		return max(lerp(prior.Quantile(high)-prior.Quantile(low), seen(k+1)-seen(k), beyond/(beyond+priorWorth)), leastStep)
	}
	s, middle := shape{Size: size}, knots/2
	s.Scores[middle] = seen(middle)
	for k := middle; k < knots-1; k++ {
		s.Scores[k+1] = s.Scores[k] + step(k)
		s.Scores[knots-2-k] = s.Scores[knots-1-k] - step(knots-2-k)
	}
	return s
}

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
