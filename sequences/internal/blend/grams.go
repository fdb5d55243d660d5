package blend

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/sequences/internal/chains"
)

func init() { shard.Register(gramPass{}) }

// gram is how often a symbol followed a context.
type gram struct {
	Key  uint64
	Next chains.Symbol
	// Count has seven digits, which is enough since whole shards are added at a time.
	Count float32
}

func (g gram) count() float64 { return float64(g.Count) }

func compareGrams(a, b gram) int {
	if a.Key != b.Key {
		return cmp.Compare(a.Key, b.Key)
	}
	return int(a.Next) - int(b.Next)
}

// grams are sorted and distinct.
type grams []gram

// contexts yields the grams of each context, and the sum of their counts.
func (all grams) contexts() iter.Seq2[grams, float64] {
	return func(yield func(grams, float64) bool) {
		for rest := all; len(rest) > 0; {
			length, total := 0, 0.0
			for ; length < len(rest) && rest[length].Key == rest[0].Key; length++ {
				total += rest[length].count()
			}
			if !yield(rest[:length], total) {
				return
			}
			rest = rest[length:]
		}
	}
}

// union yields the grams of both, with the counts of those in both added up.
func union(a, b grams) iter.Seq[gram] {
	return func(yield func(gram) bool) {
		for len(a)+len(b) > 0 {
			var next gram
			switch {
			case len(b) == 0 || len(a) > 0 && compareGrams(a[0], b[0]) < 0:
				next, a = a[0], a[1:]
			case len(a) == 0 || a[0].Key != b[0].Key || a[0].Next != b[0].Next:
				next, b = b[0], b[1:]
			default:
				next, a, b = gram{a[0].Key, a[0].Next, a[0].Count + b[0].Count}, a[1:], b[1:]
			}
			if !yield(next) {
				return
			}
		}
	}
}

// merged counts first, since spare room in the longest runs would be most of a fit's memory.
func merged(a, b grams) grams {
	length := 0
	for range union(a, b) {
		length++
	}
	return slices.AppendSeq(make(grams, 0, length), union(a, b))
}

// commonest drops the rarest contexts until no more than limit grams are left. It drops them whole,
// so that one that comes back is a fair sample of what follows it.
func (all grams) commonest(limit int) grams {
	if len(all) <= limit {
		return all
	}
	var gramsByScale [65]int
	for row, total := range all.contexts() {
		gramsByScale[chains.Scale(int(total))] += len(row)
	}
	least := len(gramsByScale) - 1
	for ; gramsByScale[least] <= limit; least-- {
		limit -= gramsByScale[least]
	}
	kept := all[:0]
	for row, total := range all.contexts() {
		if scale := chains.Scale(int(total)); scale > least {
			kept = append(kept, row...)
		} else if scale == least && len(row) <= limit {
			kept, limit = append(kept, row...), limit-len(row)
		}
	}
	return slices.Clone(kept)
}

// gramSum adds up the grams of shards within a limit. Its runs fall steeply in length, so that a gram
// is merged only a few times.
type gramSum struct {
	limit int
	runs  []grams
}

func (s *gramSum) add(run grams) {
	const runRatio = 3
	for len(s.runs) > 0 && runRatio*len(run) >= len(s.runs[len(s.runs)-1]) {
		run = s.absorbLast(run)
	}
	s.runs = append(s.runs, run)
}

func (s *gramSum) absorbLast(run grams) grams {
	last := len(s.runs) - 1
	run = merged(s.runs[last], run).commonest(s.limit)
	s.runs = slices.Delete(s.runs, last, last+1)
	return run
}

func (s *gramSum) total() (sum grams) {
	for len(s.runs) > 0 {
		sum = s.absorbLast(sum)
	}
	return sum
}

// CountContexts returns the tables of all kinds of context. Rare contexts never stop coming, so the
// size of each table is bounded by that of the global chain, and not by that of the data.
func CountContexts(ctx context.Context, source chains.Source, global *chains.Global) (tables [contextKinds]Contexts, err error) {
	const leastLimit, gramsPerPair = 1 << 18, 8
	var sums [contextKinds]gramSum
	for kind := range sums {
		sums[kind].limit = max(leastLimit, gramsPerPair*len(global.Next))
	}
	task := progress.Start(ctx, "counting longer contexts", source.Len())
	err = shard.Fold(ctx, source, gramPass{}, func(part [contextKinds]grams) {
		for kind := range sums {
			sums[kind].add(part[kind])
		}
		task.Advance(1)
	})
	for kind := range sums {
		tables[kind] = newContexts(sums[kind].total())
	}
	return tables, err
}

type gramPass struct{}

// Run counts what follows each context in a shard.
func (gramPass) Run(_ context.Context, s chains.Shard) (counts [contextKinds]grams, _ error) {
	var counters [contextKinds]gramCounter
	for user, sequence := range s.All() {
		recent := newTrail()
		for _, symbol := range sequence.Events {
			if !chains.IsMark(symbol) && !chains.IsMark(recent.last[0]) {
				for kind, key := range recent.contextKeys() {
					counters[kind].add(key, symbol, int32(user))
				}
			}
			recent.observe(symbol)
		}
	}
	for kind := range counters {
		counts[kind] = counters[kind].sorted()
	}
	return counts, nil
}

// gramCounter counts a user's repeats less and less, since the counts are to predict other users.
type gramCounter struct {
	// slots is an open hash table of places in entries, from 1. The keys are hashes already, which makes it
	// several times as fast as a map.
	slots   []int32
	entries []gramEntry
}

type gramEntry struct {
	gram
	// The latest user, and how often they added to the count.
	user, repeats int32
}

func (c *gramCounter) add(key uint64, next chains.Symbol, user int32) {
	const halfAfter = 4
	if 2*len(c.entries) >= len(c.slots) {
		c.slots = make([]int32, max(4*len(c.slots), 1<<10))
		for i := range c.entries {
			*c.slot(c.entries[i].Key, c.entries[i].Next) = int32(i + 1)
		}
	}
	place := c.slot(key, next)
	if *place == 0 {
		c.entries = append(c.entries, gramEntry{Key: key, Next: next})
		*place = int32(len(c.entries))
	}
	entry := &c.entries[*place-1]
	if entry.user != user {
		entry.user, entry.repeats = user, 0
	}
	entry.Count += halfAfter / float32(halfAfter+entry.repeats)
	entry.repeats++
}

// slot returns the slot that holds a gram, or the free one where it belongs.
func (c *gramCounter) slot(key uint64, next chains.Symbol) *int32 {
	for at := mix(key, next); ; at++ {
		slot := &c.slots[at&uint64(len(c.slots)-1)]
		if *slot == 0 || c.entries[*slot-1].Key == key && c.entries[*slot-1].Next == next {
			return slot
		}
	}
}

// sorted first deals the grams out by the leading bits of their keys, which are evenly spread hashes.
func (c *gramCounter) sorted() grams {
	const bits = 12
	var ends [1<<bits + 1]int32
	for i := range c.entries {
		ends[c.entries[i].Key>>(64-bits)+1]++
	}
	for bucket := range 1 << bits {
		ends[bucket+1] += ends[bucket]
	}
	sorted := make(grams, len(c.entries))
	for i := range c.entries {
		end := &ends[c.entries[i].Key>>(64-bits)]
		sorted[*end] = c.entries[i].gram
		*end++
	}
	start := int32(0)
	for _, end := range ends[:1<<bits] {
		slices.SortFunc(sorted[start:end], compareGrams)
		start = end
	}
	return sorted
}
