package customers_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/simulated/market"
	"github.com/habitcast/habitcast/internal/simulated/planted"
	"github.com/habitcast/habitcast/table"
)

// Customers with exponential rates, who all leave at one hazard, have forecasts that quadrature gives.
func TestOwnRatesAndLeavingMatchQuadrature(t *testing.T) {
	t.Parallel()
	const users, days, horizon, meanRate, hazard = 4000, 300, 91, 0.05, 1. / 250
	random := rand.New(rand.NewPCG(5, 0))
	rates, lives := make([]float64, users), make([]float64, users)
	for user := range rates {
		rates[user], lives[user] = meanRate*random.ExpFloat64(), random.ExpFloat64()/hazard
	}
	log := dailyLog(6, users, days, func(user, today int, _, _ []int) float64 {
		return rates[user] * 2 * halfIf(float64(today) < lives[user] && today > 0 || user == 0)
	})
	f := forecast(t, fit(t, log, customers.Options{Stimuli: dailyStimuli}), log, customers.ForecastOptions{Horizon: horizon * day})
	var got, want, gotActive, wantActive []float64
	for user, row := range f.Rows {
		count, last := 0.0, 0.0
		for row := log.Offsets[user]; row < log.Offsets[user+1]; row++ {
			if e := log.Event(user, row); e.Kind == "purchase" {
				count, last = count+1, e.Time.Sub(start).Hours()/24+1
			}
		}
		// The likelihood of having stayed until t, but for a constant.
		stayed := func(t float64) float64 { return math.Exp(-hazard*t - (1+count)*math.Log1p(meanRate*t)) }
		left := 0.0
		for t := last + 0.5; t < days; t++ {
			left += hazard * stayed(t)
		}
		active := stayed(days) / (stayed(days) + left)
		want = append(want, active*(1+count)/(1/meanRate+days)*-math.Expm1(-hazard*horizon)/hazard)
		got, gotActive, wantActive = append(got, row.Count), append(gotActive, row.Active), append(wantActive, active)
	}
	requireNear(t, "total", stat.Mean(got, nil)/stat.Mean(want, nil), 1, 0.08)
	requireNear(t, "correlation of counts", stat.Correlation(got, want, nil), 1, 0.01)
	requireNear(t, "share still active", stat.Mean(gotActive, nil), stat.Mean(wantActive, nil), 0.08)
	requireNear(t, "correlation of being active", stat.Correlation(gotActive, wantActive, nil), 1, 0.06)
}

// With nobody leaving and a constant rate, lifetime value is amount per day over the daily discount.
func TestAmountsAndLifetimeValueMatchClosedForms(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(7, 0))
	level := func(user string) float64 { return 20 * float64(1+must(strconv.Atoi(user))%2*4) }
	log := changed(dailyLog(8, 600, 200, func(int, int, []int, []int) float64 { return 0.1 }), func(e events.Event) []events.Event {
		if e.Kind == "purchase" {
			e.Amount = level(e.User) * math.Exp(0.5*random.NormFloat64()-0.125)
		}
		return []events.Event{e}
	})
	options := customers.ForecastOptions{Horizon: 50 * day, Discount: 0.5}
	var errors, values []float64
	covered := 0.0
	for _, row := range forecast(t, fit(t, log, customers.Options{Stimuli: dailyStimuli}), log, options).Rows {
		errors = append(errors, math.Abs(row.Amount/(5*level(row.User))-1))
		values = append(values, row.LifetimeValue/(0.1*level(row.User)*365.25/math.Log(1.5)))
		amount := 0.0
		for waited := random.ExpFloat64(); waited < 5; waited += random.ExpFloat64() {
			amount += level(row.User) * math.Exp(0.5*random.NormFloat64()-0.125)
		}
		covered += 2 * halfIf(amount >= row.AmountLow && amount <= row.AmountHigh) / 600
	}
	requireNear(t, "error of amounts", stat.Mean(errors, nil), 0, 0.12)
	requireNear(t, "lifetime value", stat.Mean(values, nil), 1, 0.08)
	requireNear(t, "coverage of amounts", covered, 0.9, 0.04)
}

func TestTheFullModelBeatsThePlainOneOnAShop(t *testing.T) {
	slow(t)
	log := must(market.After(market.Shop(2, 700), 52).Log())
	e := must(customers.Evaluate(t.Context(), log, customers.EvaluateOptions{Stimuli: shopStimuli, Backtests: 2}))
	full, plain := e.Scores[0], e.Scores[1]
	if !(full.Forecast.Deviance < 0.95*plain.Forecast.Deviance && full.LogLikelihood > plain.LogLikelihood) {
		t.Errorf("full %+v %+v, plain %+v %+v", full, full.Forecast, plain, plain.Forecast)
	}
	covered, weeks := 0, 0
	for _, b := range e.Backtests {
		requireNear(t, "total error", *b.Accuracy.TotalError, 0, 0.1)
		covered, weeks = covered+b.Covered, weeks+len(b.Weeks)
	}
	if len(e.Backtests) != 4 || 5*covered < 4*weeks {
		t.Errorf("%d of %d weeks are covered in %d backtests", covered, weeks, len(e.Backtests))
	}
}

func TestEffectsAreRecoveredDespiteTargeting(t *testing.T) {
	slow(t)
	shop := market.After(market.Shop(3, 3000), 52)
	log, truth := must(shop.Log()), shop.Effects(8)
	result := must(fit(t, log, customers.Options{Stimuli: shopStimuli}).Effects(t.Context(), log, customers.EffectsOptions{Horizon: 8 * week}))
	for channel, name := range shopStimuli {
		e := result.Effects[slices.IndexFunc(result.Effects, func(e customers.Effect) bool { return e.Stimulus == name && e.Response == "purchase" })]
		requireNear(t, name, e.Count, truth[channel], min(slices.Max(truth)/4, e.CountHigh-e.CountLow))
		if name == "email" && e.Count-e.Direct < 0.003 {
			t.Errorf("emails work through visits, but %+v", e)
		}
		if last := e.OverTime[len(e.OverTime)-1]; last != e.Added || last.Days != 56 {
			t.Errorf("over time ends at %+v, not %+v", last, e.Added)
		}
	}
}

func TestChannelsThatTheLogCannotSpeakToAreNamed(t *testing.T) {
	slow(t)
	list := listOf(smallShop())
	for _, user := range smallShop().Users {
		list = append(list, events.Event{User: user, Time: start.AddDate(0, 0, 150), Kind: "blast", Amount: events.NoAmount})
	}
	list = append(list, events.Event{User: list[0].User, Time: start.AddDate(0, 0, 99), Kind: "call", Amount: events.NoAmount})
	log := logOf(list)
	model := fit(t, log, customers.Options{Stimuli: append([]string{"blast", "call", "fax"}, shopStimuli...)})
	result := must(model.Effects(t.Context(), log, customers.EffectsOptions{Horizon: 4 * week}))
	got := fmt.Sprint(result.NotEstimable)
	want := "[{blast it was sent to nearly everyone at once, which leaves nobody to compare with} " +
		"{call it was used too little, or only together with another channel} {fax it was never used}]"
	if got != want || len(result.Effects) != 6 {
		t.Errorf("got %s and %d effects", got, len(result.Effects))
	}
}

func groupWorld(groups int) market.World {
	return market.World{Seed: 4, Customers: 600, Purchase: market.Response{Rate: 0.4}, Shape: 6, Basket: 10, Groups: groups, Pull: 1, Shock: 0.3}
}

func TestPlantedGroupsAreFoundAndHelp(t *testing.T) {
	slow(t)
	log := must(market.After(groupWorld(4), 70).Log())
	e := must(customers.Evaluate(t.Context(), log, customers.EvaluateOptions{Backtests: 1}))
	var truth, found []int
	for group, trend := range e.Model.Groups() {
		for _, user := range trend.Members {
			truth, found = append(truth, must(strconv.Atoi(user[1:]))%4), append(found, group)
		}
	}
	if len(found) == 0 || planted.NMI(truth, found) < 0.4 {
		t.Fatalf("found %d groups, with an NMI of %g", len(e.Model.Groups()), planted.NMI(truth, found))
	}
	if len(e.Groups) != 2 || !(e.Groups[1].Gain > 2*e.Groups[0].Gain && e.Groups[1].Gain > 0.001) {
		t.Errorf("gains are %+v", e.Groups)
	}

	// A rush among half of a group lifts the forecast of the other half, through the feedback alone.
	members, list := e.Model.Groups()[0].Members, listOf(log)
	for i, user := range slices.Repeat(members[:len(members)/2], 4) {
		list = append(list, events.Event{User: user, Time: e.Split.Add(-time.Duration(1+i) * 10 * time.Minute), Kind: "purchase", Amount: 10})
	}
	others := func(log *events.Log) (count float64) {
		for _, row := range forecast(t, e.Model, log, customers.ForecastOptions{From: e.Split, Horizon: 3 * day}).Rows {
			count += row.Count * 2 * halfIf(slices.Contains(members[len(members)/2:], row.User))
		}
		return count
	}
	if before, after := others(log), others(logOf(list)); after < 1.1*before {
		t.Errorf("the other half goes from %g to %g", before, after)
	}
}

func TestNoGroupsAreUsedWhereNoneArePlanted(t *testing.T) {
	slow(t)
	sharedShocks := groupWorld(1)
	sharedShocks.Pull = 0
	for _, world := range []market.World{groupWorld(0), sharedShocks} {
		r := fit(t, must(market.After(world, 40).Log()), customers.Options{}).Summary().Responses[0]
		if r.Groups != 0 || r.Independence.Rejected != (world.Groups == 1) {
			t.Errorf("with %d groups planted: %+v", world.Groups, r)
		}
	}
}

func TestTheCalendarIsKeptOnlyIfItHelps(t *testing.T) {
	t.Parallel()
	const days = 900
	var holidays []customers.Holiday
	for d := 20; d < days+100; d += 45 {
		holidays = append(holidays, customers.Holiday{Date: start.AddDate(0, 0, d)})
	}
	for want, rate := range map[string]func(today float64) float64{
		"[]":         func(float64) float64 { return 0.05 },
		"[weekday]":  func(d float64) float64 { return 0.05 + 0.1*halfIf(int(d)%7 == 5) },
		"[holidays]": func(d float64) float64 { return 0.05 + 0.3*halfIf(int(d)%45 == 20) },
		"[season]":   func(d float64) float64 { return 0.05 * math.Exp(0.6*math.Cos(2*math.Pi*d/365.25)) },
		"[trend]":    func(d float64) float64 { return 0.02 * math.Exp(d/700) },
	} {
		log := dailyLog(9, 100, days, func(_, today int, _, _ []int) float64 { return rate(float64(today)) })
		model := fit(t, log, customers.Options{Stimuli: dailyStimuli, Holidays: holidays})
		if got := fmt.Sprint(model.Summary().Responses[0].Extras); got != want {
			t.Errorf("kept %s, want %s", got, want)
		}
		truth := 0.0
		for d := range 13 * 7 {
			truth += 100 * rate(float64(days+d))
		}
		requireNear(t, want, forecast(t, model, log, customers.ForecastOptions{Horizon: 13 * week}).Totals[0].Count/truth, 1, 0.1)
	}
}

func TestAttributesAndSynergyAreKeptOnlyIfTheyHelp(t *testing.T) {
	slow(t)
	const users = 4000
	names, tiers := make([]string, users), make([]string, users)
	for user := range names {
		names[user], tiers[user] = fmt.Sprintf("%05d", user), []string{"gold", "basic"}[user%2]
	}
	options := customers.Options{
		Stimuli: append([]string{"call"}, dailyStimuli...), Synergy: true,
		Attributes: table.New(table.Texts("user", names), table.Texts("tier", tiers)),
	}
	called := func(user, today int) bool { return (today+user/2%28)%28 < 7 }
	for want, rate := range map[string]func(user, today int, mailed, bought []int) float64{
		"[]":           func(int, int, []int, []int) float64 { return 0.01 },
		"[attributes]": func(user, _ int, _, _ []int) float64 { return 0.004 * float64(3-2*(user%2)) },
		"[synergy]": func(user, today int, mailed, _ []int) float64 {
			return 0.01 * math.Exp(12*halfIf(called(user, today))*(within(mailed, today, 7)-0.2))
		},
	} {
		list := listOf(dailyLog(10, users, 70, rate))
		for user, name := range names {
			for today := (28 - user/2%28) % 28; today < 70; today += 28 {
				list = append(list, events.Event{User: name, Time: start.AddDate(0, 0, today), Kind: "call", Amount: events.NoAmount})
			}
		}
		if got := fmt.Sprint(fit(t, logOf(list), options).Summary().Responses[0].Extras); got != want {
			t.Errorf("kept %s, want %s", got, want)
		}
	}
}

// On this log, the noise of few simulated paths can make the model without windows look best.
func TestForecastsAnswerToContactsThatWork(t *testing.T) {
	slow(t)
	log := must(market.After(market.Shop(1, 3000), 65).Log())
	model := fit(t, log, customers.Options{Stimuli: shopStimuli})
	total := func(contacts events.Data) float64 {
		return forecast(t, model, log, customers.ForecastOptions{Horizon: 4 * week, Contacts: contacts}).Totals[0].Count
	}
	if asLately, none := total(nil), total(&events.Log{}); none > 0.97*asLately {
		t.Errorf("%.0f purchases with contacts, and %.0f without", asLately, none)
	}
}
