package customers

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/lasso"
	"github.com/habitcast/habitcast/internal/progress"
)

// Fit fits a model of every response type in the log.
func Fit(ctx context.Context, log events.Data, options Options) (*Model, error) {
	t, err := prepare(ctx, log, options)
	if err != nil {
		return nil, err
	}
	if t.options.Model == Full {
		model, _, err := t.fitFull(ctx)
		return model, err
	}
	models, err := t.fitPlain(ctx, allEvents)
	if err != nil {
		return nil, err
	}
	return models[0], nil
}

// covariates says whether a column may predict a response.
type covariates func(s *space, c column, response int) bool

// The sets of covariates of Takahashi (2014), figure 5.7, and the empty set.
func noEvents(*space, column, int) bool  { return false }
func allEvents(*space, column, int) bool { return true }

func ownAndStimuli(s *space, c column, response int) bool {
	return !s.isOwn(c) || int(c.kind) == response
}

func ownEvents(s *space, c column, response int) bool {
	return ownAndStimuli(s, c, response) && !s.isStimulus(c)
}

// fitPlain fits a windows-only model with each set of covariates, all in the same passes.
func (t *training) fitPlain(ctx context.Context, sets ...covariates) ([]*Model, error) {
	designs, err := buildDesigns(ctx, t.source, t.space, t.early, t.late)
	if err != nil {
		return nil, err
	}
	responses := len(t.space.Words.Responses)
	fitted := make([]responseModel, len(sets)*responses)
	var tasks []lasso.Task
	var owners []*responseModel
	for i := range fitted {
		response := i % responses
		fitted[i] = constantModel(response, designs...)
		if designs[0].observed[response].Count > 0 {
			factors := t.space.factors(func(c column) bool { return sets[i/responses](t.space, c, response) })
			tasks, owners = append(tasks, lasso.Task{Target: response, Factors: factors}), append(owners, &fitted[i])
		}
	}
	split := lasso.Poisson{Train: sample(designs[0]), HeldOut: sample(designs[1])}
	task := progress.Start(ctx, "fitting rates", 0)
	fits, err := lasso.Select(ctx, counted{split, task}, counted{lasso.Poisson{Train: sample(designs...)}, task}, tasks...)
	if err != nil {
		return nil, err
	}
	for i, fit := range fits {
		model := owners[i]
		model.Weights, model.Intercept, model.Fit = fit.Weights, fit.Intercept-math.Log(model.RowsPerOccasion), convergenceOf(fit)
	}
	if err := t.addAmounts(ctx, fitted[len(fitted)-responses:], designs...); err != nil {
		return nil, err
	}
	models := make([]*Model, len(sets))
	for set := range models {
		own := fitted[set*responses:][:responses]
		for response := range own {
			own[response].Amounts = fitted[len(fitted)-responses+response].Amounts
		}
		if err := t.addDiagnosis(ctx, own, designs...); err != nil {
			return nil, err
		}
		models[set] = t.model(Plain, own)
	}
	return models, nil
}

// counted reports each pass of a loss as a step of a task.
type counted struct {
	lasso.Loss
	task *progress.Task
}

// Evaluate implements lasso.Loss.
func (c counted) Evaluate(ctx context.Context, queries []lasso.Query) ([]lasso.Point, error) {
	defer c.task.Advance(1)
	return c.Loss.Evaluate(ctx, queries)
}

// constantModel gives all customers the same rate at all times. If nobody ever responded, it takes
// half a response to have happened, since the rate is then small but not known to be zero.
func constantModel(response int, designs ...*design) responseModel {
	count, exposure := 0.0, 0.0
	for _, d := range designs {
		count, exposure = count+d.observed[response].Count, exposure+d.exposure
	}
	model := responseModel{Fit: Convergence{Converged: true}}
	model.Weights, model.RowsPerOccasion = make([]float64, len(designs[0].observed[response].Features)), rowsPerOccasion(response, designs...)
	const leastDays = 365 // without this, a log of one day would promise a response every other day
	if count == 0 {
		count, exposure = 0.5, max(exposure, leastDays)
	}
	model.Intercept = math.Log(count / model.RowsPerOccasion / exposure)
	model.Ceiling = provisionalCeiling * math.Exp(model.Intercept)
	return model
}

// addAmounts fits the amounts of each response that has any. The designs are early and late, or whole.
func (t *training) addAmounts(ctx context.Context, models []responseModel, designs ...*design) error {
	ownLevels := len(designs) == 1
	for response := range models {
		if t.space.Scales[response].Typical == 0 {
			continue
		}
		var sums [2]amountSums
		for _, d := range designs {
			if err := d.addAmountSums(ctx, &sums, response, t.late.From, ownLevels); err != nil {
				return err
			}
		}
		var err error
		if models[response].Amounts, err = fitAmounts(ctx, t.space, response, sums[0], sums[1], designs, ownLevels); err != nil {
			return err
		}
	}
	return nil
}

const (
	// ceilingMargin lets simulated rates pass the highest seen, as real ones will.
	ceilingMargin = 2
	// provisionalCeiling, times the mean rate, serves for backtests, before the highest is known.
	provisionalCeiling = 100
)

// addDiagnosis records how the models met the data of consecutive designs.
func (t *training) addDiagnosis(ctx context.Context, models []responseModel, designs ...*design) error {
	whole := make([]ledger, len(models))
	for _, d := range designs {
		ledgers, err := d.ledgers(ctx, courses(models, d.period))
		if err != nil {
			return err
		}
		for response, l := range ledgers {
			whole[response] = whole[response].followedBy(l, d.period)
		}
	}
	for response, l := range whole {
		models[response].diagnose(l, t.whole)
	}
	return nil
}

func (m *responseModel) diagnose(l ledger, during period) {
	l = l.scaled(m.Calendar.factors(during))
	m.Ceiling = ceilingMargin * max(l.Peak, math.Exp(m.Intercept))
	m.Independence = checkIndependence(l, m.noise())
	m.Shocks = measureShocks(l, m.noise(), m.Fit.Weights)
}

// noise is the variance of a count of rows over its mean, when the rate is known. Rows come in geometric bunches.
func (i intensity) noise() float64 { return 2*i.RowsPerOccasion - 1 }

func (t *training) model(kind ModelKind, responses []responseModel) *Model {
	seen := Data{Customers: t.survey.Customers, First: dateText(t.survey.First), Last: dateText(t.survey.Last), Events: map[string]int{}}
	for kind, name := range t.space.Words.types() {
		seen.Events[name] = t.survey.Types[kind].Rows
	}
	model := &Model{parameters{
		Kind: kind, Space: t.space, Responses: responses, Attributes: t.attributes,
		Timezone: t.location.String(), Until: t.whole.To, Seen: seen, Notes: slices.Concat(t.notes, t.burstNotes()),
	}}
	for response, name := range t.space.Words.Responses {
		if fit := responses[response].Fit; !fit.Converged {
			model.Notes = append(model.Notes, fmt.Sprintf("the fit of %s stopped with its optimality conditions off by %.2g of the penalty", name, fit.Violation))
		}
	}
	if err := model.checkStability(); err != nil {
		model.Notes = append(model.Notes, err.Error())
	}
	return model
}
