package customers_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/property"
)

// Every row of the regression table must agree with counting the events from their definition.
func TestStatesMatchBruteForce(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		tick := rapid.SampledFrom([]time.Duration{day, 6 * time.Hour, time.Second}).Draw(t, "tick")
		list := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) events.Event {
			return events.Event{
				User: rapid.SampledFrom([]string{"a", "b"}).Draw(t, "user"), Kind: rapid.SampledFrom([]string{"buy", "mail"}).Draw(t, "kind"),
				Time: start.Add(day * time.Duration(rapid.IntRange(1, 12).Draw(t, "day"))).Add(tick * time.Duration(rapid.IntRange(0, 3).Draw(t, "ticks"))), Amount: events.NoAmount,
			}
		}), 0, 30).Draw(t, "events")
		list = append(list, events.Event{User: "a", Time: start, Kind: "mail", Amount: events.NoAmount}, events.Event{User: "a", Time: start.Add(tick), Kind: "buy", Amount: events.NoAmount})
		windows := []time.Duration{day, 3 * day}
		rows := must(customers.Features(t.Context(), logOf(list), customers.FeatureOptions{
			Stimuli: []string{"mail"}, Windows: windows, Intervals: true,
		}))
		for row := range rows.Len() {
			user, from := rows.Column("user").Text(row), time.UnixMicro(rows.Column("time").Times[row])
			length := time.Duration(math.Round(rows.Column("days").Numbers[row]*86400)) * time.Second
			count := func(kind string, from, to time.Time) float64 {
				return float64(len(slices.DeleteFunc(slices.Clone(list), func(e events.Event) bool {
					return e.User != user || e.Kind != kind || e.Time.Before(from) || !e.Time.Before(to)
				})))
			}
			got, want := []float64{rows.Column("buy_responses").Numbers[row]}, []float64{count("buy", from, from.Add(length))}
			for _, now := range []time.Time{from, from.Add(length - tick)} {
				for _, window := range windows {
					name := customers.DurationText(window)
					got = append(got, rows.Column("buy_count_" + name).Numbers[row], rows.Column("mail_count_" + name).Numbers[row])
					// A response is known from the next tick on, and a stimulus from its own.
					want = append(want, count("buy", now.Add(-window), now), count("mail", now.Add(tick-window), now.Add(tick)))
				}
			}
			if !slices.Equal(got, want) || length <= 0 {
				t.Fatalf("%s from %v for %v: got %v, want %v", user, from, length, got, want)
			}
		}
	})
}

// plantedRate has a mail lift buying for 4 days and lower it for 4 weeks, and a purchase lift it for 2 weeks.
func plantedRate(_, today int, mailed, bought []int) float64 {
	return 0.02 * math.Exp(2*within(mailed, today, 4)-0.6*within(mailed, today, 28)+within(bought, today-1, 14))
}

const plantedUsers, plantedDays = 4000, 180

var plantedLog = sync.OnceValue(func() *events.Log { return dailyLog(1, plantedUsers, plantedDays+56, plantedRate) })

var plantedOptions = customers.Options{Model: customers.Plain, Stimuli: dailyStimuli, Until: start.AddDate(0, 0, plantedDays)}

func TestPlantedCurvesAreRecovered(t *testing.T) {
	t.Parallel()
	truth := map[string]func(end time.Duration) float64{
		"mail":     func(end time.Duration) float64 { return 2*halfIf(end <= 4*day) - 0.6*halfIf(end <= 28*day) },
		"purchase": func(end time.Duration) float64 { return halfIf(end <= 14*day) },
	}
	for _, model := range bothModels {
		options := plantedOptions
		options.Model = model
		for _, curve := range fit(t, plantedLog(), options).Memory() {
			for i := 0; i < len(curve.Ends) && curve.Event != "signup"; i++ {
				requireNear(t, fmt.Sprint(model, " ", curve.Event, " ", curve.Ends[i]), math.Log(curve.Factors[i]), truth[curve.Event](curve.Ends[i]), 0.12)
			}
		}
	}
}

func halfIf(condition bool) float64 {
	if condition {
		return 0.5
	}
	return 0
}

// The simulator must agree with stepping the fitted model day by day, here for some of the customers.
func TestForecastsMatchBruteForce(t *testing.T) {
	t.Parallel()
	const horizon, paths = 56, 150
	model, random := fit(t, plantedLog(), plantedOptions), rand.New(rand.NewPCG(2, 0))
	some := logOf(slices.DeleteFunc(listOf(plantedLog()), func(e events.Event) bool { return e.User >= "00200" }))
	f := forecast(t, model, some, customers.ForecastOptions{From: plantedOptions.Until, Horizon: horizon * day, Contacts: some})
	var gotCount, gotChance, count, chance, gap float64
	for user := range 200 {
		var mailed, past []int
		for row := plantedLog().Offsets[user]; row < plantedLog().Offsets[user+1]; row++ {
			if e := plantedLog().Event(user, row); e.Kind == "mail" {
				mailed = append(mailed, int(e.Time.Sub(start)/day))
			} else if e.Kind == "purchase" && e.Time.Before(plantedOptions.Until) {
				past = append(past, int(e.Time.Sub(start)/day))
			}
		}
		before := count
		for range paths {
			bought := slices.Clone(past)
			for today := plantedDays; today < plantedDays+horizon; today++ {
				mean := plantedRate(user, today, mailed[:sort.SearchInts(mailed, today+1)], bought)
				for waited := random.ExpFloat64(); waited < mean; waited += random.ExpFloat64() {
					bought = append(bought, today)
				}
				count += mean / paths
			}
			chance += 2 * halfIf(len(bought) > len(past)) / paths
		}
		gotCount, gotChance, gap = gotCount+f.Rows[user].Count, gotChance+f.Rows[user].Chance, gap+math.Abs(f.Rows[user].Count-(count-before))
	}
	requireNear(t, "count", gotCount/count, 1, 0.03)
	requireNear(t, "chance", gotChance/chance, 1, 0.02)
	requireNear(t, "error of each customer", gap/count, 0, 0.035)
}

func TestScoresMatchTheTruth(t *testing.T) {
	slow(t)
	options := customers.EvaluateOptions{Options: plantedOptions, Split: plantedOptions.Until, Backtests: 1}
	options.Until = time.Time{}
	e := must(customers.Evaluate(t.Context(), plantedLog(), options))

	// The true rate of each held-out customer day, and how many purchases it saw.
	type cell struct{ rate, count float64 }
	var cells []cell
	dailyLog(1, plantedUsers, plantedDays+56, func(user, today int, mailed, bought []int) float64 {
		if today > plantedDays {
			cells[len(cells)-1].count = float64(len(bought) - sort.SearchInts(bought, today-1))
		}
		if today >= plantedDays && today < plantedDays+55 {
			cells = append(cells, cell{rate: plantedRate(user, today, mailed, bought)})
		}
		return plantedRate(user, today, mailed, bought)
	})
	sort.SliceStable(cells, func(a, b int) bool { return cells[a].rate > cells[b].rate })
	var area, caught, logLikelihood float64
	for _, c := range cells {
		area, caught, logLikelihood = area+caught+c.count/2, caught+c.count, logLikelihood+c.count*math.Log(c.rate)-c.rate
	}
	days := float64(len(cells))
	plain, own, constant := e.Scores[0], e.Scores[2], e.Scores[3]
	requireNear(t, "CTAUC", *plain.CTAUC, area/caught/days, 0.004)
	requireNear(t, "log-likelihood", plain.LogLikelihood, logLikelihood/days, 0.001)
	requireNear(t, "the constant's CTAUC", *constant.CTAUC, 0.5, 1e-9)
	requireNear(t, "total error", *plain.Forecast.TotalError, 0, 0.04)
	if !(plain.LogLikelihood > own.LogLikelihood && own.LogLikelihood > constant.LogLikelihood && plain.Forecast.Deviance < constant.Forecast.Deviance) {
		t.Errorf("more covariates should score better: %+v", e.Scores)
	}
}

func TestTheUnboundedMappingIsRefusedOnlyIfItRunsAway(t *testing.T) {
	t.Parallel()
	options := plantedOptions
	options.Mapping = customers.Logarithmic
	_, err := fit(t, plantedLog(), options).Forecast(t.Context(), plantedLog(), customers.ForecastOptions{Horizon: week})
	if !errors.Is(err, customers.ErrRunaway) {
		t.Errorf("self-exciting purchases gave %v", err)
	}
	calm := dailyLog(3, 500, 120, func(_, today int, mailed, bought []int) float64 {
		return 0.1 * math.Exp(within(mailed, today, 4)-2*within(bought, today-1, 7))
	})
	options.Until, options.Windows = time.Time{}, []time.Duration{4 * day, week}
	total := forecast(t, fit(t, calm, options), calm, customers.ForecastOptions{Horizon: 120 * day}).Totals[0].Count
	requireNear(t, "total", total/float64(fit(t, calm, options).Summary().Data.Events["purchase"]), 1, 0.08)
}

func TestTheBoundedMappingCannotRunAway(t *testing.T) {
	t.Parallel()
	bursts := dailyLog(4, 60, 200, func(_, today int, _, bought []int) float64 { return 0.01 * math.Exp(5*within(bought, today-1, 7)) })
	model := fit(t, bursts, customers.Options{Model: customers.Plain, Stimuli: dailyStimuli})
	for _, row := range forecast(t, model, bursts, customers.ForecastOptions{Horizon: 260 * week}).Rows {
		if highest := 0.01 * math.Exp(5) * 260 * 7; row.Count > 1.5*highest {
			t.Fatalf("%+v is above the true bound of %g", row, highest)
		}
	}
}

func TestContactsCannotLiftARateWithoutLimit(t *testing.T) {
	t.Parallel()
	log := dailyLog(4, 30, 60, func(int, int, []int, []int) float64 { return 0.05 })
	model := fit(t, log, customers.Options{Model: customers.Plain, Stimuli: dailyStimuli})
	purchase := &model.Responses[0]
	lastDaysMail := len(model.Space.Windows) // The columns of purchases come first.
	purchase.Weights[lastDaysMail] = 200
	var mails []events.Event
	for _, user := range log.Users {
		mails = append(mails, events.Event{User: user, Time: start.AddDate(0, 0, 61), Kind: "mail", Amount: events.NoAmount})
	}
	total := forecast(t, model, log, customers.ForecastOptions{Horizon: 2 * day, Contacts: logOf(mails)}).Totals[0].Count
	requireNear(t, "the day of the mails, over its limit", total/30/(10*purchase.Ceiling*purchase.RowsPerOccasion), 1, 0.05)
}
