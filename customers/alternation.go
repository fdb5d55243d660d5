package customers

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/lasso"
	"github.com/habitcast/habitcast/internal/progress"
)

// alternation fits the parts of a full model in turn: the windows given the prior and the calendar,
// then each of those given the windows. The last two steps are convex. The whole is not, so it starts
// from the convex fit without windows and lets them in slowly.
type alternation struct {
	design *design
	priors *priorFitter
	task   *progress.Task
	// The rest has an entry for each response.
	models []responseModel
	grids  [][]float64 // the prior's weights on the whole grid
	fits   []lasso.Fit
}

func newAlternation(d *design, models []responseModel, gap float64, task *progress.Task) *alternation {
	priors := &priorFitter{grid: newGrid(float64(max(1, d.days()))), gap: gap}
	return &alternation{d, priors, task, slices.Clone(models), make([][]float64, len(models)), make([]lasso.Fit, len(models))}
}

// happening returns the responses that the design has any of. The rest keep their constant rate.
func (a *alternation) happening() (responses []int) {
	for response, observed := range a.design.observed {
		if observed.Count > 0 {
			responses = append(responses, response)
		}
	}
	return responses
}

func (a *alternation) refitPriors(ctx context.Context) error {
	gathered, err := a.priors.gather(ctx, a.design, courses(a.models, a.design.period))
	if err != nil {
		return err
	}
	for _, response := range a.happening() {
		result, err := a.priors.solve(ctx, gathered[response], a.grids[response])
		if err != nil {
			return err
		}
		a.grids[response], a.models[response].GridGap = result.Weights, result.Gap
		a.models[response].Prior = a.priors.grid.withWeights(result.Weights)
	}
	return nil
}

func (a *alternation) refitCalendars(ctx context.Context) error {
	if !a.hasCalendar() {
		return nil
	}
	ledgers, err := a.design.ledgers(ctx, courses(a.models, a.design.period))
	for response := 0; err == nil && response < len(ledgers); response++ {
		calendar := &a.models[response].Calendar
		calendar.Seen = a.design.period
		err = calendar.fit(ctx, ledgers[response], a.design.period, everyDay)
	}
	return err
}

func (a *alternation) hasCalendar() bool {
	return slices.ContainsFunc(a.models, func(m responseModel) bool { return m.Calendar.Terms != nil })
}

// windowFit says how to fit the windows of one response.
type windowFit struct {
	response int
	factors  []float64
	penalty  float64
	relative bool // see lasso.Path
}

func (a *alternation) loss() lasso.Loss {
	return counted{marginalLoss{a.design, courses(a.models, a.design.period)}, a.task}
}

func (a *alternation) refitWindows(ctx context.Context, loss lasso.Loss, wanted []windowFit, tolerance float64) error {
	paths := make([]lasso.Path, len(wanted))
	for i, w := range wanted {
		paths[i] = lasso.Path{
			Target: w.response, Factors: append(slices.Clip(w.factors), 0),
			Penalties: []float64{w.penalty}, Relative: w.relative, Tolerance: tolerance,
			Start: a.models[w.response].coefficients(), Hessian: a.fits[w.response].Hessian,
		}
	}
	solved, err := lasso.Solve(ctx, loss, paths...)
	for i, path := range solved {
		fit, model := path[0], &a.models[wanted[i].response]
		a.fits[wanted[i].response] = fit
		fit.Weights, model.Intercept = fit.Weights[:len(model.Weights)], fit.Weights[len(model.Weights)]
		model.Weights, model.Fit = fit.Weights, convergenceOf(fit)
	}
	return err
}

// coefficients returns the weights and then the intercept, as marginalLoss takes them.
func (i intensity) coefficients() []float64 { return append(slices.Clip(i.Weights), i.Intercept) }

// round fits the windows roughly, and then the priors.
func (a *alternation) round(ctx context.Context, wanted []windowFit) error {
	const roughTolerance = 0.5 // the new priors move the optimum by about as much
	if err := a.refitWindows(ctx, a.loss(), wanted, roughTolerance); err != nil {
		return err
	}
	for i, w := range wanted {
		wanted[i].penalty, wanted[i].relative = a.fits[w.response].Penalty, false
	}
	return a.refitPriors(ctx)
}

// withoutWindows is the factors that hold every weight at zero.
func withoutWindows(columns int) []float64 { return slices.Repeat([]float64{math.Inf(1)}, columns) }
