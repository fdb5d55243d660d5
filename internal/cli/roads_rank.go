package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/table"
)

// rankingFlags are those of the commands that list the most notable of something at a time.
type rankingFlags struct {
	at                string
	top, leastSamples int
}

func (f *rankingFlags) add(command *cobra.Command) {
	command.Flags().StringVar(&f.at, "at", "", atHelp+" (default: the hour with most samples)")
	command.Flags().IntVar(&f.top, "top", 20, "list the first `N`, or with 0 all")
}

func firstOf[T any](ranked []T, top int) []T {
	if top > 0 {
		return ranked[:min(top, len(ranked))]
	}
	return ranked
}

func roadsUnreliableCommand() *cobra.Command {
	var f rankingFlags
	command := newCommand(&cobra.Command{
		Use:   "unreliable MODEL",
		Short: "List the streets whose times are hardest to predict",
		Long: `List the streets whose times are hardest to predict, from the highest buffer index: (p95 − mean) / mean.

A street is one direction from a junction to the next, of 50 m or more. The table has the columns
name,heading,lon,lat,length_m,samples,mean,p50,p95,buffer_index,links, with times in seconds. Names are
those of OpenStreetMap, or of the network's column name.`,
		Example: "  habitcast roads unreliable city.model --at 17:30",
	}, readsTables|writesTable|usesThreads, func(j *job) error { return j.listUnreliableStreets(f) })
	f.add(command)
	command.Flags().IntVar(&f.leastSamples, "min-samples", 0, "leave out streets with fewer than `N` samples (default: the quietest, which together have a tenth of the samples)")
	return command
}

func (j *job) listUnreliableStreets(f rankingFlags) error {
	model, at, err := j.roadsModelAt(f.at)
	if err != nil {
		return err
	}
	ranked, err := model.UnreliableStreets(j.ctx, at, f.leastSamples)
	if err != nil {
		return err
	}
	if len(ranked) == 0 {
		return errors.New("no street of 50 m or more has enough samples; lower --min-samples, or list every link with roads export")
	}
	return j.emit(result{table: j.narrowed(model.StreetTable(firstOf(ranked, f.top))), notes: busiestNote(f.at, at)})
}

func roadsSpecialCommand() *cobra.Command {
	var f rankingFlags
	command := newCommand(&cobra.Command{
		Use:   "special MODEL",
		Short: "List the links whose times have several modes or a heavy tail",
		Long: `List the links whose times have several modes or a heavy tail, as link,divergence,samples.

The divergence is that of Cauchy and Schwarz, from a single distribution with the same two moments.`,
	}, readsTables|writesTable|usesThreads, func(j *job) error { return j.listSpecialLinks(f) })
	f.add(command)
	command.Flags().IntVar(&f.leastSamples, "min-samples", 10, "leave out links with fewer than `N` samples")
	return command
}

func (j *job) listSpecialLinks(f rankingFlags) error {
	model, at, err := j.roadsModelAt(f.at)
	if err != nil {
		return err
	}
	ranked, err := model.SpecialLinks(j.ctx, at, f.leastSamples)
	if err != nil {
		return err
	}
	ranked = firstOf(ranked, f.top)
	ids, divergences, counts := make([]string, len(ranked)), make([]float64, len(ranked)), make([]int, len(ranked))
	for i, special := range ranked {
		ids[i], divergences[i], counts[i] = model.Network().ID(special.Link), special.Divergence, model.SampleCount(special.Link)
	}
	return j.emit(result{table: table.New(table.Texts("link", ids), table.Numbers("divergence", divergences), table.Wholes("samples", counts)), notes: busiestNote(f.at, at)})
}
