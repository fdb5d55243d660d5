package customers

import (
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
func (p *parameters) withPast(source shard.Source[[]history], now int64) shard.Source[cohort] {
	pass := designPass{p.Space, []period{p.past(now)}, usedColumns(p.Responses)}
	return shard.Map(source, func(histories []history) cohort {
		c := cohort{Histories: histories, Past: pass.Periods[0]}
		if p.Kind == Full {
			c.Blocks = pass.build(histories)[0].Blocks
		}
		return c
	})
}

// zipped is the cohorts of a source whose design is already built.
type zipped struct {
	histories shard.Source[[]history]
	design    *design
	stride    int // only every stride-th shard is used
}

// Len implements shard.Source.
func (z zipped) Len() int { return (z.histories.Len() + z.stride - 1) / z.stride }

// Load implements shard.Source.
func (z zipped) Load(index int) (cohort, error) {
	histories, err := z.histories.Load(index * z.stride)
	return cohort{histories, z.design.period, z.design.shards[index*z.stride]}, err
}

// eachCustomer visits the customers of a cohort in order, with their traits for each response.
// A customer without rows is new, and gets the population's.
func (c cohort) eachCustomer(responses []responseModel, visit func(h history, traits []traits) error) error {
	batches, current, next := newTraceBatches(courses(responses, c.Past), c.Past), make([]traits, len(responses)), 0
	visitNew := func(before int) error {
		for ; next < before; next++ {
			for response := range current {
				current[response].set(&responses[response], tracerOf(batches, response).posterior, evidence{}, residuals{})
			}
			if err := visit(c.Histories[next], current); err != nil {
				return err
			}
		}
		return nil
	}
	spenders := spendingBatches(responses)
	for _, block := range c.Blocks {
		listen(block, batches, len(responses))
		spendings := spenders.of(block)
		for index, stay := range block.Stays {
			if err := visitNew(int(stay.Customer)); err != nil {
				return err
			}
			for response := range current {
				t := tracerOf(batches, response)
				t.trace(index)
				current[response].set(&responses[response], t.posterior, t.evidence, spendings(index, response))
			}
			if err := visit(c.Histories[next], current); err != nil {
				return err
			}
			next++
		}
	}
	return visitNew(len(c.Histories))
}

func (t *traits) set(model *responseModel, p *posterior, e evidence, r residuals) {
	if t.prospects = t.prospects[:0]; p == nil {
		t.prospects = append(t.prospects, sureProspect)
	} else {
		p.weigh(e)
		t.prospects = p.appendProspects(t.prospects)
	}
	if model.Amounts != nil {
		t.level = model.Amounts.Levels.given(r, model.Amounts.Spread)
	}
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
