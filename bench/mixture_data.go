package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/habitcast/habitcast/internal/simulated/planted"
	"github.com/habitcast/habitcast/mixture"
)

// tabulate draws an observation for each row, and evaluates the likelihood that draw returns for it.
func tabulate(name string, rows, columns int, draw func() func(column int) float64) namedMatrix {
	values := make([]float64, 0, rows*columns)
	for range rows {
		likelihood := draw()
		for column := range columns {
			values = append(values, likelihood(column))
		}
	}
	return namedMatrix{name, mixture.Dense{Rows: rows, Columns: columns, Values: values}}
}

// otherMatrices are of kinds that the solver's constants were not chosen on.
func otherMatrices() []namedMatrix {
	random := rand.New(rand.NewPCG(2014, 3))
	step := func(column, columns int) float64 { return (float64(column) + 0.5) / float64(columns) }
	return []namedMatrix{
		tabulate("binomial rates", 40000, 120, func() func(int) float64 {
			trials := distuv.Binomial{N: float64(5 + random.IntN(60)), P: distuv.Beta{Alpha: 2, Beta: 6, Src: random}.Rand(), Src: random}
			hits := trials.Rand()
			return func(column int) float64 { return distuv.Binomial{N: trials.N, P: step(column, 120)}.Prob(hits) }
		}),
		tabulate("exponential waits", 50000, 60, func() func(int) float64 {
			wait := random.ExpFloat64() * math.Exp(random.NormFloat64())
			return func(column int) float64 {
				return distuv.Exponential{Rate: math.Exp(10*step(column, 60) - 6)}.Prob(wait)
			}
		}),
		tabulate("Student locations", 8000, 500, func() func(int) float64 {
			x := 4*float64(random.IntN(3)) + distuv.StudentsT{Sigma: 1, Nu: 4, Src: random}.Rand()
			return func(column int) float64 {
				return distuv.StudentsT{Mu: 16*step(column, 500) - 4, Sigma: 1, Nu: 4}.Prob(x)
			}
		}),
		exemplarKernels("exemplars in 5 columns", plantedPoints(1500, 5, 8, 2), 1, func([]float64) float64 { return 16 }),
	}
}

// figureMatrices follow Figures 3.5 to 3.7 of Takahashi (2014).
func figureMatrices() (matrices []namedMatrix) {
	type cluster struct{ x, y, deviation float64 }
	random := rand.New(rand.NewPCG(2014, 5))
	draw := func(count int, clusters []cluster) (points [][]float64) {
		for i := range count {
			c := clusters[i%len(clusters)]
			points = append(points, []float64{c.x + c.deviation*random.NormFloat64(), c.y + c.deviation*random.NormFloat64()})
		}
		return points
	}
	equal := []cluster{{1, 0, 0.2}, {-1, 0, 0.2}, {0, 1, 0.2}, {0, -1, 0.2}, {1, 1, 0.2}, {-1, -1, 0.2}}
	unequal := []cluster{{-1, -1, 0.2}, {-1, 0, 0.2}, {0, -1, 0.2}, {-1, 2, 0.1}, {2, -1, 0.1}, {1, 1, 0.5}}
	for _, count := range []int{1000, 4000} {
		matrices = append(matrices, exemplarKernels("Figure 3.5", draw(count, equal), 1, func([]float64) float64 { return 0.09 }))
		for _, clusters := range []int{6, 10} {
			name := fmt.Sprint("Figure 3.6, ξ = ", clusters)
			matrices = append(matrices, exemplarKernels(name, draw(count, unequal), 1, neighbourVariance(clusters, 2)))
		}
	}
	for _, power := range []float64{-0.8, -0.5} {
		for _, columns := range []int{20, 100, 500} {
			name, tempering := fmt.Sprintf("Figure 3.7, d = %d, β = d^%g", columns, power), math.Pow(float64(columns), power)
			matrices = append(matrices, exemplarKernels(name, plantedPoints(2000, columns, 20, 5), tempering, neighbourVariance(20, columns)))
		}
	}
	return matrices
}

func plantedPoints(rows, columns, clusters int, noise float64) [][]float64 {
	drawn := planted.Mixture{Rows: rows, Columns: columns, Clusters: clusters, Noise: noise}.Draw(1)
	return slices.Collect(slices.Chunk(drawn.Values, columns))
}

// neighbourVariance is the bandwidth of equation 3.7, from a point's squared distances to all points.
func neighbourVariance(clusters, dimensions int) func(distances []float64) float64 {
	return func(distances []float64) float64 {
		slices.Sort(distances)
		return stat.Mean(distances[1:][:len(distances)/clusters], nil) / float64(dimensions)
	}
}

// exemplarKernels puts a tempered Gaussian on each point, and scales each row to a greatest value of 1.
func exemplarKernels(name string, points [][]float64, tempering float64, variance func(distances []float64) float64) namedMatrix {
	count := len(points)
	values, variances := make([]float64, count*count), make([]float64, count)
	rows := slices.Collect(slices.Chunk(values, count))
	for i, row := range rows {
		for j, other := range points {
			distance := floats.Distance(points[i], other, 2)
			row[j] = distance * distance
		}
		variances[i] = variance(slices.Clone(row))
	}
	for _, row := range rows {
		for j, v := range variances {
			row[j] = -tempering / 2 * (row[j]/v + float64(len(points[0]))*math.Log(v))
		}
		top := slices.Max(row)
		for j := range row {
			row[j] = math.Exp(row[j] - top)
		}
	}
	return namedMatrix{name, mixture.Dense{Rows: count, Columns: count, Values: values}}
}
