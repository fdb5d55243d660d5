package mixture

import (
	"context"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

const (
	// Up to this many columns the Hessian is formed and factored.
	maxDirectColumns = 1000
	maxNewtonSteps   = 50 // on one set of columns
	// Above this gap some rows have far too little likelihood. A Newton step would only double it,
	// while EM mends it at once.
	steepGap = 1
	// Below this gap the Hessian changes so little that it is updated rather than computed anew.
	calmGap = 0.03
)

// newtonUpdate returns the update that picks a working set of columns and solves the problem on it.
func newtonUpdate(t *table, tolerance float64) update {
	round := 0
	return func(ctx context.Context, current point) ([]float64, error) {
		round++
		support, gap := positive(current.weights), min(current.gap(), 1)
		if round == 1 && len(support) == t.columns && !t.sparse {
			support, gap = nil, 1 // a start without zeros says nothing about the support
		}
		columns, err := t.chooseColumns(support, current.gradient, round)
		if err != nil {
			return nil, err
		}
		w := workingSet{view: t.view(columns), support: make([]float64, len(columns))}
		defer w.cache.release()
		if support != nil {
			pick(w.support, current.weights, columns)
		}
		// Precision is wasted while the set still lacks columns.
		solution, err := w.solve(ctx, gap >= steepGap, max(tolerance/2, 1e-3*gap*gap))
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
	slow    bool      // the last step gained little, so the next one gets a fresh Hessian
}

func (w *workingSet) derivatives() derivatives {
	if w.width <= maxDirectColumns {
		return withHessian
	}
	return withDiagonal
}

func (w *workingSet) solve(ctx context.Context, steep bool, tolerance float64) (weights []float64, err error) {
	if weights = w.support; steep {
		if weights, err = w.settle(ctx); err != nil {
			return nil, err
		}
	}
	current, err := w.evaluate(ctx, weights, w.derivatives())
	for step, moved := 0, true; err == nil && moved && step < maxNewtonSteps; step++ {
		if step > 0 && current.gap() <= tolerance {
			break
		}
		if w.support, err = w.newtonTarget(ctx, current); err == nil {
			current, moved, err = w.lineSearch(ctx, current, w.support)
		}
	}
	return current.weights, err
}

// settle gives every column some weight, and takes EM steps until the gradient is no longer steep.
func (w *workingSet) settle(ctx context.Context) ([]float64, error) {
	const maxSteps = 10
	weights := make([]float64, w.width)
	vec.Shift(weights, w.support, 0.01/float64(w.width))
	normalise(weights)
	for range maxSteps {
		p, err := w.evaluate(ctx, weights, gradientOnly)
		if err != nil {
			return nil, err
		}
		if weights = p.emStep(); p.gap() <= steepGap {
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

// lineSearch moves towards the target as far as the likelihood rises enough (Armijo's rule) and
// the gradient does not become steep.
func (w *workingSet) lineSearch(ctx context.Context, from point, target []float64) (to point, moved bool, err error) {
	slope := 0.0
	for i, weight := range from.weights {
		slope += (from.gradient[i] - 1) * (target[i] - weight)
	}
	wanted := w.derivatives()
	if wanted == withHessian && from.gap() < calmGap && !w.slow {
		wanted = gradientOnly
	}
	// A full step mostly fails by dropping a column that a few rows need, so 0.8 comes next.
	for length := 1.0; length > 1e-6 && slope > 0 && vec.Sum(target) > 0; length = max(length/2, length*length-0.2) {
		weights := make([]float64, w.width)
		vec.Axpy(weights, 1-length, from.weights)
		vec.Axpy(weights, length, target)
		if to, err = w.evaluate(ctx, normalise(weights), wanted); err != nil {
			return from, false, err
		}
		rises := to.logLikelihood >= from.logLikelihood+1e-4*length*slope-from.roundingError()
		if rises && to.gap() <= max(steepGap, from.gap()) {
			if w.slow = false; wanted == gradientOnly {
				w.slow = to.gap() > 0.3*from.gap()
				to.inheritHessian(from)
			}
			return to, true, nil
		}
	}
	return from, false, nil
}

// inheritHessian takes over the Hessian of a point nearby, with the BFGS correction for the step.
func (p *point) inheritHessian(from point) {
	p.hessian = from.hessian
	step, observed, predicted := slices.Clone(p.weights), slices.Clone(from.gradient), make([]float64, len(p.weights))
	vec.Axpy(step, -1, from.weights)
	vec.Axpy(observed, -1, p.gradient)
	vec.MatVec(predicted, p.hessian, step)
	observedCurvature, predictedCurvature := vec.Dot(step, observed), vec.Dot(step, predicted)
	if ratio := observedCurvature / predictedCurvature; !(ratio > 0.1 && ratio < 10) {
		return // the difference of the gradients is rounding error
	}
	for i := range step {
		vec.Axpy(p.hessian.Row(i), observed[i]/observedCurvature, observed)
		vec.Axpy(p.hessian.Row(i), -predicted[i]/predictedCurvature, predicted)
	}
}
