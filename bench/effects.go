package main

import (
	"context"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/simulated/market"
	"github.com/habitcast/habitcast/table"
)

const effectWeeks = 16

// effectsSuite compares estimated effects with the truth: on tools/market.py, and on many simulated
// markets of our own, each of which has a useless channel.
func effectsSuite(ctx context.Context, b *bench) error {
	path, err := b.marketLog(ctx)
	if err != nil {
		return err
	}
	log, err := events.ReadFile(ctx, path, table.Options{})
	if err != nil {
		return err
	}
	truth, err := runPeer[map[string]float64](ctx, b, "effects.py", filepath.Join(b.shared, "tools", "market.py"), filepath.Join(b.shared, "tools", "market.json"), effectWeeks)
	if err != nil {
		return err
	}
	effects, err := purchaseEffects(ctx, log, truth[0])
	if err != nil {
		return err
	}
	results := newResults("Purchases that one contact adds in 16 weeks, on tools/market.py", "channel", "truth", "estimate", "90% interval")
	for _, e := range effects {
		results.row(e.Stimulus, truth[0][e.Stimulus], e.Count, fmt.Sprintf("%.3f to %.3f", e.CountLow, e.CountHigh))
	}
	if err := results.print(); err != nil {
		return err
	}
	return effectsOnOwnMarkets(ctx)
}

func purchaseEffects(ctx context.Context, log *events.Log, truth map[string]float64) ([]customers.Effect, error) {
	model, err := customers.Fit(ctx, log, customers.Options{Stimuli: slices.Collect(maps.Keys(truth))})
	if err != nil {
		return nil, err
	}
	result, err := model.Effects(ctx, log, customers.EffectsOptions{Horizon: effectWeeks * 7 * 24 * time.Hour})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(result.Effects, func(e customers.Effect) bool { return e.Response != "purchase" }), nil
}

// grocer has frequent purchases, no visits, and four channels, of which one harms and one does nothing.
func grocer(seed uint64, customers int) market.World {
	return market.World{
		Seed: seed, Customers: customers, Shape: 2, Basket: 25, Lifetime: 2000,
		Purchase: market.Response{Rate: 0.04, Memories: []market.Memory{
			{Event: "purchase", Weight: -0.6, Days: 2}, {Event: "coupon", Weight: 0.9, Days: 7}, {Event: "push", Weight: 0.8, Days: 1.5},
			{Event: "push", Weight: -0.3, Days: 20}, {Event: "letter", Weight: 0.3, Days: 30},
		}},
		Channels: []market.Channel{
			{Name: "coupon", Recent: 0.05, Other: 0.15}, {Name: "push", Recent: 0.2, Other: 0.1},
			{Name: "letter", Recent: 0.06, Other: 0.02}, {Name: "survey", Recent: 0.08, Other: 0.02},
		},
	}
}

func effectsOnOwnMarkets(ctx context.Context) error {
	const seeds, firstSeed, size, weeks = 8, 100, 8000, 65
	results := newResults("The same on simulated markets of 8,000 customers and 65 weeks", "market", "seeds", "worst error / largest effect", "90% intervals that cover")
	for i, world := range []func(uint64, int) market.World{market.Shop, grocer} {
		worst, covered, all := 0.0, 0, 0
		for seed := range uint64(seeds) {
			m, truth := market.After(world(firstSeed+seed, size), weeks), map[string]float64{}
			trueEffects := m.Effects(effectWeeks)
			for channel, c := range m.Channels {
				truth[c.Name] = trueEffects[channel]
			}
			log, err := m.Log()
			if err != nil {
				return err
			}
			effects, err := purchaseEffects(ctx, log, truth)
			if err != nil {
				return err
			}
			for _, e := range effects {
				if worst, all = max(worst, math.Abs(e.Count-truth[e.Stimulus])/slices.Max(trueEffects)), all+1; e.CountLow <= truth[e.Stimulus] && truth[e.Stimulus] <= e.CountHigh {
					covered++
				}
			}
		}
		results.row([]string{"shop", "grocer"}[i], seeds, worst, fmt.Sprint(covered, " of ", all))
	}
	return results.print()
}
