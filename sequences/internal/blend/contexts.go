package blend

import (
	"slices"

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

// trail is as much of a history as the contexts depend on.
type trail struct {
	// last has the latest symbols, the latest first.
	last [5]chains.Symbol
	// run counts the last events that are alike. latest is the last symbol that is no mark, and before
	// the last other one.
	run            int
	latest, before chains.Symbol
}

func newTrail() trail {
	const none = chains.Break
	return trail{last: [...]chains.Symbol{none, none, none, none, none}, latest: none, before: none}
}

func (t *trail) observe(symbol chains.Symbol) {
	if t.run++; symbol != t.last[0] {
		t.run = 1
	}
	if !chains.IsMark(symbol) && symbol != t.latest {
		t.latest, t.before = symbol, t.latest
	}
	t.last = [...]chains.Symbol{symbol, t.last[0], t.last[1], t.last[2], t.last[3]}
}

func mix(key uint64, symbol chains.Symbol) uint64 {
	key = (key + uint64(symbol) + 1) * 0x9e3779b97f4a7c15
	return key ^ key>>29
}

// contextKeys hashes the contexts. Among millions of keys of 64 bits, a collision is unlikely.
func (t *trail) contextKeys() (keys [contextKinds]uint64) {
	first := mix(0, t.last[0])
	keys[lastTwo] = mix(first, t.last[1])
	keys[lastThree] = mix(keys[lastTwo], t.last[2])
	keys[lastFive] = mix(mix(keys[lastThree], t.last[3]), t.last[4])
	keys[lastRun] = mix(mix(first, t.before), chains.Symbol(chains.Scale(min(t.run, 16))))
	return keys
}

// newContexts leaves out the contexts that were seen once, which are many and say little.
func newContexts(all grams) Contexts {
	counts := make([]float64, len(all))
	for i, g := range all {
		counts[i] = g.count()
	}
	c, discount := Contexts{Starts: []int32{0}}, chains.Discount(counts)
	for row, total := range all.contexts() {
		if total == 1 {
			continue
		}
		start := len(c.Next)
		for _, g := range row {
			c.Next, c.Own = append(c.Next, g.Next), append(c.Own, g.count())
		}
		c.Keys, c.Starts = append(c.Keys, row[0].Key), append(c.Starts, int32(len(c.Next)))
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
