package chains

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
)

// Split says which events are held out: those of one fold of the users, or the late ones of all.
type Split struct {
	Fold, Folds int
	// Late holds out the last of Folds parts of every sequence.
	Late bool
	// From, if set, holds out the events from that time on.
	From *int64
	// Salt makes the folds of a split within a split independent of those around it.
	Salt uint64
}

// Train returns the events that are not held out.
func (s Split) Train(source Source) Source { return shard.Map(source, splitPass{Split: s}) }

// Test returns the sequences that have held-out events, with those before them as history.
func (s Split) Test(source Source) Source {
	return shard.Map(source, splitPass{Split: s, HeldOut: true})
}

type splitPass struct {
	Split   Split
	HeldOut bool
}

// Run returns one side of a shard.
func (p splitPass) Run(_ context.Context, s Shard) (Shard, error) {
	return s.filter(func(user int, sequence Sequence) Sequence {
		cut := p.Split.cut(user, sequence)
		if !p.HeldOut {
			return sequence.Head(cut)
		}
		if sequence.Given = cut; cut == len(sequence.Events) {
			return Sequence{}
		}
		return sequence
	}), nil
}

// cut returns the number of a user's events that are for training. Each run of Folds users gives
// one to each fold, from a place that varies so that no period in the data lines up with the folds.
func (s Split) cut(user int, sequence Sequence) int {
	length := len(sequence.Events)
	switch {
	case s.From != nil:
		before, _ := slices.BinarySearch(sequence.Times, *s.From)
		return before
	case s.Late:
		return length - (length+s.Folds/2)/s.Folds
	case (user+int(noise(user/s.Folds, s.Salt)*float64(s.Folds)))%s.Folds == s.Fold:
		return 0
	}
	return length
}

// filter returns the sequences as keep changes them, without those that it leaves empty.
func (s *Shard) filter(keep func(user int, sequence Sequence) Sequence) Shard {
	kept := Shard{First: s.First}
	for i, sequence := range s.All() {
		if sequence = keep(s.First+i, sequence); len(sequence.Events) > 0 {
			kept.add(sequence)
		}
	}
	return kept
}

// Sample returns users with about the given number of transitions, or all of them if they have no
// more. Where a few long sequences would use that up, it takes the starts of more.
func Sample(ctx context.Context, source Source, all Totals, transitions int) (shard.Slice[Shard], error) {
	const fewestUsers = 50
	if all.Transitions <= transitions {
		return Gather(ctx, source)
	}
	share := max(float64(transitions)/float64(all.Transitions), fewestUsers/float64(all.Movers))
	longest := max(2, transitions/min(all.Movers, fewestUsers))
	return Gather(ctx, shard.Map(source, samplePass{share, longest}))
}

type samplePass struct {
	Share   float64
	Longest int
}

// Run samples one shard.
func (p samplePass) Run(_ context.Context, s Shard) (Shard, error) {
	const salt = 0x5a
	return s.filter(func(user int, sequence Sequence) Sequence {
		if noise(user, salt) >= p.Share {
			return Sequence{}
		}
		return sequence.Head(p.Longest)
	}), nil
}

// noise returns a fixed number in [0, 1) that looks random.
func noise(index int, salt uint64) float64 {
	const oddMultiplier = 0x9e3779b97f4a7c15
	return float64(rand.NewPCG(uint64(index)*oddMultiplier, (salt+1)*oddMultiplier).Uint64()>>11) / (1 << 53)
}
