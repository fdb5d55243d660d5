package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/internal/cluster"
)

// aheadFlags are --from and --horizon.
type aheadFlags struct {
	from    dateFlag
	horizon durationFlag
}

func (a *aheadFlags) add(command *cobra.Command) {
	command.Flags().Var(&a.from, "from", "start on this day, knowing only earlier events (default: the day after the last event, not counting scheduled contacts)")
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

// customersForecast forecasts the page's log with the page's model.
type customersForecast struct {
	options customers.ForecastOptions
	page    customersPage
}

// Run implements cluster.Job.
func (f customersForecast) Run(ctx context.Context) (done customersResult, err error) {
	f.options.WithoutRows = true
	if done.forecast, err = f.page.Model.Forecast(ctx, f.page.Log, f.options); err == nil {
		f.page.Forecast, f.page.options.Until, f.page.horizon = done.forecast, done.forecast.From, f.options.Horizon
		f.page.Replay = !f.options.From.IsZero()
		done.page, err = f.page.render(ctx)
	}
	return done, err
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
	}, readsEvents|writesTable|printsJSON|writesReport|usesSeed|usesThreads|distributes, func(j *job) error {
		if err := ahead.check(); err != nil {
			return err
		}
		if !(options.Discount > 0) {
			return usagef("--discount must be above 0, such as 0.1 for 10%% a year")
		}
		return compute(j, func() (cluster.Job[customersResult], error) {
			input, err := j.openModelAndEvents()
			if err != nil {
				return nil, err
			}
			options.From, options.Horizon, options.Seed = ahead.from.in(input.Log.Location), time.Duration(ahead.horizon), j.seed
			options.Contacts, err = j.readContacts(contacts, input.Model.Summary().Stimuli)
			return customersForecast{options, j.customersPage(input, input.Model.Options())}, err
		}, func(done customersResult) error {
			return j.emit(result{pieces: done.forecast.Pieces(j.ctx), summary: done.forecast, notes: done.forecast.Notes, report: done.page.write})
		})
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
	}, readsEvents|writesTable|printsJSON|writesReport|usesSeed|usesThreads|scales, func(j *job) error {
		if err := ahead.check(); err != nil {
			return err
		}
		input, err := j.openModelAndEvents()
		if err != nil {
			return err
		}
		options := customers.EffectsOptions{From: ahead.from.in(input.Log.Location), Horizon: time.Duration(ahead.horizon), Seed: j.seed}
		effects, err := input.Model.Effects(j.ctx, input.Log, options)
		if err != nil {
			return err
		}
		r := result{table: effects.Table(), summary: effects, notes: append(effects.Notes, effects.Assumes)}
		if overTime {
			r.table = effects.TableOverTime()
		}
		page := j.customersPage(input, input.Model.Options())
		page.Effects, page.options.Until = effects, effects.From
		html, err := page.render(j.ctx)
		if r.report = html.write; err != nil {
			return err
		}
		return j.emit(r)
	})
	ahead.add(command)
	command.Flags().BoolVar(&overTime, "over-time", false, "give the effect so far after each of the first days, and then each week")
	return command
}
