package main

import (
	"context"
	"fmt"
	"math"

	"github.com/habitcast/habitcast/internal/simulated/planted"
	"github.com/habitcast/habitcast/points"
)

const (
	plantedRows = 2000
	// plantedSeed starts the seeds of the suites, away from those of the tests.
	plantedSeed = 700_000_000
	// A mixture counts if its true parameters reach leastNMI, and is met if we come within allowedLoss.
	leastNMI, allowedLoss = 0.85, 0.03
)

// clustersSuite compares our clusters with those that the true parameters give.
func clustersSuite(ctx context.Context, _ *bench) error {
	seed := uint64(plantedSeed)
	var misses [][]any
	summary := newResults("NMI lost against the true parameters, under defaults", lossHeaders...)
	for _, columns := range []int{2, 5, 10, 20, 50, 100, 200, 500} {
		var lost losses
		for _, m := range mixtures(planted.Mixture{Columns: columns}, []int{4, 10, 16, 25}, []float64{0.5, 1, 2, 5, 10, 20}, 2) {
			seed++
			drawn := m.Draw(seed)
			truth, loss, err := lost.add(ctx, m, drawn)
			if err != nil {
				return err
			}
			if loss > allowedLoss {
				misses = append(misses, []any{columns, m.Clusters, m.Noise, truth, loss, truth - planted.NMI(drawn.Labels, drawn.Informed())})
			}
		}
		lost.report(summary, fmt.Sprintf("round, %d columns", columns))
	}
	for _, kind := range []struct {
		name    string
		columns []int
		planted.Mixture
	}{
		{"stretched 10 to 1, each its own way", []int{2, 5, 20}, planted.Mixture{Stretch: 10}},
		{"stretched 10 to 1, in parallel", []int{2, 5, 20}, planted.Mixture{Stretch: 10, Parallel: true}},
		{"units from 0.001 to 1,000", []int{2, 20, 200}, planted.Mixture{Units: true}},
		{"stretched, and in those units", []int{2, 5, 20}, planted.Mixture{Stretch: 10, Units: true}},
	} {
		var lost losses
		for _, kind.Columns = range kind.columns {
			for _, m := range mixtures(kind.Mixture, []int{4, 10, 25}, []float64{0.5, 2, 5}, 1) {
				seed++
				if _, _, err := lost.add(ctx, m, m.Draw(seed)); err != nil {
					return err
				}
			}
		}
		lost.report(summary, kind.name)
	}
	if err := summary.print(); err != nil {
		return err
	}
	missed := newResults("Round mixtures missed", "columns", "clusters", "noise", "true NMI", "our loss", "loss knowing all other labels")
	for _, miss := range misses {
		missed.row(miss...)
	}
	return missed.print()
}

func mixtures(base planted.Mixture, clusters []int, noises []float64, draws int) (grid []planted.Mixture) {
	base.Rows = plantedRows
	for _, base.Clusters = range clusters {
		for _, base.Noise = range noises {
			for range draws {
				grid = append(grid, base)
			}
		}
	}
	return grid
}

type losses struct {
	counted, met, exact int
	sum, worst          float64
}

var lossHeaders = []any{"mixtures", "counted", "within 0.03", "right number of clusters", "mean loss", "worst loss"}

func (l *losses) add(ctx context.Context, m planted.Mixture, drawn planted.Points) (truth, loss float64, err error) {
	if truth = planted.NMI(drawn.Labels, drawn.Oracle()); truth < leastNMI {
		return truth, 0, nil
	}
	nmi, clusters, err := clusterPlanted(ctx, drawn, points.ClusterOptions{})
	loss = truth - nmi
	l.counted, l.sum, l.worst = l.counted+1, l.sum+loss, math.Max(l.worst, loss)
	if loss <= allowedLoss {
		l.met++
	}
	if clusters == m.Clusters {
		l.exact++
	}
	return truth, loss, err
}

func (l *losses) report(table results, name string) {
	table.row(name, l.counted, l.met, l.exact, fmt.Sprintf("%.4f", l.sum/float64(l.counted)), fmt.Sprintf("%.3f", l.worst))
}

func clusterPlanted(ctx context.Context, drawn planted.Points, options points.ClusterOptions) (nmi float64, clusters int, err error) {
	options.Seed = 1 // as on the command line
	found, err := points.Cluster(ctx, points.Data{Names: drawn.Names, Values: drawn.Values}, options)
	if err != nil {
		return 0, 0, err
	}
	return planted.NMI(drawn.Labels, found.Clusters), len(found.Profiles), nil
}
