package mixture

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

const (
	// likelihoodFloor is added to each row's mixed likelihood, so that weights which explain
	// nothing of a row give a huge gradient instead of an infinite one.
	likelihoodFloor = 1e-100
	// starvation is the likelihood below which the floor is more than a rounding error.
	starvation = 1e-80
	// ridge damps the step, relative to the Hessian's diagonal, so that equal columns and more
	// columns than rows still give one solution.
	ridge = 1e-12
	// flat is added to the diagonal, for columns that explain next to nothing.
	flat = 1e-20
)

// point is the mean log-likelihood at some weights, with its derivatives. With z = L w and the
// rows' shares s, the gradient is Lᵀ (s/z), and the negated Hessian is Lᵀ diag(s/z²) L.
type point struct {
	weights       []float64
	logLikelihood float64
	gradient      []float64
	starved       bool // some row that counts has next to no likelihood

	hessian      vec.Matrix // withHessian: negated and damped
	diagonal     []float64  // withDiagonal: of the Hessian
	rowCurvature []float64  // withDiagonal: s/z²
}

// derivatives says how much of a point to compute.
type derivatives int

const (
	gradientOnly derivatives = iota
	withHessian
	withDiagonal
)

func (p point) gap() float64 {
	_, steepest := vec.Bounds(p.gradient)
	return max(0, steepest-1)
}

// roundingError bounds the noise in logLikelihood.
func (p point) roundingError() float64 { return 1e-14 * (1 + math.Abs(p.logLikelihood)) }

// blended returns the weights with a share of them spread over all columns that explain anything.
func (p point) blended(share float64) []float64 {
	weights := slices.Clone(p.weights)
	for i, slope := range p.gradient {
		if slope > 0 {
			weights[i] += share / float64(len(weights))
		}
	}
	return normalise(weights)
}

// The sums of a pass begin with these, and go on with the gradient and the second derivatives.
const (
	logLikelihoodSum = iota
	starvedRowsSum
	scalarSums
)

func (v *view) evaluate(ctx context.Context, weights []float64, wanted derivatives) (point, error) {
	p, size := point{weights: weights}, scalarSums+v.width
	switch wanted {
	case withHessian:
		size += v.width * v.width
	case withDiagonal:
		size += v.width
		p.rowCurvature = make([]float64, v.table.rows)
	case gradientOnly:
	}
	sums, err := v.sum(ctx, size, func(sums []float64, b *block, rows shard.Range, spare []float64) error {
		mixed, factors := spare[:b.rows], spare[b.rows:]
		b.times(mixed, weights)
		if err := v.table.addLogLikelihood(sums, b, rows, mixed, factors); err != nil {
			return err
		}
		vec.Div(factors, v.table.shares[rows.From:rows.To], mixed)
		b.addRows(sums[scalarSums:], factors)
		if wanted == gradientOnly {
			return nil
		}
		vec.Div(factors, factors, mixed)
		if second := sums[scalarSums+v.width:]; wanted == withHessian {
			b.addGram(vec.View(v.width, v.width, second), factors)
		} else {
			b.addGramDiagonal(second, factors)
			copy(p.rowCurvature[rows.From:], factors)
		}
		return nil
	})
	p.logLikelihood, p.starved = sums[logLikelihoodSum], sums[starvedRowsSum] > 0
	p.gradient, p.diagonal = sums[scalarSums:][:v.width], sums[scalarSums+v.width:]
	if wanted == withHessian {
		p.hessian, p.diagonal = vec.View(v.width, v.width, p.diagonal), nil
		vec.MirrorLower(p.hessian)
		for i := range v.width {
			p.hessian.Row(i)[i] += ridge*p.hessian.Row(i)[i] + flat
		}
	}
	return p, err
}

// addLogLikelihood raises the mixed likelihoods by the floor and adds their part of the scalar sums.
func (t *table) addLogLikelihood(sums []float64, b *block, rows shard.Range, mixed, logs []float64) error {
	shares := t.shares[rows.From:rows.To]
	if lowest, _ := vec.Bounds(mixed); lowest < starvation {
		for row, likelihood := range mixed {
			if likelihood < starvation && shares[row] > 0 {
				sums[starvedRowsSum]++
			}
		}
		vec.Shift(mixed, mixed, likelihoodFloor)
	}
	vec.Log(logs, mixed)
	sums[logLikelihoodSum] += vec.Dot(shares, logs)
	if math.IsNaN(sums[logLikelihoodSum] * 0) {
		return t.explain(b, rows.From, max(0, slices.IndexFunc(logs, func(v float64) bool { return math.IsNaN(v * 0) })))
	}
	return nil
}

// hessianTimes multiplies by the negated Hessian at a point without forming it.
func (v *view) hessianTimes(ctx context.Context, at point, x []float64) ([]float64, error) {
	return v.sum(ctx, v.width, func(sums []float64, b *block, rows shard.Range, spare []float64) error {
		changes := spare[:b.rows]
		b.times(changes, x)
		vec.Mul(changes, changes, at.rowCurvature[rows.From:rows.To])
		b.addRows(sums, changes)
		return nil
	})
}
