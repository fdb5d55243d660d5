package customers

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/habitcast/habitcast/internal/lasso"
	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
)

// fitFull chooses settings by forecasting the late period from the early one, and then fits the whole.
func (t *training) fitFull(ctx context.Context) (*Model, *design, error) {
	// Histories are read just once more, and the sample and the making of the design need the memory.
	rewarm := sync.OnceFunc(shard.Cool(ctx))
	defer rewarm()
	chosen, err := t.chooseSettings(ctx)
	if err != nil {
		return nil, nil, err
	}
	designs, err := buildDesigns(ctx, t.source, t.space, t.whole)
	if err != nil {
		return nil, nil, err
	}
	rewarm()
	models, err := t.fitWhole(ctx, designs[0], chosen)
	if err != nil {
		return nil, nil, err
	}
	if err := t.addAmounts(ctx, models, designs[0]); err != nil {
		return nil, nil, err
	}
	if err := t.addGroups(ctx, designs[0], models); err != nil {
		return nil, nil, err
	}
	model := t.model(Full, models)
	model.dropUnused(t.options)
	return model, designs[0], nil
}

// fitWhole starts from the fits to the early period. They are close, so one round of alternation is enough.
func (t *training) fitWhole(ctx context.Context, whole *design, chosen []candidate) ([]responseModel, error) {
	models := make([]responseModel, len(chosen))
	for response, c := range chosen {
		constant := constantModel(response, whole)
		if constant.Prior = vaguePrior(); c.model.Prior == nil { // the early sample had no such response
			c.model = constant
		}
		models[response] = c.model
		models[response].RowsPerOccasion = constant.RowsPerOccasion
	}
	a := newAlternation(whole, models, gridTolerance, progress.Start(ctx, "fitting rates", 0))
	var wanted []windowFit
	for _, response := range a.happening() {
		c := chosen[response]
		wanted = append(wanted, windowFit{response: response, factors: c.factors, penalty: c.penalty})
		a.fits[response].Hessian, a.grids[response] = c.hessian, c.grid
	}
	if err := a.refitPriors(ctx); err != nil {
		return nil, err
	}
	if err := a.refitCalendars(ctx); err != nil {
		return nil, err
	}
	if err := a.round(ctx, wanted); err != nil {
		return nil, err
	}
	if err := a.refitWindows(ctx, a.loss(), wanted, lasso.DefaultTolerance); err != nil {
		return nil, err
	}
	if err := t.addDiagnosis(ctx, a.models, whole); err != nil {
		return nil, err
	}
	for response, c := range chosen {
		a.models[response].Shocks.learnDrift(c.backtest, float64(t.late.To-t.late.From)/week)
	}
	return a.models, nil
}

// dropUnused leaves out of the model what was offered and did not help, and says so.
func (m *Model) dropUnused(offered Options) {
	used, columns := usedColumns(m.Responses), m.Space.columns()
	anyUsed := func(is func(column) bool) bool {
		for i, c := range columns {
			if used[i] && is(c) {
				return true
			}
		}
		return false
	}
	unused := func(what string) {
		m.Notes = append(m.Notes, fmt.Sprintf("%s did not help on held-out data, and the model does without", what))
	}
	if m.Attributes != nil && !anyUsed(column.isAttribute) {
		m.Attributes = nil
		unused("the attributes")
	}
	if offered.Synergy && !anyUsed(column.isProduct) {
		unused("products of stimuli")
	}
	holidaysUsed := false
	for response := range m.Responses {
		if c := &m.Responses[response].Calendar; slices.Contains(c.Terms, holidayTerm) {
			holidaysUsed = true
		} else {
			c.Holidays = holidays{}
		}
	}
	if offered.Holidays != nil && !holidaysUsed {
		unused("the holidays")
	}
}
