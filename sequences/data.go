// Package sequences predicts what each user will do next, and finds the ways of behaving that users
// are made of, from sequences of events such as page views or commands.
//
// [Fit] learns a [Model] from [Data]. The models are those of Girolami and Kabán (2003) and, by
// default, a blend of them with longer contexts and the user's own history. A model predicts for any
// user from the history that it is given: for a whole data set at once, or one event at a time
// through a [State].
package sequences

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/habitcast/habitcast/sequences/internal/chains"
	"github.com/habitcast/habitcast/table"
)

// MaxSymbols bounds the number of kinds of event.
const MaxSymbols = 65_000

// Data is a sequence of events for each user. It does not change once made.
type Data struct {
	// Notes say what the reader skipped or assumed.
	Notes []string

	symbols []string // sorted
	// users is nil if users go by their number.
	users     []string
	sequences []chains.Sequence
	// rows has the row of the table for each event and break, user after user. It is nil without a table.
	rows []int32
	gap  time.Duration
}

// New returns the data of users who are numbered from 1. An empty string is an event whose kind is
// missing: no transition is counted into, out of or across it.
func New(sequences [][]string) (*Data, error) {
	var b builder
	for _, sequence := range sequences {
		for _, name := range sequence {
			if err := b.add([]byte(name)); err != nil {
				return nil, err
			}
		}
		b.ends = append(b.ends, len(b.events))
	}
	return b.finish(), nil
}

// Len returns the number of users.
func (d *Data) Len() int { return len(d.sequences) }

// User returns the name of the user with the given index from 0.
func (d *Data) User(index int) string {
	if d.users == nil {
		return strconv.Itoa(index + 1)
	}
	return d.users[index]
}

// Events returns a user's events in order, with an empty string for each whose kind is missing.
func (d *Data) Events(index int) []string {
	var names []string
	for _, symbol := range d.sequences[index].Events {
		if symbol == chains.Missing {
			names = append(names, "")
		} else if symbol != chains.Break {
			names = append(names, d.symbols[symbol])
		}
	}
	return names
}

func (d *Data) userColumn(indices []int32) table.Column {
	names := d.users
	if names == nil {
		names = make([]string, d.Len())
		for i := range names {
			names[i] = d.User(i)
		}
	}
	return table.Coded("user", names, indices)
}

func (d *Data) allUsers() table.Column {
	indices := make([]int32, d.Len())
	for i := range indices {
		indices[i] = int32(i)
	}
	return d.userColumn(indices)
}

// numbered returns the data with its symbols numbered as in a sorted list, and with those that the
// list lacks as the number after its last.
func (d *Data) numbered(symbols []string) chains.Source {
	shards := chains.Cut(d.sequences)
	if slices.Equal(symbols, d.symbols) {
		return shards
	}
	numbers := make([]chains.Symbol, len(d.symbols))
	for i, name := range d.symbols {
		numbers[i] = numberOf(name, symbols)
	}
	return chains.Renumber(shards, numbers)
}

func numberOf(name string, symbols []string) chains.Symbol {
	if number, found := slices.BinarySearch(symbols, name); found {
		return chains.Symbol(number)
	}
	return chains.Symbol(len(symbols))
}

// builder collects events, and numbers their symbols as they come.
type builder struct {
	numbers map[string]chains.Symbol
	names   []string
	events  []chains.Symbol
	times   []int64
	// ends has the end of each user's events.
	ends []int
}

var errTooManySymbols = fmt.Errorf("there are more than %d kinds of event; check that events are kinds, such as page types, and not ids", MaxSymbols)

func (b *builder) add(name []byte) error {
	number, err := b.number(name)
	b.events = append(b.events, number)
	return err
}

func (b *builder) number(name []byte) (chains.Symbol, error) {
	if number, known := b.numbers[string(name)]; known {
		return number, nil
	}
	if b.numbers == nil {
		b.numbers = map[string]chains.Symbol{"": chains.Missing}
	}
	clean := canonical(string(name))
	number, known := b.numbers[clean]
	if !known {
		if len(b.names) == MaxSymbols {
			return 0, errTooManySymbols
		}
		number, b.names = chains.Symbol(len(b.names)), append(b.names, clean)
	}
	b.numbers[string(name)], b.numbers[clean] = number, number
	return number, nil
}

// canonical spells a kind of event as package events does.
func canonical(name string) string { return norm.NFC.String(strings.TrimSpace(name)) }

// finish sorts the symbols, so that their numbers do not depend on the order of the input.
func (b *builder) finish() *Data {
	d := &Data{symbols: slices.Sorted(slices.Values(b.names)), sequences: make([]chains.Sequence, len(b.ends))}
	numbers := make([]chains.Symbol, len(b.names))
	for i, name := range b.names {
		numbers[i] = numberOf(name, d.symbols)
	}
	events, start := chains.Renumbered(b.events, numbers), 0
	for user, end := range b.ends {
		if d.sequences[user].Events = events[start:end:end]; b.times != nil {
			d.sequences[user].Times = b.times[start:end:end]
		}
		start = end
	}
	return d
}
