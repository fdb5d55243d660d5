package points

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/habitcast/habitcast/internal/property"
	"github.com/habitcast/habitcast/internal/simulated/planted"
)

func dataOf(drawn planted.Points) Data { return Data{drawn.Names, slices.Clone(drawn.Values)} }

func mustCluster(t *testing.T, data Data, options ClusterOptions) *Clustering {
	t.Helper()
	found, err := Cluster(t.Context(), data, options)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

var threeBlobs = planted.Mixture{Rows: 150, Columns: 4, Clusters: 3, Noise: 0.5}

func TestPlantedClustersAreFound(t *testing.T) {
	for name, test := range map[string]struct {
		planted.Mixture
		shape Shape
	}{
		"flat":       {planted.Mixture{Rows: 600, Columns: 2, Clusters: 4, Noise: 0.4}, Spherical},
		"noisy":      {planted.Mixture{Rows: 600, Columns: 200, Clusters: 6, Noise: 12}, Spherical},
		"units":      {planted.Mixture{Rows: 600, Columns: 10, Clusters: 6, Noise: 2, Units: true}, Spherical},
		"stretched":  {planted.Mixture{Rows: 600, Columns: 5, Clusters: 5, Noise: 1.5, Stretch: 15}, Full},
		"few rows":   {planted.Mixture{Rows: 24, Columns: 300, Clusters: 3, Noise: 2}, Spherical},
		"one cloud":  {planted.Mixture{Rows: 400, Columns: 6, Clusters: 1, Noise: 1}, Spherical},
		"subsampled": {planted.Mixture{Rows: 20000, Columns: 6, Clusters: 5, Noise: 1}, Spherical},
	} {
		drawn := test.Draw(1)
		found := mustCluster(t, dataOf(drawn), ClusterOptions{})
		got, truth, summary := planted.NMI(drawn.Labels, found.Clusters), planted.NMI(drawn.Labels, drawn.Oracle()), found.Model.Summary()
		if name == "noisy" { // so few rows do not fix the centres, even when the labels are known
			truth = planted.NMI(drawn.Labels, drawn.Informed())
		}
		if got < truth-0.03 || len(summary.Sizes) != test.Clusters || summary.Shape != test.shape {
			t.Errorf("%s: NMI %.3f against %.3f, with %s clusters of %v", name, got, truth, summary.Shape, summary.Sizes)
		}
		if summary.Start.Gap > 1e-8 || *summary.Gap > 1e-8 {
			t.Errorf("%s: gaps %g and %g", name, summary.Start.Gap, *summary.Gap)
		}
	}
}

func TestRareGroupOutsideTheSampleIsFound(t *testing.T) {
	const rare = 4
	data := dataOf(planted.Mixture{Rows: 2 * polishRows, Columns: 3, Clusters: 2, Noise: 0.3}.Draw(2))
	for i := range rare * len(data.Names) {
		data.Values[i] = 60 + data.Values[i]/10
	}
	if sizes := mustCluster(t, data, ClusterOptions{}).Model.Summary().Sizes; len(sizes) != 3 || sizes[2] != rare {
		t.Errorf("got sizes %v", sizes)
	}
}

func TestRowOrderAndThreadsDoNotMatter(t *testing.T) {
	data := dataOf(planted.Mixture{Rows: 2500, Columns: 3, Clusters: 5, Noise: 2}.Draw(3))
	data.Values[7] = math.NaN()
	order, shuffled := rand.New(rand.NewPCG(1, 1)).Perm(data.Rows()), Data{Names: data.Names}
	for _, row := range order {
		shuffled.Values = append(shuffled.Values, data.Row(row)...)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := mustCluster(t, data, ClusterOptions{})
	runtime.GOMAXPROCS(3)
	got := mustCluster(t, shuffled, ClusterOptions{})
	if !slices.Equal(got.Clusters, pick(want.Clusters, order)) || !slices.Equal(got.Probabilities, pick(want.Probabilities, order)) {
		t.Error("the shuffled rows got other clusters or probabilities")
	}
}

// edited returns the table with each row replaced by what edit returns.
func edited(data Data, names []string, edit func(row int, values []float64) []float64) Data {
	changed := Data{Names: slices.Concat(data.Names, names)}
	for row := range data.Rows() {
		changed.Values = append(changed.Values, edit(row, slices.Clone(data.Row(row)))...)
	}
	return changed
}

func TestAwkwardTablesKeepTheirClusters(t *testing.T) {
	drawn, random := threeBlobs.Draw(4), rand.New(rand.NewPCG(2, 2))
	with := func(name string, value func(row int, values []float64) float64) Data {
		return edited(dataOf(drawn), []string{name}, func(row int, values []float64) []float64 { return append(values, value(row, values)) })
	}
	each := func(change func(row int, value float64) float64) Data {
		return edited(dataOf(drawn), nil, func(row int, values []float64) []float64 {
			values[row%2] = change(row, values[row%2])
			return values
		})
	}
	scaled := func(factor float64) Data {
		data := dataOf(drawn)
		for i := range data.Values {
			data.Values[i] *= factor
		}
		return data
	}
	for name, test := range map[string]struct {
		data Data
		note string
	}{
		"constant":  {with("c", func(int, []float64) float64 { return 7 }), "ignored as constant: c"},
		"numbered":  {with("n", func(row int, _ []float64) float64 { return float64(1000 + row) }), "ignored as an id or label: n"},
		"id":        {with("user_id", func(int, []float64) float64 { return float64(random.IntN(1e9)) }), "ignored as an id or label: user_id"},
		"empty":     {with("e", func(int, []float64) float64 { return math.NaN() }), "ignored as mostly empty: e"},
		"sum":       {with("s", func(_ int, values []float64) float64 { return values[0] + values[1] }), ""},
		"yes or no": {with("b", func(int, []float64) float64 { return float64(random.IntN(2)) }), ""},
		"gaps":      {each(func(int, float64) float64 { return math.NaN() }).withComplete(dataOf(drawn), 3), "50 rows (the first is row 1) had missing cells"},
		"repeated":  {Data{drawn.Names, slices.Repeat(drawn.Values, 8)}, ""},
		"tiny":      {scaled(1e-200), ""},
		"huge":      {scaled(1e140), ""},
	} {
		found := mustCluster(t, test.data, ClusterOptions{})
		notes := strings.Join(found.Model.Summary().Notes, " ")
		if nmi := planted.NMI(drawn.Labels, found.Clusters[:len(drawn.Labels)]); nmi < 0.999 || !strings.HasPrefix(notes, test.note) {
			t.Errorf("%s: NMI %.3f, notes %q", name, nmi, notes)
		}
	}
}

// withComplete restores all rows but each nth.
func (d Data) withComplete(complete Data, n int) Data {
	for row := range d.Rows() {
		if row%n != 0 {
			copy(d.Row(row), complete.Row(row))
		}
	}
	return d
}

func TestWildValueIsAClusterOfItsOwn(t *testing.T) {
	drawn := threeBlobs.Draw(5)
	data := dataOf(drawn)
	data.Values[0], drawn.Labels[0] = 1e12, -1
	if found := mustCluster(t, data, ClusterOptions{}); planted.NMI(drawn.Labels, found.Clusters) < 0.999 {
		t.Errorf("got sizes %v", found.Model.Summary().Sizes)
	}
}

func TestFewDistinctPoints(t *testing.T) {
	for want, values := range map[int][]float64{1: {3, 4}, 3: {0, 0, 5, 5, 10, 0}} {
		if found := mustCluster(t, Data{[]string{"x", "y"}, slices.Repeat(values, 40)}, ClusterOptions{}); len(found.Profiles) != want {
			t.Errorf("%v repeated gave %d clusters", values, len(found.Profiles))
		}
	}
}

func TestAskedNumberOfClusters(t *testing.T) {
	for _, count := range []int{1, 2, 3, 9} {
		if sizes := mustCluster(t, dataOf(threeBlobs.Draw(6)), ClusterOptions{Clusters: count}).Model.Summary().Sizes; len(sizes) != count {
			t.Errorf("asked for %d and got %v", count, sizes)
		}
	}
}

func TestPaperMethods(t *testing.T) {
	drawn := planted.Mixture{Rows: 300, Columns: 30, Clusters: 4, Noise: 1}.Draw(7)
	for _, options := range []ClusterOptions{{Method: Exemplars, Bandwidth: 8}, {Method: Refit, RoughClusters: 4}} {
		if found := mustCluster(t, dataOf(drawn), options); planted.NMI(drawn.Labels, found.Clusters) < 0.999 {
			t.Errorf("%+v gave sizes %v", options, found.Model.Summary().Sizes)
		}
	}
}

func TestSavedModelAssignsByColumnName(t *testing.T) {
	data := dataOf(threeBlobs.Draw(8))
	found := mustCluster(t, data, ClusterOptions{})
	var file bytes.Buffer
	if err := found.Model.Save(&file); err != nil {
		t.Fatal(err)
	}
	model, err := Load(&file)
	if err != nil {
		t.Fatal(err)
	}
	reversed := edited(data, nil, func(_ int, values []float64) []float64 { slices.Reverse(values); return values })
	slices.Reverse(reversed.Names)
	reversed.Values = append(reversed.Values, slices.Repeat([]float64{math.NaN()}, 4)...)
	got, err := model.Assign(t.Context(), reversed)
	if err != nil || !slices.Equal(got.Clusters[:150], found.Clusters) {
		t.Fatalf("the saved model assigns differently: %v", err)
	}
	if share := float64(found.Profiles[0].Rows) / 150; got.Clusters[150] != 1 || math.Abs(got.Probabilities[150]-share) > 1e-3 {
		t.Errorf("an empty row got cluster %d with probability %g, not the largest with %g", got.Clusters[150], got.Probabilities[150], share)
	}
}

func TestFreshModelAgreesWithItsClusteringUnderConcurrentCalls(t *testing.T) {
	data := dataOf(planted.Mixture{Rows: 400, Columns: 8, Clusters: 7, Noise: 0.1}.Draw(1))
	found := mustCluster(t, data, ClusterOptions{})
	var callers sync.WaitGroup
	for missing := -1; missing < len(data.Names); missing++ { // more sets of columns than a model remembers
		callers.Go(func() {
			asked := Data{data.Names, slices.Clone(data.Values)}
			for row := 0; row < asked.Rows() && missing >= 0; row += 2 {
				asked.Row(row)[missing] = math.NaN()
			}
			if got, err := found.Model.Assign(t.Context(), asked); err != nil || !slices.Equal(got.Clusters, found.Clusters) {
				t.Errorf("without column %d, rows are in other clusters than the fit gave them: %v", missing, err)
			}
		})
	}
	callers.Wait()
}

func TestProfilesDescribeTheRows(t *testing.T) {
	data := Data{[]string{"x"}, []float64{101, 1, 2, 3, 2.5, 1.5, 100, 99}}
	got := mustCluster(t, data, ClusterOptions{Clusters: 2}).Profiles
	near := func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }
	if got[0].Exemplar != 3 || got[1].Exemplar != 7 || !near(got[0].Means[0], 2) || !near(got[1].Deviations[0], math.Sqrt(2.0/3)) {
		t.Errorf("got %+v", got)
	}
}

func TestBadInputIsRefused(t *testing.T) {
	good := Data{[]string{"x", "y"}, []float64{1, 2, 3, 5}}
	for want, test := range map[string]struct {
		Data
		ClusterOptions
	}{
		"no rows":                     {Data: Data{Names: good.Names}},
		"do not fill rows":            {Data: Data{good.Names, []float64{1, 2, 3}}},
		`row 2, column "x": +Inf`:     {Data: Data{good.Names, []float64{1, 2, math.Inf(1), 3}}},
		`no numeric column "z"`:       {good, ClusterOptions{Use: []string{"z"}}},
		"no column is left":           {good, ClusterOptions{Ignore: good.Names}},
		"need as many distinct rows":  {good, ClusterOptions{Clusters: 3}},
		"the tempering is NaN":        {good, ClusterOptions{Tempering: math.NaN()}},
		"only the method search can ": {good, ClusterOptions{Method: Refit, Clusters: 2}},
	} {
		if _, err := Cluster(t.Context(), test.Data, test.ClusterOptions); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCancelledWorkStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, clusterErr := Cluster(ctx, dataOf(threeBlobs.Draw(1)), ClusterOptions{})
	_, fitErr := Fit(ctx, dataOf(threeBlobs.Draw(1)), DensityOptions{})
	if !errors.Is(clusterErr, context.Canceled) || !errors.Is(fitErr, context.Canceled) {
		t.Errorf("got %v and %v", clusterErr, fitErr)
	}
}

var anyTable = rapid.Custom(func(t *rapid.T) Data {
	width, rows := rapid.IntRange(1, 3).Draw(t, "width"), rapid.IntRange(1, 12).Draw(t, "rows")
	cell := rapid.OneOf(rapid.Float64Range(-5, 5), rapid.SampledFrom([]float64{0, 1, 2, math.NaN(), 1e-300, -1e150, 1e9}))
	return Data{[]string{"a", "b", "c"}[:width], rapid.SliceOfN(cell, rows*width, rows*width).Draw(t, "cells")}
})

func TestAnyTableGetsProperProbabilities(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		data := anyTable.Draw(t, "data")
		options := rapid.SampledFrom([]ClusterOptions{{}, {Shape: Full}, {Clusters: 2}, {Method: Refit}, {Method: Exemplars, Bandwidth: 1}}).Draw(t, "options")
		found, err := Cluster(context.Background(), data, options)
		if err != nil {
			if text := err.Error(); !strings.Contains(text, "no column is left") && !strings.Contains(text, "distinct rows") {
				t.Fatal(err)
			}
			return
		}
		for row, cluster := range found.Clusters {
			if p := found.Probabilities[row]; cluster < 1 || cluster > len(found.Profiles) || !(p > 0 && p <= 1) {
				t.Fatalf("row %d is in cluster %d with probability %g", row, cluster, p)
			}
		}
		if _, err := json.Marshal([]any{found.Model.Summary(), found.Profiles}); err != nil {
			t.Fatal(err)
		}
	})
}
