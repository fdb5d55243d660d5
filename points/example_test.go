package points_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/habitcast/habitcast/points"
)

func ExampleCluster() {
	// Simulated pets: 200 cats and 100 dogs.
	random := rand.New(rand.NewPCG(1, 2))
	pets := points.Data{Names: []string{"grams", "metres"}}
	for i := range 300 {
		size := 1.0
		if i >= 200 {
			size = 3
		}
		pets.Values = append(pets.Values, size*(4000+400*random.NormFloat64()), size*(0.25+0.02*random.NormFloat64()))
	}

	ctx := context.Background()
	found, err := points.Cluster(ctx, pets, points.ClusterOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for k, profile := range found.Profiles {
		fmt.Printf("cluster %d: %d pets of about %.0f kg\n", k+1, profile.Rows, profile.Means[0]/1000)
	}

	// New rows may lack cells.
	stray, err := found.Model.Assign(ctx, points.Data{Names: pets.Names, Values: []float64{11000, math.NaN()}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("the stray is in cluster", stray.Clusters[0])
	// Output:
	// cluster 1: 200 pets of about 4 kg
	// cluster 2: 100 pets of about 12 kg
	// the stray is in cluster 2
}

func ExampleFit() {
	// Simulated trips, which take 2 minutes a kilometre give or take 10%.
	random := rand.New(rand.NewPCG(1, 2))
	trips := points.Data{Names: []string{"km", "minutes"}}
	for range 600 {
		km := 2 + 18*random.Float64()
		trips.Values = append(trips.Values, km, 2*km*(1+0.1*random.NormFloat64()))
	}

	ctx := context.Background()
	density, err := points.Fit(ctx, trips, points.DensityOptions{Given: []string{"km"}})
	if err != nil {
		log.Fatal(err)
	}
	predicted, err := density.Predict(ctx, points.Data{Names: []string{"km"}, Values: []float64{5}}, 0.75)
	if err != nil {
		log.Fatal(err)
	}
	p := predicted[0]
	fmt.Printf("5 km take %.0f %s, and three times in four at most %.0f\n", p.Means[0], p.Column, p.Quantiles[0][0])
	// Output: 5 km take 10 minutes, and three times in four at most 11
}
