package chains

import (
	"context"
	"iter"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
)

func init() {
	shard.Register(censusPass{})
	shard.Register(countPass{})
	shard.Register(expectPass{})
	shard.Register(gatherPass{})
	shard.Register(Settle{})
	shard.Register(samplePass{})
	shard.Register(splitPass{})
}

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

// Shard is the sequences of consecutive users, end to end.
type Shard struct {
	// First is the number of its first user in the data set.
	First  int
	Events []Symbol
	Times  []int64
	Users  []extent
	// OpenFrom, if set, is the time from which an event is too near the end of the data to tell
	// whether it ended its visit.
	OpenFrom *int64
}

type extent struct{ End, Given uint32 }

// Len returns the number of users.
func (s *Shard) Len() int { return len(s.Users) }

// At returns the sequence of one of the shard's users.
func (s *Shard) At(user int) Sequence {
	start, end := uint32(0), s.Users[user].End
	if user > 0 {
		start = s.Users[user-1].End
	}
	sequence := Sequence{Events: s.Events[start:end], Given: int(s.Users[user].Given)}
	if s.Times != nil {
		sequence.Times = s.Times[start:end]
	}
	return sequence
}

// All yields each sequence with its index in the shard.
func (s *Shard) All() iter.Seq2[int, Sequence] {
	return func(yield func(int, Sequence) bool) {
		for user := range s.Len() {
			if !yield(user, s.At(user)) {
				return
			}
		}
	}
}

// Twins returns, for each user, the first one with the same events. Only short sequences are compared,
// but on many sites most users have a twin among those.
func (s *Shard) Twins() []int {
	type short struct {
		length uint16
		events [15]Symbol
	}
	twins, firsts := make([]int, s.Len()), map[short]int{}
	for user, sequence := range s.All() {
		twins[user] = user
		if key := (short{}); len(sequence.Events) <= len(key.events) {
			key.length = uint16(copy(key.events[:], sequence.Events))
			if first, found := firsts[key]; found {
				twins[user] = first
			} else {
				firsts[key] = user
			}
		}
	}
	return twins
}

// MostScored bounds the number of transitions that are to be scored.
func (s *Shard) MostScored() int {
	most := len(s.Events)
	for _, user := range s.Users {
		most -= int(max(user.Given, 1))
	}
	return max(most, 0)
}

func (s *Shard) isOpen(sequence Sequence) bool {
	return s.OpenFrom != nil && len(sequence.Times) > 0 && sequence.Times[len(sequence.Times)-1] >= *s.OpenFrom
}

func (s *Shard) add(sequence Sequence) {
	s.Events, s.Times = append(s.Events, sequence.Events...), append(s.Times, sequence.Times...)
	s.Users = append(s.Users, extent{uint32(len(s.Events)), uint32(sequence.Given)})
}

// Source hands out the shards of a data set.
type Source = shard.Source[Shard]

// Cutter divides sequences into shards as they come. Small data needs small shards to keep all threads
// busy, and large data large ones, since each costs a result to add up. The size of the data is not
// known in advance, so shards grow with what came before them.
type Cutter struct {
	open   Shard
	before int
}

// Add copies a sequence, and reports whether that fills the shard.
func (c *Cutter) Add(sequence Sequence) (full bool) {
	const fewestEvents, mostEvents, growth = 1 << 15, 1 << 17, 10
	c.open.add(sequence)
	return len(c.open.Events)+c.open.Len() >= min(max(c.before/growth, fewestEvents), mostEvents)
}

// Cut returns the sequences that were added since the last cut.
func (c *Cutter) Cut() Shard {
	s := c.open
	c.before += len(s.Events) + s.Len()
	c.open = Shard{First: s.First + s.Len(), Events: s.Events[:0], Times: s.Times[:0], Users: s.Users[:0]}
	return Shard{First: s.First, Events: slices.Clone(s.Events), Times: slices.Clone(s.Times), Users: slices.Clone(s.Users)}
}

// Gather brings a small data set into memory, in shards of full size.
func Gather(ctx context.Context, source Source) (shards shard.Slice[Shard], err error) {
	var cutter Cutter
	err = shard.Fold(ctx, source, gatherPass{}, func(part Shard) {
		for _, sequence := range part.All() {
			if cutter.Add(sequence) {
				shards = append(shards, cutter.Cut())
			}
		}
	})
	if last := cutter.Cut(); last.Len() > 0 {
		shards = append(shards, last)
	}
	return shards, err
}

type gatherPass struct{}

// Run returns the shard.
func (gatherPass) Run(_ context.Context, s Shard) (Shard, error) { return s, nil }

// Settle is the pass that gives a shard what was known only once all the data had been read.
type Settle struct {
	// Numbers replace the symbols.
	Numbers  []Symbol
	OpenFrom *int64
}

// Run settles a copy of the shard.
func (p Settle) Run(_ context.Context, s Shard) (Shard, error) {
	s.Events, s.OpenFrom = slices.Clone(s.Events), p.OpenFrom
	for i, symbol := range s.Events {
		if !IsMark(symbol) {
			s.Events[i] = p.Numbers[symbol]
		}
	}
	return s, nil
}
