package customers

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/habitcast/habitcast/internal/lasso"
	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// causes is a model refitted to tell what contacts cause. The L1 penalty that suits forecasts
// shrinks effects, and drops features that steered the firm's contacts. Here every window is kept,
// under a wide normal prior, and the posterior's covariance gives the intervals.
type causes struct {
	parameters // with the refitted responses
	// roots holds, by response, R such that Rᵀ R is the covariance of the weights and the intercept.
	roots []*mat.TriDense
	// obstacles says, by stimulus, why its effect is not estimable. It is empty where it is.
	obstacles []string
	customers int
}

// priorDeviation is that of each weight. One event is half of a feature, so across nine windows
// it may well double or halve a rate, and do more if the data say so.
const priorDeviation = 0.4

// ridged adds a normal prior to a loss that is per occasion.
type ridged struct {
	lasso.Loss
	precisions []float64 // by weight
	occasions  []float64 // by target
}

// Evaluate implements lasso.Loss.
func (r ridged) Evaluate(ctx context.Context, queries []lasso.Query) ([]lasso.Point, error) {
	points, err := r.Loss.Evaluate(ctx, queries)
	for i := 0; err == nil && i < len(points); i++ {
		for j, weight := range queries[i].Weights {
			pull := r.precisions[j] / r.occasions[queries[i].Target]
			points[i].Value += pull * weight * weight / 2
			if points[i].Gradient[j] += pull * weight; points[i].Hessian != nil {
				points[i].Hessian[j*len(r.precisions)+j] += pull
			}
		}
	}
	return points, err
}

// refitForCauses refits the model to the histories before a time.
func (p *parameters) refitForCauses(ctx context.Context, source shard.Source[[]history], now int64) (*causes, error) {
	designs, err := buildDesigns(ctx, source, p.Space, p.past(now))
	if err != nil {
		return nil, err
	}
	whole, columns := designs[0], p.Space.columns()
	a := newAlternation(whole, p.Responses, gridTolerance, progress.Start(ctx, "estimating effects", 0))
	loss := ridged{precisions: append(slices.Repeat([]float64{1 / (priorDeviation * priorDeviation)}, len(columns)), 1)}
	for response, observed := range whole.observed {
		loss.occasions = append(loss.occasions, observed.Count/p.Responses[response].RowsPerOccasion)
	}
	var wanted []windowFit
	for _, response := range a.happening() {
		// With no L1 factors, the penalty is only the unit of the tolerance: about one standard error.
		wanted = append(wanted, windowFit{response, make([]float64, len(columns)), 0.1 / math.Sqrt(loss.occasions[response]), false})
	}
	const rounds, tolerance = 3, 0.01
	for range rounds {
		if p.Kind == Full {
			if err := a.refitPriors(ctx); err != nil {
				return nil, err
			}
		}
		if loss.Loss = a.loss(); len(wanted) > 0 {
			if err := a.refitWindows(ctx, loss, wanted, tolerance); err != nil {
				return nil, err
			}
		}
	}
	c := &causes{parameters: *p, roots: make([]*mat.TriDense, len(p.Responses)), customers: max(1, whole.customers)}
	c.Responses = a.models
	if err := c.factorise(ctx, loss, a.happening()); err != nil {
		return nil, err
	}
	return c, c.findObstacles(ctx, source, now)
}

func (c *causes) factorise(ctx context.Context, loss ridged, responses []int) error {
	const highEffort = 4
	for _, response := range responses {
		points, err := loss.Evaluate(ctx, []lasso.Query{{Target: response, Weights: c.Responses[response].coefficients(), Effort: highEffort}})
		if err != nil {
			return err
		}
		information := mat.NewSymDense(loss.Size(), points[0].Hessian)
		information.ScaleSym(loss.occasions[response], information)
		var factor mat.Cholesky
		var covariance mat.SymDense
		if factor.Factorize(information) && factor.InverseTo(&covariance) == nil && factor.Factorize(&covariance) {
			c.roots[response] = &mat.TriDense{}
			factor.UTo(c.roots[response])
		}
	}
	return nil
}

// drawn returns the responses with weights drawn from the posterior.
func (c *causes) drawn(random *rand.Rand) []responseModel {
	responses := slices.Clone(c.Responses)
	for response, root := range c.roots {
		if root == nil {
			continue
		}
		model, raw := &responses[response], root.RawTriangular()
		coefficients := model.coefficients()
		for i := range coefficients {
			vec.Axpy(coefficients[i:], random.NormFloat64(), raw.Data[i*raw.Stride+i:i*raw.Stride+raw.N])
		}
		model.Weights, model.Intercept = coefficients[:len(model.Weights)], coefficients[len(model.Weights)]
	}
	return responses
}
