package chains

import "slices"

// Individual is the counts of one user's transitions. The zero value has none.
type Individual struct {
	pairs  []Pair // ascending
	counts []int32
	total  int
}

// Observe counts a transition, and returns the number counted so far.
func (u *Individual) Observe(pair Pair) int {
	at, found := slices.BinarySearch(u.pairs, pair)
	if !found {
		u.pairs, u.counts = slices.Insert(u.pairs, at, pair), slices.Insert(u.counts, at, 0)
	}
	u.counts[at]++
	u.total++
	return u.total
}

// Set makes u a copy of other, in the memory that it has.
func (u *Individual) Set(other *Individual) {
	u.pairs, u.counts, u.total = append(u.pairs[:0], other.pairs...), append(u.counts[:0], other.counts...), other.total
}

// Predict adds the user's own chain, with smoothing pseudo-transitions from the global one.
func (u *Individual) Predict(sink *Sink, g *Global, last Symbol, smoothing float64) {
	from, _ := slices.BinarySearch(u.pairs, PairOf(last, 0))
	to, total := from, smoothing
	for ; to < len(u.pairs) && u.pairs[to].From() == last; to++ {
		total += float64(u.counts[to])
	}
	for i := from; i < to; i++ {
		sink.Add(u.pairs[i].To(), float64(u.counts[i])/total)
	}
	g.Predict(sink, last, smoothing/total)
}
