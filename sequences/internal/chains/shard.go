// Package chains fits and applies the Markov models of Girolami and Kabán (2003): one chain for all
// users, and mixtures of several.
//
// Whatever reads all the data is a pass over shards of users, with plain values as its parameters
// and its result. No pass keeps anything about a user for the next one.
package chains

import (
	"context"
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
)

// Symbol numbers a kind of event, or is one of the marks below.
type Symbol = uint16

// No transition crosses a mark.
const (
	// Missing stands for an event whose kind was not recorded.
	Missing Symbol = math.MaxUint16 - iota
	// Break lies between two visits.
	Break
)

// IsMark reports whether s is Missing or Break.
func IsMark(s Symbol) bool { return s >= Break }

// Pair is a transition, with the symbol that it leaves in the high half.
type Pair uint32

// PairOf returns the transition between two symbols.
func PairOf(from, to Symbol) Pair { return Pair(from)<<16 | Pair(to) }

// From returns the symbol that the transition leaves.
func (p Pair) From() Symbol { return Symbol(p >> 16) }

// To returns the symbol that the transition reaches.
func (p Pair) To() Symbol { return Symbol(p) }

// Alphabet is what the symbols of a data set mean to a model.
type Alphabet struct {
	// Size counts the symbols. The last one stands for all that the training data lacked.
	Size int
	// Memoryless makes every event a transition from symbol 0, which turns the simplicial mixture
	// into latent Dirichlet allocation.
	Memoryless bool
}

// New returns the symbol for events that the training data lacked.
func (a Alphabet) New() Symbol { return Symbol(a.Size - 1) }

// Context returns the row of a chain that applies after the given symbol or mark.
func (a Alphabet) Context(last Symbol) Symbol {
	if a.Memoryless {
		return 0
	}
	return last
}

func (a Alphabet) transitions(events []Symbol) iter.Seq[Pair] {
	return func(yield func(Pair) bool) {
		from := a.Context(Break)
		for _, to := range events {
			if !IsMark(from) && !IsMark(to) && !yield(PairOf(from, to)) {
				return
			}
			from = a.Context(to)
		}
	}
}

// Scale puts a count on a logarithmic scale with two steps to each doubling: 0, 1, 3, 4, 5, 5, 6, …
func Scale(count int) int { return bits.Len64(uint64(count) * uint64(count)) }

// Sequence is the events of one user.
type Sequence struct {
	Events []Symbol
	// Times is nil, or has the Unix microseconds of each event.
	Times []int64
	// Given is the number of first events that are only history, and are not to be scored.
	Given int
}

// Head returns the first events.
func (s Sequence) Head(length int) Sequence {
	length = min(length, len(s.Events))
	return Sequence{s.Events[:length], s.Times[:min(length, len(s.Times))], s.Given}
}

// Shard is the sequences of consecutive users.
type Shard struct {
	// First is the number of its first user in the data set.
	First     int
	Sequences []Sequence
}

// Source hands out the shards of a data set.
type Source = shard.Source[Shard]

// Cut divides sequences into shards with about the same number of events. Large data gets larger
// shards, since each costs a result to add up.
func Cut(sequences []Sequence) shard.Slice[Shard] {
	const fewestEvents, mostEvents, wanted = 1 << 15, 1 << 17, 16
	total := len(sequences)
	for _, sequence := range sequences {
		total += len(sequence.Events)
	}
	eventsPerShard := min(max(total/wanted+1, fewestEvents), mostEvents)
	var shards shard.Slice[Shard]
	first, events := 0, 0
	for user, sequence := range sequences {
		if events += len(sequence.Events) + 1; events >= eventsPerShard || user == len(sequences)-1 {
			shards = append(shards, Shard{first, sequences[first : user+1]})
			first, events = user+1, 0
		}
	}
	return shards
}

// Gather brings a small data set into memory, in shards of full size.
func Gather(ctx context.Context, source Source) (shard.Slice[Shard], error) {
	var all []Sequence
	err := shard.Fold(ctx, source, gatherPass{}, func(sequences []Sequence) { all = append(all, sequences...) })
	return Cut(all), err
}

type gatherPass struct{}

// Run returns the shard's sequences.
func (gatherPass) Run(_ context.Context, s Shard) ([]Sequence, error) { return s.Sequences, nil }

// Renumber returns the data with each symbol s replaced by numbers[s].
func Renumber(source Source, numbers []Symbol) Source {
	return shard.MapFunc(source, func(s Shard) Shard {
		s.Sequences = slices.Clone(s.Sequences)
		for i := range s.Sequences {
			s.Sequences[i].Events = Renumbered(s.Sequences[i].Events, numbers)
		}
		return s
	})
}

// Renumbered returns a copy of the events with each symbol s replaced by numbers[s].
func Renumbered(events, numbers []Symbol) []Symbol {
	events = slices.Clone(events)
	for i, symbol := range events {
		if !IsMark(symbol) {
			events[i] = numbers[symbol]
		}
	}
	return events
}
