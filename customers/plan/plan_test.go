package plan

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/simulated/market"
)

// shop is a simulated market with a fitted model, whose stimulus "fax" was never sent.
type shop struct {
	market *market.Market
	log    *events.Log
	model  *customers.Model
	causes *customers.Causes
}

var sharedShop = sync.OnceValue(func() (s shop) {
	ctx := context.Background()
	s.market = market.After(market.Shop(1, 400), 30)
	s.log = must(s.market.Log())
	s.model = must(customers.Fit(ctx, s.log, customers.Options{Stimuli: []string{"email", "catalog", "sms", "fax"}}))
	s.causes = must(s.model.Causes(ctx, s.log, s.market.Today()))
	return s
})

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const basics = "periods: 4\nchannels: {email: {cost: 0.05}, catalog: {cost: 1}, fax: {cost: 0.5}}\n"

func scenarioOf(text string) *Scenario { return must(ReadScenario(strings.NewReader(text), "s.yaml")) }

// plan is Make without the refit.
func (s shop) plan(text string) (*Plan, error) {
	return makeWith(context.Background(), s.causes, s.log.InParts(), scenarioOf(text), Options{})
}

// follow runs a plan on a copy of the market, and returns the copy and each week's contacts.
func (s shop) follow(p *Plan) (m *market.Market, weeks []*Assignment) {
	m, numbers := s.market.Clone(), map[string]int{}
	for customer := range m.Customers {
		numbers[m.User(customer)] = customer
	}
	for range p.Summary().Periods {
		week := must(p.Assign(context.Background(), must(m.Log()), AssignOptions{On: m.Today()}))
		choices := slices.Repeat([]int{market.NoContact}, m.Customers)
		for _, contact := range week.Contacts {
			choices[numbers[contact.User]] = slices.IndexFunc(m.Channels, func(c market.Channel) bool { return c.Name == contact.Channel })
		}
		m.Week(choices)
		weeks = append(weeks, week)
	}
	return m, weeks
}

func TestPlansBeatHabitAndKeepTheirPromise(t *testing.T) {
	t.Parallel()
	s := sharedShop()
	idle, habit := s.market.Clone(), s.market.Clone()
	for range 4 {
		idle.Week(nil)
		habit.Week(habit.Habit())
	}
	for _, planner := range []string{"customer", "segment"} {
		p := must(s.plan(basics + "budgets: [{max: 100%}]\nplanner: " + planner))
		m, weeks := s.follow(p)
		summary, earned := p.Summary(), m.Revenue-idle.Revenue
		gain := earned - weeks[3].Spent - weeks[3].Spend
		if promised := summary.Outcomes[0].Gain; earned < habit.Revenue-idle.Revenue || gain < promised.Low || gain > promised.High {
			t.Errorf("the %s planner earns %.0f, habit %.0f, and the promise was %.0f", planner, gain, habit.Revenue-idle.Revenue, promised)
		}
		if fax := summary.Channels[2]; fax.Estimable || fax.Contacts > 0 || !strings.Contains(summary.Notes[0], "fax is left out") {
			t.Errorf("fax: %+v, with the notes %q", fax, summary.Notes)
		}
		if first := p.Lines()[0]; weeks[0].Counts[first.Channel] != first.Contacts {
			t.Errorf("the plan starts with %+v, and assigns %v", first, weeks[0].Counts)
		}
	}
}

func TestSameBytesAtAnyThreadCountAndAfterLoading(t *testing.T) {
	s := sharedShop()
	var saved [2]bytes.Buffer
	var p *Plan
	for i := range saved {
		before := runtime.GOMAXPROCS(1 + 2*i)
		p = must(s.plan(strings.Replace(basics, "4", "2", 1) + "budgets: [{max: 70}]"))
		runtime.GOMAXPROCS(before)
		if err := p.Save(&saved[i]); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(saved[0].Bytes(), saved[1].Bytes()) {
		t.Error("the plan depends on the threads")
	}
	want, got := must(p.Assign(t.Context(), s.log, AssignOptions{})), must(must(Load(&saved[0])).Assign(t.Context(), s.log, AssignOptions{}))
	if len(want.Contacts) == 0 || !slices.Equal(got.Contacts, want.Contacts) {
		t.Errorf("the loaded plan assigns %v, and the fresh one %v", got.Counts, want.Counts)
	}
}

func TestCurrencyDoesNotMatter(t *testing.T) {
	t.Parallel()
	s := sharedShop()
	cents := *s.log
	cents.Amounts = each(cents.Amounts, func(amount float64) float64 { return 100 * amount })
	model := must(customers.Fit(t.Context(), &cents, s.model.Options()))
	const text = "periods: 2\nplanner: customer\nchannels: {email: {cost: %g}, catalog: {cost: %g}}\nbudgets: [{max: %g}]"
	small := must(s.plan(fmt.Sprintf(text, 0.05, 1.0, 60.0))).Lines()
	large := must(Make(t.Context(), model, &cents, scenarioOf(fmt.Sprintf(text, 5.0, 100.0, 6000.0)), Options{})).Lines()
	for i := range small {
		if small[i].Contacts != large[i].Contacts {
			t.Errorf("%+v in dollars is %+v in cents", small[i], large[i])
		}
	}
}

func TestConflictsAreNamedWithTheirShortfall(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		scenario, want string
		shortfall      float64
	}{
		{"budgets: [{name: all, max: 100}, {max: 500}, {name: print, channels: [catalog], min: 80}, {name: mail, channels: [email], min: 30}]",
			`"print" (min 80) and "mail" (min 30) cannot be met within "all" (max 100), and the shortfall is 10;`, 10},
		{"budgets: [{channels: [fax], min: 7}]", "the effect of fax is not estimable", 7},
		{"budgets: [{channels: [catalog], min: 2000}]", "with the customers who can be contacted", 2000 - 4*float64(len(sharedShop().log.Users))},
		{"budgets: [{channels: [catalog], min: 500}]\ncaps: [{max: 1}]", `within "cap 1"`, 500 - float64(len(sharedShop().log.Users))},
		{"budgets: [{channels: [catalog], min: 10.25, max: 10.75}]\nplanner: customer", "no whole numbers", 0.25},
	} {
		_, err := sharedShop().plan(basics + c.scenario)
		conflict, ok := errors.AsType[*ConflictError](err)
		if !ok || !strings.Contains(err.Error(), c.want) || math.Abs(conflict.Shortfall-c.shortfall) > 1e-3 {
			t.Errorf("%s: %v", c.scenario, err)
		}
	}
}

func TestAssignCountsWhatWasSpent(t *testing.T) {
	t.Parallel()
	s := sharedShop()
	p := must(s.plan(basics + "planner: customer\nbudgets: [{name: print, channels: [catalog], max: 300}]"))
	m := s.market.Clone()
	m.Week(slices.Repeat([]int{1}, 400)) // a catalog for everybody
	log := must(m.Log())
	week := must(p.Assign(t.Context(), log, AssignOptions{DoNotContact: log.Users[10:]}))
	if week.Period != 2 || week.Spent != 400 || week.Counts["catalog"] > 0 || len(week.Contacts) > 10 || !strings.Contains(fmt.Sprint(week.Notes), `"print" (max 300) can no longer`) {
		t.Errorf("after 400 catalogs: %+v", week)
	}
	planned := p.stored.Rules.spendBefore(p.stored.Contacts, 2)
	if stale := must(p.Assign(t.Context(), s.log, AssignOptions{On: m.Today().AddDate(0, 0, 7)})); stale.Spent != planned || planned == 0 {
		t.Errorf("with a stale log, %v of %v counts as spent", stale.Spent, planned)
	}
	for days, want := range map[int]string{-14: "outside the plan", 3: "no period starts", 21: "outside the plan"} {
		if _, err := p.Assign(t.Context(), log, AssignOptions{On: m.Today().AddDate(0, 0, days)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%d days on: %v", days, err)
		}
	}
	if _, err := p.Lift(t.Context(), log, time.Time{}); !errors.Is(err, ErrNoControl) {
		t.Errorf("lift without a control group: %v", err)
	}
}

func TestLiftFindsWhatWasPlanted(t *testing.T) {
	t.Parallel()
	s := sharedShop()
	p := must(s.plan(basics + "planner: segment\ncontrol: 30%\nmargin: 50%"))
	control := must(p.Control(s.log))
	var planted []events.Event
	for i, user := range s.log.Users {
		for row := s.log.Offsets[i]; row < s.log.Offsets[i+1]; row++ {
			planted = append(planted, s.log.Event(i, row))
		}
		sale := events.Event{User: user, Time: s.market.Today().Add(time.Hour), Kind: "purchase", Amount: float64(10 + i%7)}
		if !slices.Contains(control, user) {
			sale.Amount += 6
			planted = append(planted, events.Event{User: user, Time: s.market.Today(), Kind: "catalog", Amount: events.NoAmount})
		}
		planted = append(planted, sale)
	}
	lift := must(p.Lift(t.Context(), must(events.New(planted, nil)), time.Time{}))
	treated := float64(lift.Treated)
	if share := float64(len(control)) / float64(len(s.log.Users)); lift.Control != len(control) || math.Abs(share-0.3) > 0.07 || lift.Spend != treated ||
		math.Abs(lift.Profit.Value-2*treated) > 0.4*treated || math.Abs((lift.Revenue.High-lift.Revenue.Value)/treated-0.36) > 0.06 {
		t.Errorf("%+v", lift)
	}
}

func TestCompareUsesTheSameLuck(t *testing.T) {
	t.Parallel()
	s, text := sharedShop(), strings.Replace(basics, "4", "2", 1)+"planner: customer\nbudgets: [{max: %d}]"
	var scenarios []*Scenario
	for _, most := range []int{40, 40, 0} {
		scenarios = append(scenarios, scenarioOf(fmt.Sprintf(text, most)))
	}
	c := must(Compare(t.Context(), s.model, s.log, scenarios, Options{}))
	if o := c.Outcomes; o[0].Gain.Value <= 0 || o[1].OverFirst != (Estimate{}) || o[2].Gain != (Estimate{}) || o[1].Name != "s (2)" || o[3].Spend == 0 {
		t.Errorf("%+v", o)
	}
	scenarios[2].Periods++
	if _, err := Compare(t.Context(), s.model, s.log, scenarios, Options{}); err == nil || !strings.Contains(err.Error(), "periods differs") {
		t.Errorf("with different periods: %v", err)
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := makeWith(ctx, sharedShop().causes, sharedShop().log.InParts(), scenarioOf(basics), Options{}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
