package chains

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// expectPass is the expectation step of a mixture.
type expectPass struct {
	Method Method
	// Chains has a row for each pair and a column for each component. A single cause runs on their logarithms.
	Chains []float64
	// Prior is α for variational Bayes, and the components' shares of the users otherwise.
	Prior []float64
}

// expectation is the result of an expectPass on one shard.
type expectation struct {
	// Counts has a row for each of Pairs: the transitions that each component is expected to have made.
	// For a simplicial mixture they are yet to be multiplied by the chains, which is done once for all shards.
	Pairs  []int32
	Counts []float64
	// Shares sums the users' proportions. For variational Bayes, LogShares sums their expected logarithms instead.
	Shares, LogShares []float64
	// Objective is the log-likelihood, or for variational Bayes its lower bound.
	Objective float64
}

// Run takes the step on one shard.
func (p expectPass) Run(_ context.Context, c Counted) (*expectation, error) {
	components := len(p.Prior)
	table := vec.View(len(p.Chains)/components, components, p.Chains)
	counts := wholeVectors(len(c.Pairs), components)
	e := &expectation{Pairs: c.Pairs, Counts: counts.Data[:0], Shares: make([]float64, components), LogShares: make([]float64, components)}
	if p.Method == SingleCause {
		p.singleCause(e, c, table, counts)
	} else {
		p.simplicial(e, c, table, counts)
	}
	for row := range counts.Rows { // in place
		e.Counts = append(e.Counts, counts.Row(row)[:components]...)
	}
	return e, nil
}

// batchUsers are taken at a time, since exponentials and logarithms are quicker for many at once.
const batchUsers = 64

func (p expectPass) singleCause(e *expectation, c Counted, table, counts vec.Matrix) {
	const negligible = -200 // a logarithm; it keeps the counts clear of subnormal numbers
	logPrior, logs, all := make([]float64, len(p.Prior)), wholeVectors(len(c.Pairs), table.Cols), wholeVectors(batchUsers, table.Cols)
	vec.Log(logPrior, p.Prior)
	for row, pair := range c.Pairs {
		copy(logs.Row(row), table.Row(int(pair)))
	}
	var picks []vec.Pick
	var totals, copies [batchUsers]float64
	for users := range slices.Chunk(c.Users, batchUsers) {
		first, posteriors := users[0].From, all.Slice(0, len(users))
		picks = picks[:0]
		for _, cell := range c.Cells[first:users[len(users)-1].To] {
			picks = append(picks, vec.Pick{Row: int(cell.Pair), Weight: float64(cell.Count)})
		}
		for i, user := range users {
			copy(posteriors.Row(i), logPrior)
			vec.AddPicked(posteriors.Row(i), logs, picks[user.From-first:user.To-first])
		}
		for i, user := range users {
			posterior := posteriors.Row(i)[:table.Cols]
			_, highest := vec.Bounds(posterior)
			for k, value := range posterior {
				if posterior[k] = value - highest; value < highest+negligible {
					posterior[k] = negligible
				}
			}
			e.Objective += user.Copies * highest
		}
		vec.Exp(all.Data, all.Data)
		for i, user := range users {
			posterior := posteriors.Row(i)
			clear(posterior[table.Cols:])
			totals[i], copies[i] = vec.Sum(posterior), user.Copies
			own := picks[user.From-first : user.To-first]
			for j := range own {
				own[j].Weight *= user.Copies / totals[i]
			}
			vec.AddToPicked(counts, own, posterior)
		}
		var shares [batchUsers]float64
		vec.Div(shares[:], copies[:len(users)], totals[:])
		posteriors.Cols = table.Cols
		vec.AddMatTVec(e.Shares, posteriors, shares[:len(users)])
		vec.Log(totals[:], totals[:len(users)])
		e.Objective += vec.Dot(copies[:len(users)], totals[:])
	}
}

// wholeVectors returns a matrix with at least so many columns, whose rows fill whole vectors. A
// processor is slow to read back what it has just written as part of one.
func wholeVectors(rows, columns int) vec.Matrix {
	return vec.NewMatrix(rows, (columns+lanes-1)/lanes*lanes)
}

func (p expectPass) simplicial(e *expectation, c Counted, table, counts vec.Matrix) {
	var picks []vec.Pick
	b := settledUsers{weights: vec.NewMatrix(batchUsers, table.Cols), factors: vec.NewMatrix(batchUsers, table.Cols)}
	padded := make([]float64, counts.Cols)
	infer(p.Method, p.Prior, table, c, func(in *inference, lane int) {
		user, cells := in.user[lane], c.cellsOf(in.user[lane])
		column(b.weights.Row(len(b.copies)), in.previous, lane)
		factor := column(b.factors.Row(len(b.copies)), in.factors, lane)
		picks = picks[:0]
		for i, cell := range cells {
			picks = append(picks, vec.Pick{Row: int(cell.Pair), Weight: user.Copies * in.ratios[i*lanes+lane]})
			b.chances, b.repeats = append(b.chances, in.chances[i*lanes+lane]), append(b.repeats, user.Copies*float64(cell.Count))
		}
		copy(padded, factor)
		vec.AddToPicked(counts, picks, padded)
		if p.Method == MAP { // The chances are those of weights that do not sum to one.
			e.Objective -= vec.Sum(b.repeats[len(b.repeats)-len(cells):]) * math.Log(vec.Sum(factor))
			vec.Axpy(e.Shares, user.Copies/vec.Sum(factor), factor)
		}
		if b.copies = append(b.copies, user.Copies); len(b.copies) == batchUsers {
			p.flush(e, &b)
		}
	})
	p.flush(e, &b)
}

// settledUsers is a batch of users whose logarithms are yet to be taken, which is quicker for many at once.
type settledUsers struct {
	// By user.
	weights, factors vec.Matrix
	copies           []float64
	// By cell.
	chances, repeats []float64
}

// flush adds the batch to the objective, and empties it.
func (p expectPass) flush(e *expectation, b *settledUsers) {
	vec.Log(b.chances, b.chances)
	e.Objective += vec.Dot(b.repeats, b.chances)
	if users, components := len(b.copies), len(p.Prior); p.Method == Variational && users > 0 {
		p.completeBound(e, b.copies, vec.View(users, components, b.weights.Data), vec.View(users, components, b.factors.Data))
	}
	b.copies, b.chances, b.repeats = b.copies[:0], b.chances[:0], b.repeats[:0]
}

// completeBound subtracts the divergence of each Dirichlet(γ) from Dirichlet(α), and the ψ(Σγ) for
// each transition that the factors left out. Since Σγ is Σα plus the number of transitions, all terms
// in ψ(Σγ) cancel.
func (p expectPass) completeBound(e *expectation, copies []float64, weights, factors vec.Matrix) {
	totals, wholes := make([]float64, len(copies)), make([]float64, len(copies))
	vec.MatVec(totals, weights, slices.Repeat([]float64{1}, weights.Cols))
	vec.ExpDigamma(wholes, totals)
	vec.Log(wholes, wholes)
	vec.Log(factors.Data, factors.Data)
	logShares := make([]float64, weights.Cols)
	vec.AddMatTVec(logShares, factors, copies)
	e.Objective += vec.Dot(p.Prior, logShares)
	vec.Shift(logShares, logShares, -vec.Dot(copies, wholes))
	vec.Axpy(e.LogShares, 1, logShares)

	terms, byComponent := vec.View(weights.Rows, weights.Cols, logGamma(weights.Data)), make([]float64, weights.Cols)
	vec.Mul(factors.Data, factors.Data, weights.Data)
	vec.Axpy(terms.Data, -1, factors.Data)
	vec.AddMatTVec(byComponent, terms, copies)
	priorVolume := vec.Sum(logGamma(p.Prior)) - logGamma([]float64{vec.Sum(p.Prior)})[0]
	e.Objective += vec.Sum(byComponent) - vec.Dot(copies, logGamma(totals)) - vec.Sum(copies)*priorVolume
}

// logGamma returns log Γ of positive values to nine digits, several times faster than package math.
// It applies Stirling's series at x + 6, and divides by x (x+1) … (x+5).
func logGamma(x []float64) []float64 {
	result, products := make([]float64, len(x)), make([]float64, len(x))
	for i, v := range x {
		ends := v * (v + 5)
		result[i], products[i] = v+6, ends*(ends+4)*(ends+6)
	}
	vec.Log(result, result)
	vec.Log(products, products)
	constant := math.Log(2*math.Pi) / 2
	for i, v := range x {
		t := 1 / (v + 6)
		series := t * (1.0/12 - t*t*(1.0/360-t*t*(1.0/1260-t*t*(1.0/1680))))
		result[i] = (v+5.5)*result[i] - (v + 6) + constant + series - products[i]
	}
	return result
}
