package customers_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/events"
)

func TestANewChannelCountsAndGoesOn(t *testing.T) {
	t.Parallel()
	const users, days, launch, rate, lift = 600, 280, 252, 0.03, 4
	random := rand.New(rand.NewPCG(1, 0))
	var list []events.Event
	for user := range users {
		mailed := false
		for today := range days {
			at := start.AddDate(0, 0, today)
			if today%7 == 0 {
				if mailed = today >= launch && random.Float64() < 0.5; mailed {
					list = append(list, events.Event{User: fmt.Sprint(user), Time: at, Kind: "mail", Amount: events.NoAmount})
				}
			}
			if luck := random.Float64(); luck < rate || mailed && luck < lift*rate {
				list = append(list, events.Event{User: fmt.Sprint(user), Time: at, Kind: "purchase", Amount: 10})
			}
		}
	}
	log := logOf(list)
	model := fit(t, log, customers.Options{Stimuli: []string{"mail"}})
	total := func(contacts events.Data) float64 {
		return forecast(t, model, log, customers.ForecastOptions{Horizon: 4 * week, Contacts: contacts}).Totals[0].Count / (users * 28 * rate)
	}
	requireNear(t, "as lately", total(nil), (1+lift)/2.0, 0.25)
	requireNear(t, "with no contacts", total(&events.Log{}), 1, 0.2)
}

func TestAFewDaysOfScheduledContactsAreNoSilenceButAWeekendIs(t *testing.T) {
	t.Parallel()
	const days = 68 // from a Monday to a Friday
	for closedOnWeekends, wantDay := range map[bool]int{false: days, true: days + 2} {
		list := listOf(dailyLog(1, 200, days, func(_, today int, _, _ []int) float64 {
			if closedOnWeekends && today%7 >= 5 {
				return 0
			}
			return 0.2
		}))
		log := logOf(append(list, events.Event{User: "00000", Time: start.AddDate(0, 0, days+1), Kind: "mail", Amount: events.NoAmount}))
		model := fit(t, log, customers.Options{Model: customers.Plain, Stimuli: dailyStimuli})
		if today := must(model.Today(t.Context(), log)); !today.Equal(start.AddDate(0, 0, wantDay)) {
			t.Errorf("closed on weekends: %v; the log ends before %s", closedOnWeekends, today.Format(time.DateOnly))
		}
	}
}

func TestMonthlyBillsComeOnceAMonth(t *testing.T) {
	t.Parallel()
	var list []events.Event
	for user := range 150 {
		for today := user % 30; today < 360; today += 30 {
			list = append(list, events.Event{User: fmt.Sprint(user), Time: start.AddDate(0, 0, today), Kind: "purchase", Amount: 9})
		}
	}
	log := logOf(list)
	total := forecast(t, fit(t, log, customers.Options{}), log, customers.ForecastOptions{Horizon: 90 * day}).Totals[0].Count
	requireNear(t, "bills for each customer", total/150, 3, 0.15)
}
