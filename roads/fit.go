package roads

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/habitcast/habitcast/internal/shard"
)

// Fit learns the distributions of all links of the samples' network, and how whole trips vary.
func Fit(ctx context.Context, samples *Samples, options Options) (*Model, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	if samples.rows == 0 {
		return nil, errors.New("there are no samples to fit")
	}
	if options.withDefaults().Method == Pooled {
		defer shard.Cool(ctx)()
	}
	seen, err := samples.survey(ctx)
	if err != nil {
		return nil, err
	}
	m := &Model{net: seen.net, location: samples.first.Location()}
	m.saved = saved{Network: seen.net.Spec(), Zone: zoneOf(m.location, samples.last), Samples: seen.perLink, Summary: summaryOf(samples, seen, options)}
	plan, err := m.fitLinks(ctx, samples, seen)
	if err != nil {
		return nil, err
	}
	sharing, err := m.fitTrips(ctx, plan)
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

func (m *Model) fitLinks(ctx context.Context, samples *Samples, seen *survey) (rehearsal, error) {
	summary := &m.saved.Summary
	if summary.Method == Pooled {
		work, ending, err := fitPooled(ctx, samples, seen)
		m.saved.Pooled, m.links, summary.Shrinkage = work.all, work.all, &ending
		return rehearsal{work.folds, work.without}, err
	}
	work, err := newHourlyFit(ctx, samples, seen, newLinkGraph(m.net), summary.Options)
	if err != nil {
		return rehearsal{}, err
	}
	final, rehearsed, err := work.run(ctx, true)
	if err != nil {
		return rehearsal{}, err
	}
	m.saved.Dissertation, m.links, summary.Hours, summary.Chosen = final, final, final.Hours, final.chosen()
	if rehearsed == nil {
		return rehearsal{}, nil
	}
	// These are some of the validation trips, which the rehearsed estimator has not seen.
	every := validationFold.Every * max(1, samples.trips/validationFold.Every/calibrationTrips)
	trips, err := samples.heldOut(ctx, fold{validationFold.Index, every})
	lend := func(_ context.Context, _ shard.Set[tripShard], use func(estimator) error) error {
		return use(rehearsed)
	}
	return rehearsal{[]shard.Set[tripShard]{trips}, lend}, err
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
