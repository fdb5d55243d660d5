package roads

import (
	"cmp"
	"context"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/roads/network"
)

// A fit reads its samples only through the passes here and in counts.go.

// fold names the validation trips: those whose number leaves the remainder Index when divided by
// Every. The zero value names none.
type fold struct{ Index, Every int }

func (f fold) holds(trip int) bool { return f.Every > 0 && trip%f.Every == f.Index }

// validationFold is for the estimators that are too costly to fit more than twice.
var validationFold = fold{4, 5}

// calibrationTrips is enough to find each hour of the week's shift.
const calibrationTrips = 40_000

// foldsFor returns as many folds, of five or more, as hold about calibrationTrips together.
func foldsFor(trips int) (folds []fold) {
	every := max(5, trips/calibrationTrips)
	for index := 0; index < min(every, trips) && index*trips/every < calibrationTrips && trips > 1; index++ {
		folds = append(folds, fold{index, every})
	}
	return folds
}

// heldOutPass returns the trips of a fold.
type heldOutPass struct{ Fold fold }

func (p heldOutPass) Run(_ context.Context, part tripShard) (trips [][]sample, _ error) {
	for i, trip := range part.Trips {
		if p.Fold.holds(part.First + i) {
			trips = append(trips, trip)
		}
	}
	return trips, nil
}

func (s *Samples) heldOut(ctx context.Context, f fold) (trips [][]sample, err error) {
	err = shard.Fold(ctx, s.shards, heldOutPass{f}, func(part [][]sample) { trips = append(trips, part...) })
	return trips, err
}

// The survey's histogram of log paces.
const (
	surveyReach = 12
	surveyStep  = 1.0 / 256
	surveyCells = 2 * surveyReach / surveyStep
)

func surveyCell(logPace float32) int {
	return int(min(max((float64(logPace)+surveyReach)/surveyStep, 0), surveyCells-1))
}

// surveyPass takes a first look at the samples.
type surveyPass struct{ WantTurns bool }

type surveyPart struct {
	Paces []int
	Slots [slots]int
	Links []network.Link
	Turns [][]network.Link
}

func (p surveyPass) Run(_ context.Context, part tripShard) (surveyPart, error) {
	result := surveyPart{Paces: make([]int, surveyCells)}
	turns := map[[2]network.Link]bool{}
	for _, trip := range part.Trips {
		for i, s := range trip {
			result.Paces[surveyCell(s.LogPace)]++
			result.Slots[s.when().slot()]++
			result.Links = append(result.Links, s.Link)
			if !p.WantTurns || !s.Follows {
				continue
			}
			if turn := [2]network.Link{trip[i-1].Link, s.Link}; !turns[turn] {
				turns[turn], result.Turns = true, append(result.Turns, turn[:])
			}
		}
	}
	return result, nil
}

// survey is what all estimators need to know first.
type survey struct {
	// net has the turns that the trips made, if it had none of its own.
	net     *network.Network
	paces   []int
	slots   [slots]int
	perLink []int32
}

func (s *Samples) survey(ctx context.Context) (*survey, error) {
	total := &survey{paces: make([]int, surveyCells), perLink: make([]int32, s.net.Links())}
	var turns [][]network.Link
	err := shard.Fold(ctx, s.shards, surveyPass{!s.net.HasNodes()}, func(part surveyPart) {
		for cell, count := range part.Paces {
			total.paces[cell] += count
		}
		for slot, count := range part.Slots {
			total.slots[slot] += count
		}
		for _, link := range part.Links {
			total.perLink[link]++
		}
		turns = append(turns, part.Turns...)
	})
	if err == nil {
		total.net, err = s.net.WithTrips(turns)
	}
	return total, err
}

// observation is what the hourly estimators use of a sample.
type observation struct {
	Link          network.Link
	LogPace, When float32
	// Held marks the samples of validation trips.
	Held bool
}

// bySlotPass sorts the samples into slots, or with AllDay into slot 0.
type bySlotPass struct {
	Fold   fold
	AllDay bool
}

func (p bySlotPass) Run(_ context.Context, part tripShard) (groups [slots][]observation, _ error) {
	for i, trip := range part.Trips {
		for _, s := range trip {
			slot := s.when().slot()
			if p.AllDay {
				slot = 0
			}
			groups[slot] = append(groups[slot], observation{s.Link, s.LogPace, s.When, p.Fold.holds(part.First + i)})
		}
	}
	return groups, nil
}

// bySlot returns the observations of each slot in the order of their links, with a fifth held.
func (s *Samples) bySlot(ctx context.Context, allDay bool) ([][]observation, error) {
	groups := make([][]observation, slots)
	err := shard.Fold(ctx, s.shards, bySlotPass{validationFold, allDay}, func(part [slots][]observation) {
		for slot := range groups {
			groups[slot] = append(groups[slot], part[slot]...)
		}
	})
	if err != nil {
		return nil, err
	}
	return groups, shard.Each(ctx, shard.Slice[[]observation](groups), func(group []observation) error {
		sortByLink(group)
		return nil
	})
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
