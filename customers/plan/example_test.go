package plan_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/customers/plan"
	"github.com/habitcast/habitcast/internal/simulated/market"
)

func Example() {
	ctx := context.Background()
	history, err := market.After(market.Shop(1, 400), 30).Log() // or events.ReadFile
	if err != nil {
		log.Fatal(err)
	}
	model, err := customers.Fit(ctx, history, customers.Options{Stimuli: []string{"email", "catalog", "sms"}})
	if err != nil {
		log.Fatal(err)
	}
	scenario := &plan.Scenario{
		Periods:  2,
		Channels: map[string]plan.Channel{"catalog": {Cost: new(1.0)}},
		Budgets:  []plan.Budget{{Max: &plan.Amount{Value: 25}, Per: 7}},
	}
	p, err := plan.Make(ctx, model, history, scenario, plan.Options{})
	if err != nil {
		log.Fatal(err)
	}
	week, err := p.Assign(ctx, history, plan.AssignOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("planned:", p.Summary().Spend)
	fmt.Println(week.Start, week.Counts)
	// Output:
	// planned: 50
	// 2024-07-29 map[catalog:25]
}

func ExampleReadScenario() {
	const text = `
periods: 26
channels:
  email: {cost: 0.05}
budgets:
  - {channels: [catalog], min: 5000}`
	_, err := plan.ReadScenario(strings.NewReader(text), "autumn.yaml")
	fmt.Println(err)
	// Output: autumn.yaml, line 6: unknown channel "catalog"; the known ones are: email
}
