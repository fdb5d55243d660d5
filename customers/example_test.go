package customers_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/events"
)

// regulars is half a year of a café: some customers come weekly, and Zoe stopped in February.
// A real program would call events.ReadFile.
func regulars() *events.Log {
	var list []events.Event
	for customer := range 40 {
		name, weeks := fmt.Sprint("guest ", 10+customer), 26-customer%2*customer/2
		if customer == 39 {
			name = "zoe"
		}
		for week := range weeks {
			visit := time.Date(2024, 1, 1+7*week+(customer+week*week)%7, 0, 0, 0, 0, time.UTC)
			list = append(list, events.Event{User: name, Time: visit, Kind: "purchase", Amount: 12})
		}
	}
	history, err := events.New(list, time.UTC)
	if err != nil {
		log.Fatal(err)
	}
	return history
}

func ExampleModel_Forecast() {
	ctx, history := context.Background(), regulars()
	model, err := customers.Fit(ctx, history, customers.Options{})
	if err != nil {
		log.Fatal(err)
	}
	forecast, err := model.Forecast(ctx, history, customers.ForecastOptions{Horizon: 7 * 24 * time.Hour})
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range []customers.CustomerForecast{forecast.Rows[0], forecast.Rows[39]} {
		fmt.Printf("%s: %.0f purchase(s), still active: %t\n", row.User, row.Count, row.Active > 0.5)
	}
	// Output:
	// guest 10: 1 purchase(s), still active: true
	// zoe: 0 purchase(s), still active: false
}

func ExampleEvaluate() {
	evaluation, err := customers.Evaluate(context.Background(), regulars(), customers.EvaluateOptions{})
	if err != nil {
		log.Fatal(err)
	}
	full, constant := evaluation.Scores[0], evaluation.Scores[len(evaluation.Scores)-1]
	fmt.Println("held out from", evaluation.Split.Format(time.DateOnly))
	fmt.Println(full.Model, "beats", constant.Model, full.Forecast.Deviance < constant.Forecast.Deviance)
	// Output:
	// held out from 2024-05-20
	// full beats constant true
}

func ExampleFeatures() {
	features, err := customers.Features(context.Background(), regulars(), customers.FeatureOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(features.Column("user").Text(0), features.Column("purchase_count_4w").Numbers[0], features.Column("purchase_amount_4w").Numbers[0])
	// Output: guest 10 4 48
}

func ExampleModel_Effects() {
	ctx, history := context.Background(), smallShop() // a simulated shop that sends emails, catalogues and texts
	model, err := customers.Fit(ctx, history, customers.Options{Stimuli: []string{"email", "catalog", "sms", "fax"}})
	if err != nil {
		log.Fatal(err)
	}
	effects, err := model.Effects(ctx, history, customers.EffectsOptions{Horizon: 7 * 24 * time.Hour})
	if err != nil {
		log.Fatal(err)
	}
	for _, effect := range effects.Effects {
		if effect.Response == "visit" && effect.CountLow > 0.05 {
			fmt.Println(effect.Stimulus, "brings visits")
		}
	}
	fmt.Println(effects.NotEstimable)
	// Output:
	// email brings visits
	// [{fax it was never used}]
}
