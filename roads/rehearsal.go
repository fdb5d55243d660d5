package roads

import (
	"cmp"
	"context"
	"math"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/roads/network"
)

// rehearsal holds folds of trips, and lends an estimator that has not seen a fold.
type rehearsal struct {
	folds   []shard.Set[tripShard]
	without func(ctx context.Context, fold shard.Set[tripShard], use func(estimator) error) error
}

// rehearsedTrip is a trip as it was predicted without it, but for what its links share.
type rehearsedTrip struct {
	sums    routeSums
	seconds float64
	links   []rehearsedLink
}

type rehearsedLink struct {
	link network.Link
	// spread is in seconds, and the others are the parts of an echo.
	spread, products, squares float32
}

func (l rehearsedLink) echo() echo { return echo{float64(l.products), float64(l.squares)} }

// fitTrips sets the model of whole trips, and returns each link's sharing.
func (m *Model) fitTrips(ctx context.Context, plan rehearsal) (sharing []short, err error) {
	task := progress.Start(ctx, "calibrating trips", len(plan.folds)+1)
	totals := echoTotals{net: m.net, links: make([]echo, m.net.Links())}
	folds := make([]shard.Set[[]rehearsedTrip], len(plan.folds))
	for i, trips := range plan.folds {
		if folds[i], err = m.rehearse(progress.With(ctx, nil), plan, trips); err == nil {
			err = eachShard(ctx, folds[i], totals.add)
		}
		if err != nil {
			return nil, err
		}
		task.Advance(1)
	}
	var cases []tripCase
	for _, trips := range folds {
		if err := eachShard(ctx, trips, func(part []rehearsedTrip) { cases = appendCases(cases, part, &totals) }); err != nil {
			return nil, err
		}
	}
	sharing = make([]short, m.net.Links())
	for link := range sharing {
		sharing[link] = shorten(totals.sharing(network.Link(link), echo{}))
	}
	m.saved.Trips, m.saved.Summary.Calibration, err = fitTripModel(ctx, cases)
	return sharing, err
}

func (m *Model) rehearse(ctx context.Context, plan rehearsal, trips shard.Set[tripShard]) (none shard.Set[[]rehearsedTrip], _ error) {
	driven := make([]bool, m.net.Links())
	drivenErr := eachTrip(ctx, trips, func(trip []sample) {
		for _, s := range trip {
			driven[s.Link] = true
		}
	})
	var times *timetable
	err := plan.without(ctx, trips, func(e estimator) (err error) {
		times, err = newTimetable(ctx, e, driven)
		return err
	})
	if err := cmp.Or(drivenErr, err); err != nil {
		return none, err
	}
	return shard.Keep(ctx, trips, shard.Func[tripShard, []rehearsedTrip](func(_ context.Context, part tripShard) ([]rehearsedTrip, error) {
		rehearsed := make([]rehearsedTrip, len(part.Trips))
		for i, trip := range part.Trips {
			rehearsed[i] = rehearseTrip(m.net, times, trip)
		}
		return rehearsed, nil
	}))
}

func rehearseTrip(net *network.Network, times *timetable, trip []sample) rehearsedTrip {
	r := rehearsedTrip{sums: routeSums{start: trip[0].when()}, links: make([]rehearsedLink, len(trip))}
	for i, e := range echoesOf(net, times, trip) {
		s := trip[i]
		spread := r.sums.add(net, times, s.Link, float64(s.Metres), 0)
		r.seconds, r.links[i] = r.seconds+s.Seconds, rehearsedLink{s.Link, float32(spread), float32(e.products), float32(e.squares)}
	}
	return r
}

func appendCases(cases []tripCase, trips []rehearsedTrip, totals *echoTotals) []tripCase {
	const furthest = 5 // A trip that is 150 times off says no more than one that is further off.
	for _, trip := range trips {
		for _, l := range trip.links {
			trip.sums.shared += float64(l.spread) * totals.sharing(l.link, l.echo())
		}
		if c := caseOf(trip.sums); trip.sums.mean > 0 {
			c.logSeconds = min(max(math.Log(trip.seconds), c.logMean-furthest), c.logMean+furthest)
			cases = append(cases, c)
		}
	}
	return cases
}
