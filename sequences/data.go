// Package sequences predicts what each user will do next, and finds the ways of behaving that users
// are made of, from sequences of events such as page views or commands.
//
// [Fit] learns a [Model] from [Data]. The models are those of Girolami and Kabán (2003) and, by
// default, a blend of them with longer contexts and the user's own history. A model predicts for any
// user from the history that it is given: for a whole data set at once, or one event at a time
// through a [State].
package sequences

import (
	"context"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/sequences/internal/chains"
)

// MaxSymbols bounds the number of kinds of event.
const MaxSymbols = 65_000

// Data is a sequence of events for each user. It does not change once made.
//
// Data that was read under a context of package spill may be on disk. Its users can then be looked
// up only as long as its work files last.
type Data struct {
	// Notes say what the reader skipped or assumed.
	Notes []string

	// The shards number symbols as names does. Models number them as symbols does, which is sorted so
	// that a fit does not depend on the order of the input.
	names, symbols []string
	shards         shard.Set[chains.Shard]
	// users has the names of each shard's users, or nil if they go by their number.
	users shard.Set[[]string]
	// ends counts the users up to the end of each shard, and before those ahead of a part in the whole.
	ends   []int
	before int
	// rows has the table's row for each event and break, user after user, if it was read in one piece.
	rows []int32 `wire:"-"`
	// latest is the time of the last event, if there are times.
	latest *int64
	gap    time.Duration
}

// New returns the data of users who are numbered from 1. An empty string is an event whose kind is
// missing: no transition is counted into, out of or across it.
func New(sequences [][]string) (*Data, error) {
	b := newBuilder(context.Background())
	var events []chains.Symbol
	for _, sequence := range sequences {
		events = events[:0]
		for _, name := range sequence {
			symbol, err := b.number([]byte(name))
			if err != nil {
				return nil, err
			}
			events = append(events, symbol)
		}
		if err := b.add(chains.Sequence{Events: events}); err != nil {
			return nil, err
		}
	}
	return b.finish()
}

// Len returns the number of users.
func (d *Data) Len() int { return d.start(len(d.ends)) }

// start returns the index of a shard's first user.
func (d *Data) start(shard int) int {
	if shard == 0 {
		return 0
	}
	return d.ends[shard-1]
}

// locate returns a user's shard, and their place in it.
func (d *Data) locate(index int) (shard, place int) {
	shard, _ = slices.BinarySearch(d.ends, index+1)
	return shard, index - d.start(shard)
}

// User returns the name of the user with the given index from 0.
func (d *Data) User(index int) string {
	shard, place := d.locate(index)
	users, err := d.users.Load(shard)
	switch {
	case err != nil:
		return ""
	case users == nil:
		return strconv.Itoa(d.before + index + 1)
	}
	return users[place]
}

// Events returns a user's events in order, with an empty string for each whose kind is missing.
func (d *Data) Events(index int) (names []string) {
	shard, place := d.locate(index)
	s, err := d.shards.Load(shard)
	if err != nil {
		return nil
	}
	for _, symbol := range s.At(place).Events {
		if symbol == chains.Missing {
			names = append(names, "")
		} else if symbol != chains.Break {
			names = append(names, d.names[symbol])
		}
	}
	return names
}

// Parts yields all users in order, in parts that are in memory and have about so many events, or some
// more. It lets a model be applied to data whose results would not fit in memory. Data without users
// has one empty part.
func (d *Data) Parts(events int) iter.Seq2[*Data, error] {
	return func(yield func(*Data, error) bool) {
		for next := 0; ; {
			part, err := d.partFrom(next, events)
			if err != nil {
				yield(nil, err)
				return
			}
			if next += len(part.ends); !yield(part, nil) || next == len(d.ends) {
				return
			}
		}
	}
}

func (d *Data) partFrom(first, events int) (*Data, error) {
	part := &Data{names: d.names, symbols: d.symbols, before: d.before + d.start(first), latest: d.latest, gap: d.gap}
	var shards shard.Slice[chains.Shard]
	var users shard.Slice[[]string]
	for i := first; i < len(d.ends) && (i == first || events > 0); i++ {
		pair, err := shard.Zip(d.shards, d.users).Load(i)
		if err != nil {
			return nil, err
		}
		s := pair.First
		s.First, events = part.Len(), events-len(s.Events)-s.Len()
		shards, users, part.ends = append(shards, s), append(users, pair.Second), append(part.ends, s.First+s.Len())
	}
	part.shards, part.users = shard.SetOf(shards), shard.SetOf(users)
	return part, nil
}

// numbered returns the data with its symbols numbered as in a sorted list, and with those that the
// list lacks as the number after its last.
func (d *Data) numbered(symbols []string) chains.Source {
	settle := chains.Settle{Numbers: make([]chains.Symbol, len(d.names))}
	for i, name := range d.names {
		settle.Numbers[i] = numberOf(name, symbols)
	}
	if d.latest != nil && d.gap > 0 {
		settle.OpenFrom = new(*d.latest - d.gap.Microseconds())
	}
	return shard.Map(d.shards, settle)
}

func numberOf(name string, symbols []string) chains.Symbol {
	if number, found := slices.BinarySearch(symbols, name); found {
		return chains.Symbol(number)
	}
	return chains.Symbol(len(symbols))
}
