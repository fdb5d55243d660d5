package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/internal/cluster"
	"github.com/habitcast/habitcast/internal/report/customerspage"
)

func customersCommand() *cobra.Command {
	return newGroup("customers", "Forecast what customers will do, and what contacts cause",
		customersFitCommand(), customersForecastCommand(), customersEvaluateCommand(), customersEffectsCommand(), customersFeaturesCommand(),
		customersPlanCommand(), customersAssignCommand(), customersCompareCommand(), customersControlCommand(), customersLiftCommand())
}

// readModel reads the argument MODEL. Without --timezone, later files are read in the model's.
func (j *job) readModel() (*customers.Model, error) {
	model, err := loadModel(j, j.arg("MODEL"), customers.Load)
	if err != nil {
		return nil, err
	}
	if zone, err := time.LoadLocation(model.Summary().Timezone); err == nil && j.reading.Location == nil {
		j.reading.Location = zone
	}
	return model, nil
}

func (j *job) openModelAndEvents() (input customerspage.Input, err error) {
	if input.Model, err = j.readModel(); err == nil {
		input.Log, err = j.openEvents()
	}
	return input, err
}

// customersResult is what the jobs of fit and forecast give.
type customersResult struct {
	model    *customers.Model
	forecast *customers.Forecast
	page     rendered
}

func init() {
	cluster.Register(customersFit{})
	cluster.Register(customersForecast{})
}

// customersFit fits the page's log with the page's options.
type customersFit struct{ page customersPage }

// Run implements cluster.Job.
func (f customersFit) Run(ctx context.Context) (done customersResult, err error) {
	if done.model, err = customers.Fit(ctx, f.page.Log, f.page.options); err == nil {
		f.page.Model = done.model
		done.page, err = f.page.render(ctx)
	}
	return done, err
}

func customersFitCommand() *cobra.Command {
	var flags modelFlags
	command := newCommand(&cobra.Command{
		Use:   "fit EVENTS -o MODEL",
		Short: "Fit a model of every response in a log",
		Long: "Fit a model of every response in a log.\n\nEVENTS has the columns user, time and, optionally, event and amount. " +
			"Name the events that the firm sends with --stimuli; all others are responses.",
		Example: "  habitcast customers fit events.csv --stimuli email,catalog -o shop.model",
	}, readsEvents|writesModel|printsJSON|writesReport|usesSeed|usesThreads|distributes, func(j *job) error {
		return compute(j, func() (cluster.Job[customersResult], error) {
			options, err := flags.read(j)
			if err != nil {
				return nil, err
			}
			log, err := j.openEvents()
			return customersFit{j.customersPage(customerspage.Input{Log: log}, options)}, err
		}, func(done customersResult) error {
			summary := done.model.Summary()
			notes := slices.Concat(summary.Notes, stimuliHint(summary))
			return j.emit(result{table: summary.Table(), summary: summary, notes: notes, model: done.model.Save, report: done.page.write})
		})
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
	command.Flags().Var(&flags.until, "on", "take the features at the start of this day (default: the day after the last event, not counting scheduled contacts)")
	command.Flags().BoolVar(&options.Mapped, "mapped", false, "give the features as the model sees them, not counts and amounts")
	command.Flags().BoolVar(&options.Intervals, "intervals", false, "give a row for each stretch of time with constant features, with its length and responses")
	return command
}
