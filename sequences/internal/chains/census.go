package chains

import (
	"context"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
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
	// Places is indexed by [place].
	Places []placeCounts
}

// placeCounts counts events, those of them that end a visit, and those of which the data stops too
// soon to tell.
type placeCounts struct{ Reached, Ended, Open int }

// TakeCensus counts the data.
func TakeCensus(ctx context.Context, source Source, alphabet Alphabet) (*Census, error) {
	all := &Census{Pairs: map[Pair]int{}, Places: make([]placeCounts, alphabet.Size*lengthClasses)}
	return all, shard.Fold(ctx, source, censusPass{alphabet}, func(part shardCensus) {
		all.Totals = Totals{all.Users + part.Users, all.Events + part.Events, all.Transitions + part.Transitions, all.Movers + part.Movers}
		for i, key := range part.PairKeys {
			all.Pairs[alphabet.pair(key)] += part.Pairs[i]
		}
		for i, at := range part.PlaceKeys {
			sum, more := all.Places[at], part.Places[i]
			all.Places[at] = placeCounts{sum.Reached + more.Reached, sum.Ended + more.Ended, sum.Open + more.Open}
		}
	})
}

// shardCensus has counts for just the pairs and places that occur in a shard.
type shardCensus struct {
	Totals
	PairKeys, PlaceKeys []uint32
	Pairs               []int
	Places              []placeCounts
}

type censusPass struct{ Alphabet Alphabet }

// Run counts one shard.
func (p censusPass) Run(_ context.Context, s Shard) (c shardCensus, _ error) {
	pairs, places := newNumbering(p.Alphabet.Size*p.Alphabet.Size), newNumbering(p.Alphabet.Size*lengthClasses)
	for _, sequence := range s.All() {
		before := c.Transitions
		for pair := range p.Alphabet.transitions(sequence.Events) {
			*grownTo(&c.Pairs, pairs.of(p.Alphabet.key(pair)))++
			c.Transitions++
		}
		c.Users += min(1, len(sequence.Events))
		c.Movers += min(1, c.Transitions-before)
		c.addVisits(&places, sequence.Events, s.isOpen(sequence))
	}
	c.PairKeys, c.PlaceKeys = pairs.keys, places.keys
	return c, nil
}

// grownTo returns the place of an element, which may be the one after the last.
func grownTo[T any](list *[]T, index int) *T {
	if index == len(*list) {
		*list = append(*list, *new(T))
	}
	return &(*list)[index]
}

func (c *shardCensus) addVisits(places *numbering, events []Symbol, lastIsOpen bool) {
	length := 0
	for i, symbol := range events {
		if length++; symbol == Break {
			length = 0
		}
		if IsMark(symbol) {
			continue
		}
		counts := grownTo(&c.Places, places.of(uint32(place(symbol, length))))
		c.Events++
		counts.Reached++
		if isLast := i == len(events)-1; isLast && lastIsOpen {
			counts.Open++
		} else if isLast || events[i+1] == Break {
			counts.Ended++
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
	judged, ended := make([]float64, size), make([]float64, size)
	for at, counts := range c.Places {
		judged[at/lengthClasses] += float64(counts.Reached - counts.Open)
		ended[at/lengthClasses] += float64(counts.Ended)
	}
	overall := (vec.Sum(ended) + 0.5) / (vec.Sum(judged) + 1)
	chances := make([]float64, size*lengthClasses)
	for at, counts := range c.Places {
		usual := (ended[at/lengthClasses] + overall) / (judged[at/lengthClasses] + 1)
		chances[at] = (float64(counts.Ended) + strength*usual) / float64(counts.Reached-counts.Open+strength)
	}
	return chances
}
