package roads

import (
	"cmp"
	"context"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/roads/network"
)

// observation is what the hourly estimators use of a sample.
type observation struct {
	Link          network.Link
	LogPace, When float32
	// Held marks the samples of validation trips.
	Held bool
}

// slotShard is the observations of one slot, in the order of their links.
type slotShard struct {
	slot         int
	observations []observation
}

type sortPass struct{}

func (sortPass) Run(_ context.Context, part slotShard) (slotShard, error) {
	part.observations = slices.Clone(part.observations)
	sortByLink(part.observations)
	return part, nil
}

// bySlot returns a shard for each slot, with a fifth of the trips held. With allDay, slot 0 has everything.
func (s *Samples) bySlot(ctx context.Context, allDay bool) (none shard.Set[slotShard], _ error) {
	pieces, indexes, err := s.dealToSlots(ctx, allDay)
	if err != nil {
		return none, err
	}
	joined := shard.NewBuilder[slotShard](ctx)
	for slot := range slots {
		whole := slotShard{slot: slot}
		for _, index := range indexes[slot] {
			piece, err := pieces.Take(index)
			if err != nil {
				return none, err
			}
			whole.observations = append(whole.observations, piece...)
		}
		if err := cmp.Or(ctx.Err(), joined.Add(whole)); err != nil {
			return none, err
		}
	}
	unsorted, err := joined.Set()
	if err != nil {
		return none, err
	}
	return shard.Keep(ctx, unsorted, sortPass{})
}

// dealToSlots returns pieces of the observations, and the indexes of each slot's pieces.
func (s *Samples) dealToSlots(ctx context.Context, allDay bool) (_ shard.Set[[]observation], indexes [slots][]int, failure error) {
	const pieceRows = 1 << 13
	var open [slots][]observation
	pieces, count, number := shard.NewBuilder[[]observation](ctx), 0, 0
	closePiece := func(slot int) {
		failure = cmp.Or(failure, pieces.Add(open[slot]))
		open[slot], indexes[slot], count = nil, append(indexes[slot], count), count+1
	}
	err := eachTrip(ctx, s.shards, func(trip []sample) {
		for _, s := range trip {
			slot := s.when().slot()
			if allDay {
				slot = 0
			}
			if open[slot] = append(open[slot], observation{s.Link, s.LogPace, s.When, validationFold.holds(number)}); len(open[slot]) == pieceRows {
				closePiece(slot)
			}
		}
		number++
	})
	for slot := range slots {
		closePiece(slot)
	}
	set, setErr := pieces.Set()
	return set, indexes, cmp.Or(err, failure, setErr)
}

// groupsBySlot is bySlot in memory.
func (s *Samples) groupsBySlot(ctx context.Context, allDay bool) (groups [][]observation, _ error) {
	set, err := s.bySlot(ctx, allDay)
	if err == nil {
		err = eachShard(ctx, set, func(part slotShard) { groups = append(groups, part.observations) })
	}
	return groups, err
}

func sortByLink(group []observation) {
	slices.SortFunc(group, func(a, b observation) int {
		if a.Link != b.Link {
			return cmp.Compare(a.Link, b.Link)
		}
		return cmp.Or(cmp.Compare(a.LogPace, b.LogPace), cmp.Compare(a.When, b.When))
	})
}

func splitHeld(group []observation) (training, held []observation) {
	for _, o := range group {
		if o.Held {
			held = append(held, o)
		} else {
			training = append(training, o)
		}
	}
	return training, held
}

// linkRuns cuts observations that are sorted by link into those of each link.
func linkRuns(group []observation) (runs [][]observation) {
	for from := 0; from < len(group); {
		to := from + 1
		for to < len(group) && group[to].Link == group[from].Link {
			to++
		}
		runs, from = append(runs, group[from:to]), to
	}
	return runs
}

// thinned returns at most so many evenly spaced values.
func thinned[T any](values []T, most int) []T {
	if len(values) <= most {
		return values
	}
	kept := make([]T, most)
	for i := range kept {
		kept[i] = values[i*len(values)/most]
	}
	return kept
}
