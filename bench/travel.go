package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/habitcast/habitcast/internal/simulated/city"
	"github.com/habitcast/habitcast/mixture"
	"github.com/habitcast/habitcast/roads"
	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

// fleet is a real data set of trips. Those with GPS are matched first.
type fleet struct{ name, network, gps, zone string }

var (
	quebec       = fleet{"quebec", "links.csv.gz", "", "UTC"}
	chicago      = fleet{"chicago", "network.csv.gz", "gps.csv.gz", "America/Chicago"}
	sanFrancisco = fleet{"sanfrancisco", "network.csv.gz", "gps-2008-05-19.csv.gz", "America/Los_Angeles"}
)

// samplesPath matches the fleet's GPS, unless the work folder has the result.
func (b *bench) samplesPath(ctx context.Context, f fleet) (string, error) {
	if b.shared == "" {
		return "", errors.New("this suite needs --shared DIR")
	}
	if f.gps == "" {
		return b.roadData(f.name, "samples.csv.gz"), nil
	}
	path := filepath.Join(b.work, f.name+"-samples.csv")
	_, err := os.Stat(path)
	if err != nil {
		_, err = b.habitcast(ctx, "roads", "match", b.roadData(f.name, f.network), b.roadData(f.name, f.gps), "--timezone", f.zone, "-o", path)
	}
	return path, err
}

func (b *bench) fleetSamples(ctx context.Context, f fleet) (*roads.Samples, error) {
	path, err := b.samplesPath(ctx, f)
	if err != nil {
		return nil, err
	}
	net, err := network.ReadFile(ctx, b.roadData(f.name, f.network), table.Options{})
	if err != nil {
		return nil, err
	}
	location, err := time.LoadLocation(f.zone)
	if err != nil {
		return nil, err
	}
	rows, err := table.ReadFile(ctx, path, roads.SampleSchema(), table.Options{Location: location})
	if err != nil {
		return nil, err
	}
	return roads.NewSamples(ctx, net, rows)
}

// linkDensitySuite scores every method on every fifth trip.
func linkDensitySuite(ctx context.Context, b *bench) error {
	for _, f := range []fleet{chicago, quebec} {
		samples, err := b.fleetSamples(ctx, f)
		if err != nil {
			return err
		}
		training, test := samples.Split()
		e, err := roads.Evaluate(ctx, training, test)
		if err != nil {
			return err
		}
		report := newResults(fmt.Sprintf("Held-out log density of the relative time, %s: %d trips", f.name, e.TestTrips), "method", "Type 1", "Type 2")
		for _, m := range e.Methods {
			report.row(m.Method, fmt.Sprintf("%.3f", m.Type1), fmt.Sprintf("%.3f", m.Type2))
		}
		if err := report.print(); err != nil {
			return err
		}
	}
	return nil
}

// importanceSuite times the link importances of an hour to a gap of 1e-4, by the default solver and by EM.
func importanceSuite(ctx context.Context, b *bench) error {
	samples, err := b.fleetSamples(ctx, quebec)
	if err != nil {
		return err
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // A fit gives each hour one thread.
	report := newResults("Link importances on Quebec to a gap of 1e-4, on one thread", "hour", "type", "rows", "columns", "cells", "seconds", "EM seconds", "EM steps", "ratio")
	for _, hour := range []int{7, 12} {
		for _, objective := range []roads.Objective{roads.Type1, roads.Type2} {
			problem, err := roads.ImportanceProblem(ctx, samples, time.Date(2014, time.May, 7, hour, 30, 0, 0, time.UTC), roads.Options{Objective: objective})
			if err != nil {
				return err
			}
			seconds, _, err := timeSolver(ctx, problem, mixture.Sweeps, 3)
			if err != nil {
				return err
			}
			emSeconds, steps, err := timeSolver(ctx, problem, mixture.EM, 1)
			if err != nil {
				return err
			}
			cells := problem.Likelihoods.(mixture.Sparse)
			report.row(hour, objective, len(cells.Starts)-1, cells.Columns, len(cells.Values), seconds, emSeconds, steps, emSeconds/seconds)
		}
	}
	return report.print()
}

func timeSolver(ctx context.Context, problem mixture.Problem, method mixture.Method, runs int) (seconds float64, steps int, err error) {
	problem.Options.Method, problem.Options.Tolerance = method, 1e-4
	seconds, err = medianSeconds(runs, func() error {
		result, err := mixture.Solve(ctx, problem.Likelihoods, problem.Options)
		if steps = result.Iterations; err == nil && result.Stop != mixture.Converged {
			err = fmt.Errorf("%v stopped at a gap of %g: %v", method, result.Gap, result.Stop)
		}
		return err
	})
	return seconds, steps, err
}

// arrivalSuite scores arrival times on every fifth trip, beside LightGBM.
func arrivalSuite(ctx context.Context, b *bench) error {
	report := newResults("Arrival times of held-out trips", "data", "trips", "count", "in 50%", "in 80%", "in 90%", "in 90% if independent",
		"mean error s", "LightGBM's", "pinball s", "LightGBM's")
	for _, f := range []fleet{chicago, quebec, sanFrancisco} {
		samples, err := b.fleetSamples(ctx, f)
		if err != nil {
			return err
		}
		training, test := samples.Split()
		e, err := roads.Evaluate(ctx, training, test, string(roads.Pooled))
		if err != nil {
			return err
		}
		peer, err := b.lightGBM(ctx, f)
		if err != nil {
			return err
		}
		for _, s := range e.Arrivals {
			if peer[s.Group].Trips != s.Trips {
				return fmt.Errorf("%s: LightGBM was tested on %d trips, and habitcast on %d", f.name, peer[s.Group].Trips, s.Trips)
			}
			report.row(f.name, s.Group, s.Trips, s.Interval(0.5).Covered, s.Interval(0.8).Covered, s.Interval(0.9).Covered, s.Interval(0.9).Independent,
				s.MedianError, peer[s.Group].Error, s.Pinball, peer[s.Group].Pinball)
		}
	}
	return report.print()
}

type peerArrivals struct {
	Trips          int
	Error, Pinball float64
}

func (b *bench) lightGBM(ctx context.Context, f fleet) (scores map[string]peerArrivals, err error) {
	path, err := b.samplesPath(ctx, f)
	if err != nil {
		return nil, err
	}
	printed, err := b.script(ctx, "travel_peer.py", b.roadData(f.name, f.network), path)
	if err == nil {
		err = json.Unmarshal(printed, &scores)
	}
	return scores, err
}

// travelSizeSuite fits a simulated city of the dissertation's size, and one of a tenth of it.
func travelSizeSuite(ctx context.Context, b *bench) error {
	report := newResults("`habitcast roads fit` on simulated cities, with reading and writing",
		"links", "samples", "links with samples", "seconds", "peak MB", "model MB", "load seconds", "3 km mean query ms", "3 km p95 query ms", "Dijkstra of all ms")
	for _, size := range []struct{ blocks, trips int }{{321, 5858}, {1015, 58584}} {
		links, samples, model := filepath.Join(b.work, "city.csv"), filepath.Join(b.work, "city-samples.csv"), filepath.Join(b.work, "city.model")
		if err := writeCity(ctx, size.blocks, size.trips, links, samples); err != nil {
			return err
		}
		used, err := b.habitcast(ctx, "roads", "fit", links, samples, "-o", model)
		if err != nil {
			return err
		}
		queries, err := timeLocalQueries(ctx, model)
		if err != nil {
			return err
		}
		s := queries.summary
		report.row(s.Links, s.Samples, s.ObservedLinks, used.Seconds, used.PeakBytes>>20, queries.bytes>>20, queries.load, 1e3*queries.mean, 1e3*queries.quantile, 1e3*queries.sweep)
		if err := errors.Join(os.Remove(links), os.Remove(samples), os.Remove(model)); err != nil {
			return err
		}
	}
	return report.print()
}

func writeCity(ctx context.Context, blocks, trips int, links, samples string) error {
	const metres = 6900 // about 53 links, as in the dissertation
	net, err := city.Streets(blocks, 1)
	if err != nil {
		return err
	}
	drives, err := city.Drives(ctx, net, city.Options{Trips: trips, Metres: metres, Wander: true, Seed: 1})
	if err != nil {
		return err
	}
	return errors.Join(net.Table().WriteFile(ctx, links), city.Samples(net, drives).WriteFile(ctx, samples))
}
