package cli

import (
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/roads"
	"github.com/habitcast/habitcast/table"
)

type linkFlags struct {
	at                 string
	quantiles, seconds []float64
	draws              int
}

func roadsLinkCommand() *cobra.Command {
	var f linkFlags
	command := newCommand(&cobra.Command{
		Use:   "link MODEL LINK...",
		Short: "Give a link's quantiles, density and CDF at a time, or random draws",
		Long: `Give a link's quantiles, density and CDF at a time, or random draws.

The table has the columns link,seconds,cdf,density, with a row for each of --quantiles, --seconds and
--draws. With none of them it has the quantiles 0.05, 0.25, 0.5, 0.75 and 0.95.`,
		Example: "  habitcast roads link city.model L17 --at 08:30 --seconds 20,60 --report link.html",
	}, readsTables|writesTable|writesReport|usesSeed, func(j *job) error { return j.describeLinks(f) })
	flags := command.Flags()
	flags.StringVar(&f.at, "at", "", atHelp+" (default: the busiest hour)")
	flags.Float64SliceVar(&f.quantiles, "quantiles", nil, "give the seconds that suffice with these `CHANCES`")
	flags.Float64SliceVar(&f.seconds, "seconds", nil, "give the CDF and density at these `SECONDS`")
	flags.IntVar(&f.draws, "draws", 0, "draw `N` random times")
	return command
}

func (j *job) describeLinks(f linkFlags) error {
	const mostDraws = 10_000_000
	switch err := (roads.EtaOptions{Quantiles: f.quantiles}).Check(); {
	case err != nil:
		return usageError{err}
	case f.draws < 0 || f.draws > mostDraws/len(j.args["LINK"]):
		return usagef("ask for 1 to %d draws in all", mostDraws)
	case slices.ContainsFunc(f.seconds, func(seconds float64) bool { return math.IsNaN(0 * seconds) }):
		return usagef("--seconds must be finite numbers")
	case f.quantiles == nil && f.seconds == nil && f.draws == 0:
		f.quantiles = []float64{0.05, 0.25, 0.5, 0.75, 0.95}
	}
	model, err := j.roadsModel()
	if err != nil {
		return err
	}
	view, err := roadsView{j.args["LINK"], f.at}.of(j, model)
	if err != nil {
		return err
	}
	var ids []string
	var seconds, cdfs, densities []float64
	random := rand.New(rand.NewPCG(j.seed, 0))
	for _, link := range view.Links {
		d, first := model.Link(link, view.At), len(seconds)
		for _, chance := range f.quantiles {
			seconds = append(seconds, d.Quantile(chance))
		}
		seconds = append(seconds, f.seconds...)
		for range f.draws {
			seconds = append(seconds, d.Draw(random))
		}
		for _, value := range seconds[first:] {
			ids, cdfs, densities = append(ids, model.Network().ID(link)), append(cdfs, d.CDF(value)), append(densities, d.Density(value))
		}
	}
	rows := table.New(table.Texts("link", ids), table.Numbers("seconds", seconds), table.Numbers("cdf", cdfs), table.Numbers("density", densities))
	return j.emit(result{table: rows, notes: busiestNote(f.at, view.At), report: j.modelReport(model, j.arg("MODEL"), view)})
}

func busiestNote(flag string, at time.Time) []string {
	if flag != "" {
		return nil
	}
	return []string{"this is for " + at.Format("Monday 15:04") + ", the busiest hour; choose another with --at"}
}

func roadsSpecialCommand() *cobra.Command {
	var at string
	var top, least int
	command := newCommand(&cobra.Command{
		Use:   "special MODEL",
		Short: "List the links whose times have several modes or a heavy tail",
		Long: `List the links whose times have several modes or a heavy tail, as link,divergence,samples.

The divergence is that of Cauchy and Schwarz, from a single distribution with the same two moments.`,
	}, readsTables|writesTable|usesThreads, func(j *job) error { return j.listSpecialLinks(at, top, least) })
	command.Flags().StringVar(&at, "at", "", atHelp+" (default: the busiest hour)")
	command.Flags().IntVar(&top, "top", 20, "list `N` links, or with 0 all")
	command.Flags().IntVar(&least, "min-samples", 10, "leave out links with fewer than `N` samples")
	return command
}

func (j *job) listSpecialLinks(at string, top, least int) error {
	model, err := j.roadsModel()
	if err != nil {
		return err
	}
	when, err := j.timeOfWeek(model, at)
	if err != nil {
		return err
	}
	ranked, err := model.SpecialLinks(j.ctx, when, least)
	if err != nil {
		return err
	}
	if top > 0 {
		ranked = ranked[:min(top, len(ranked))]
	}
	ids, divergences, counts := make([]string, len(ranked)), make([]float64, len(ranked)), make([]int, len(ranked))
	for i, special := range ranked {
		ids[i], divergences[i], counts[i] = model.Network().ID(special.Link), special.Divergence, model.SampleCount(special.Link)
	}
	return j.emit(result{table: table.New(table.Texts("link", ids), table.Numbers("divergence", divergences), table.Wholes("samples", counts)), notes: busiestNote(at, when)})
}

type exportFlags struct {
	output, format string
	at             []string
	options        roads.ExportOptions
}

func roadsExportCommand() *cobra.Command {
	var f exportFlags
	command := newCommand(&cobra.Command{
		Use:   "export MODEL",
		Short: "Write each link's quantiles and reliability as a table, GeoJSON or speeds for OSRM",
		Long: `Write each link's quantiles and reliability as a table, GeoJSON or speeds for OSRM.

A table has a row for each link and time, by default every hour of a weekday and of a weekend:
link,day,time,samples,free_flow,mean,p5,p50,p80,p95,speed_kmh,planning_time_index,buffer_index,p80_p50_ratio.
GeoJSON has a line for each such row, by default at the busiest hour.
The format osrm is a file for --segment-speed-file, for one time and one quantile (default: 0.5).`,
		Example: `  habitcast roads export city.model --observed -o links.parquet
  habitcast roads export city.model --at 08:30 -o morning.geojson
  habitcast roads export city.model --at 08:30 --format osrm --quantile 0.8 -o speeds.csv`,
	}, readsTables|usesThreads, func(j *job) error { return j.exportRoads(f) })
	addGeoOutput(command, &f.output)
	flags := command.Flags()
	flags.StringVar(&f.format, "format", "", "the `FORMAT`: table, geojson or osrm (default: by the extension of -o)")
	flags.StringArrayVar(&f.at, "at", nil, atHelp+" (repeatable)")
	flags.Float64SliceVar(&f.options.Quantiles, "quantile", nil, "add the quantiles of these `CHANCES`")
	flags.BoolVar(&f.options.ObservedOnly, "observed", false, "leave out links without samples")
	return command
}

func (f *exportFlags) check() error {
	if f.format == "" {
		if f.format = "table"; isGeoJSON(f.output) {
			f.format = "geojson"
		}
	}
	switch {
	case !slices.Contains([]string{"table", "geojson", "osrm"}, f.format):
		return errors.New("--format is table, geojson or osrm")
	case f.format == "osrm" && (len(f.at) > 1 || len(f.options.Quantiles) > 1):
		return errors.New("a file for OSRM holds one time and one quantile")
	case f.format != "table" && f.at == nil:
		f.at = []string{""}
	}
	return roads.EtaOptions{Quantiles: f.options.Quantiles}.Check()
}

func (j *job) exportRoads(f exportFlags) error {
	if err := f.check(); err != nil {
		return usageError{err}
	}
	if err := j.takeOutput(f.output, f.format == "table"); err != nil {
		return err
	}
	model, err := j.roadsModel()
	if err != nil {
		return err
	}
	for _, text := range f.at {
		at, err := j.timeOfWeek(model, text)
		if err != nil {
			return err
		}
		j.note(busiestNote(text, at)...)
		f.options.Times = append(f.options.Times, at)
	}
	if f.format == "osrm" {
		chance := append(f.options.Quantiles, 0.5)[0]
		return j.writeOutput(func(w io.Writer) error {
			return model.WriteOSRM(j.ctx, w, f.options.Times[0], chance, f.options.ObservedOnly)
		})
	}
	rows, err := model.Export(j.ctx, f.options)
	switch {
	case err != nil:
		return err
	case f.format == "geojson":
		return j.writeOutput(func(w io.Writer) error { return model.WriteLinksGeoJSON(j.ctx, w, rows) })
	}
	return j.emit(result{table: rows})
}

// writeOutput writes to -o, or without one to the standard output.
func (j *job) writeOutput(write func(io.Writer) error) error {
	if j.output == "" || j.output == "-" {
		return write(j.stdout())
	}
	return j.writeFile(j.output, write)
}
