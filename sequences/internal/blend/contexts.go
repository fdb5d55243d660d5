package blend

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/sequences/internal/chains"
)

// The kinds of context that are longer than the last symbol.
const (
	lastTwo = iota
	lastThree
	lastFive
	// lastRun is the last symbol, how long it has run, and the symbol before that run.
	lastRun
	contextKinds
)

// Contexts is what followed one kind of context, over all users.
type Contexts struct {
	// Keys ascend. The symbols after Keys[i] are those from Starts[i] up to Starts[i+1].
	Keys   []uint64
	Starts []int32
	Next   []chains.Symbol
	// Own has the discounted share of each symbol, and Rest what each context leaves to a shorter one.
	Own, Rest []float64
	// Support is the [chains.Scale] of each context's count.
	Support []uint8
}

// contextKeys hashes the contexts. Among millions of keys of 64 bits, a collision is unlikely.
func (h *history) contextKeys() (keys [contextKinds]uint64) {
	mix := func(key uint64, symbol chains.Symbol) uint64 {
		key = (key + uint64(symbol) + 1) * 0x9e3779b97f4a7c15
		return key ^ key>>29
	}
	first := mix(0, h.last(0))
	keys[lastTwo] = mix(first, h.last(1))
	keys[lastThree] = mix(keys[lastTwo], h.last(2))
	keys[lastFive] = mix(mix(keys[lastThree], h.last(3)), h.last(4))
	before := chains.Break
	if len(h.habits) > 1 {
		before = h.habits[1].symbol
	}
	keys[lastRun] = mix(mix(first, before), chains.Symbol(chains.Scale(min(h.run, 16))))
	return keys
}

type gram struct {
	Key  uint64
	Next chains.Symbol
}

type gramCount struct {
	Gram  gram
	Count float64
}

type gramCounts [contextKinds][]gramCount

type contextPass struct{}

// Run counts what follows each context in a shard.
func (contextPass) Run(_ context.Context, s chains.Shard) (gramCounts, error) {
	var counters [contextKinds]gramCounter
	var h history
	for user, sequence := range s.Sequences {
		h.set(&history{})
		for _, symbol := range sequence.Events {
			if !chains.IsMark(symbol) && !chains.IsMark(h.last(0)) {
				for kind, key := range h.contextKeys() {
					counters[kind].add(gram{key, symbol}, user)
				}
			}
			h.observe(symbol)
		}
	}
	var counts gramCounts
	for kind, counter := range counters {
		counts[kind] = counter.counts
	}
	return counts, nil
}

// gramCounter counts a user's repeats less and less, since the counts are to predict other users.
type gramCounter struct {
	counts []gramCount
	places map[gram]int
	// latest has, for each count, its latest user and how often they added to it.
	latest []struct{ user, repeats int }
}

func (c *gramCounter) add(g gram, user int) {
	const halfAfter = 4
	if c.places == nil {
		c.places = map[gram]int{}
	}
	place, seen := c.places[g]
	if !seen {
		place, c.places[g] = len(c.counts), len(c.counts)
		c.counts, c.latest = append(c.counts, gramCount{Gram: g}), append(c.latest, struct{ user, repeats int }{})
	}
	latest := &c.latest[place]
	if latest.user != user {
		latest.user, latest.repeats = user, 0
	}
	c.counts[place].Count += halfAfter / float64(halfAfter+latest.repeats)
	latest.repeats++
}

// CountContexts returns the tables of all kinds of context.
func CountContexts(ctx context.Context, source chains.Source) (tables [contextKinds]Contexts, err error) {
	var all [contextKinds]map[gram]float64
	for kind := range all {
		all[kind] = map[gram]float64{}
	}
	err = shard.Fold(ctx, source, contextPass{}, func(part gramCounts) {
		for kind := range all {
			for _, counted := range part[kind] {
				all[kind][counted.Gram] += counted.Count
			}
		}
	})
	if err != nil {
		return tables, err
	}
	err = shard.Each(ctx, shard.Ranges(contextKinds, 1), func(kind shard.Range) error {
		tables[kind.From] = newContexts(all[kind.From])
		return nil
	})
	return tables, err
}

// newContexts leaves out the contexts that were seen once, which are many and say little.
func newContexts(counts map[gram]float64) Contexts {
	grams := slices.SortedFunc(maps.Keys(counts), func(a, b gram) int { return cmp.Or(cmp.Compare(a.Key, b.Key), int(a.Next)-int(b.Next)) })
	c, discount := Contexts{Starts: []int32{0}}, chains.Discount(slices.Collect(maps.Values(counts)))
	for len(grams) > 0 {
		key, start, total := grams[0].Key, len(c.Next), 0.0
		for ; len(grams) > 0 && grams[0].Key == key; grams = grams[1:] {
			c.Next, c.Own = append(c.Next, grams[0].Next), append(c.Own, counts[grams[0]])
			total += counts[grams[0]]
		}
		if total == 1 {
			c.Next, c.Own = c.Next[:start], c.Own[:start]
			continue
		}
		c.Keys, c.Starts = append(c.Keys, key), append(c.Starts, int32(len(c.Next)))
		c.Rest = append(c.Rest, chains.DiscountRow(c.Own[start:], c.Own[start:], discount))
		c.Support = append(c.Support, uint8(chains.Scale(int(total))))
	}
	return c
}

// find returns the row of a context, or -1.
func (c *Contexts) find(key uint64) int {
	if row, found := slices.BinarySearch(c.Keys, key); found {
		return row
	}
	return -1
}

// predict adds the context's own part, and returns the weight that is left for a shorter context.
func (c *Contexts) predict(sink *chains.Sink, row int, weight float64) float64 {
	if row < 0 {
		return weight
	}
	from, to := c.Starts[row], c.Starts[row+1]
	sink.AddRow(c.Next[from:to], c.Own[from:to], weight)
	return weight * c.Rest[row]
}

func (c *Contexts) support(row int) int {
	if row < 0 {
		return 0
	}
	return int(c.Support[row])
}

func (c *Contexts) valid(size int) bool {
	rows := len(c.Keys)
	return len(c.Starts) == rows+1 && chains.ValidRows(c.Starts, c.Next, size) && len(c.Support) == rows &&
		chains.Weights(c.Own, len(c.Next)) && chains.Positive(c.Rest, rows)
}
