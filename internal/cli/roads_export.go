package cli

import (
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/roads"
)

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
GeoJSON has a line for each such row, by default at the hour with most samples.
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
		at, err := j.timeOrBusiest(model, text)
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
