package points

import (
	"cmp"
	"context"
	"slices"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/mixture"
)

const (
	folds = 5
	// smallTable is the size below which rows are so dear that the folds are doubled.
	smallTable = 500
	// mostHeldOut is enough rows to weigh the estimates. Larger tables hold out one part this size.
	mostHeldOut = 8192
)

// fold splits the sample into rows to fit on and rows held out. The copies of a repeated row are
// dealt to the folds in turn, like different rows.
func (s sample) fold(index, of int) (train, test sample) {
	var kept, held members
	dealt := 0
	for row, weight := range s.weights {
		copies := int(weight)
		out := (dealt+copies+index)/of - (dealt+index)/of
		dealt += copies
		if out > 0 {
			held.add(int32(row), float64(out))
		}
		if out < copies {
			kept.add(int32(row), float64(copies-out))
		}
	}
	return s.subset(kept.rows, kept.weights), s.subset(held.rows, held.weights)
}

// trial is every estimate fitted on one fold, and its log densities on the rows held out.
type trial struct {
	mixtures []recipe
	names    []string
	logs     []float64 // a row for each held-out row, and a column for each name
	weights  []float64 // of the held-out rows
}

func (p prepared) trial(ctx context.Context, index, of, given int) (trial, error) {
	var test sample
	p.sample, test = p.fold(index, of)
	mixtures, err := p.mixtureRecipes(ctx)
	if err != nil {
		return trial{}, err
	}
	kernels, err := p.kernelRecipes(ctx, given)
	if err != nil {
		return trial{}, err
	}
	recipes := slices.Concat(mixtures, kernels)
	t := trial{mixtures: mixtures, logs: make([]float64, test.size()*len(recipes)), weights: test.weights}
	scaling, stretches := stretchOf(p.columns, given), make([]float64, test.size())
	for i := range stretches {
		stretches[i] = scaling.at(test.points.Row(i))
	}
	for _, r := range recipes {
		t.names = append(t.names, r.name)
	}
	return t, shard.Each(ctx, shard.Slice[int](indexes(len(recipes))), func(r int) error {
		components, err := recipes[r].make(ctx)
		if err != nil {
			return err
		}
		logs := make([]float64, test.size())
		newScorer(components, given).score(logs, test.points)
		for i, value := range logs {
			t.logs[i*len(recipes)+r] = value - stretches[i]
		}
		return nil
	})
}

// fit weighs the estimates on held-out rows, which is a convex problem, and sets the parts.
func (b *blend) fit(ctx context.Context, p prepared) error {
	of, run := folds, folds
	switch {
	case p.size() > 2*mostHeldOut:
		of, run = max(folds, p.size()/mostHeldOut), 1
	case p.size() < smallTable && vec.Sum(p.weights) >= 2*folds:
		of, run = 2*folds, 2*folds
	}
	task := progress.Start(ctx, "trying estimates on held-out rows", run)
	var trials []trial
	var logs, rowWeights []float64
	pass := shard.Func[int, trial](func(ctx context.Context, index int) (trial, error) {
		return p.trial(progress.With(ctx, nil), index, of, b.Given)
	})
	if err := shard.Fold(ctx, shard.Slice[int](indexes(run)), pass, func(t trial) {
		trials, logs, rowWeights = append(trials, t), append(logs, t.logs...), append(rowWeights, t.weights...)
		task.Advance(1)
	}); err != nil {
		return err
	}
	heldOut := vec.View(len(rowWeights), len(trials[0].names), logs)
	solved, err := weighEstimates(ctx, heldOut, rowWeights, len(trials[0].mixtures))
	if err != nil {
		return err
	}
	totals := make([]float64, heldOut.Cols)
	vec.AddMatTVec(totals, heldOut, rowWeights)
	b.Summary.LogDensity, b.Summary.Gap = solved.LogLikelihood, solved.Gap
	for r, weight := range solved.Weights {
		if weight > 0 {
			b.Summary.Estimates = append(b.Summary.Estimates, Estimate{trials[0].names[r], weight, totals[r] / vec.Sum(rowWeights)})
		}
	}
	slices.SortStableFunc(b.Summary.Estimates, func(x, y Estimate) int { return cmp.Compare(y.Weight, x.Weight) })
	return b.assemble(ctx, p, trials, solved.Weights)
}

// weighEstimates weighs the columns of held-out log densities, of which mixtures come before kernel estimates.
// Those cost a hundred times as much to score, so a large table keeps them only if they gain more than noise.
func weighEstimates(ctx context.Context, logs vec.Matrix, rowWeights []float64, mixtures int) (mixture.Result, error) {
	solve := func(columns int) (mixture.Result, error) {
		table := mixture.Dense{Rows: logs.Rows, Columns: columns, Log: true}
		for row := range logs.Rows {
			table.Values = append(table.Values, logs.Row(row)[:columns]...)
		}
		solved, err := mixture.Solve(ctx, table, mixture.Options{RowWeights: rowWeights})
		solved.Weights = append(solved.Weights, make([]float64, logs.Cols-columns)...)
		return solved, err
	}
	all, err := solve(logs.Cols)
	if err != nil || logs.Rows < mostHeldOut/2 {
		return all, err
	}
	const noiseNats = 5
	if lean, err := solve(mixtures); err == nil && (all.LogLikelihood-lean.LogLikelihood)*vec.Sum(rowWeights) < noiseNats {
		return lean, nil
	}
	return all, ctx.Err()
}

// assemble makes the parts. A mixture is the average of its fits on the folds, which steadies it;
// a kernel estimate is made anew from all rows.
func (b *blend) assemble(ctx context.Context, p prepared, trials []trial, weights []float64) error {
	// A wide part of less than one row's weight keeps a row unlike all others from scoring −∞.
	guard := 0.2 / vec.Sum(p.weights)
	const guardDof = 3
	b.Parts = []part{{guard, []component{{1, make([]float64, p.width()), isotropic(p.width(), guardDof), guardDof}}}}
	add := func(recipes []recipe, weights []float64, share float64) error {
		for r, recipe := range recipes {
			if weights[r] == 0 {
				continue
			}
			components, err := recipe.make(ctx)
			if err != nil {
				return err
			}
			b.Parts = append(b.Parts, part{weights[r] * share * (1 - guard), components})
		}
		return nil
	}
	for _, t := range trials {
		if err := add(t.mixtures, weights, 1/float64(len(trials))); err != nil {
			return err
		}
	}
	kernels, err := p.kernelRecipes(ctx, b.Given)
	if err != nil {
		return err
	}
	return add(kernels, weights[len(trials[0].mixtures):], 1)
}
