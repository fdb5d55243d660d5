package roads

import (
	"context"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/wire"
	"github.com/habitcast/habitcast/roads/network"
)

// These passes do the work that grows with the samples or the network. The rest of a fit is on a
// bounded number of held-out trips.
func init() {
	shard.Register(surveyPass{})
	shard.Register(foldPass{})
	shard.Register(countPass{})
	shard.Register(tabulatePass{})
	shard.Register(sortPass{})
	shard.Register(spatialPass{})
	wire.Register(&pooled{})
	wire.Register(&dissertation{})
}

// eachShard visits the shards in order, in this process.
func eachShard[S any](ctx context.Context, shards shard.Set[S], visit func(S)) error {
	return shard.Fold(ctx, shards, shard.Func[S, S](func(_ context.Context, part S) (S, error) { return part, nil }), visit)
}

// fold names the validation trips: those whose number leaves the remainder Index when divided by
// Every.
type fold struct{ Index, Every int }

func (f fold) holds(trip int) bool { return trip%f.Every == f.Index }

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

// foldPass keeps the trips of a fold, or with Others the rest, and numbers them anew.
type foldPass struct {
	Fold   fold
	Others bool
}

func (p foldPass) Run(_ context.Context, part tripShard) (kept tripShard, _ error) {
	if kept.First = (part.First + p.Fold.Every - 1 - p.Fold.Index) / p.Fold.Every; p.Others {
		kept.First = part.First - kept.First
	}
	for i, trip := range part.Trips {
		if p.Fold.holds(part.First+i) != p.Others {
			kept.Trips = append(kept.Trips, trip)
		}
	}
	return kept, nil
}

func (s *Samples) heldOut(ctx context.Context, f fold) (shard.Set[tripShard], error) {
	return shard.Keep(ctx, s.shards, foldPass{Fold: f})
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
	Paces []int32
	Slots [slots]int
	Links []network.Link
	Turns [][2]network.Link
}

func (p surveyPass) Run(_ context.Context, part tripShard) (surveyPart, error) {
	result := surveyPart{Paces: make([]int32, surveyCells), Links: make([]network.Link, 0, part.rows())}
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
				turns[turn], result.Turns = true, append(result.Turns, turn)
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
	known := map[[2]network.Link]bool{}
	task := progress.Start(ctx, "surveying samples", s.rows)
	err := shard.Fold(ctx, s.shards, surveyPass{!s.net.HasNodes()}, func(part surveyPart) {
		for cell, count := range part.Paces {
			total.paces[cell] += int(count)
		}
		for slot, count := range part.Slots {
			total.slots[slot] += count
		}
		for _, link := range part.Links {
			total.perLink[link]++
		}
		for _, turn := range part.Turns {
			if !known[turn] {
				known[turn], turns = true, append(turns, turn[:])
			}
		}
		task.Advance(len(part.Links))
	})
	if err == nil {
		total.net, err = s.net.WithTrips(turns)
	}
	return total, err
}
