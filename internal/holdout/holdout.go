// Package holdout chooses among settings by their loss on held-out data.
package holdout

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
