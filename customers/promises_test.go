package customers_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/property"
)

// run fits and forecasts from a day, or from the end if it is zero.
func run(t *testing.T, log *events.Log, model customers.ModelKind, from time.Time) ([]byte, *customers.Forecast) {
	t.Helper()
	fitted := fit(t, log, customers.Options{Model: model, Stimuli: shopStimuli, Until: from})
	return saved(fitted), forecast(t, fitted, log, customers.ForecastOptions{From: from, Horizon: 8 * week})
}

// cleanRuns are the forecasts of smallShop that others are compared with.
var cleanRuns = sync.OnceValue(func() map[customers.ModelKind]*customers.Forecast {
	ctx, runs := context.Background(), map[customers.ModelKind]*customers.Forecast{}
	for _, model := range bothModels {
		fitted := must(customers.Fit(ctx, smallShop(), customers.Options{Model: model, Stimuli: shopStimuli}))
		runs[model] = must(fitted.Forecast(ctx, smallShop(), customers.ForecastOptions{Horizon: 8 * week}))
	}
	return runs
})

func TestLaterEventsNeverChangeAForecast(t *testing.T) {
	t.Parallel()
	from := start.AddDate(0, 0, 200)
	other := changed(smallShop(), func(e events.Event) []events.Event {
		if e.Time.Before(from) {
			return []events.Event{e}
		}
		return []events.Event{{User: "0" + e.User, Time: from, Kind: "another", Amount: 5}, {User: e.User, Time: from, Kind: e.Kind, Amount: 1e9}}
	})
	for _, model := range bothModels {
		file, f := run(t, smallShop(), model, from)
		otherFile, otherForecast := run(t, other, model, from)
		if !bytes.Equal(file, otherFile) || !reflect.DeepEqual(f, otherForecast) {
			t.Errorf("the %s model looked ahead", model)
		}
	}
}

func TestThreadsAndRowOrderChangeNothing(t *testing.T) {
	list := listOf(smallShop())
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(list), func(a, b int) { list[a], list[b] = list[b], list[a] })
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, model := range bothModels {
		runtime.GOMAXPROCS(1)
		file, f := run(t, smallShop(), model, time.Time{})
		runtime.GOMAXPROCS(8)
		otherFile, otherForecast := run(t, logOf(list), model, time.Time{})
		if !bytes.Equal(file, otherFile) || !reflect.DeepEqual(f, otherForecast) {
			t.Errorf("the %s model differs", model)
		}
		loaded := must(customers.Load(bytes.NewReader(file)))
		if !bytes.Equal(saved(loaded), file) || !reflect.DeepEqual(forecast(t, loaded, smallShop(), customers.ForecastOptions{Horizon: 8 * week}), f) {
			t.Errorf("the %s model changed on saving", model)
		}
	}
}

func TestTheCurrencyOnlyScalesAmounts(t *testing.T) {
	slow(t)
	cents := changed(smallShop(), func(e events.Event) []events.Event { e.Amount = math.Round(100 * e.Amount); return []events.Event{e} })
	for _, model := range bothModels {
		inDollars := cleanRuns()[model]
		_, inCents := run(t, cents, model, time.Time{})
		for i, row := range inDollars.Rows {
			requireNear(t, "count", inCents.Rows[i].Count, row.Count, 1e-6*row.Count)
			requireNear(t, "amount", inCents.Rows[i].Amount/100, row.Amount, 1e-6*row.Amount)
		}
	}
}

func TestOddAmountsDoNotRuleTotals(t *testing.T) {
	slow(t)
	clean := cleanRuns()[customers.Full]
	someone, when := smallShop().Users[7], start.AddDate(0, 0, 250)
	for name, extra := range map[string][]events.Event{
		"a huge order, cancelled":    {{User: someone, Time: when, Kind: "purchase", Amount: 1e7}, {User: someone, Time: when.Add(time.Hour), Kind: "purchase", Amount: -1e7}},
		"and refunded as a new type": {{User: someone, Time: when, Kind: "purchase", Amount: 1e7}, {User: someone, Time: when.Add(time.Hour), Kind: "refund", Amount: -1e7}},
		"zero and missing amounts":   {{User: someone, Time: when, Kind: "purchase"}, {User: someone, Time: when.Add(day), Kind: "purchase", Amount: events.NoAmount}},
	} {
		_, f := run(t, logOf(append(listOf(smallShop()), extra...)), customers.Full, time.Time{})
		revenue := 0.0
		for _, total := range f.Totals {
			revenue += total.Amount
		}
		requireNear(t, name, revenue/clean.Totals[0].Amount, 1, 0.06)
	}
	rows := 0
	_, f := run(t, changed(smallShop(), func(e events.Event) []events.Event {
		if rows++; rows%5 == 0 {
			e.Amount = -e.Amount
		}
		return []events.Event{e}
	}), customers.Full, time.Time{})
	requireNear(t, "revenue with a fifth refunded", f.Totals[0].Amount/clean.Totals[0].Amount, 0.6, 0.1)
}

// receiptLines splits each purchase of smallShop into four rows, a gap apart.
func receiptLines(gap time.Duration) *events.Log {
	return changed(smallShop(), func(e events.Event) []events.Event {
		if e.Kind != "purchase" {
			return []events.Event{e}
		}
		e.Amount /= 4
		lines := []events.Event{e, e, e, e}
		for i := range lines {
			lines[i].Time = e.Time.Add(time.Duration(i) * gap)
		}
		return lines
	})
}

func TestReceiptLinesCountOrMerge(t *testing.T) {
	t.Parallel()
	for _, model := range bothModels {
		clean := cleanRuns()[model]
		for _, gap := range []time.Duration{0, 7 * time.Second} {
			_, counted := run(t, receiptLines(gap), model, time.Time{})
			requireNear(t, "count", counted.Totals[0].Count/clean.Totals[0].Count, 4, 0.15)
			requireNear(t, "amount", counted.Totals[0].Amount/clean.Totals[0].Amount, 1, 0.05)
			requireNear(t, "chance", meanChance(counted)/meanChance(clean), 1, 0.05)
		}
	}
	lines := receiptLines(0)
	merged := fit(t, lines, customers.Options{Model: customers.Plain, Stimuli: shopStimuli, Merge: customers.MergeTime})
	total := forecast(t, merged, lines, customers.ForecastOptions{Horizon: 8 * week}).Totals[0].Count
	requireNear(t, "merged count", total/cleanRuns()[customers.Plain].Totals[0].Count, 1, 0.01)
}

func TestRowsAfterTheEndOfResponsesAreLeftOut(t *testing.T) {
	t.Parallel()
	few := logOf(slices.DeleteFunc(listOf(smallShop()), func(e events.Event) bool { return e.User >= smallShop().Users[20] }))
	for name, c := range map[string]struct {
		log  *events.Log
		kind string
		days int
	}{
		"a scheduled contact":          {smallShop(), "email", 60},
		"a purchase ten days on":       {smallShop(), "purchase", 10},
		"a mistyped century":           {smallShop(), "purchase", 36500},
		"a mistyped year in a few ids": {few, "purchase", 365},
	} {
		stray := events.Event{User: c.log.Users[7], Time: time.UnixMicro(slices.Max(c.log.Times)).AddDate(0, 0, c.days), Kind: c.kind, Amount: 20}
		clean := cleanRuns()[customers.Plain]
		if c.log == few {
			_, clean = run(t, few, customers.Plain, time.Time{})
		}
		_, got := run(t, logOf(append(listOf(c.log), stray)), customers.Plain, time.Time{})
		if !got.From.Equal(clean.From) || !reflect.DeepEqual(got.Rows, clean.Rows) || !strings.Contains(got.Notes[0], "left out") {
			t.Errorf("%s: %+v from %v, want %+v from %v; notes: %q", name, got.Totals[0].Stretch, got.From, clean.Totals[0].Stretch, clean.From, got.Notes)
		}
	}
	// A day that is given holds, and the silence before it counts.
	from := start.AddDate(0, 0, 340)
	if _, f := run(t, smallShop(), customers.Plain, from); !f.From.Equal(from) || !strings.Contains(f.Notes[0], "counts as silence") {
		t.Errorf("from %v, with the notes %q", f.From, f.Notes)
	}
}

func meanChance(f *customers.Forecast) (mean float64) {
	for _, row := range f.Rows {
		mean += 2 * halfIf(row.Event == "purchase") * row.Chance / float64(f.Customers)
	}
	return mean
}

func TestOneTimeBuyers(t *testing.T) {
	t.Parallel()
	var once []events.Event
	for user := range 400 {
		once = append(once, events.Event{User: fmt.Sprint("once", 1000+user), Time: start.AddDate(0, 0, user), Kind: "purchase", Amount: 10})
	}
	for _, model := range bothModels {
		f := forecast(t, fit(t, logOf(once), customers.Options{Model: model}), logOf(once), customers.ForecastOptions{Horizon: 26 * week})
		requireNear(t, "purchases where nobody bought twice", f.Totals[0].Count, 0.5, 0.5)
		if model == customers.Full && !(f.Rows[0].Count < f.Rows[399].Count) {
			t.Errorf("%+v is not below %+v", f.Rows[0], f.Rows[399])
		}
	}
	log := logOf(slices.Concat(once[:280], slices.DeleteFunc(listOf(smallShop()), func(e events.Event) bool { return e.Kind != "purchase" })))
	rows := forecast(t, fit(t, log, customers.Options{}), log, customers.ForecastOptions{Horizon: 26 * week}).Rows
	if silent, recent := rows[len(rows)-280], rows[len(rows)-30]; !(silent.Count < recent.Count/2 && silent.Active < recent.Active) {
		t.Errorf("the forecast should fall with silence: %+v, %+v", silent, recent)
	}
}

func TestSubscriptionsAndBurstsDoNotRunAway(t *testing.T) {
	t.Parallel()
	var list []events.Event
	for user := range 140 {
		for week := range 40 {
			list = append(list, events.Event{User: fmt.Sprint(user), Time: start.AddDate(0, 0, 7*week+user%7), Kind: "purchase", Amount: 9})
		}
	}
	total := func(list []events.Event) float64 {
		return forecast(t, fit(t, logOf(list), customers.Options{}), logOf(list), customers.ForecastOptions{Horizon: 10 * week}).Totals[0].Count
	}
	requireNear(t, "weekly subscriptions", total(list)/1400, 1, 0.1)
	list = slices.DeleteFunc(listOf(smallShop()), func(e events.Event) bool { return e.Kind != "purchase" })
	clean := total(list)
	with := func(rows, firstDay, days int) []events.Event {
		more := slices.Clone(list)
		for i := range rows {
			at := start.AddDate(0, 0, firstDay).Add(time.Duration(days) * day / time.Duration(rows) * time.Duration(i))
			more = append(more, events.Event{User: "script", Time: at, Kind: "purchase", Amount: 9})
		}
		return more
	}
	requireNear(t, "5,000 rows on the last day", total(with(5000, 279, 1))/clean, 1, 0.06)
	requireNear(t, "3,000 rows in the last three", total(with(3000, 277, 3))/clean, 1, 0.1)
	// One who really is that busy counts in full: 30 a day for 10 weeks.
	requireNear(t, "a wholesaler", (total(with(30*280, 0, 280))-clean)/(30*70), 1, 0.2)
}

func TestNewCustomers(t *testing.T) {
	slow(t)
	split := start.AddDate(0, 0, 210)
	log := changed(smallShop(), func(e events.Event) []events.Event {
		if e.User > "c000250" && e.Time.Before(split) {
			return nil
		}
		return []events.Event{e}
	})
	options := customers.Options{Stimuli: shopStimuli}
	e := must(customers.Evaluate(t.Context(), log, customers.EvaluateOptions{Options: options, Split: split, Backtests: 1}))
	if a := e.Scores[0].Forecast; e.Customers != 250 || e.NewCustomers < 45 || a.NewPredicted < a.NewActual/2 || a.NewPredicted > 2*a.NewActual {
		t.Errorf("%d known and %d new customers, with %+v", e.Customers, e.NewCustomers, a)
	}
	contacts := logOf([]events.Event{{User: "stranger", Time: split, Kind: "sms", Amount: events.NoAmount}})
	f := forecast(t, e.Model, log, customers.ForecastOptions{From: split, Horizon: 8 * week, Contacts: contacts})
	if stranger := f.Rows[2*250]; f.NewCustomers != 1 || stranger.Active < 0.999 || stranger.Count < f.Totals[0].Count/251/2 {
		t.Errorf("the stranger gets %+v", stranger)
	}
}

func TestContactsChangeTheForecast(t *testing.T) {
	slow(t)
	model, end := fit(t, plantedLog(), plantedOptions), plantedOptions.Until
	total := func(contacts *events.Log) float64 {
		return forecast(t, model, plantedLog(), customers.ForecastOptions{From: end, Horizon: 4 * week, Contacts: contacts}).Totals[0].Count
	}
	lately, given, none := total(nil), total(plantedLog()), total(&events.Log{})
	if requireNear(t, "as lately", lately/given, 1, 0.02); none > 0.93*given {
		t.Errorf("%g without contacts, %g with", none, given)
	}
}

// Whatever the log, the answer is an error or sound numbers.
func TestAnyTinyLogGivesSoundAnswers(t *testing.T) {
	t.Parallel()
	property.Check(t, func(r *rapid.T) {
		unit := rapid.SampledFrom([]time.Duration{time.Second, time.Hour, day, 30 * day}).Draw(r, "unit")
		list := rapid.SliceOfN(rapid.Custom(func(r *rapid.T) events.Event {
			return events.Event{
				User: fmt.Sprint(rapid.IntRange(0, 4).Draw(r, "user")), Kind: rapid.SampledFrom([]string{"buy", "buy", "see", "mail"}).Draw(r, "kind"),
				Time:   start.Add(unit * time.Duration(rapid.IntRange(0, 40).Draw(r, "time"))),
				Amount: rapid.SampledFrom([]float64{events.NoAmount, 0, 10, 25, -10, 1e-9, 1e15}).Draw(r, "amount"),
			}
		}), 1, 25).Draw(r, "events")
		options := customers.Options{Model: rapid.SampledFrom(bothModels).Draw(r, "model"), Stimuli: []string{"mail"}}
		log := logOf(append(list, events.Event{User: "0", Time: start, Kind: "mail"}, events.Event{User: "0", Time: start, Kind: "buy"}))
		model := fit(t, log, options)
		forecast(t, model, log, customers.ForecastOptions{Horizon: day})
		requireJSON(r, must(model.Effects(t.Context(), log, customers.EffectsOptions{Horizon: day})))
		if e, err := customers.Evaluate(t.Context(), log, customers.EvaluateOptions{Options: options, Horizon: 2 * day, Backtests: 1}); err == nil {
			requireJSON(r, e)
		} else if !strings.Contains(err.Error(), "no time to hold out") {
			r.Fatal(err)
		}
	})
}

// requireJSON relies on JSON having no NaN and no infinity.
func requireJSON(t *rapid.T, value any) {
	if _, err := json.Marshal(value); err != nil {
		t.Fatalf("%v in %+v", err, value)
	}
}

func TestCancellation(t *testing.T) {
	t.Parallel()
	model := fit(t, smallShop(), customers.Options{Stimuli: shopStimuli})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, fitErr := customers.Fit(ctx, smallShop(), customers.Options{})
	_, forecastErr := model.Forecast(ctx, smallShop(), customers.ForecastOptions{Horizon: week})
	_, effectsErr := model.Effects(ctx, smallShop(), customers.EffectsOptions{Horizon: week})
	for _, err := range []error{fitErr, forecastErr, effectsErr} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}

// The fixture was fitted to smallShop. Every later version must open it and forecast alike.
func TestTheFirstFileFormatStillOpens(t *testing.T) {
	t.Parallel()
	model := must(customers.Load(bytes.NewReader(must(os.ReadFile("testdata/version1.model")))))
	fresh := cleanRuns()[customers.Full]
	total := forecast(t, model, smallShop(), customers.ForecastOptions{Horizon: 8 * week}).Totals[0]
	requireNear(t, "count", total.Count/fresh.Totals[0].Count, 1, 0.05)
	requireNear(t, "amount", total.Amount/fresh.Totals[0].Amount, 1, 0.05)
}
