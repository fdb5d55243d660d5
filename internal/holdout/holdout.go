// Package holdout chooses among settings by their loss on held-out data.
package holdout

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Choice follows candidates from the simplest to the most complex, and keeps the best.
// Losses are negative log-likelihoods summed over the held-out data. The zero value is ready for use.
type Choice[T any] struct {
	Best   T
	loss   float64
	seen   bool
	misses int
}

const (
	// A more complex candidate must gain this many nats; less is noise.
	leastGain = 0.5
	// The search ends after this many candidates in a row gain nothing.
	patience = 3
)

// Consider weighs the next candidate, and reports whether it is worth going on to more.
func (c *Choice[T]) Consider(candidate T, loss float64) bool {
	if !c.seen || loss < c.loss-leastGain {
		c.Best, c.loss, c.seen, c.misses = candidate, loss, true, 0
		return true
	}
	c.misses++
	return c.misses < patience
}

// Preferred returns the first of the candidates, which are in order of preference, that is not clearly
// worse than the best. Each has a loss for the same held-out cases, and a gap is clear if it exceeds
// its standard error.
func Preferred[T any](candidates []T, losses func(T) []float64) T {
	best := candidates[0]
	for _, candidate := range candidates {
		if floats.Sum(losses(candidate)) < floats.Sum(losses(best)) {
			best = candidate
		}
	}
	for _, candidate := range candidates {
		gaps := floats.SubTo(make([]float64, len(losses(best))), losses(candidate), losses(best))
		if len(gaps) < 2 || floats.Sum(gaps) <= max(leastGain, stat.StdDev(gaps, nil)*math.Sqrt(float64(len(gaps)))) {
			return candidate
		}
	}
	return best
}
