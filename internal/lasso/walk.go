package lasso

import (
	"cmp"
	"math"
	"slices"
)

// walk is the state of one path: the fits it has finished, and the searches under way.
type walk struct {
	Path
	unit    float64   // what Penalties are multiplied by
	leader  *search   // the search with the smallest penalty so far
	running []*search // started and not yet reported, in order
	started int
	fits    []Fit
	ended   bool
}

// leastUnit keeps relative penalties above rounding error where no feature matters at all.
const leastUnit = 1e-6

func newWalk(path Path, weights []float64, point Point) *walk {
	w := &walk{Path: path, unit: 1}
	if w.Factors == nil {
		w.Factors = slices.Repeat([]float64{1}, len(weights))
	}
	if path.Relative {
		w.unit = leastUnit
		for j, factor := range w.Factors {
			if factor > 0 {
				w.unit = max(w.unit, math.Abs(point.Gradient[j])/factor)
			}
		}
	}
	w.leader = &search{
		penalty: penalty{factors: w.Factors}, tolerance: cmp.Or(path.Tolerance, DefaultTolerance),
		weights: weights, point: point, hessian: point.Hessian, effort: 1,
	}
	if path.Hessian != nil {
		w.leader.hessian = path.Hessian
	}
	return w
}

// advance reports finished searches, starts new ones, and returns those that need a pass.
func (w *walk) advance(launches int) (waiting []*search) {
	for w.report(); !w.ended && w.started < len(w.Penalties) && launches > 0 && w.leader.settled(); w.report() {
		w.leader = w.leader.successor(w.unit * w.Penalties[w.started])
		w.running = append(w.running, w.leader)
		w.started++
		if !w.leader.finished() {
			launches--
		}
	}
	for _, s := range w.running {
		if !s.finished() {
			waiting = append(waiting, s)
		}
	}
	return waiting
}

func (w *walk) report() {
	for len(w.running) > 0 && w.running[0].finished() {
		fit := w.running[0].fit()
		w.fits, w.running = append(w.fits, fit), w.running[1:]
		if w.Continue != nil && !w.Continue(fit) {
			w.ended, w.running = true, nil
		}
	}
}
