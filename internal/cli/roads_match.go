package cli

import (
	"context"
	"math"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/internal/cluster"
	"github.com/habitcast/habitcast/roads/match"
	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/roads/osm"
	"github.com/habitcast/habitcast/table"
)

func roadsMatchCommand() *cobra.Command {
	options := match.Options{Stop: match.DefaultStop}
	command := newCommand(&cobra.Command{
		Use:   "match NETWORK GPS...",
		Short: "Find the links that GPS traces drove, and the time on each",
		Long: `Find the links that GPS traces drove, and the time on each.

NETWORK is an OpenStreetMap extract (.osm.pbf, .osm or .osm.gz), or a table with the columns
link,from,to,from_lon,from_lat,to_lon,to_lat and, optionally, length_m, speed_kmh and name.
GPS is a GPX file, or a table with the columns trip,time,lon,lat. With vehicle in place of trip,
each vehicle's fixes are split into trips at stops and gaps.

The table has the columns trip,piece,link,time,seconds,length_m: every link driven, in order.
Each piece is connected, and length_m is the part driven. Notes count what was left out, and why.`,
		Example: "  habitcast roads match city.osm.pbf gps.csv -o samples.csv",
	}, readsTables|writesTable|printsJSON|usesThreads|distributes, func(j *job) error { return j.matchRoads(options) })
	flags := command.Flags()
	flags.Float64Var(&options.Noise, "noise", 0, "the standard deviation of a fix, in `METRES` (default: estimated)")
	flags.Var((*durationFlag)(&options.Stop), "stop", "the shortest standstill that counts as parked")
	flags.Var((*durationFlag)(&options.Gap), "gap", "the longest time without a fix to fill in (default: 3m, or more for sparse fixes)")
	return command
}

func (j *job) matchRoads(options match.Options) error {
	if err := options.Check(); err != nil {
		return usageError{err}
	}
	return compute(j, func() (cluster.Job[*match.Result], error) {
		net, err := j.readNetwork()
		if err != nil {
			return nil, err
		}
		gps, err := match.ReadFiles(j.ctx, j.args["GPS"], j.reading)
		if err != nil {
			return nil, err
		}
		j.note(gps.Notes...)
		return matchJob{net, gps, options}, nil
	}, func(matched *match.Result) error {
		return j.emit(result{pieces: matched.Pieces(j.ctx), summary: summarizeMatch(matched), notes: matched.Notes()})
	})
}

type matchJob struct {
	net     *network.Network
	gps     *match.GPS
	options match.Options
}

func (m matchJob) Run(ctx context.Context) (*match.Result, error) {
	return match.Match(ctx, m.net, m.gps, m.options)
}

func init() {
	cluster.Register(matchJob{})
	cluster.Register(roadsFitJob{})
}

type matchSummary struct {
	Traces       int            `json:"traces"`
	Routed       int            `json:"traces_with_route"`
	Trips        int            `json:"trips"`
	Pieces       int            `json:"pieces"`
	Rows         int            `json:"rows"`
	Noise        float64        `json:"noise_m"`
	Fixes        int            `json:"fixes"`
	Matched      int            `json:"fixes_matched"`
	FixesLeftOut map[string]int `json:"fixes_left_out"`
}

func summarizeMatch(r *match.Result) matchSummary {
	summary := matchSummary{
		Traces: r.Traces, Routed: r.Routed, Trips: r.TripCount, Noise: math.Round(r.Noise*10) / 10,
		Fixes: r.Fixes, Matched: r.Matched(), FixesLeftOut: map[string]int{},
	}
	summary.Pieces, summary.Rows = r.Size()
	for reason, omitted := range r.Omitted {
		summary.FixesLeftOut[match.Reason(reason).String()] = omitted.Fixes
	}
	return summary
}

func roadsLinksCommand() *cobra.Command {
	return newCommand(&cobra.Command{
		Use:     "links NETWORK",
		Short:   "List a network's links, with their ids, ends, lengths, speeds and names",
		Example: "  habitcast roads links city.osm.pbf -o links.csv",
	}, readsTables|writesTable, func(j *job) error {
		net, err := j.readNetwork()
		if err != nil {
			return err
		}
		return j.emit(result{table: net.Table()})
	})
}

// readNetwork reads the argument NETWORK, and shows the reader's notes.
func (j *job) readNetwork() (*network.Network, error) {
	path := j.arg("NETWORK")
	if osm.IsFile(path) {
		extract, err := osm.ReadFile(j.ctx, path)
		if err != nil {
			return nil, err
		}
		j.note(extract.Notes...)
		return extract.Network, nil
	}
	links, err := table.ReadFile(j.ctx, path, network.Schema(), j.reading)
	if err != nil {
		return nil, err
	}
	j.note(links.Notes...)
	return network.FromTable(links)
}
