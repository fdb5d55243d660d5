package points

import (
	"bytes"
	"context"
	"encoding/json"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/habitcast/habitcast/internal/property"
	"github.com/habitcast/habitcast/internal/vec"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestHeavyTailedDensityIsNearTheTruth(t *testing.T) {
	truth := distuv.StudentsT{Mu: 500, Sigma: 30, Nu: 2, Src: rand.NewPCG(1, 1)}
	draw := func(rows int) Data {
		data := Data{Names: []string{"x"}}
		for range rows {
			data.Values = append(data.Values, truth.Rand())
		}
		return data
	}
	density, test := must(Fit(t.Context(), draw(600), DensityOptions{})), draw(3000)
	divergence := 0.0
	for i, score := range must(density.Score(t.Context(), test)) {
		divergence += (truth.LogProb(test.Values[i]) - score) / 3000
	}
	if math.Abs(divergence) > 0.03 {
		t.Errorf("the estimate is %g nats from the truth", divergence)
	}
}

// wave has y = 10 sin x with noise that grows with x.
func wave(rows int, seed uint64) Data {
	random, data := rand.New(rand.NewPCG(seed, 0)), Data{Names: []string{"y", "x"}}
	for range rows {
		x := 6 * random.Float64()
		data.Values = append(data.Values, 10*math.Sin(x)+(1+x/3)*random.NormFloat64(), x)
	}
	return data
}

// The density on a grid, the predicted mean and quantiles, and the draws are three routes to one
// distribution, which must also be near the true one.
func TestConditionalScoresPredictionsAndDrawsAgree(t *testing.T) {
	const x, step = 4.0, 0.05
	ctx, given := t.Context(), Data{[]string{"x"}, []float64{x}}
	density := must(Fit(ctx, wave(600, 1), DensityOptions{Given: given.Names}))
	predicted := must(density.Predict(ctx, given, 0.1))[0]
	mean, low := predicted.Means[0], predicted.Quantiles[0][0]
	grid := Data{Names: []string{"x", "y"}}
	for i := -2000; i < 2000; i++ {
		grid.Values = append(grid.Values, x, low+(float64(i)+0.5)*step)
	}
	var mass, below, first float64
	for i, score := range must(density.Score(ctx, grid)) {
		y, share := grid.Row(i)[1], math.Exp(score)*step
		if mass, first = mass+share, first+share*y; y < low {
			below += share
		}
	}
	if math.Abs(mass-1) > 1e-4 || math.Abs(below-0.1) > 1e-4 || math.Abs(first-mean) > 1e-2 {
		t.Errorf("the grid has mass %g, %g of it below the quantile, and mean %g against %g", mass, below, first, mean)
	}
	draws := slices.Sorted(slices.Values(must(density.SampleGiven(ctx, given, 20000, 1)).Values))
	if math.Abs(stat.Mean(draws, nil)-mean) > 0.08 || math.Abs(draws[2000]-low) > 0.12 {
		t.Errorf("the draws have mean %g and quantile %g, against %g and %g", stat.Mean(draws, nil), draws[2000], mean, low)
	}
	truth := distuv.Normal{Mu: 10 * math.Sin(x), Sigma: 1 + x/3}
	if math.Abs(mean-truth.Mu) > 0.8 || math.Abs(low-truth.Quantile(0.1)) > 1 {
		t.Errorf("mean %g and quantile %g, but the truth has %g and %g", mean, low, truth.Mu, truth.Quantile(0.1))
	}
}

func TestDensitySurvivesSavingAndThreads(t *testing.T) {
	ctx := t.Context()
	data := edited(wave(120, 2), []string{"c"}, func(_ int, values []float64) []float64 { return append(values, 7) })
	var files [2]bytes.Buffer
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for i, threads := range []int{1, 3} {
		runtime.GOMAXPROCS(threads)
		if err := must(Fit(ctx, data, DensityOptions{})).Save(&files[i]); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(files[0].Bytes(), files[1].Bytes()) {
		t.Error("the model depends on the threads")
	}
	drawn := must(must(LoadDensity(&files[0])).Sample(ctx, 4000, 1))
	correlation := func(d Data) float64 {
		var xs, ys []float64
		for row := range d.Rows() {
			ys, xs = append(ys, d.Row(row)[0]), append(xs, d.Row(row)[1])
		}
		return stat.Correlation(xs, ys, nil)
	}
	if got, want := correlation(drawn), correlation(data); math.Abs(got-want) > 0.06 || drawn.Row(0)[2] != 7 {
		t.Errorf("the draws have correlation %g against %g, and the first is %v", got, want, drawn.Row(0))
	}
}

func TestEveryCopyIsHeldOutOnce(t *testing.T) {
	s := sample{vec.View(4, 1, []float64{0, 1, 2, 3}), []float64{1, 7, 1, 2}, []float64{0}}
	heldOut := make([]float64, 4)
	for index := range folds {
		train, test := s.fold(index, folds)
		if total := vec.Sum(train.weights) + vec.Sum(test.weights); total != 11 {
			t.Errorf("fold %d has %g rows", index, total)
		}
		for i, weight := range test.weights {
			heldOut[int(test.points.Row(i)[0])] += weight
		}
	}
	if !slices.Equal(heldOut, s.weights) {
		t.Errorf("held out %v times", heldOut)
	}
}

func TestAnyTableGetsAFiniteDensity(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		ctx, data := context.Background(), anyTable.Draw(t, "data")
		options := rapid.SampledFrom([]DensityOptions{{}, {Given: []string{"a"}}}).Draw(t, "options")
		density, err := Fit(ctx, data, options)
		if err != nil {
			if text := err.Error(); !strings.Contains(text, "no column is left") && !strings.Contains(text, "at least 5 rows") && !strings.Contains(text, "every given column") {
				t.Fatal(err)
			}
			return
		}
		results := []any{density.Summary()}
		targets := must(data.findAll(density.Summary().Columns))
		for row, score := range must(density.Score(ctx, data)) {
			if countMissing(data.Row(row), targets) < len(targets) {
				results = append(results, score)
			}
		}
		if options.Given == nil {
			results = append(results, must(density.Sample(ctx, 5, 1)))
		} else {
			results = append(results, must(density.Predict(ctx, data, 0.9)), must(density.SampleGiven(ctx, data, 1, 1)))
		}
		if _, err := json.Marshal(results); err != nil { // JSON has no NaN or infinity
			t.Fatal(err)
		}
	})
}
