package customers_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/simulated/market"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

var (
	start       = market.Start
	shopStimuli = []string{"email", "catalog", "sms"}
	bothModels  = []customers.ModelKind{customers.Plain, customers.Full}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// slow runs a test in parallel, and only if slow tests are asked for.
func slow(t *testing.T) {
	t.Helper()
	if os.Getenv("HABITCAST_SLOW_TESTS") == "" {
		t.Skip("set HABITCAST_SLOW_TESTS=1 to run it")
	}
	t.Parallel()
}

// smallShop is 40 weeks of a few hundred customers.
var smallShop = sync.OnceValue(func() *events.Log { return must(market.After(market.Shop(1, 300), 40).Log()) })

func listOf(log *events.Log) (list []events.Event) {
	for user := range log.Users {
		for row := log.Offsets[user]; row < log.Offsets[user+1]; row++ {
			list = append(list, log.Event(user, row))
		}
	}
	return list
}

func logOf(list []events.Event) *events.Log { return must(events.New(list, nil)) }

// changed returns a log in which each event is replaced by any number of others.
func changed(log *events.Log, change func(events.Event) []events.Event) *events.Log {
	var list []events.Event
	for _, e := range listOf(log) {
		list = append(list, change(e)...)
	}
	return logOf(list)
}

func fit(t *testing.T, log *events.Log, options customers.Options) *customers.Model {
	t.Helper()
	model, err := customers.Fit(t.Context(), log, options)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range model.Summary().Responses {
		if !r.Rate.Converged || r.Amount != nil && !r.Amount.Converged {
			t.Fatalf("%s did not converge: %+v, %+v", r.Event, r.Rate, r.Amount)
		}
	}
	return model
}

// forecast also checks what must hold of every forecast.
func forecast(t *testing.T, model *customers.Model, log *events.Log, options customers.ForecastOptions) *customers.Forecast {
	t.Helper()
	f, err := model.Forecast(t.Context(), log, options)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range f.Rows {
		finite := math.Abs(r.Count+r.Amount+r.AmountLow+r.AmountHigh+r.LifetimeValue) < math.Inf(1)
		if !finite || !(r.Chance >= 0 && r.Chance <= min(r.Count, r.Active) && r.Active <= 1 && r.AmountLow <= r.AmountHigh) {
			t.Fatalf("unsound row %+v", r)
		}
	}
	for _, total := range f.Totals {
		if !(total.CountLow >= 0 && total.CountLow <= total.CountHigh) {
			t.Fatalf("unsound total %+v", total)
		}
	}
	return f
}

func saved(model *customers.Model) []byte {
	var file bytes.Buffer
	if err := model.Save(&file); err != nil {
		panic(err)
	}
	return file.Bytes()
}

func requireNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.5g, want %.5g within %.2g", what, got, want, tolerance)
	}
}

// dailyLog simulates dated purchases day by day, at a rate that may look at the customer's earlier
// events. Everybody signs up on the first day, and is mailed at random.
func dailyLog(seed uint64, users, days int, rate func(user, today int, mailed, bought []int) float64) *events.Log {
	random := rand.New(rand.NewPCG(seed, 0))
	var list []events.Event
	for user := range users {
		name, mailed, bought := fmt.Sprintf("%05d", user), []int{}, []int{}
		add := func(today int, kind string, amount float64) {
			list = append(list, events.Event{User: name, Time: start.AddDate(0, 0, today), Kind: kind, Amount: amount})
		}
		add(0, "signup", events.NoAmount)
		for today := range days {
			if random.Float64() < 0.05 {
				mailed = append(mailed, today)
				add(today, "mail", events.NoAmount)
			}
			mean := rate(user, today, mailed, bought)
			for waited := random.ExpFloat64(); waited < mean; waited += random.ExpFloat64() {
				bought = append(bought, today)
				add(today, "purchase", events.NoAmount)
			}
		}
	}
	return logOf(list)
}

var dailyStimuli = []string{"mail", "signup"}

// within returns the bounded feature of the days that lie fewer than some days before another.
func within(days []int, today, length int) float64 {
	count := 0.0
	for i := len(days) - 1; i >= 0 && today-days[i] < length; i-- {
		count++
	}
	return count / (1 + count)
}
