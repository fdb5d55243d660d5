package pointspage

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/habitcast/habitcast/internal/report"
	"github.com/habitcast/habitcast/internal/simulated/planted"
	"github.com/habitcast/habitcast/points"
)

func pageOf(t *testing.T, data points.Data, options points.ClusterOptions) report.Page {
	t.Helper()
	found, err := points.Cluster(t.Context(), data, options)
	if err != nil {
		t.Fatal(err)
	}
	return New(Input{Source: "table", Data: data, Clustering: found})
}

func dataOf(m planted.Mixture) points.Data {
	drawn := m.Draw(1)
	return points.Data{Names: drawn.Names, Values: drawn.Values}
}

func TestVerdictsFitTheClusters(t *testing.T) {
	cloud := dataOf(planted.Mixture{Rows: 300, Columns: 2, Clusters: 1, Noise: 1})
	for want, test := range map[string]struct {
		points.Data
		clusters int
	}{
		"3 distinct clusters":      {dataOf(planted.Mixture{Rows: 300, Columns: 30, Clusters: 3, Noise: 1}), 0},
		"2 distinct clusters":      {dataOf(planted.Mixture{Rows: 300, Columns: 1, Clusters: 2, Noise: 0.05}), 0},
		"No separate groups":       {cloud, 0},
		"run into each other":      {cloud, 12},
		"one cluster, as asked":    {dataOf(planted.Mixture{Rows: 2, Columns: 3, Clusters: 1, Noise: 1}), 1},
		"one cluster describes th": {points.Data{Names: []string{"a", "b", "c"}, Values: []float64{1, 2, 3}}, 0},
	} {
		var html strings.Builder
		page := pageOf(t, test.Data, points.ClusterOptions{Clusters: test.clusters})
		if err := page.Write(&html); err != nil || !strings.Contains(page.Lead, want) || strings.Contains(html.String(), "NaN") {
			t.Errorf("the lead is %q, not about %q, or the page is broken: %v", page.Lead, want, err)
		}
	}
}

func TestCountsThatAreMostlyZeroDescribeTheLargeClustersToo(t *testing.T) {
	data := dataOf(planted.Mixture{Rows: 400, Columns: 2, Clusters: 1, Noise: 1})
	for row := range data.Rows() {
		if values := data.Row(row); row < 160 {
			values[0], values[1] = math.Exp(values[0]), values[1]+30
		} else {
			values[0] = 0
		}
	}
	page := pageOf(t, data, points.ClusterOptions{})
	scatter, traits := page.Sections[0].Charts[0].(report.Chart), page.Sections[1].Charts[0].(report.BarList)
	if !slices.ContainsFunc(traits.Items, func(item report.Item) bool { return item.Name == "x1" && math.Abs(item.Value+0.2) < 1e-9 }) {
		t.Errorf("the zeros, whose middle rank is 30%%, are described by %+v", traits.Items)
	}
	if scatter.X.Label != "x1, on a log scale" || len(scatter.X.Ticks) < 3 {
		t.Errorf("the axis is %+v", scatter.X)
	}
}

func TestTheTellingColumnLeadsAndSeparatesThePicture(t *testing.T) {
	data := dataOf(planted.Mixture{Rows: 300, Columns: 6, Clusters: 1, Noise: 1})
	for row := range 100 {
		data.Row(row)[3] += 30
	}
	page := pageOf(t, data, points.ClusterOptions{})
	scatter, traits := page.Sections[0].Charts[0].(report.Chart), page.Sections[1].Charts[1].(report.BarList)
	if scatter.X.Label != "more x4" || slices.Max(scatter.Series[0].X) > slices.Min(scatter.Series[1].X) {
		t.Errorf("the axis %q does not separate the clusters", scatter.X.Label)
	}
	if traits.Caption != "Marked by high x4." {
		t.Errorf("the small cluster is described as %q", traits.Caption)
	}
}
