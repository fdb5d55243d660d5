package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/internal/cluster"
	"github.com/habitcast/habitcast/internal/report/roadspage"
	"github.com/habitcast/habitcast/roads"
	"github.com/habitcast/habitcast/table"
)

const networkAndSamplesHelp = `NETWORK is an OpenStreetMap extract or a table of links, as for roads match, or just link,length_m.
SAMPLES has the columns trip,link,time,seconds and, optionally, piece and length_m (the part driven).
Hours and weekends follow --timezone, or else the times' own offset.`

func roadsFitCommand() *cobra.Command {
	var options roads.Options
	var view roadsView
	command := newCommand(&cobra.Command{
		Use:     "fit NETWORK SAMPLES -o MODEL",
		Short:   "Learn the travel-time distribution of every link at every time",
		Long:    "Learn the travel-time distribution of every link at every time, and how whole trips vary.\n\n" + networkAndSamplesHelp,
		Example: "  habitcast roads fit city.osm.pbf samples.csv --timezone Europe/Paris -o city.model --report city.html",
	}, readsTables|writesModel|printsJSON|writesReport|usesThreads|usesSeed|distributes, func(j *job) error { return j.fitRoads(options, view) })
	flags := command.Flags()
	flags.StringVar((*string)(&options.Method), "model", "", "the `METHOD`: pooled (default) or dissertation")
	flags.StringVar((*string)(&options.Basis), "basis", "", "the dissertation's `BASIS`: lognormal-mixture (default), gamma-mixture, lognormal or gamma")
	flags.StringVar((*string)(&options.Hours), "hours", "", "its `USE` of hours: smooth (default), separate or none")
	flags.IntVar((*int)(&options.Objective), "type", 0, "its objective `N`: 1 counts all samples alike (default), 2 all links")
	flags.StringArrayVar(&view.links, "link", nil, "show the link `ID` in the report (repeatable; default: the one with most samples)")
	flags.StringVar(&view.at, "at", "", atHelp+", for the report (default: the hour with most samples)")
	return command
}

// roadsView holds the flags that say which links and time to look at.
type roadsView struct {
	links []string
	at    string
}

func (v roadsView) of(j *job, model *roads.Model) (view roadspage.View, err error) {
	if view.At, err = j.timeOrBusiest(model, v.at); err == nil {
		view.Links, err = findLinks(model.Network(), v.links)
	}
	return view, err
}

func (j *job) modelReport(model *roads.Model, source string, view roadspage.View) func(io.Writer) error {
	return func(w io.Writer) error {
		page, err := roadspage.Model(j.ctx, model, filepath.Base(source), view)
		if err != nil {
			return err
		}
		return page.Write(w)
	}
}

func (j *job) fitRoads(options roads.Options, flags roadsView) error {
	if err := options.Check(); err != nil {
		return usageError{err}
	}
	// A large fit is mostly arrays without pointers, so collecting often is cheap and halves its memory.
	defer debug.SetGCPercent(debug.SetGCPercent(15))
	return compute(j, func() (cluster.Job[fittedRoads], error) {
		net, err := j.readNetwork()
		if err != nil {
			return nil, err
		}
		if _, err := findLinks(net, flags.links); err != nil {
			return nil, err
		}
		samples, err := roads.ReadSamples(j.ctx, net, j.arg("SAMPLES"), j.reading)
		if err != nil {
			return nil, err
		}
		j.note(samples.Notes...)
		return roadsFitJob{samples, options, j.site.Address != ""}, nil
	}, func(fitted fittedRoads) error { return j.emitRoadsModel(fitted, flags) })
}

type roadsFitJob struct {
	samples *roads.Samples
	options roads.Options
	remote  bool
}

// fittedRoads holds a model, or if that has to leave its process, its file.
type fittedRoads struct {
	model *roads.Model `wire:"-"`
	file  []byte
}

func (f roadsFitJob) Run(ctx context.Context) (fittedRoads, error) {
	model, err := roads.Fit(ctx, f.samples, f.options)
	if err != nil || !f.remote {
		return fittedRoads{model: model}, err
	}
	var file bytes.Buffer
	err = model.Save(&file)
	return fittedRoads{file: file.Bytes()}, err
}

func (j *job) emitRoadsModel(fitted fittedRoads, flags roadsView) (err error) {
	model := fitted.model
	if model == nil {
		if model, err = roads.Load(bytes.NewReader(fitted.file)); err != nil {
			return err
		}
	}
	view, err := flags.of(j, model)
	if err != nil {
		return err
	}
	s := model.Summary()
	sizes := table.New(table.Wholes("trips", []int{s.Trips}), table.Wholes("samples", []int{s.Samples}),
		table.Wholes("links", []int{s.Links}), table.Wholes("links_with_samples", []int{s.ObservedLinks}))
	return j.emit(result{table: sizes, summary: s, notes: s.Notes, model: model.Save, report: j.modelReport(model, j.arg("SAMPLES"), view)})
}

func roadsScoreCommand() *cobra.Command {
	return newCommand(&cobra.Command{
		Use:   "score MODEL SAMPLES",
		Short: "Give the log density of each sample's seconds",
		Long: `Give the log density of each sample's seconds, as trip,link,log_density.

A low value marks a time that the model did not expect. A row that cannot be scored is left empty.`,
	}, readsTables|writesTable|printsJSON|usesThreads, (*job).scoreRoads)
}

func (j *job) scoreRoads() error {
	model, err := j.roadsModel()
	if err != nil {
		return err
	}
	samples, rows, err := j.readSamples(model.Network(), j.arg("SAMPLES"), model.Location())
	if err != nil {
		return err
	}
	scores, err := model.Score(j.ctx, samples)
	if err != nil {
		return err
	}
	summary := struct {
		Rows   int     `json:"rows"`
		Scored int     `json:"scored"`
		Mean   float64 `json:"mean_log_density"`
	}{Rows: len(scores), Scored: samples.Len()}
	for _, score := range scores {
		if !math.IsNaN(score) {
			summary.Mean += score / float64(samples.Len())
		}
	}
	return j.emit(result{table: table.New(*rows.Column("trip"), *rows.Column("link"), table.Numbers("log_density", scores)), summary: summary})
}

type evaluateRoadsFlags struct {
	test, table string
	methods     []string
}

func roadsEvaluateCommand() *cobra.Command {
	var f evaluateRoadsFlags
	command := newCommand(&cobra.Command{
		Use:   "evaluate NETWORK SAMPLES",
		Short: "Compare methods, and check arrival times, on held-out trips",
		Long: `Compare methods, and check arrival times, on held-out trips: every fifth, or those of --test.

` + networkAndSamplesHelp + `

Scores are mean log densities of the seconds divided by those at the speed limit; higher is better.
Type 1 counts all samples alike, and Type 2 all links. Without --methods, all are compared, on
evenly spaced trips with at most 400,000 samples. Arrival times are always checked on all trips.`,
		Example: "  habitcast roads evaluate city.osm.pbf samples.csv --report check.html",
	}, readsTables|writesTable|printsJSON|writesReport|usesThreads|usesSeed, func(j *job) error { return j.evaluateRoads(f) })
	flags := command.Flags()
	flags.StringVar(&f.test, "test", "", "fit on all of SAMPLES, and test on `FILE`")
	flags.StringSliceVar(&f.methods, "methods", nil, "compare only these `NAMES`: "+strings.Join(roads.Methods(), ", "))
	flags.StringVar(&f.table, "table", "methods", "the `TABLE` to give: methods, hours (the same by hour) or arrivals")
	return command
}

func (j *job) evaluateRoads(f evaluateRoadsFlags) error {
	if !slices.Contains([]string{"methods", "hours", "arrivals"}, f.table) {
		return usageError{errors.New("--table is methods, hours or arrivals")}
	}
	if err := roads.CheckMethods(f.methods); err != nil {
		return usageError{err}
	}
	if f.table == "arrivals" && f.methods == nil && j.report == "" && !j.json {
		f.methods = []string{string(roads.Pooled)}
	}
	net, err := j.readNetwork()
	if err != nil {
		return err
	}
	training, rows, err := j.readSamples(net, j.arg("SAMPLES"), nil)
	if err != nil {
		return err
	}
	var test *roads.Samples
	if f.test == "" {
		training, test = training.Split()
	} else if test, _, err = j.readSamples(net, f.test, rows.Column("time").Location); err != nil {
		return err
	}
	e, err := roads.Evaluate(j.ctx, training, test, f.methods...)
	if err != nil {
		return err
	}
	scores := e.Table(f.table == "hours")
	if f.table == "arrivals" {
		scores = e.ArrivalTable()
	}
	return j.emit(result{table: scores, summary: e, notes: e.Notes, report: roadspage.Evaluation(e, filepath.Base(j.arg("SAMPLES"))).Write})
}
