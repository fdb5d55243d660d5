package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/habitcast/habitcast/internal/simulated/city"
	"github.com/habitcast/habitcast/roads/match"
	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/roads/osm"
	"github.com/habitcast/habitcast/table"
)

// matchSuite measures map matching with default settings: its accuracy, and its speed beside SUMO.
func matchSuite(ctx context.Context, b *bench) error {
	if b.shared == "" {
		return errors.New("this suite needs --shared DIR")
	}
	for _, part := range []func(context.Context) error{b.matchKubicka, b.matchOnExtracts, b.matchFleets, b.matchBesideSUMO} {
		if err := part(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) roadData(parts ...string) string {
	return filepath.Join(b.shared, "data", "roads", filepath.Join(parts...))
}

func f1Text(overlap *city.Overlap) string { return fmt.Sprintf("%.4f", overlap.F1()) }

// readRoutes reads the link ids of each trip from a table with the columns trip and link.
func readRoutes(ctx context.Context, path string) (map[string][]string, error) {
	schema := table.Schema{Fields: []table.Field{{Name: "trip", Type: table.Text}, {Name: "link", Type: table.Text}}}
	rows, err := table.ReadFile(ctx, path, schema, table.Options{})
	if err != nil {
		return nil, err
	}
	routes := map[string][]string{}
	for row := range rows.Len() {
		trip := rows.Columns[0].Text(row)
		routes[trip] = append(routes[trip], rows.Columns[1].Text(row))
	}
	return routes, nil
}

func findLinks(net *network.Network, ids []string) ([]network.Link, error) {
	links := make([]network.Link, len(ids))
	for i, id := range ids {
		var found bool
		if links[i], found = net.Find(id); !found {
			return nil, fmt.Errorf("the network has no link %q", id)
		}
	}
	return links, nil
}

// track is a real trace with its own map and its true route.
type track struct {
	match.Trace
	net   *network.Network
	truth []network.Link
}

// every returns the track's first fix and each step-th after it.
func (t track) every(step int) *match.GPS {
	thinned := match.Trace{ID: t.ID}
	for i := 0; i < len(t.Fixes); i += step {
		thinned.Fixes = append(thinned.Fixes, t.Fixes[i])
	}
	return &match.GPS{Traces: []match.Trace{thinned}}
}

func (b *bench) kubickaTracks(ctx context.Context) ([]track, error) {
	gps, err := match.ReadFiles(ctx, []string{b.roadData("kubicka", "gps.csv.gz")}, table.Options{})
	if err != nil {
		return nil, err
	}
	truth, err := readRoutes(ctx, b.roadData("kubicka", "truth.csv.gz"))
	if err != nil {
		return nil, err
	}
	tracks := make([]track, len(gps.Traces))
	for i, trace := range gps.Traces {
		t := track{Trace: trace}
		if t.net, err = network.ReadFile(ctx, b.roadData("kubicka", "networks", t.ID+".csv.gz"), table.Options{}); err != nil {
			return nil, err
		}
		if t.truth, err = findLinks(t.net, truth[t.ID]); err != nil {
			return nil, err
		}
		tracks[i] = t
	}
	return tracks, nil
}

func (b *bench) matchKubicka(ctx context.Context) error {
	tracks, err := b.kubickaTracks(ctx)
	if err != nil {
		return err
	}
	// The matcher's constants were chosen on every fourth track.
	report := newResults("Map matching on Kubicka's tracks, pooled F1", "every nth fix", "all tracks", "those not used for the constants")
	for _, step := range []int{1, 15, 30, 60} {
		var all, unseen city.Overlap
		for i, t := range tracks {
			result, err := match.Match(ctx, t.net, t.every(step), match.Options{})
			if err != nil {
				return err
			}
			links := city.Links(result.Trips...)
			if all.Add(t.net, t.truth, links); i%4 != 0 {
				unseen.Add(t.net, t.truth, links)
			}
		}
		report.row(step, f1Text(&all), f1Text(&unseen))
	}
	return report.print()
}

func (b *bench) matchOnExtracts(ctx context.Context) error {
	report := newResults("F1 of `habitcast roads match` on OpenStreetMap files: 500 simulated drives, 10 m of noise, a fix every 15 s",
		"map", "links", "fast routes", "random turns")
	for _, name := range []string{"monaco.osm.pbf", "baltimore.osm.pbf", "andorra.osm.pbf", "krems.osm.gz"} {
		path := b.roadData("osm", name)
		extract, err := osm.ReadFile(ctx, path)
		if err != nil {
			return err
		}
		row := []any{name, extract.Network.Links()}
		for _, wander := range []bool{false, true} {
			overlap, err := b.matchDrives(ctx, path, extract.Network, city.Options{Trips: 500, Wander: wander, Seed: 1})
			if err != nil {
				return err
			}
			row = append(row, f1Text(overlap))
		}
		report.row(row...)
	}
	return report.print()
}

// matchDrives scores the command, from files to a file.
func (b *bench) matchDrives(ctx context.Context, path string, net *network.Network, options city.Options) (*city.Overlap, error) {
	drives, err := city.Drives(ctx, net, options)
	if err != nil {
		return nil, err
	}
	fixes, samples := filepath.Join(b.work, "fixes.csv"), filepath.Join(b.work, "matched.csv")
	gps := city.Receiver{Every: 15 * time.Second, Noise: 10, Seed: 1}.Record(net, drives)
	if err := gps.Table().WriteFile(ctx, fixes); err != nil {
		return nil, err
	}
	if _, err := b.habitcast(ctx, "roads", "match", path, fixes, "-o", samples); err != nil {
		return nil, err
	}
	routes, err := readRoutes(ctx, samples)
	if err != nil {
		return nil, err
	}
	overlap := &city.Overlap{}
	for _, truth := range city.Trips(drives) {
		links, err := findLinks(net, routes[truth.ID])
		if err != nil {
			return nil, err
		}
		overlap.Add(net, city.Links(truth), links)
	}
	return overlap, nil
}

func (b *bench) matchFleets(ctx context.Context) error {
	report := newResults("`habitcast roads match` on real fleets, with reading and writing",
		"data", "trips", "with a route", "fixes", "matched", "seconds", "fixes/s", "peak MB")
	for _, fleet := range [][2]string{{"chicago", "gps.csv.gz"}, {"sanfrancisco", "gps-2008-05-19.csv.gz"}} {
		samples := filepath.Join(b.work, "matched.csv")
		used, err := b.habitcast(ctx, "roads", "match", b.roadData(fleet[0], "network.csv.gz"), b.roadData(fleet[:]...), "--json", "-o", samples)
		if err != nil {
			return err
		}
		var summary struct {
			Traces, Fixes int
			Routed        float64 `json:"traces_with_route"`
			Matched       float64 `json:"fixes_matched"`
		}
		if err := errors.Join(json.Unmarshal(used.Output, &summary), os.Remove(samples)); err != nil {
			return err
		}
		report.row(fleet[0], summary.Traces, summary.Routed/float64(summary.Traces), summary.Fixes, summary.Matched/float64(summary.Fixes),
			used.Seconds, float64(summary.Fixes)/used.Seconds, used.PeakBytes>>20)
	}
	return report.print()
}
