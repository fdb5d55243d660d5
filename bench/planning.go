package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/habitcast/habitcast/customers/plan"
)

// planWorlds are markets for tools/market.py, beside the one that comes with it.
var planWorlds = map[string]string{
	"cheap emails pay": `{"seed": 105, "customers": 6000, "history_weeks": 60, "plan_weeks": 20,
		"daily_rate": 0.025, "rate_shape": 1.5, "basket": 30, "lifetime_days": 800, "purchase_effects": [[-0.6, 3], [0.3, 50]],
		"channels": {
			"email":   {"cost": 0.1, "effects": [[0.6, 4], [-0.1, 30]], "share_recent_other": [0.3, 0.15]},
			"sms":     {"cost": 0.2, "effects": [[0.0, 4]], "share_recent_other": [0.1, 0.1]},
			"catalog": {"cost": 1.5, "effects": [[0.35, 30]], "share_recent_other": [0.1, 0.03]},
			"call":    {"cost": 4.0, "effects": [[1.0, 5]], "share_recent_other": [0.03, 0.01]}}}`,
	"emails tire": `{"seed": 111, "customers": 10000, "history_weeks": 78, "plan_weeks": 26,
		"daily_rate": 0.02, "rate_shape": 1.0, "basket": 45, "lifetime_days": 1200, "purchase_effects": [[-0.8, 4], [0.4, 30]],
		"channels": {
			"email":   {"cost": 0.04, "effects": [[0.45, 3], [-0.2, 40]], "share_recent_other": [0.3, 0.2]},
			"catalog": {"cost": 1.1, "effects": [[-0.2, 2], [0.5, 22]], "share_recent_other": [0.12, 0.05]},
			"call":    {"cost": 5.0, "effects": [[0.8, 6], [0.2, 50]], "share_recent_other": [0.025, 0.008]}}}`,
	"few busy customers": `{"seed": 131, "customers": 3000, "history_weeks": 52, "plan_weeks": 13,
		"daily_rate": 0.08, "rate_shape": 2.0, "basket": 25, "lifetime_days": 600, "purchase_effects": [[-0.7, 2], [0.3, 20]],
		"channels": {
			"push":   {"cost": 0.02, "effects": [[0.3, 2], [-0.1, 20]], "share_recent_other": [0.4, 0.3]},
			"coupon": {"cost": 2.0, "effects": [[0.6, 10]], "share_recent_other": [0.1, 0.05]}}}`,
}

type marketTerms struct {
	Start  string
	Weeks  int
	Budget float64
	Costs  map[string]float64
}

type marketScore struct {
	Gain    float64
	Dropped int
}

// planMarketSuite has tools/market.py, which knows the truth, run each planner's plan week by week.
func planMarketSuite(ctx context.Context, b *bench) error {
	table := newResults("Plans scored by tools/market.py", "market", "planner", "share of informed gain", "habit's share", "dropped", "promised", "90% interval", "earned")
	for _, name := range append([]string{"market.json"}, slices.Sorted(maps.Keys(planWorlds))...) {
		world := filepath.Join(b.shared, "tools", name)
		if text, own := planWorlds[name]; own {
			world = filepath.Join(b.work, "world.json")
			if err := os.WriteFile(world, []byte(text), 0o644); err != nil {
				return err
			}
		}
		if err := b.scorePlanners(ctx, table, name, world); err != nil {
			return err
		}
	}
	return table.print()
}

func (b *bench) scorePlanners(ctx context.Context, table results, name, world string) error {
	log, model, planPath := filepath.Join(b.work, "history.csv"), filepath.Join(b.work, "market.model"), filepath.Join(b.work, "market.plan")
	lines, err := runPeer[marketTerms](ctx, b, "tools/market.py", "history", world, log)
	if err != nil {
		return err
	}
	terms, channels := lines[0], slices.Sorted(maps.Keys(lines[0].Costs))
	if _, err := b.habitcast(ctx, "customers", "fit", log, "--stimuli", strings.Join(channels, ","), "-o", model); err != nil {
		return err
	}
	text := fmt.Sprintf("start: %s\nperiods: %d\nbudgets: [{max: %v}]\n%s", terms.Start, terms.Weeks, terms.Budget, channelsText(terms.Costs))
	for _, planner := range []plan.Planner{plan.Best, plan.BySegment} {
		summary, _, err := b.plan(ctx, model, log, text+"planner: "+string(planner), planPath)
		if err != nil {
			return err
		}
		scores, err := runPeer[map[string]marketScore](ctx, b, "tools/market.py", "score", world, "--", b.binary, "customers", "assign", planPath, "{events}", "--on", "{date}")
		if err != nil {
			return err
		}
		ours, informed, promised := scores[0]["command"], scores[0]["informed"].Gain, summary.Outcomes[0].Gain
		table.row(name, summary.Planner, ours.Gain/informed, scores[0]["practice"].Gain/informed, ours.Dropped,
			promised.Value, fmt.Sprintf("%.0f to %.0f", promised.Low, promised.High), ours.Gain)
	}
	return nil
}

// plan runs customers plan on the text of a scenario.
func (b *bench) plan(ctx context.Context, model, log, scenario, output string) (summary plan.Summary, used usage, err error) {
	path := filepath.Join(b.work, "scenario.yaml")
	if err := os.WriteFile(path, []byte(scenario), 0o644); err != nil {
		return summary, used, err
	}
	if used, err = b.habitcast(ctx, "customers", "plan", model, log, path, "-o", output, "--json"); err == nil {
		err = json.Unmarshal(used.Output, &summary)
	}
	return summary, used, err
}

// channelsText is the channels of a scenario file.
func channelsText(costs map[string]float64) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(costs)) {
		fmt.Fprintf(&text, "  %s: {cost: %v}\n", name, costs[name])
	}
	return "channels:\n" + text.String()
}
