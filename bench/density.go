package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

//go:embed density_peer.py
var densityScript []byte

// densitySuite compares held-out log-likelihoods with scikit-learn's, over several splits.
func densitySuite(ctx context.Context, b *bench) error {
	const firstSeed, splits = 101, 3
	script := filepath.Join(b.work, "density_peer.py")
	if err := os.WriteFile(script, densityScript, 0o644); err != nil {
		return err
	}
	fromShared, err := filepath.Rel(b.shared, script)
	if err != nil {
		return fmt.Errorf("this suite needs --shared DIR and --peers PREFIX: %w", err)
	}
	type line struct {
		Table            string
		Rows, Columns    int
		Kernels, Mixture float64
		ours, margin     float64
		wins             int
	}
	var totals []line
	for split := range splits {
		peers, err := runPeer[line](ctx, b, fromShared, b.work, firstSeed+split)
		if err != nil {
			return err
		}
		totals = append(totals, make([]line, len(peers)-len(totals))...)
		for i, peer := range peers {
			ours, err := heldOutDensity(ctx, b, filepath.Join(b.work, peer.Table))
			if err != nil {
				return err
			}
			t, margin := &totals[i], ours-max(peer.Kernels, peer.Mixture)
			t.Table, t.Rows, t.Columns = peer.Table, peer.Rows, peer.Columns
			t.ours, t.margin = t.ours+ours/splits, t.margin+margin/splits
			t.Kernels, t.Mixture = t.Kernels+peer.Kernels/splits, t.Mixture+peer.Mixture/splits
			if margin >= 0 {
				t.wins++
			}
		}
	}
	results := newResults(fmt.Sprintf("Mean log density of unseen rows, over %d splits", splits),
		"table", "rows × columns", "ours", "KernelDensity", "GaussianMixture", "ours − the better", "splits won")
	fixed := func(value float64) string { return fmt.Sprintf("%.3f", value) }
	for _, t := range totals {
		results.row(t.Table, fmt.Sprint(t.Rows, " × ", t.Columns), fixed(t.ours), fixed(t.Kernels), fixed(t.Mixture), fixed(t.margin), t.wins)
	}
	return results.print()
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
