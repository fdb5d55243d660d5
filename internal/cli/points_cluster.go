package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/internal/report"
	"github.com/habitcast/habitcast/internal/report/pointspage"
	"github.com/habitcast/habitcast/points"
	"github.com/habitcast/habitcast/table"
)

func pointsClusterCommand() *cobra.Command {
	var options points.ClusterOptions
	var output string
	var keep []string
	command := newCommand(&cobra.Command{
		Use:   "cluster FILE",
		Short: "Group the rows of a numeric table, without being told how many groups there are",
		Long: `Group the rows of a numeric table or .npy array, and print row,cluster,probability.

The number of clusters and their shape are chosen by the evidence. Columns may be in any units, and
those with a long tail are put on a log scale. Text, id, label and constant columns are ignored, with a
note; --keep copies an id to the table. Clusters are numbered from the largest.`,
		Example: `  habitcast points cluster shoppers.csv --keep shopper --report clusters.html
  habitcast points cluster shoppers.csv --clusters 4 -o segments.model > segments.csv
  habitcast points score segments.model newcomers.csv`,
	}, readsTables|printsJSON|writesReport|usesSeed|usesThreads, func(j *job) error {
		if err := options.Check(); err != nil {
			return usageError{err}
		}
		if err := j.writeTableOrModel(output); err != nil {
			return err
		}
		r, err := j.clusterPoints(j.arg("FILE"), options, keep)
		if err != nil {
			return err
		}
		return j.emit(r)
	})
	flags := command.Flags()
	flags.StringVarP(&output, "output", "o", "", "write the table to `FILE` if it ends in .csv, .tsv, .jsonl, .parquet or .xlsx; under any other name, save the clusters for score")
	addSelectionFlags(command, &options.Selection)
	addKeepFlag(command, &keep)
	flags.BoolVar(&options.Linear, "linear", false, "never put a long-tailed column on a log scale")
	flags.IntVar(&options.Clusters, "clusters", 0, "make `N` clusters (default: as the evidence says)")
	flags.StringVar((*string)(&options.Shape), "shape", "", "the `SHAPE` of the clusters: spherical, diagonal or full (default: as the evidence says)")
	flags.StringVar((*string)(&options.Method), "method", string(points.Search), "stop at `STEP`: exemplars (a certified optimum), refit or search")
	flags.Float64Var(&options.Bandwidth, "bandwidth", 0, "give every exemplar kernel the standard deviation `WIDTH`, in the columns' units (default: from its neighbours)")
	flags.IntVar(&options.RoughClusters, "rough-clusters", 0, "take a kernel's width from the nearest 1/`N` of the rows (default 30)")
	flags.Float64Var(&options.Tempering, "tempering", 0, "raise the kernels to the power `BETA`, at most 1; lower leaves fewer exemplars (default: by the number of columns)")
	return command
}

// writeTableOrModel lets the extension of path decide what -o writes.
func (j *job) writeTableOrModel(path string) error {
	j.output = path
	if _, _, err := table.FormatOf(path); path == "" || path == "-" || (err == nil && filepath.Ext(path) != "") {
		j.groups |= writesTable
	} else {
		j.groups |= writesModel
	}
	return j.checkOutputs()
}

func (j *job) clusterPoints(path string, options points.ClusterOptions, keep []string) (result, error) {
	t, selection, notes, err := j.readSelection(path, options.Selection, nil)
	if err != nil {
		return result{}, err
	}
	kept, err := t.kept(keep)
	if err != nil {
		return result{}, err
	}
	options.Selection, options.Seed = selection, j.seed
	found, err := points.Cluster(j.ctx, t.data, options)
	if err != nil {
		return result{}, t.blame(err)
	}
	summary := found.Model.Summary()
	page := pointspage.Input{Source: filepath.Base(t.rest.Source), Data: t.data, Clustering: found, Notes: notes}
	summary.Notes = slices.Concat([]string{}, notes, summary.Notes)
	var hints []string
	if id := t.idColumn(kept, summary.Columns, options.Selection); id != nil {
		if page.RowName, page.NameColumn = id.Text, id.Name; kept == nil {
			hints = []string{fmt.Sprintf("to have the column %s in the table, add --keep %[1]s", id.Name)}
		}
	}
	outcome := fmt.Sprintf("found %s (%s) in %s and %s", report.Counted(len(summary.Sizes), "cluster"), summary.Shape,
		report.Counted(summary.Rows, "row"), report.Counted(len(summary.Columns), "column"))
	return result{
		table: withKept(found.Table(), kept),
		summary: struct {
			Clusters int `json:"clusters"`
			points.Summary
			Guarantee string           `json:"guarantee"`
			Profiles  []points.Profile `json:"profiles"`
		}{len(summary.Sizes), summary, summary.Guarantee(), found.Profiles},
		notes:  slices.Concat(summary.Notes, hints, []string{outcome, summary.Guarantee()}),
		model:  found.Model.Save,
		report: func(w io.Writer) error { return pointspage.New(page).Write(w) },
	}, nil
}

// idColumn returns the column that names the rows, if any: one that is kept, one of text, or a first one
// that the fit left out by itself although it varies.
func (t pointsTable) idColumn(kept []table.Column, clustered []string, selection points.Selection) *table.Column {
	if names := slices.Concat(kept, t.rest.Columns); len(names) > 0 {
		return &names[0]
	}
	first := t.data.Names[0]
	if named(clustered, first) || named(selection.Ignore, first) || selection.Use != nil {
		return nil
	}
	if column := dataColumn(t.data, 0); slices.Min(column.Numbers) < slices.Max(column.Numbers) {
		return &column
	}
	return nil
}

// describeClusters is for inspect. It leaves out the long lists of evidence.
func describeClusters(model *points.Model) any {
	summary := model.Summary()
	summary.Shapes, summary.Counts, summary.EvidenceRows = nil, nil, 0
	return struct {
		points.Summary
		Guarantee string `json:"guarantee"`
	}{summary, summary.Guarantee()}
}
