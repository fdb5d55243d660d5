package customers

import (
	"context"
	"slices"

	"github.com/habitcast/habitcast/internal/holdout"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// forgettingMultiples are of the default rate of forgetting, in order of preference.
var forgettingMultiples = [...]float64{1, 0, 2.5}

// ownRates are a customer's mean own rate, if still active, under each of forgettingMultiples.
type ownRates [len(forgettingMultiples)]float64

// offerForgetting tries forgetting nothing, and forgetting faster than by default. That changes own
// rates alone, and a forecast is nearly proportional to those, so it needs no new simulation.
func (c chooser) offerForgetting(ctx context.Context, chosen []candidate) error {
	c.resume(chosen)
	rates := make([][]ownRates, len(chosen))
	err := shard.Fold(ctx, c.cohorts, shard.Func[cohort, [][]ownRates](c.ownRates), func(parts [][]ownRates) {
		for response, part := range parts {
			rates[response] = append(rates[response], part...)
		}
	})
	if err != nil {
		return err
	}
	for _, response := range c.happening() {
		var tried []candidate
		for which := range forgettingMultiples {
			tried = append(tried, chosen[response].withForgetting(which, rates[response]))
		}
		chosen[response] = holdout.Preferred(tried, candidate.losses)
	}
	return nil
}

// ownRates returns those of the customers whom a backtest scores, by response.
func (c chooser) ownRates(_ context.Context, customers cohort) ([][]ownRates, error) {
	all, rates, fadings := courses(c.models, c.early), make([][]ownRates, len(c.models)), make([][]*fading, len(c.models))
	for response := range all {
		all[response].Listens = false // other responses tell only whether a customer is active
		for _, multiple := range forgettingMultiples {
			fadings[response] = append(fadings[response], newFading(multiple*c.models[response].Forgetting, all[response].Calendar))
		}
	}
	traceAll(customers.Blocks, all, c.early, func(response int, t *tracer) {
		if t.posterior == nil || customers.Histories[t.block.Stays[t.stay].Customer].isNewAt(c.early.To) {
			return
		}
		var own ownRates
		whole := t.evidence
		for which, f := range fadings[response] {
			t.evidence = whole
			own[which] = t.posterior.activeRate(dilute(f.retrace(t), c.early))
		}
		rates[response] = append(rates[response], own)
	})
	return rates, nil
}

func (c candidate) withForgetting(which int, rates []ownRates) candidate {
	c.model.Forgetting *= forgettingMultiples[which]
	c.expected, c.backtest.Counts = slices.Clone(c.expected), slices.Clone(c.backtest.Counts)
	for customer := range c.expected {
		c.expected[customer] *= rates[customer][which] / rates[customer][0]
	}
	rescale(c.backtest.Counts, vec.Sum(c.expected))
	return c
}
