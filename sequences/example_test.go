package sequences_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/habitcast/habitcast/sequences"
)

// visits has shoppers who buy, and readers who go on to the reviews.
var visits = strings.Repeat("search product cart checkout\nhome product reviews product reviews\n", 50)

func fitVisits(options sequences.Options) *sequences.Model {
	data, err := sequences.Read(context.Background(), strings.NewReader(visits), "visits.seq", sequences.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	model, err := sequences.Fit(context.Background(), data, options)
	if err != nil {
		log.Fatal(err)
	}
	return model
}

func Example() {
	model := fitVisits(sequences.Options{})
	today, err := sequences.New([][]string{{"search", "product"}, {"home", "product"}})
	if err != nil {
		log.Fatal(err)
	}
	predictions, err := model.Predict(context.Background(), today, 1)
	if err != nil {
		log.Fatal(err)
	}
	for user := range today.Len() {
		event, probability := predictions.At(user, 0)
		fmt.Printf("user %s: %s, %.1f\n", today.User(user), event, probability)
	}
	// Output:
	// user 1: cart, 1.0
	// user 2: reviews, 1.0
}

func ExampleState() {
	state := fitVisits(sequences.Options{}).NewState()
	state.Observe("search")
	state.Observe("product")
	chance, err := state.Reach(sequences.Goal{Events: []string{"checkout"}, Within: 2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("cart next: %.1f, checkout within two steps: %.1f\n", state.Probability("cart"), chance)
	// Output: cart next: 1.0, checkout within two steps: 1.0
}

func ExampleModel_Bases() {
	for _, basis := range fitVisits(sequences.Options{Model: sequences.Mixture, Components: 2}).Bases(1) {
		fmt.Printf("%.0f%% of steps\n", 100*basis.Share)
	}
	// Output:
	// 57% of steps
	// 43% of steps
}

func ExampleEvaluate() {
	data, err := sequences.Read(context.Background(), strings.NewReader(visits), "visits.seq", sequences.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	options := sequences.EvaluateOptions{Models: []sequences.Kind{sequences.Global, sequences.Blend}}
	evaluation, err := sequences.Evaluate(context.Background(), data, options)
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range evaluation.Results {
		fmt.Printf("%v: %.0f%% wrong\n", result.Model, 100*result.ErrorRate)
	}
	// Output:
	// global: 14% wrong
	// blend: 0% wrong
}
