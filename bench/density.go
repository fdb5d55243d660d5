package main

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"

	"gonum.org/v1/gonum/floats"
)

// densitySuite compares held-out log-likelihoods with scikit-learn's, over several splits.
func densitySuite(ctx context.Context, b *bench) error {
	const seed = 101
	splits, err := runPeer[densityLine](ctx, b, "density_peer.py", b.work, seed)
	if err != nil {
		return err
	}
	var names []string
	byTable := map[string][]densityLine{}
	for i, split := range splits {
		if split.ours, err = heldOutDensity(ctx, b, filepath.Join(b.work, strconv.Itoa(i))); err != nil {
			return err
		}
		if byTable[split.Table] == nil {
			names = append(names, split.Table)
		}
		byTable[split.Table] = append(byTable[split.Table], split)
	}
	results := newResults("Mean log density of unseen rows", "table", "rows × columns", "ours", "KernelDensity", "GaussianMixture", "ours − the better", "splits won")
	for _, name := range names {
		results.row(densityRow(byTable[name])...)
	}
	return results.print()
}

type densityLine struct {
	Table            string
	Rows, Columns    int
	Kernels, Mixture float64
	ours             float64
}

// densityRow averages the splits of one table. The better peer is taken anew in each split.
func densityRow(splits []densityLine) []any {
	sums, won := make([]float64, 4), 0
	for _, s := range splits {
		margin := s.ours - max(s.Kernels, s.Mixture)
		floats.Add(sums, []float64{s.ours, s.Kernels, s.Mixture, margin})
		if margin >= 0 {
			won++
		}
	}
	cells := []any{splits[0].Table, fmt.Sprint(splits[0].Rows, " × ", splits[0].Columns)}
	for _, sum := range sums {
		cells = append(cells, fmt.Sprintf("%.3f", sum/float64(len(splits))))
	}
	return append(cells, fmt.Sprint(won, " of ", len(splits)))
}

func heldOutDensity(ctx context.Context, b *bench, stem string) (float64, error) {
	model := stem + ".model"
	if _, err := b.habitcast(ctx, "points", "fit", stem+"_train.npy", "-o", model); err != nil {
		return 0, err
	}
	used, err := b.habitcast(ctx, "points", "score", model, stem+"_test.npy", "--json")
	if err != nil {
		return 0, err
	}
	var summary struct {
		Mean float64 `json:"mean_log_density"`
	}
	err = json.Unmarshal(used.Output, &summary)
	return summary.Mean, err
}
