package customers

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/habitcast/habitcast/internal/lasso"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// amountSums are the sums from which one response's amounts are fitted.
type amountSums struct {
	// Spread is over the features and, last, the log of each amount of the typical sign.
	Spread                             lasso.Spread
	Priced, Zero                       float64
	Opposite, OppositeSum              float64
	OppositeLogSum, OppositeLogSquares float64
}

func (a *amountSums) add(other amountSums) {
	a.Spread.Add(other.Spread)
	a.Priced, a.Zero = a.Priced+other.Priced, a.Zero+other.Zero
	a.Opposite, a.OppositeSum = a.Opposite+other.Opposite, a.OppositeSum+other.OppositeSum
	a.OppositeLogSum, a.OppositeLogSquares = a.OppositeLogSum+other.OppositeLogSum, a.OppositeLogSquares+other.OppositeLogSquares
}

// count counts a response, and reports whether its amount has the typical sign.
func (a *amountSums) count(r response) bool {
	size := float64(r.Size)
	if a.Priced++; size == 0 {
		a.Zero++
	} else if size < 0 {
		logSize := math.Log(-size)
		a.Opposite, a.OppositeSum = a.Opposite+1, a.OppositeSum-size
		a.OppositeLogSum, a.OppositeLogSquares = a.OppositeLogSum+logSize, a.OppositeLogSquares+logSize*logSize
	}
	return size > 0
}

// amountPass sums the amounts of one response: those of rows that start before the cut, and the rest.
type amountPass struct {
	Response, Columns int
	Cut               int64 // counted like the starts of rows
	// Within measures each amount against the customer's earlier ones, so that their level cannot pass for an effect.
	Within bool
}

// Run implements shard.Pass.
func (p amountPass) Run(_ context.Context, blocks []*block) ([2]amountSums, error) {
	width := p.Columns + 1
	sums := [2]amountSums{{Spread: lasso.NewSpread(width)}, {Spread: lasso.NewSpread(width)}}
	var pending [2][]float64
	for i, block := range blocks {
		p.addRows(&sums, &pending, block)
		for part, rows := range pending {
			if count := len(rows) / width; count >= blockRows || i == len(blocks)-1 {
				sums[part].Spread.AddRows(vec.View(count, width, rows), slices.Repeat([]float64{1}, count))
				pending[part] = rows[:0]
			}
		}
	}
	return sums, nil
}

// addRows counts the amounts of a block, and appends the regression's rows to pending.
func (p amountPass) addRows(sums *[2]amountSums, pending *[2][]float64, block *block) {
	for _, r := range block.Firsts {
		if r.isPriced(p.Response) {
			sums[0].count(r)
		}
	}
	cursor, row, earlier := block.Cursor(p.Columns), make([]float64, p.Columns+1), make([]float64, p.Columns+1)
	for stay := range block.Stays {
		seen := 0.0
		for _, r := range block.responses(stay) {
			part := int(indicator(int64(block.Starts[r.Row]) >= p.Cut))
			if !r.isPriced(p.Response) || !sums[part].count(r) {
				continue
			}
			row[copy(row, cursor.Row(int(r.Row)))] = math.Log(float64(r.Size))
			if seen++; !p.Within || contrast(row, earlier, seen) {
				pending[part] = append(pending[part], row...)
			}
		}
	}
}

// contrast replaces a customer's n-th row by its Helmert contrast, √((n−1)/n) × (row − mean of the
// earlier rows), and updates that mean. Contrasts are free of the customer's level, and independent
// with the rows' own variance. The first row has none.
func contrast(row, mean []float64, n float64) bool {
	if n == 1 {
		copy(mean, row)
		return false
	}
	vec.Axpy(row, -1, mean)
	vec.Axpy(mean, 1/n, row)
	floats.Scale(math.Sqrt((n-1)/n), row)
	return true
}

func (r response) isPriced(kind int) bool { return r.Priced && int(r.Kind) == kind }

// fitAmounts fits the amounts of one response, with the penalty chosen on the later sums.
// The designs in whole cover both periods; for own levels there must be just one.
func fitAmounts(ctx context.Context, space *space, response int, early, late amountSums, whole []*design, ownLevels bool) (*amountModel, error) {
	var all amountSums
	all.add(early)
	all.add(late)
	model := &amountModel{Weights: make([]float64, len(all.Spread.Features)-1), Fit: Convergence{Converged: true}}
	if early.Spread.Mass > 0 && late.Spread.Mass > 0 {
		// Within a customer, their own past amounts predict the next one by construction alone.
		task := lasso.Task{Factors: space.factors(func(c column) bool { return !ownLevels || c.role != amountRole || !space.isOwn(c) })}
		fits, err := lasso.Select(ctx, lasso.Squares{Train: early.Spread, HeldOut: late.Spread}, lasso.Squares{Train: all.Spread}, task)
		if err != nil {
			return nil, err
		}
		model.Weights, model.Fit = fits[0].Weights, convergenceOf(fits[0])
	}
	if all.Priced > 0 {
		model.ZeroShare, model.OppositeShare = all.Zero/all.Priced, all.Opposite/all.Priced
	}
	if n := all.Opposite; n > 0 {
		model.OppositeMean, model.OppositeSpread = all.OppositeSum/n, deviation(n, all.OppositeLogSum, all.OppositeLogSquares)
	}
	return model, model.fitLevels(ctx, whole, spendingPass{Response: response, Weights: model.Weights, Firsts: ownLevels || floats.Norm(model.Weights, 1) == 0}, ownLevels)
}

func (d *design) addAmountSums(ctx context.Context, sums *[2]amountSums, response int, cut int64, within bool) error {
	pass := amountPass{response, len(d.observed[0].Features), cut - d.origin(), within}
	return shard.Fold(ctx, d.blocks, pass, func(part [2]amountSums) {
		sums[0].add(part[0])
		sums[1].add(part[1])
	})
}

func deviation(count, sum, squares float64) float64 {
	return math.Sqrt(max(0, squares/count-sum*sum/count/count))
}
