package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/habitcast/habitcast/internal/simulated/city"
	"github.com/habitcast/habitcast/roads/match"
	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/roads/osm"
)

// sumoPython names the variable for an interpreter that has sumolib and rtree. By default it is
// Debian's, with the packages sumo-tools and python3-rtree.
const sumoPython = "SUMO_PYTHON"

func (b *bench) matchBesideSUMO(ctx context.Context) error {
	extract, err := osm.ReadFile(ctx, b.roadData("osm", "baltimore.osm.pbf"))
	if err != nil {
		return err
	}
	net := extract.Network
	report := newResults("Matching simulated drives in Baltimore with 10 m of noise, in fixes a second; ratios are for one thread",
		"interval", "fixes", "ours, 1 thread", "all threads", "F1", "mapTrace", "F1", "ratio", "without fillGaps", "F1", "ratio")
	for _, size := range []struct {
		every time.Duration
		trips int
	}{{time.Second, 20}, {15 * time.Second, 100}, {time.Minute, 50}} {
		drives, err := city.Drives(ctx, net, city.Options{Trips: size.trips, Seed: 1})
		if err != nil {
			return err
		}
		gps := city.Receiver{Every: size.every, Noise: 10, Seed: 1}.Record(net, drives)
		single, _, err := timeMatch(ctx, net, gps, 1)
		if err != nil {
			return err
		}
		parallel, ours, err := timeMatch(ctx, net, gps, runtime.GOMAXPROCS(0))
		if err != nil {
			return err
		}
		fixes := float64(gps.Fixes())
		row := []any{size.every, gps.Fixes(), fixes / single, fixes / parallel, city.F1(net, drives, ours)}
		// The first gap spans a minute's drive. With none, mapTrace leaves out the roads between fixes.
		for _, gap := range []float64{2000, 0} {
			peer, theirs, err := b.mapTrace(ctx, net, gps, gap)
			if err != nil {
				return fmt.Errorf("SUMO needs sumolib and rtree in /usr/bin/python3 or $%s: %w", sumoPython, err)
			}
			row = append(row, fixes/peer, city.F1(net, drives, theirs), peer/single)
		}
		report.row(row...)
	}
	return report.print()
}

func timeMatch(ctx context.Context, net *network.Network, gps *match.GPS, threads int) (seconds float64, trips []match.Trip, err error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
	seconds, err = medianSeconds(5, func() error {
		result, err := match.Match(ctx, net, gps, match.Options{})
		if err == nil {
			trips = result.Trips
		}
		return err
	})
	return seconds, trips, err
}

// mapTrace gives SUMO the same merged roads and turns that our matcher searches.
func (b *bench) mapTrace(ctx context.Context, net *network.Network, gps *match.GPS, gap float64) (seconds float64, trips []match.Trip, err error) {
	input, err := json.Marshal(sumoInput(net, gps, gap))
	if err != nil {
		return 0, nil, err
	}
	path := filepath.Join(b.work, "maptrace.json")
	script, err := b.scriptPath("maptrace.py")
	if err = errors.Join(err, os.WriteFile(path, input, 0o644)); err != nil {
		return 0, nil, err
	}
	printed, err := output(exec.CommandContext(ctx, cmp.Or(os.Getenv(sumoPython), "/usr/bin/python3"), script, path))
	if err != nil {
		return 0, nil, err
	}
	var answer struct {
		Seconds float64
		Routes  [][]network.Road
	}
	if err := json.Unmarshal(printed, &answer); err != nil {
		return 0, nil, err
	}
	for i, route := range answer.Routes {
		var piece []match.Traversal
		for _, road := range route {
			for _, link := range net.RoadLinks(road) {
				piece = append(piece, match.Traversal{Link: link})
			}
		}
		trips = append(trips, match.Trip{Trace: gps.Traces[i].ID, Pieces: [][]match.Traversal{piece}})
	}
	return answer.Seconds, trips, nil
}

func sumoInput(net *network.Network, gps *match.GPS, gap float64) map[string]any {
	origin, _ := net.Bounds()
	inMetres := func(point network.Point) [2]float64 {
		east, north := origin.Toward(point)
		return [2]float64{east, north}
	}
	edges := make([]map[string]any, net.Roads())
	for road := range network.Road(net.Roads()) {
		var line [][2]float64
		for _, link := range net.RoadLinks(road) {
			for _, point := range net.AppendShape(nil, link)[min(len(line), 1):] {
				line = append(line, inMetres(point))
			}
		}
		var next []network.Road
		for _, state := range net.Next(network.State(road)) {
			next = append(next, net.Road(state))
		}
		edges[road] = map[string]any{"line": line, "length": net.RoadLength(road), "next": next}
	}
	traces := make([][][2]float64, len(gps.Traces))
	for i, trace := range gps.Traces {
		for _, fix := range trace.Fixes {
			traces[i] = append(traces[i], inMetres(fix.Point))
		}
	}
	// The radius is three deviations of the noise.
	return map[string]any{"edges": edges, "traces": traces, "radius": 30, "gap": gap}
}
