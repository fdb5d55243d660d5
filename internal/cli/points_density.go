package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/internal/modelfile"
	"github.com/habitcast/habitcast/internal/report"
	"github.com/habitcast/habitcast/points"
	"github.com/habitcast/habitcast/table"
)

func pointsFitCommand() *cobra.Command {
	var options points.DensityOptions
	command := newCommand(&cobra.Command{
		Use:   "fit FILE -o MODEL",
		Short: "Estimate the density of a numeric table, or of some columns given others",
		Long: `Estimate the density of a numeric table or .npy array, for score and sample.

Mixtures and kernel estimates of many bandwidths are blended with the weights that best predict
held-out rows, and the blend is printed. With --given, the density is that of the other columns.`,
		Example: `  habitcast points fit readings.csv -o readings.model
  habitcast points fit houses.csv --given area,age --use price -o price.model`,
	}, readsTables|writesModel|printsJSON|usesSeed|usesThreads, func(j *job) error {
		t, selection, notes, err := j.readSelection(j.arg("FILE"), options.Selection, options.Given)
		if err != nil {
			return err
		}
		density, err := points.Fit(j.ctx, t.data, points.DensityOptions{Selection: selection, Given: options.Given, Seed: j.seed})
		if err != nil {
			return t.blame(err)
		}
		summary := density.Summary()
		summary.Notes = slices.Concat([]string{}, notes, summary.Notes)
		var names []string
		var weights, alone []float64
		for _, e := range summary.Estimates {
			names, weights, alone = append(names, e.Name), append(weights, e.Weight), append(alone, e.LogDensity)
		}
		outcome := fmt.Sprintf("the blend's mean log density on held-out rows is %.3f, over %s", summary.LogDensity, report.Counted(len(summary.Columns), "column"))
		return j.emit(result{
			table:   table.New(table.Texts("estimate", names), table.Numbers("weight", weights), table.Numbers("held_out_log_density", alone)),
			summary: summary, notes: slices.Concat(summary.Notes, []string{outcome}), model: density.Save,
		})
	})
	command.Flags().StringSliceVar(&options.Given, "given", nil, "condition on these `COLUMNS`")
	addSelectionFlags(command, &options.Selection)
	return command
}

// pointsModel holds clusters or a density.
type pointsModel struct {
	clusters *points.Model
	density  *points.Density
}

func loadPointsModel(r io.Reader) (model pointsModel, err error) {
	var header bytes.Buffer
	info, err := modelfile.ReadInfo(io.TeeReader(r, &header))
	switch whole := io.MultiReader(&header, r); {
	case err != nil:
	case info.Kind == points.ClustersKind:
		model.clusters, err = points.Load(whole)
	default:
		model.density, err = points.LoadDensity(whole)
	}
	return model, err
}

func (m pointsModel) reads(column string) bool {
	if m.clusters != nil {
		return named(m.clusters.Summary().Columns, column)
	}
	return named(m.density.Summary().Columns, column) || named(m.density.Summary().Given, column)
}

func pointsScoreCommand() *cobra.Command {
	var percents []float64
	var keep []string
	command := newCommand(&cobra.Command{
		Use:   "score MODEL FILE",
		Short: "Give each row its log density, its cluster, or its conditional mean and quantiles",
		Long: `Score the rows of a table, whose columns are found by name.

  saved clusters         row,cluster,probability,log_density
  a density              row,log_density
  a conditional density  row,log_density,mean,p5,p25,p50,p75,p95

A low log density marks an unusual row. A conditional density needs only the given columns; without
the others, log_density is empty. If it is of several columns, each has its own, as in price_mean.`,
		Example: "  habitcast points score segments.model newcomers.csv --keep shopper",
	}, readsTables|writesTable|printsJSON|usesThreads, func(j *job) error {
		if slices.ContainsFunc(percents, func(percent float64) bool { return !(percent > 0 && percent < 100) }) {
			return usagef("--percentiles must lie between 0 and 100")
		}
		model, err := loadModel(j, j.arg("MODEL"), loadPointsModel)
		if err != nil {
			return err
		}
		t, err := j.readPoints(j.arg("FILE"), model.reads)
		if err != nil {
			return err
		}
		kept, err := t.kept(keep)
		if err != nil {
			return err
		}
		scores, err := j.scorePoints(model, t.data, percents)
		if err != nil {
			return t.blame(err)
		}
		summary := summarizeScores(scores.Column("log_density").Numbers)
		return j.emit(result{table: withKept(scores, kept), summary: summary, notes: slices.Concat(t.rest.Notes, scores.Notes)})
	})
	command.Flags().Float64SliceVar(&percents, "percentiles", nil, "the `PERCENTS` to give for a conditional density")
	command.Flags().Lookup("percentiles").DefValue = "5,25,50,75,95"
	addKeepFlag(command, &keep)
	return command
}

func (j *job) scorePoints(model pointsModel, data points.Data, percents []float64) (*table.Table, error) {
	if model.clusters != nil {
		return model.clusters.ScoreTable(j.ctx, data)
	}
	return model.density.ScoreTable(j.ctx, data, percents...)
}

type scoreSummary struct {
	Rows       int      `json:"rows"`
	ScoredRows int      `json:"scored_rows"`
	Mean       *float64 `json:"mean_log_density"`
}

func summarizeScores(logs []float64) scoreSummary {
	summary, mean := scoreSummary{Rows: len(logs)}, 0.0
	for _, value := range logs {
		if !math.IsNaN(value) {
			summary.ScoredRows++
			mean += (value - mean) / float64(summary.ScoredRows)
			summary.Mean = &mean
		}
	}
	return summary
}

func pointsSampleCommand() *cobra.Command {
	var count int
	command := newCommand(&cobra.Command{
		Use:   "sample MODEL [FILE]",
		Short: "Draw simulated rows from a density",
		Long: `Draw simulated rows from a density, or from saved clusters.

A conditional density needs FILE, with the given columns, and draws the others for each of its rows.`,
		Example: "  habitcast points sample readings.model -n 10000 -o simulated.csv",
	}, readsTables|writesTable|usesSeed|usesThreads, func(j *job) error {
		if j.command.Flags().Changed("count") && count < 1 {
			return usagef("--count must be at least 1")
		}
		model, err := loadModel(j, j.arg("MODEL"), loadPointsModel)
		if err != nil {
			return err
		}
		if model.clusters != nil {
			model.density = model.clusters.Density()
		}
		switch conditional := len(model.density.Summary().Given) > 0; {
		case conditional && j.arg("FILE") == "":
			return usagef("this density is conditional; add a FILE with %s", report.List(model.density.Summary().Given))
		case conditional:
			return j.sampleGiven(model, max(count, 1))
		case j.arg("FILE") != "":
			return usagef("this density has no given columns; leave out FILE")
		}
		const defaultRows = 1000
		drawn, err := model.density.Sample(j.ctx, cmp.Or(count, defaultRows), j.seed)
		if err != nil {
			return err
		}
		return j.emit(result{table: table.New(dataColumns(drawn)...)})
	})
	command.Flags().IntVarP(&count, "count", "n", 0, "draw `N` rows (default 1000), or N for each row of FILE (default 1)")
	return command
}

func (j *job) sampleGiven(model pointsModel, draws int) error {
	t, err := j.readPoints(j.arg("FILE"), model.reads)
	if err != nil {
		return err
	}
	drawn, err := model.density.SampleGiven(j.ctx, t.data, draws, j.seed)
	if err != nil {
		return t.blame(err)
	}
	return j.emit(result{table: table.New(slices.Insert(dataColumns(drawn), 0, rowNumbers(t.data.Rows(), draws))...), notes: t.rest.Notes})
}
