package customers

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/lasso"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/mixture"
)

// spending sums a customer's amounts of the typical sign, each divided by exp(its score).
type spending struct {
	residuals
	Squares float64 // of the residuals
	Ratios  float64 // exp of the residuals
}

// spendingOf sums one stay of a block, given the amount scores of its rows.
func spendingOf(block *block, stay, kind int, scores vec.Matrix, firsts bool) (s spending) {
	lists := [][]response{block.responses(stay), nil}
	if firsts {
		lists[1] = block.firsts(stay)
	}
	for _, responses := range lists {
		for _, r := range responses {
			if r.isPriced(kind) && r.Size > 0 {
				residual := math.Log(float64(r.Size)) - scores.Data[r.Row]
				s.Count, s.Sum, s.Squares = s.Count+1, s.Sum+residual, s.Squares+residual*residual
				s.Ratios += math.Exp(residual)
			}
		}
	}
	return s
}

type spendingPass struct {
	Response int
	Weights  []float64
	Firsts   bool // whether first amounts count; their row's state already holds them
	Stride   int  // of the sample
}

// each visits the spending of each stay that has any.
func (p spendingPass) each(blocks []*block, visit func(spending)) {
	batch := lasso.NewBatch([][]float64{p.Weights})
	for _, block := range blocks {
		scores := batch.Scores(&block.Steps)
		for stay := range block.Stays {
			if s := spendingOf(block, stay, p.Response, scores, p.Firsts); s.Count > 0 {
				visit(s)
			}
		}
	}
}

// spendings sums customers' spending, and has a sample of them.
type spendings struct {
	spending
	// Within is the sum of squares about each customer's own mean, and Freedom its degrees of freedom.
	Within, Freedom float64
	Sample          []spending
}

func (s *spendings) add(c spendings) {
	s.Count, s.Sum, s.Squares, s.Ratios = s.Count+c.Count, s.Sum+c.Sum, s.Squares+c.Squares, s.Ratios+c.Ratios
	s.Within, s.Freedom, s.Sample = s.Within+c.Within, s.Freedom+c.Freedom, append(s.Sample, c.Sample...)
}

// Run implements shard.Pass.
func (p spendingPass) Run(_ context.Context, blocks []*block) (all spendings, _ error) {
	seen := 0
	p.each(blocks, func(c spending) {
		if all.add(spendings{spending: c, Within: c.Squares - c.Sum*c.Sum/c.Count, Freedom: c.Count - 1}); seen%p.Stride == 0 {
			all.Sample = append(all.Sample, c)
		}
		seen++
	})
	return all, nil
}

// levelsPass sums the factors that customers' own levels are expected to put on their amounts.
type levelsPass struct {
	spendingPass
	Model *amountModel
}

// Run implements shard.Pass.
func (p levelsPass) Run(_ context.Context, blocks []*block) (expected float64, _ error) {
	p.each(blocks, func(c spending) { expected += c.Count * p.Model.Levels.given(c.residuals, p.Model.Spread).meanFactor() })
	return expected, nil
}

// fitLevels sets the intercept and the spread, and, if asked and if the log shows any, the own levels.
func (a *amountModel) fitLevels(ctx context.Context, designs []*design, pass spendingPass, ownLevels bool) error {
	var all spendings
	for _, d := range designs {
		pass.Stride = 1 + d.customers/priorCustomers
		if err := shard.Fold(ctx, d.blocks, pass, all.add); err != nil {
			return err
		}
	}
	if all.Count == 0 {
		return nil
	}
	a.Spread = deviation(all.Count, all.Sum, all.Squares)
	const leastFreedom, leastLevelSpread = 20, 0.01
	between, expected := math.Sqrt(max(0, a.Spread*a.Spread-all.Within/all.Freedom)), all.Count
	if ownLevels && all.Freedom >= leastFreedom && between > leastLevelSpread {
		a.Spread, expected = math.Sqrt(max(0, all.Within/all.Freedom)), 0
		if err := a.fitPlaces(ctx, all.Sample, between); err != nil {
			return err
		}
		if err := shard.Fold(ctx, designs[0].blocks, levelsPass{pass, a}, func(part float64) { expected += part }); err != nil {
			return err
		}
	}
	// Real amounts are not quite log-normal, so the intercept is set to reproduce their sum.
	a.Intercept = math.Log(all.Ratios/expected) - a.Spread*a.Spread/2
	return nil
}

// fitPlaces weighs a grid of levels that spans the customers' mean residuals.
func (a *amountModel) fitPlaces(ctx context.Context, customers []spending, between float64) error {
	lowest, highest := math.Inf(1), math.Inf(-1)
	for _, c := range customers {
		lowest, highest = min(lowest, c.Sum/c.Count), max(highest, c.Sum/c.Count)
	}
	const mostPlaces = 48
	a.Levels.Width = max(between/2, (highest-lowest)/mostPlaces)
	for level := lowest; level < highest+a.Levels.Width; level += a.Levels.Width {
		a.Levels.Places = append(a.Levels.Places, levelPlace{Level: level})
	}
	table := mixture.Dense{Rows: len(customers), Columns: len(a.Levels.Places), Log: true}
	table.Values = make([]float64, 0, table.Rows*table.Columns)
	for _, c := range customers {
		for place := range a.Levels.Places {
			table.Values = append(table.Values, a.Levels.logLikelihood(place, c.residuals, a.Spread))
		}
	}
	result, err := mixture.Solve(ctx, table, mixture.Options{Tolerance: gridTolerance})
	for place, weight := range result.Weights {
		a.Levels.Places[place].Weight = weight
	}
	a.Levels.Places = slices.DeleteFunc(a.Levels.Places, func(p levelPlace) bool { return p.Weight == 0 })
	return err
}
