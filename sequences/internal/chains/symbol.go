// Package chains fits and applies the Markov models of Girolami and Kabán (2003): one chain for all
// users, and mixtures of several.
//
// Whatever reads all the data is a pass over shards of users, with plain values as its parameters
// and its result. No pass keeps anything about a user for the next one.
package chains

import (
	"iter"
	"math"
	"math/bits"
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
