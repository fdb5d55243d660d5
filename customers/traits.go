package customers

import (
	"context"
	"math"

	"github.com/habitcast/habitcast/internal/lasso"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// traits are what a history tells of a customer, for one response, beyond their state.
type traits struct {
	prospects []prospect
	level     levelBelief
}

func (t *traits) active() (chance float64) {
	for _, p := range t.prospects {
		chance += p.chance
	}
	return min(chance, 1)
}

// cohort is a shard of customers, with the rows of their past.
type cohort struct {
	Histories []history
	Past      period
	Blocks    []*block // nil if the model has no use for them
}

func (p *parameters) past(now int64) period { return period{min(p.Space.Opening, now), now} }

// withPast returns the source with the rows that the model needs to judge each customer at a time.
func (p *parameters) withPast(source shard.Source[[]history], now int64) shard.Set[cohort] {
	return shard.Map(source, p.cohortPass(now))
}

func (p *parameters) cohortPass(now int64) cohortPass {
	return cohortPass{designPass{p.Space, []period{p.past(now)}, usedColumns(p.Responses)}, p.Kind == Full}
}

type cohortPass struct {
	Design     designPass
	WithBlocks bool
}

// Run implements shard.Pass.
func (p cohortPass) Run(_ context.Context, histories []history) (cohort, error) {
	c := cohort{Histories: histories, Past: p.Design.Periods[0]}
	if p.WithBlocks {
		c.Blocks = p.Design.build(histories)[0].Blocks
	}
	return c, nil
}

type cohortBlocks struct{}

// Run implements shard.Pass.
func (cohortBlocks) Run(_ context.Context, c cohort) ([]*block, error) { return c.Blocks, nil }

// cohortsOf returns the cohorts of the source that the design was built from.
func (d *design) cohortsOf(source shard.Source[[]history]) shard.Set[cohort] {
	return shard.MapFunc(shard.Zip(source, d.blocks), func(pair shard.Pair[[]history, []*block]) cohort {
		return cohort{pair.First, d.period, pair.Second}
	})
}

// eachCustomer visits the customers of a cohort in order, with their traits for each response.
// A customer without rows is new, and gets the population's.
func (c cohort) eachCustomer(responses []responseModel, visit func(h history, traits []traits) error) error {
	batches, current, next := newTraceBatches(courses(responses, c.Past), c.Past), make([]traits, len(responses)), 0
	defer release(batches...)
	visitNew := func(before int) error {
		for ; next < before; next++ {
			for response := range current {
				current[response].set(&responses[response], tracerOf(batches, response).posterior, evidence{}, evidence{}, residuals{})
			}
			if err := visit(c.Histories[next], current); err != nil {
				return err
			}
		}
		return nil
	}
	spenders, fadings := spendingBatches(responses), make([]*fading, len(responses))
	for response := range fadings {
		fadings[response] = newFading(responses[response].Forgetting, tracerOf(batches, response).Calendar)
	}
	for _, block := range c.Blocks {
		block := listen(block, batches, len(responses))
		spendings := spenders.of(block)
		for index, stay := range block.Stays {
			if err := visitNew(int(stay.Customer)); err != nil {
				return err
			}
			for response := range current {
				t := tracerOf(batches, response)
				t.trace(index)
				whole := t.evidence
				current[response].set(&responses[response], t.posterior, whole, dilute(fadings[response].retrace(t), c.Past), spendings(index, response))
			}
			if err := visit(c.Histories[next], current); err != nil {
				return err
			}
			next++
		}
	}
	return visitNew(len(c.Histories))
}

// set takes the chance of being active from the whole evidence, and the own rate from the faded one.
func (t *traits) set(model *responseModel, p *posterior, whole, faded evidence, r residuals) {
	if t.prospects = append(t.prospects[:0], sureProspect); p != nil {
		p.weigh(&whole)
		t.prospects = p.appendProspects(t.prospects[:0])
	}
	if active := t.active(); p != nil && faded != whole {
		p.weigh(&faded)
		t.prospects = p.appendProspects(t.prospects[:0])
		for i, scale := 0, active/t.active(); i < len(t.prospects); i++ {
			t.prospects[i].chance *= scale
		}
	}
	if model.Amounts != nil {
		t.level = model.Amounts.Levels.given(r, model.Amounts.Spread)
	}
}

// dilute spreads a newcomer's burst of responses over an eighth of the log's span. A few days cannot
// show that such a rate will last, and mostly it is a script or an import.
func dilute(e evidence, past period) evidence {
	const leastCount = 20
	if seen, least := e.Tenure+e.Silence, float64(past.days())/8; e.Count >= leastCount && seen < least {
		e.Count = max(math.Round(e.Count*seen/least), 1)
	}
	return e
}

// fading weighs each past day less the longer ago it is. It is nil where nothing is forgotten.
type fading struct {
	weights  []float64
	calendar *warp // with the weights
}

func newFading(forgetting float64, calendar *warp) *fading {
	if forgetting == 0 {
		return nil
	}
	f := &fading{weights: make([]float64, len(calendar.Factors)-1)}
	for d := range f.weights {
		f.weights[d] = math.Exp(-forgetting * float64(len(f.weights)-1-d))
	}
	f.calendar = withCalendar(f.weights, [][]float64{calendar.Factors})[0]
	return f
}

// retrace returns the faded evidence of the customer last traced.
func (f *fading) retrace(t *tracer) evidence {
	if f == nil {
		return t.evidence
	}
	calendar, rows := t.Calendar, 0.0
	t.Calendar = f.calendar
	t.trace(t.stay)
	t.Calendar = calendar
	t.eachResponse(func(_, day int) { rows += f.weights[day] })
	const grid = 32 // so that counts recur, and the posterior can reuse its constants
	t.evidence.Count = math.Round(grid*rows/t.RowsPerOccasion) / grid
	return t.evidence
}

// spenders has a batch for each response whose amounts have own levels.
type spenders []*lasso.Batch

func spendingBatches(responses []responseModel) spenders {
	batches := make(spenders, len(responses))
	for response, model := range responses {
		if model.Amounts != nil && model.Amounts.Levels.Places != nil {
			batches[response] = lasso.NewBatch([][]float64{model.Amounts.Weights})
		}
	}
	return batches
}

// of scores a block, and returns the way to get the residuals of its customers.
func (s spenders) of(block *block) func(stay, response int) residuals {
	scored := make([]vec.Matrix, len(s))
	for response, batch := range s {
		if batch != nil {
			scored[response] = batch.Scores(&block.Steps)
		}
	}
	return func(stay, response int) residuals {
		if s[response] == nil {
			return residuals{}
		}
		return spendingOf(block, stay, response, scored[response], true).residuals
	}
}
