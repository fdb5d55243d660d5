// Package lasso minimises a smooth loss plus an L1 penalty, along a path of falling penalties.
//
// The method is proximal quasi-Newton. What costs time is the pass over the data, so one pass serves
// many fits: the next penalty starts from its predecessor's newest weights before that one has
// converged, and the paths of several targets advance together.
package lasso

import (
	"context"
	"math"
)

// Loss is the smooth part of the objective, with its intercept already at the best value. It may
// hold several targets that share their features.
type Loss interface {
	// Size is the number of weights.
	Size() int
	// Evaluate answers all the queries, with one pass over the data.
	Evaluate(ctx context.Context, queries []Query) ([]Point, error)
}

// Query asks for the loss of one target at some weights.
type Query struct {
	Target  int
	Weights []float64
	// Effort asks for curvature: 0 for none, 1 for a cheap estimate, and more for better ones.
	Effort int
}

// Point is the answer to a query.
type Point struct {
	Value     float64
	Gradient  []float64
	Hessian   []float64 // row after row; nil unless asked for
	Intercept float64
	HeldOut   float64 // the loss on held-out data, if there is any
}

// Fit is the solution at one penalty.
type Fit struct {
	Penalty   float64
	Weights   []float64
	Intercept float64
	Objective float64 // the loss plus the penalty
	HeldOut   float64
	// Violation is the largest breach of the optimality conditions, as a share of the penalty.
	Violation float64
	Converged bool
	Passes    int
	Hessian   []float64 // the search's last estimate
}

// DefaultTolerance is the violation at which a fit stops.
const DefaultTolerance = 1e-4

// Task is a target and the way its weights are penalised.
type Task struct {
	Target int
	// Factors multiply the penalty of each weight: 0 frees it, and +Inf holds it at zero. Nil means ones.
	Factors []float64
}

// Path is a series of fits for one target.
type Path struct {
	Task
	// Penalties are positive and falling.
	Penalties []float64
	// Relative makes Penalties shares of the smallest penalty that keeps all weights at zero.
	// It needs a Start at which all penalised weights are zero.
	Relative bool
	// Start holds the first weights. Nil means zeros.
	Start []float64
	// Hessian, if set, is curvature near Start, which saves taking it again.
	Hessian []float64
	// Tolerance is the violation to reach. Zero means DefaultTolerance.
	Tolerance float64
	// Continue, if set, sees each fit in order, and ends the path by returning false.
	Continue func(Fit) bool
}

// Solve follows the paths together and returns the fits of each.
func Solve(ctx context.Context, loss Loss, paths ...Path) ([][]Fit, error) {
	walks, err := startWalks(ctx, loss, paths)
	if err != nil {
		return nil, err
	}
	// A lone path fills the kernels' lanes by starting two penalties on each pass.
	launches := max(1, 3-len(paths))
	for {
		var searches []*search
		var queries []Query
		for _, walk := range walks {
			for _, s := range walk.advance(launches) {
				searches = append(searches, s)
				queries = append(queries, Query{walk.Target, s.trial, s.curvatureWanted()})
			}
		}
		if len(queries) == 0 {
			break
		}
		points, err := loss.Evaluate(ctx, queries)
		if err != nil {
			return nil, err
		}
		for i, s := range searches {
			s.update(points[i])
		}
	}
	fits := make([][]Fit, len(walks))
	for i, walk := range walks {
		fits[i] = walk.fits
	}
	return fits, nil
}

func startWalks(ctx context.Context, loss Loss, paths []Path) ([]*walk, error) {
	queries := make([]Query, len(paths))
	for i, path := range paths {
		queries[i] = Query{Target: path.Target, Weights: make([]float64, loss.Size()), Effort: 1}
		copy(queries[i].Weights, path.Start)
		if path.Hessian != nil {
			queries[i].Effort = 0
		}
	}
	points, err := loss.Evaluate(ctx, queries)
	if err != nil {
		return nil, err
	}
	walks := make([]*walk, len(paths))
	for i, path := range paths {
		walks[i] = newWalk(path, queries[i].Weights, points[i])
	}
	return walks, nil
}

// Geometric returns n values that fall by a constant factor from first to last.
func Geometric(first, last float64, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = first * math.Pow(last/first, float64(i)/float64(max(1, n-1)))
	}
	return values
}
