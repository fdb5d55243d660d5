package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/report/customerspage"
)

func customersCommand() *cobra.Command {
	return newGroup("customers", "Forecast what customers will do, and what contacts cause",
		customersFitCommand(), customersForecastCommand(), customersEvaluateCommand(), customersEffectsCommand(), customersFeaturesCommand(),
		customersPlanCommand(), customersAssignCommand(), customersCompareCommand(), customersControlCommand(), customersLiftCommand())
}

// readModelAndEvents reads the arguments MODEL and EVENTS. Without --timezone, the log is read in the model's.
func (j *job) readModelAndEvents() (*customers.Model, *events.Log, error) {
	model, err := loadModel(j, j.arg("MODEL"), customers.Load)
	if err != nil {
		return nil, nil, err
	}
	if zone, err := time.LoadLocation(model.Summary().Timezone); err == nil && j.reading.Location == nil {
		j.reading.Location = zone
	}
	log, err := j.readEvents()
	return model, log, err
}

// customersPage is a report in the making.
type customersPage struct {
	customerspage.Input
	// options fit a model like the page's, for the test on held-out time. Their Until is the page's present.
	options customers.Options
	horizon time.Duration // of the page's forecast, if it has one
}

// report returns the writer of the page, or nil without --report. Whichever command asks, the page
// shows whether to trust the model, so this adds a test on held-out time and the effects of contacts.
func (p customersPage) report(j *job) (func(io.Writer) error, error) {
	if j.report == "" {
		return nil, nil //nolint:nilnil // no page was asked for
	}
	return p.complete(j)
}

func (p customersPage) complete(j *job) (func(io.Writer) error, error) {
	p.Source = cmp.Or(p.Source, j.eventsName())
	var err error
	if p.Evaluation == nil {
		p.Evaluation, err = customers.Evaluate(j.ctx, p.Log, customers.EvaluateOptions{Options: p.options, Horizon: p.horizon, Seed: j.seed})
		if err != nil && j.ctx.Err() != nil {
			return nil, err
		} else if err != nil {
			p.Notes = append(p.Notes, "no test on held-out time was possible: "+err.Error())
		}
	}
	if p.Effects == nil && len(p.options.Stimuli) > 0 {
		const effectsHorizon = 16 * 7 * 24 * time.Hour
		options := customers.EffectsOptions{From: p.options.Until, Horizon: min(effectsHorizon, p.Model.LongestWindow()), Seed: j.seed}
		if p.Effects, err = p.Model.Effects(j.ctx, p.Log, options); err != nil && !errors.Is(err, customers.ErrRunaway) {
			return nil, err
		}
	}
	return customerspage.New(p.Input).Write, nil
}

// eventsName names the log for a page, without the folders of the user's machine.
func (j *job) eventsName() string {
	var names []string
	for _, export := range j.exports {
		names = append(names, filepath.Base(export.Path))
	}
	if path := j.arg(eventsArgument); path == "-" {
		return "standard input"
	} else if path != "" {
		return filepath.Base(path)
	}
	return strings.Join(names, ", ")
}

func customersFitCommand() *cobra.Command {
	var flags modelFlags
	command := newCommand(&cobra.Command{
		Use:   "fit EVENTS -o MODEL",
		Short: "Fit a model of every response in a log",
		Long: "Fit a model of every response in a log.\n\nEVENTS has the columns user, time and, optionally, event and amount. " +
			"Name the events that the firm sends with --stimuli; all others are responses.",
		Example: "  habitcast customers fit events.csv --stimuli email,catalog -o shop.model",
	}, readsEvents|writesModel|printsJSON|writesReport|usesSeed|usesThreads, func(j *job) error {
		options, err := flags.read(j)
		if err != nil {
			return err
		}
		log, err := j.readEvents()
		if err != nil {
			return err
		}
		model, err := customers.Fit(j.ctx, log, options)
		if err != nil {
			return err
		}
		summary := model.Summary()
		page, err := customersPage{Input: customerspage.Input{Log: log, Model: model}, options: options}.report(j)
		if err != nil {
			return err
		}
		return j.emit(result{table: summary.Table(), summary: summary, notes: append(summary.Notes, stimuliHint(summary)...), model: model.Save, report: page})
	})
	flags.add(command)
	return command
}

// stimuliHint speaks up when several types of event were all taken for responses.
func stimuliHint(summary customers.Summary) []string {
	if len(summary.Stimuli) > 0 || len(summary.Responses) < 2 {
		return nil
	}
	return []string{fmt.Sprintf("all %d types of event were taken as the customers' own; name any that the firm sends with --stimuli", len(summary.Responses))}
}

func customersFeaturesCommand() *cobra.Command {
	var flags modelFlags
	var options customers.FeatureOptions
	command := newCommand(&cobra.Command{
		Use:     "features EVENTS",
		Short:   "Export each customer's window counts and amounts, for your own models",
		Example: "  habitcast customers features events.csv --on 2024-07-01 -o features.parquet",
	}, readsEvents|writesTable|usesThreads, func(j *job) (err error) {
		if options.Options, err = flags.read(j); err != nil {
			return err
		}
		log, err := j.readEvents()
		if err != nil {
			return err
		}
		features, err := customers.Features(j.ctx, log, options)
		if err != nil {
			return err
		}
		return j.emit(result{table: features, notes: features.Notes})
	})
	flags.addWindowFlags(command.Flags())
	command.Flags().Var(&flags.until, "on", "take the features at the start of this day (default: the day after the last event)")
	command.Flags().BoolVar(&options.Mapped, "mapped", false, "give the features as the model sees them, not counts and amounts")
	command.Flags().BoolVar(&options.Intervals, "intervals", false, "give a row for each stretch of time with constant features, with its length and responses")
	return command
}
