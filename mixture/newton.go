package mixture

import (
	"context"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

const (
	maxNewtonSteps = 50 // on one set of columns
	// Above this gap some rows have far too little likelihood. A Newton step would only double it,
	// while EM mends it at once.
	steepGap = 1
)

// Up to this many columns the Hessian is formed and factored.
var maxDirectColumns = int(1000)

// newtonUpdate returns the update that picks a working set of columns and solves the problem on it.
func newtonUpdate(t *table, tolerance float64) update {
	round := 0
	return func(ctx context.Context, current point) ([]float64, error) {
		round++
		support := positive(current.weights)
		if round == 1 && len(support) == t.columns && (!t.sparse) {
			support = nil // a start without zeros says nothing about the support
		}
		columns, err := t.chooseColumns(support, current.gradient, round)
		if err != nil {
			return nil, err
		}
		w := workingSet{view: t.view(columns), support: make([]float64, len(columns))}
		defer w.release()
		if support != nil {
			pick(w.support, current.weights, columns)
		}
		// Precision is wasted while the set still lacks columns.
		gap := min(current.gap(), 1)
		if support == nil {
			gap = 1
		}
		solution, err := w.solve(ctx, current.gap() > steepGap, max(tolerance/2, gap*gap*1e-3))
		if err != nil {
			return nil, err
		}
		weights := make([]float64, t.columns)
		for place, column := range columns {
			weights[column] = solution[place]
		}
		return weights, nil
	}
}

// workingSet is the problem on some of the columns.
type workingSet struct {
	*view
	support []float64 // the latest weights with exact zeros, where the search for a step begins
}

func (w *workingSet) derivatives() derivatives {
	if w.width <= maxDirectColumns {
		return withHessian
	}
	return withDiagonal
}

func (w *workingSet) solve(ctx context.Context, steep bool, tolerance float64) ([]float64, error) {
	start, err := slices.Clone(w.support), error(nil)
	if steep || vec.Sum(start) == 0 {
		vec.Shift(start, start, 0.01/float64(w.width))
		if start, err = w.settle(ctx, normalise(start)); err != nil {
			return nil, err
		}
	}
	current, err := w.evaluate(ctx, start, w.derivatives())
	for step := 0; err == nil && step < maxNewtonSteps && (step == 0 || current.gap() > tolerance); step++ {
		var target []float64
		if target, err = w.newtonTarget(ctx, current); err != nil {
			break
		}
		w.support = target
		var moved bool
		if current, moved, err = w.lineSearch(ctx, current, target); !moved {
			break
		}
	}
	return current.weights, err
}

// settle takes EM steps until the gradient is no longer steep.
func (w *workingSet) settle(ctx context.Context, weights []float64) ([]float64, error) {
	for i := range int(10) {
		p, err := w.evaluate(ctx, weights, gradientOnly)
		if err != nil {
			return nil, err
		}
		if weights = p.emStep(); p.gap() <= steepGap && i >= int(0) {
			break
		}
	}
	return weights, nil
}

// newtonTarget maximises the quadratic model of logLikelihood(v) − Σv over v ≥ 0. That function has
// the same maximum as the problem on the simplex, and needs no constraint on the sum.
func (w *workingSet) newtonTarget(ctx context.Context, at point) ([]float64, error) {
	if w.derivatives() == withHessian {
		return solveByActiveSet(ctx, at, w.support)
	}
	return solveByConjugateGradients(ctx, w.view, at)
}

// lineSearch moves towards the target as far as the likelihood rises enough.
func (w *workingSet) lineSearch(ctx context.Context, from point, target []float64) (to point, moved bool, err error) {
	slope := 0.0
	for i, weight := range from.weights {
		slope += (from.gradient[i] - 1) * (target[i] - weight)
	}
	for length := 1.0; length > 1e-6 && slope > 0 && vec.Sum(target) > 0; {
		weights := make([]float64, w.width)
		vec.Axpy(weights, 1-length, from.weights)
		vec.Axpy(weights, length, target)
		if to, err = w.evaluate(ctx, normalise(weights), w.derivatives()); err != nil {
			return from, false, err
		}
		rises := to.logLikelihood >= from.logLikelihood+1e-4*length*slope-from.roundingError()
		if rises && to.gap() <= max(steepGap, from.gap()) {
			return to, true, nil
		}
		if length == 1 {
			length = 0.8
		} else {
			length /= 2
		}
	}
	return from, false, nil
}
