package main

import (
	"context"
	"fmt"
	"math"

	"github.com/habitcast/habitcast/internal/lasso"
	"github.com/habitcast/habitcast/internal/vec"
)

type lassoLine struct {
	Peer, Mode              string
	Seconds, Objective, KKT float64
}

const benchPenalty = 1.5e-5

// lassoSuite times one fit and a path of 20 on the dense input of make_inputs.py.
func lassoSuite(ctx context.Context, b *bench) error {
	var paths []any
	var arrays [][]float64
	for _, name := range []string{"poisson_X_1000000x144.f64", "poisson_y.f64", "poisson_tau.f64"} {
		path, err := b.input(ctx, "poisson", name)
		if err != nil {
			return err
		}
		values, err := readFloats(path)
		if err != nil {
			return err
		}
		paths, arrays = append(paths, path), append(arrays, values)
	}
	// At this tolerance glum's objective agrees with ours to 1e-9, though its optimality conditions are looser.
	const glumTolerance = 1e-6
	glum, err := runPeer[lassoLine](ctx, b, "peers/glum.py", append(paths, benchPenalty, "both", glumTolerance)...)
	if err != nil {
		return err
	}
	glmnet, err := runPeer[lassoLine](ctx, b, "peers/glmnet.R", append(paths, benchPenalty, "path")...)
	if err != nil {
		return err
	}
	table := newResults("L1 Poisson regression, 1,000,000 × 144, λ = 1.5e-5",
		"fits", "ours (s)", "violation/λ", "peer", "peer (s)", "violation/λ", "ratio", "objective, ours/peer − 1")
	for _, peer := range append(glum, glmnet...) {
		fits := map[string]int{"one": 1, "path": 20}[peer.Mode]
		var ours lassoLine
		ours.Seconds, err = medianSeconds(3, func() (err error) {
			ours.Objective, ours.KKT, err = solveLasso(ctx, arrays[0], arrays[1], arrays[2], fits)
			return err
		})
		if err != nil {
			return err
		}
		table.row(fits, ours.Seconds, ours.KKT, peer.Peer, peer.Seconds, peer.KKT, peer.Seconds/ours.Seconds, fmt.Sprintf("%.1e", ours.Objective/peer.Objective-1))
	}
	return table.print()
}

// solveLasso returns the last objective, on the peers' scale of a mean over rows, and the worst violation.
func solveLasso(ctx context.Context, features, counts, exposures []float64, fits int) (objective, violation float64, _ error) {
	const largestPenalty = 0.00150637 // where the peers' paths start
	sample := lasso.DenseSample(vec.View(len(counts), len(features)/len(counts), features), counts, exposures)
	total := sample.Observed[0].Count
	perRow := total / float64(len(counts))
	penalties := lasso.Geometric(largestPenalty/perRow, benchPenalty/perRow, 20)[20-fits:]
	solved, err := lasso.Solve(ctx, lasso.Poisson{Train: sample}, lasso.Path{Penalties: penalties})
	if err != nil {
		return 0, 0, err
	}
	for _, fit := range solved[0] {
		objective, violation = perRow*(fit.Objective+1-math.Log(total)), max(violation, fit.Violation)
	}
	return objective, violation, nil
}
