package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/habitcast/habitcast/internal/simulated/planted"
	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/points"
	"github.com/habitcast/habitcast/table"
)

type clustererLine struct {
	Peer     string
	Seconds  float64
	Clusters int
	NMI      float64
}

// clusterersSuite puts other methods beside ours, and varies the settings of the exemplar step.
func clusterersSuite(ctx context.Context, b *bench) error {
	for _, name := range []string{"points_d20.csv", "points_d500.csv"} {
		path, err := b.input(ctx, "points", name)
		if err != nil {
			return err
		}
		if err := compareClusterers(ctx, b, name, path, 20); err != nil {
			return err
		}
	}
	for i, m := range []planted.Mixture{
		{Columns: 2, Clusters: 10, Noise: 0.5},
		{Columns: 100, Clusters: 20, Noise: 10},
		{Columns: 10, Clusters: 10, Noise: 2, Stretch: 10, Units: true},
	} {
		m.Rows = plantedRows
		drawn, path := m.Draw(plantedSeed-1-uint64(i)), filepath.Join(b.work, "planted.csv")
		if err := writePlanted(ctx, path, drawn); err != nil {
			return err
		}
		name := fmt.Sprintf("%+v with a true NMI of %.3f", m, planted.NMI(drawn.Labels, drawn.Oracle()))
		if err := compareClusterers(ctx, b, name, path, m.Clusters); err != nil {
			return err
		}
	}
	return sensitivity(ctx)
}

func plantedTable(drawn planted.Points) *table.Table {
	t := table.New()
	for j, name := range drawn.Names {
		values := make([]float64, len(drawn.Labels))
		for i := range values {
			values[i] = drawn.Values[i*len(drawn.Names)+j]
		}
		t.Columns = append(t.Columns, table.Numbers(name, values))
	}
	return t
}

// writePlanted adds the true labels as the last column.
func writePlanted(ctx context.Context, path string, drawn planted.Points) error {
	t := plantedTable(drawn)
	t.Columns = append(t.Columns, table.Wholes("label", drawn.Labels))
	return t.WriteFile(ctx, path)
}

// readPlanted reads a table whose last column is the true label.
func readPlanted(ctx context.Context, path string) (drawn planted.Points, err error) {
	matrix, err := table.ReadMatrixFile(ctx, path, table.Options{})
	if err != nil {
		return drawn, err
	}
	last := matrix.Columns - 1
	drawn.Names = matrix.Names[:last]
	for row := range slices.Chunk(matrix.Values, matrix.Columns) {
		drawn.Values, drawn.Labels = append(drawn.Values, row[:last]...), append(drawn.Labels, int(row[last]))
	}
	return drawn, nil
}

// compareClusterers times each method on data that is already in memory.
func compareClusterers(ctx context.Context, b *bench, name, path string, clusters int) error {
	drawn, err := readPlanted(ctx, path)
	if err != nil {
		return err
	}
	ours, annealed := clustererLine{Peer: "habitcast"}, clustererLine{Peer: "annealed soft c-means"}
	if ours.Seconds, err = medianSeconds(3, func() (err error) {
		ours.NMI, ours.Clusters, err = clusterPlanted(ctx, drawn, points.ClusterOptions{})
		return err
	}); err != nil {
		return err
	}
	if annealed.Seconds, err = medianSeconds(1, func() error {
		labels := annealedMeans(vec.View(len(drawn.Labels), len(drawn.Names), drawn.Values), clusters)
		annealed.NMI, annealed.Clusters = planted.NMI(drawn.Labels, labels), len(slices.Compact(slices.Sorted(slices.Values(labels))))
		return ctx.Err()
	}); err != nil {
		return err
	}
	peers, err := runPeer[clustererLine](ctx, b, "peers/cluster.py", path, clusters)
	if err != nil {
		return err
	}
	results := newResults("Clustering "+name, "method", "NMI", "clusters", "seconds", "seconds ÷ ours")
	for _, line := range append([]clustererLine{ours, annealed}, peers...) {
		results.row(line.Peer, fmt.Sprintf("%.3f", line.NMI), line.Clusters, line.Seconds, line.Seconds/ours.Seconds)
	}
	return results.print()
}

// annealedMeans is the soft c-means of Takahashi (2014, section 3.5.3): equally likely spherical
// Gaussians from random rows, fitted by EM with the densities raised to 0.1, then 0.5, then 1.
func annealedMeans(data vec.Matrix, clusters int) []int {
	const steps, leastVariance, nudge = 100, 0.01, 0.1
	width, norms := float64(data.Cols), make([]float64, data.Rows)
	for i := range norms {
		norms[i] = vec.Dot(data.Row(i), data.Row(i))
	}
	means, shares := vec.NewMatrix(clusters, data.Cols), vec.NewMatrix(data.Rows, clusters)
	random := rand.New(rand.NewPCG(1, 2))
	for k, row := range random.Perm(data.Rows)[:clusters] {
		copy(means.Row(k), data.Row(row))
	}
	variances, labels := slices.Repeat([]float64{vec.Sum(norms) / float64(data.Rows) / width}, clusters), make([]int, data.Rows)
	offsets, weights := make([]float64, clusters), make([]float64, data.Rows)
	for step := range 3 * steps {
		power := []float64{0.1, 0.5, 1}[step/steps]
		for k, variance := range variances {
			if step%steps == 0 { // centres that met at a higher temperature must be able to part
				for j := range data.Cols {
					means.Row(k)[j] += nudge * math.Sqrt(variance) * random.NormFloat64()
				}
			}
			offsets[k] = vec.Dot(means.Row(k), means.Row(k))/variance + width*math.Log(variance)
		}
		vec.MatMulT(shares, data, means)
		for i := range labels {
			row := shares.Row(i)
			for k, product := range row {
				row[k] = -power / 2 * ((norms[i]-2*product)/variances[k] + offsets[k])
			}
			labels[i] = floats.MaxIdx(row)
			vec.Shift(row, row, -row[labels[i]])
			vec.Exp(row, row)
			floats.Scale(1/vec.Sum(row), row)
		}
		for k := range clusters {
			for i := range weights {
				weights[i] = shares.Row(i)[k] + 1e-100
			}
			floats.Scale(1/vec.Sum(weights), weights)
			clear(means.Row(k))
			vec.AddMatTVec(means.Row(k), data, weights)
			variances[k] = max(leastVariance, (vec.Dot(weights, norms)-vec.Dot(means.Row(k), means.Row(k)))/width)
		}
	}
	return labels
}

// sensitivity is Figure 3.9 of Takahashi (2014), for the paper's steps and for the whole search.
func sensitivity(ctx context.Context) error {
	m := planted.Mixture{Rows: plantedRows, Columns: 100, Clusters: 20, Noise: 10}
	drawn := m.Draw(plantedSeed - 2)
	results := newResults(fmt.Sprintf("NMI (clusters) by ξ and β on %+v", m), "method", "ξ", "β = d^-1", "d^-0.8", "d^-0.6", "d^-0.5", "d^-0.4", "d^-0.2", "1")
	for _, method := range []points.Method{points.Refit, points.Search} {
		for _, rough := range []int{10, 30, 100} {
			cells := []any{method, rough}
			for _, exponent := range []float64{-1, -0.8, -0.6, -0.5, -0.4, -0.2, 0} {
				options := points.ClusterOptions{Method: method, RoughClusters: rough, Tempering: math.Pow(float64(m.Columns), exponent)}
				nmi, clusters, err := clusterPlanted(ctx, drawn, options)
				if err != nil {
					return err
				}
				cells = append(cells, fmt.Sprintf("%.3f (%d)", nmi, clusters))
			}
			results.row(cells...)
		}
	}
	return results.print()
}

// pointsSizeSuite runs the whole command, reading and writing included, on ever larger CSV files.
func pointsSizeSuite(ctx context.Context, b *bench) error {
	input, output := filepath.Join(b.work, "large.csv"), filepath.Join(b.work, "large_clusters.csv")
	results := newResults("points cluster on 20 columns", "clusters", "rows", "seconds", "seconds a million rows", "peak MB", "found", "NMI")
	for _, m := range []planted.Mixture{{Noise: 4}, {Noise: 4, Stretch: 10}} {
		for _, m.Rows = range []int{100_000, 300_000, 1_000_000} {
			m.Columns, m.Clusters = 20, 20
			drawn := m.Draw(plantedSeed)
			if err := writePlanted(ctx, input, drawn); err != nil {
				return err
			}
			used, err := b.habitcast(ctx, "points", "cluster", input, "-o", output)
			if err != nil {
				return err
			}
			written, err := table.ReadMatrixFile(ctx, output, table.Options{})
			if err != nil {
				return err
			}
			found, kind := make([]int, m.Rows), "20 round"
			for i := range found {
				found[i] = int(written.Values[i*written.Columns+1])
			}
			if m.Stretch > 0 {
				kind = "20 stretched"
			}
			results.row(kind, m.Rows, used.Seconds, used.Seconds*1e6/float64(m.Rows), used.PeakBytes>>20, slices.Max(found), planted.NMI(drawn.Labels, found))
		}
	}
	return results.print()
}
