package chains

import (
	"context"

	"github.com/habitcast/habitcast/internal/shard"
)

// Totals is the size of a data set.
type Totals struct {
	Users, Events, Transitions int
	// Movers counts the users with a transition.
	Movers int
}

// Census is the counts that one pass over the data gives.
type Census struct {
	Totals
	Pairs map[Pair]int
	// Firsts counts the symbols that start a visit.
	Firsts map[Symbol]int
	// Reached and Ended count events, and those that end a visit, by their place: see [place].
	Reached, Ended map[int]int
}

func newCensus() *Census {
	return &Census{Pairs: map[Pair]int{}, Firsts: map[Symbol]int{}, Reached: map[int]int{}, Ended: map[int]int{}}
}

// TakeCensus counts the data.
func TakeCensus(ctx context.Context, source Source, alphabet Alphabet) (*Census, error) {
	all := newCensus()
	return all, shard.Fold(ctx, source, censusPass{alphabet}, func(part *Census) {
		all.Totals = Totals{all.Users + part.Users, all.Events + part.Events, all.Transitions + part.Transitions, all.Movers + part.Movers}
		addCounts(all.Pairs, part.Pairs)
		addCounts(all.Firsts, part.Firsts)
		addCounts(all.Reached, part.Reached)
		addCounts(all.Ended, part.Ended)
	})
}

func addCounts[K comparable](all, part map[K]int) {
	for key, count := range part {
		all[key] += count
	}
}

type censusPass struct{ Alphabet Alphabet }

// Run counts one shard.
func (p censusPass) Run(_ context.Context, s Shard) (*Census, error) {
	c := newCensus()
	for _, sequence := range s.Sequences {
		before := c.Transitions
		for pair := range p.Alphabet.transitions(sequence.Events) {
			c.Pairs[pair]++
			c.Transitions++
		}
		c.Users += min(1, len(sequence.Events))
		c.Movers += min(1, c.Transitions-before)
		c.addVisits(sequence.Events)
	}
	return c, nil
}

func (c *Census) addVisits(events []Symbol) {
	length := 0
	for i, symbol := range events {
		if length++; symbol == Break {
			length = 0
		}
		if IsMark(symbol) {
			continue
		}
		c.Events++
		c.Reached[place(symbol, length)]++
		if length == 1 {
			c.Firsts[symbol]++
		}
		if i == len(events)-1 || events[i+1] == Break {
			c.Ended[place(symbol, length)]++
		}
	}
}

// lengthClasses is the number of steps of [Scale] by which visits are told apart.
const lengthClasses = 20

// place numbers a symbol together with the length of the visit so far.
func place(symbol Symbol, length int) int {
	return int(symbol)*lengthClasses + min(Scale(length), lengthClasses) - 1
}

// endings returns the chance that a visit ends at each place. It is shrunk toward that of the
// symbol at any length, and that toward the chance over all events.
func (c *Census) endings(size int) []float64 {
	const strength = 5
	reached, ended, visits := make([]float64, size), make([]float64, size), 0.0
	for at, count := range c.Reached {
		reached[at/lengthClasses] += float64(count)
		ended[at/lengthClasses] += float64(c.Ended[at])
		visits += float64(c.Ended[at])
	}
	overall := (visits + 0.5) / float64(c.Events+1)
	chances := make([]float64, size*lengthClasses)
	for at := range chances {
		usual := (ended[at/lengthClasses] + overall) / (reached[at/lengthClasses] + 1)
		chances[at] = (float64(c.Ended[at]) + strength*usual) / float64(c.Reached[at]+strength)
	}
	return chances
}
