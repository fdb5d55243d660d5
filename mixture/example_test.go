package mixture_test

import (
	"context"
	"fmt"
	"log"

	"github.com/habitcast/habitcast/mixture"
)

// Two observations and three components, of which the last explains neither well.
func ExampleSolve() {
	likelihoods := mixture.Dense{Rows: 2, Columns: 3, Values: []float64{
		0.3, 0.1, 0.1,
		0.1, 0.2, 0.1,
	}}
	result, err := mixture.Solve(context.Background(), likelihoods, mixture.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f, %s\n", result.Weights, result.Stop)
	// Output: [0.75 0.25 0.00], converged
}

// Unit Gaussians at 0, 5 and 10, evaluated only when the solver asks for them.
func ExampleKernel() {
	points, centres := []float64{-0.2, 0.1, 0.3, 9.8}, []float64{0, 5, 10}
	kernel := mixture.Kernel{Rows: len(points), Columns: len(centres), Log: true}
	kernel.Fill = func(dst []float64, from, to int, columns []int) {
		width := len(dst) / (to - from)
		for i := range dst {
			column := i % width
			if columns != nil {
				column = columns[column]
			}
			distance := points[from+i/width] - centres[column]
			dst[i] = -distance * distance / 2
		}
	}
	result, err := mixture.Solve(context.Background(), kernel, mixture.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", result.Weights)
	// Output: [0.75 0.00 0.25]
}
