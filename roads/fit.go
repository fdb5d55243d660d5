package roads

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/roads/network"
)

// Fit learns the distributions of all links of the samples' network, and how whole trips vary.
func Fit(ctx context.Context, samples *Samples, options Options) (*Model, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	if samples.rows == 0 {
		return nil, errors.New("there are no samples to fit")
	}
	seen, err := samples.survey(ctx)
	if err != nil {
		return nil, err
	}
	m := &Model{net: seen.net, location: samples.first.Location()}
	m.saved = saved{Network: seen.net.Spec(), Zone: zoneOf(m.location, samples.last), Samples: seen.perLink, Summary: summaryOf(samples, seen, options)}
	rehearsals, err := m.fitLinks(ctx, samples, seen)
	if err != nil {
		return nil, err
	}
	sharing, err := m.fitTrips(ctx, rehearsals)
	if err != nil {
		return nil, err
	}
	informed := make([]bool, m.net.Links())
	for link, count := range seen.perLink {
		informed[link] = count > 0
	}
	markNear(m.net, informed, m.links.reach())
	if m.saved.Timetable, err = newTimetable(ctx, m.links, informed); err != nil {
		return nil, err
	}
	m.saved.Timetable.Sharing = sharing
	if m.saved.Landmarks, err = m.findLandmarks(ctx); err != nil {
		return nil, err
	}
	m.addNotes(seen)
	m.prepare()
	return m, nil
}

func summaryOf(samples *Samples, seen *survey, options Options) Summary {
	summary := Summary{
		Options: options.withDefaults(), Links: seen.net.Links(), Samples: samples.rows, Trips: samples.trips,
		First: samples.first.Format(time.RFC3339), Last: samples.last.Format(time.RFC3339), Zone: samples.first.Location().String(),
	}
	for _, count := range seen.perLink {
		summary.ObservedLinks += int(min(count, 1))
	}
	copy(summary.WeekdaySamples[:], seen.slots[:hoursPerDay])
	copy(summary.WeekendSamples[:], seen.slots[hoursPerDay:])
	return summary
}

func (m *Model) fitLinks(ctx context.Context, samples *Samples, seen *survey) (rehearsals []rehearsal, err error) {
	summary := &m.saved.Summary
	if summary.Method == Pooled {
		summary.Shrinkage = &Convergence{}
		m.saved.Pooled, rehearsals, *summary.Shrinkage, err = fitPooled(ctx, samples, seen)
		m.links = m.saved.Pooled
		return rehearsals, err
	}
	work, err := newHourlyFit(ctx, samples, seen, newLinkGraph(m.net), summary.Options)
	if err != nil {
		return nil, err
	}
	final, rehearsed, err := work.run(ctx, true)
	if err != nil {
		return nil, err
	}
	m.saved.Dissertation, m.links, summary.Hours, summary.Chosen = final, final, final.Hours, final.chosen()
	if rehearsed == nil {
		return nil, nil
	}
	trips, err := samples.heldOut(ctx, validationFold)
	return []rehearsal{{rehearsed, thinned(trips, calibrationTrips)}}, err
}

// rehearsed is a trip with the times that were predicted without it.
type rehearsed struct {
	trip   []sample
	times  *timetable
	echoes []echo
}

func (m *Model) rehearse(ctx context.Context, rehearsals []rehearsal) (trips []rehearsed, _ error) {
	task := progress.Start(ctx, "calibrating trips", len(rehearsals))
	for _, r := range rehearsals {
		driven := make([]bool, m.net.Links())
		for _, trip := range r.trips {
			for _, s := range trip {
				driven[s.Link] = true
			}
		}
		times, err := newTimetable(progress.With(ctx, nil), r.estimator, driven)
		if err != nil {
			return nil, err
		}
		for _, trip := range r.trips {
			trips = append(trips, rehearsed{trip, times, echoesOf(m.net, times, trip)})
		}
		task.Advance(1)
	}
	return trips, nil
}

// fitTrips sets the model of whole trips, and returns each link's sharing.
func (m *Model) fitTrips(ctx context.Context, rehearsals []rehearsal) (sharing []short, err error) {
	trips, err := m.rehearse(ctx, rehearsals)
	if err != nil {
		return nil, err
	}
	totals := echoTotals{net: m.net, links: map[network.Link]echo{}}
	for _, r := range trips {
		totals.add(r.trip, r.echoes)
	}
	var cases []tripCase
	for _, r := range trips {
		sums, seconds := sumTrip(m.net, r.times, r.trip, func(i int) float64 { return totals.sharing(r.trip[i].Link, r.echoes[i]) })
		if c := caseOf(sums); sums.mean > 0 {
			const furthest = 5 // A trip that is 150 times off says no more than one that is further off.
			c.logSeconds = min(max(math.Log(seconds), c.logMean-furthest), c.logMean+furthest)
			cases = append(cases, c)
		}
	}
	for link := range network.Link(m.net.Links()) {
		sharing = append(sharing, shorten(totals.sharing(link, echo{})))
	}
	m.saved.Trips, m.saved.Summary.Calibration, err = fitTripModel(ctx, cases)
	return sharing, err
}

// sumTrip returns the sums along a trip from its first time, and the seconds that it really took.
func sumTrip(net *network.Network, times *timetable, trip []sample, sharing func(i int) float64) (sums routeSums, seconds float64) {
	sums.start = trip[0].when()
	for i, s := range trip {
		sums.add(net, times, s.Link, float64(s.Metres), sharing(i))
		seconds += s.Seconds
	}
	return sums, seconds
}

func (m *Model) addNotes(seen *survey) {
	const fewTrips, farFromGreenwich = 100, 22.5
	summary := &m.saved.Summary
	if summary.Calibration.Cases < fewTrips {
		summary.Notes = append(summary.Notes, fmt.Sprintf("only %d trips could calibrate arrival times, so their intervals are rough", summary.Calibration.Cases))
	}
	if summary.WeekendSamples == [hoursPerDay]int{} {
		summary.Notes = append(summary.Notes, "no sample is from a weekend, so weekends are guessed from weekdays")
	}
	if m.location == time.UTC && seen.net.HasCoordinates() && math.Abs(seen.net.Position(0).Lon) > farFromGreenwich {
		summary.Notes = append(summary.Notes, "hours and weekends follow UTC; if the times are not local ones, give the local zone with --timezone")
	}
}
