package roads_test

import (
	"context"
	"fmt"
	"log"
	"sync"
	"time"

	"github.com/habitcast/habitcast/internal/simulated/city"
	"github.com/habitcast/habitcast/roads"
)

func check[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// simulated fits a model on a simulated city. With real data, read the network with package osm or
// network, and the table with [roads.SampleSchema].
var simulated = sync.OnceValue(func() *roads.Model {
	ctx := context.Background()
	net := check(city.Streets(5, 1))
	rows := city.Samples(net, check(city.Drives(ctx, net, city.Options{Trips: 1000, Metres: 900, Wander: true})))
	return check(roads.Fit(ctx, check(roads.NewSamples(ctx, net, rows)), roads.Options{}))
})

func ExampleModel_Link() {
	model := simulated()
	link, _ := model.Network().Find("L1")
	for _, hour := range []int{8, 12} {
		seconds := model.Link(link, time.Date(2024, time.June, 18, hour, 0, 0, 0, time.UTC))
		fmt.Printf("at %02d:00 the median is %.0f s\n", hour, seconds.Quantile(0.5))
	}
	// Output:
	// at 08:00 the median is 14 s
	// at 12:00 the median is 11 s
}

func ExampleModel_Route() {
	model := simulated()
	net := model.Network()
	answer := check(model.Route(context.Background(), roads.Query{
		From: net.Position(0), To: net.Position(5),
		ArriveBy: time.Date(2024, time.June, 18, 9, 0, 0, 0, time.UTC),
	}))
	best := answer.Routes[0]
	fmt.Println(answer.Query.Risk, model.LinkIDs(best), "leave at", best.Depart.Format("15:04"))
	// Output:
	// quantile:0.95 [L1 L5 L9 L13 L17] leave at 08:58
}

func ExampleModel_Arrival() {
	model := simulated()
	link, _ := model.Network().Find("L1")
	steps := []roads.Step{{Link: link, Metres: 100, Dwell: 5 * time.Minute}, {Link: link, Metres: 30}}
	arrival := model.Arrival(steps, time.Date(2024, time.June, 18, 8, 0, 0, 0, time.UTC))
	fmt.Printf("%.1f min on average\n", arrival.Mean()/60)
	// Output:
	// 5.3 min on average
}
