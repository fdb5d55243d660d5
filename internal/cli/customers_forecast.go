package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/internal/report/customerspage"
)

// aheadFlags are --from and --horizon.
type aheadFlags struct {
	from    dateFlag
	horizon durationFlag
}

func (a *aheadFlags) add(command *cobra.Command) {
	command.Flags().Var(&a.from, "from", "start on this day, knowing only earlier events (default: the day after the last event)")
	command.Flags().Var(&a.horizon, "horizon", "how far to look ahead, such as 26w (required)")
}

func (a *aheadFlags) check() error {
	if a.horizon == 0 {
		return usagef("say how far to look ahead, as in --horizon 26w")
	}
	if limit := customers.MaxHorizon; time.Duration(a.horizon) > limit {
		return usagef("--horizon is %s, and the limit is %s", &a.horizon, customers.DurationText(limit))
	}
	return nil
}

func customersForecastCommand() *cobra.Command {
	var ahead aheadFlags
	var options customers.ForecastOptions
	var contacts string
	command := newCommand(&cobra.Command{
		Use:   "forecast MODEL EVENTS --horizon 26w",
		Short: "Forecast each customer's responses, revenue and lifetime value",
		Long: "Forecast each customer's responses, revenue and lifetime value.\n\nThe table has a row for each customer and response: " +
			"the expected count, the chance of any, the expected amount with a 90% interval, the chance that the customer is still active, " +
			"and their discounted lifetime value. --json gives the totals by week.",
		Example: "  habitcast customers forecast shop.model events.csv --horizon 26w -o forecast.csv --report forecast.html",
	}, readsEvents|writesTable|printsJSON|writesReport|usesSeed|usesThreads, func(j *job) error {
		if err := ahead.check(); err != nil {
			return err
		}
		if !(options.Discount > 0) {
			return usagef("--discount must be above 0, such as 0.1 for 10%% a year")
		}
		model, log, err := j.readModelAndEvents()
		if err != nil {
			return err
		}
		options.From, options.Horizon, options.Seed = ahead.from.in(log.Location), time.Duration(ahead.horizon), j.seed
		if options.Contacts, err = j.readContacts(contacts, model.Summary().Stimuli); err != nil {
			return err
		}
		forecast, err := model.Forecast(j.ctx, log, options)
		if err != nil {
			return err
		}
		page := customersPage{customerspage.Input{Log: log, Model: model, Forecast: forecast}, model.Options(), options.Horizon}
		page.options.Until = forecast.From
		write, err := page.report(j)
		if err != nil {
			return err
		}
		return j.emit(result{table: forecast.Table(), summary: forecast, notes: forecast.Notes, report: write})
	})
	ahead.add(command)
	command.Flags().StringVar(&contacts, "contacts", "", "the planned contacts, as a `FILE` of user, time and event, or none (default: they go on as lately)")
	command.Flags().Float64Var(&options.Discount, "discount", customers.DefaultDiscount, "the yearly `RATE` at which lifetime value is discounted")
	return command
}

func customersEffectsCommand() *cobra.Command {
	var ahead aheadFlags
	var overTime bool
	command := newCommand(&cobra.Command{
		Use:   "effects MODEL EVENTS --horizon 16w",
		Short: "Estimate what one more contact in each channel causes",
		Long: "Estimate what one more contact in each channel causes.\n\nThe table has the mean effect per customer of one contact now and none later, " +
			"with a 90% interval. The direct part is the contact's own; the indirect part comes through responses such as visits.",
		Example: "  habitcast customers effects shop.model events.csv --horizon 16w",
	}, readsEvents|writesTable|printsJSON|writesReport|usesSeed|usesThreads, func(j *job) error {
		if err := ahead.check(); err != nil {
			return err
		}
		model, log, err := j.readModelAndEvents()
		if err != nil {
			return err
		}
		effects, err := model.Effects(j.ctx, log, customers.EffectsOptions{From: ahead.from.in(log.Location), Horizon: time.Duration(ahead.horizon), Seed: j.seed})
		if err != nil {
			return err
		}
		r := result{table: effects.Table(), summary: effects, notes: append(effects.Notes, effects.Assumes)}
		if overTime {
			r.table = effects.TableOverTime()
		}
		page := customersPage{Input: customerspage.Input{Log: log, Model: model, Effects: effects}, options: model.Options()}
		page.options.Until = effects.From
		if r.report, err = page.report(j); err != nil {
			return err
		}
		return j.emit(r)
	})
	ahead.add(command)
	command.Flags().BoolVar(&overTime, "over-time", false, "give the effect so far after each of the first days, and then each week")
	return command
}
