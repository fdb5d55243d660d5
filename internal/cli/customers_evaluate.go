package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/internal/report/customerspage"
)

func customersEvaluateCommand() *cobra.Command {
	var flags modelFlags
	var split dateFlag
	var options customers.EvaluateOptions
	command := newCommand(&cobra.Command{
		Use:   "evaluate EVENTS [--split DATE]",
		Short: "Score the model on held-out time, beside simpler ones",
		Long: "Score the model on held-out time, beside simpler ones.\n\nModels are fitted on the events before the split. " +
			"ctauc and log_likelihood judge the predicted rate at each later moment (higher is better). " +
			"deviance, mae and total_error judge the forecast made at the split (nearer 0 is better), and coverage is the share of weeks inside its 90% band.",
		Example: "  habitcast customers evaluate events.csv --split 2024-07-01 --stimuli email,catalog --report test.html",
	}, readsEvents|writesTable|printsJSON|writesReport|usesSeed|usesThreads|scales, func(j *job) (err error) {
		if options.Backtests < 1 || options.Backtests > customers.MaxBacktests {
			return usagef("--backtests must be from 1 to %d", customers.MaxBacktests)
		}
		if options.Options, err = flags.read(j); err != nil {
			return err
		}
		log, err := j.openEvents()
		if err != nil {
			return err
		}
		options.Split, options.Seed = split.in(log.Location), j.seed
		evaluation, err := customers.Evaluate(j.ctx, log, options)
		if err != nil {
			return err
		}
		r := result{table: evaluation.Table(), summary: evaluation, notes: append(evaluation.Notes, stimuliHint(evaluation.Model.Summary())...)}
		if evaluation.NewCustomers > 0 {
			r.notes = append(r.notes, fmt.Sprintf("%d customers first appear after the split, and are scored as new from their arrival; --json has their forecast",
				evaluation.NewCustomers))
		}
		page := j.customersPage(customerspage.Input{Log: log, Model: evaluation.Model, Evaluation: evaluation}, options.Options)
		page.options.Until = evaluation.Split
		html, err := page.render(j.ctx)
		if r.report = html.write; err != nil {
			return err
		}
		return j.emit(r)
	})
	flags.add(command)
	command.Flags().Var(&split, "split", "hold out the time from this day on (default: the last quarter of the log)")
	command.Flags().Var((*durationFlag)(&options.Horizon), "horizon", "score at most this long after each start (default: to the end)")
	command.Flags().IntVar(&options.Backtests, "backtests", customers.DefaultBacktests, "refit and forecast from `N` evenly spread days, the split being the first")
	command.Flags().Func("contacts", "whether forecasts know the held-out contacts: `given` or unknown (default: given)",
		oneOf(&options.UnknownContacts, map[string]bool{"given": false, "unknown": true}))
	return command
}
