package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/customers/plan"
	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/simulated/market"
)

// shopScenario has the segments and the annual budget of Takahashi (2014), section 6.4.3.
func shopScenario(world market.World, weeks int) string {
	costs := map[string]float64{}
	for _, channel := range world.Channels {
		costs[channel.Name] = channel.Cost
	}
	return fmt.Sprintf("periods: %d\nbudgets: [{min: 75%%, max: 125%%}]\n", weeks) +
		"segments: [{name: gold, spend: {min: 95%}}, {name: silver, spend: {min: 75%}}, {name: normal}]\n" + channelsText(costs)
}

func fitShop(ctx context.Context, world market.World) (*customers.Model, *events.Log, error) {
	log, err := market.After(world, 52).Log()
	if err != nil {
		return nil, nil, err
	}
	var options customers.Options
	for _, channel := range world.Channels {
		options.Stimuli = append(options.Stimuli, channel.Name)
	}
	model, err := customers.Fit(ctx, log, options)
	return model, log, err
}

// planSpeedSuite times the program of 52 periods, 192 micro-segments and 6 actions.
func planSpeedSuite(ctx context.Context, b *bench) error {
	world := market.Shop(1, 10_000)
	world.Channels = append(world.Channels, market.Channel{Name: "call", Cost: 5, Recent: 0.03, Other: 0.01}, market.Channel{Name: "push", Cost: 0.02, Recent: 0.1, Other: 0.1})
	world.Purchase.Memories = append(world.Purchase.Memories, market.Memory{Event: "call", Weight: 1, Days: 7}, market.Memory{Event: "push", Weight: 0.2, Days: 2})
	model, log, err := fitShop(ctx, world)
	if err != nil {
		return err
	}
	scenario, err := plan.ReadScenario(strings.NewReader(shopScenario(world, 52)+"planner: segment\nmicro_segments: {depth: 6}"), "year")
	if err != nil {
		return err
	}
	var ours plan.Program
	p, err := plan.Make(ctx, model, log, scenario, plan.Options{Export: func(program plan.Program) error {
		ours = program
		return nil
	}})
	if err != nil {
		return err
	}
	lines, err := b.highs(ctx, ours.WriteMPS)
	if err != nil {
		return err
	}
	size := p.Summary().Program
	table := newResults(fmt.Sprintf("52 periods × %d micro-segments × 6 actions: %d rows, %d columns", len(size.MicroSegments), size.Rows, size.Columns),
		"solver", "seconds", "× ours", "status", "objective off by")
	table.row("habitcast", ours.Took.Seconds(), 1, fmt.Sprint(size.Iterations, " iterations"), "")
	for _, line := range lines {
		var off any = ""
		if line.Status == "Optimal" {
			off = math.Abs(line.Objective/ours.Objective - 1)
		}
		table.row(line.Peer, line.Seconds, line.Seconds/ours.Took.Seconds(), line.Status, off)
	}
	return table.print()
}

// planSettingsSuite is table 6.1 of Takahashi (2014), on the simulated shop.
func planSettingsSuite(ctx context.Context, _ *bench) error {
	world := market.Shop(1, 4000)
	model, log, err := fitShop(ctx, world)
	if err != nil {
		return err
	}
	rates, rows := []string{"0%", "10%", "30%"}, []string{}
	var scenarios []*plan.Scenario
	for _, trees := range []string{"switching: fast, depth: 4", "switching: slow, depth: 6"} {
		for _, setting := range []string{"relaxation: 0.001", "relaxation: 1", "relaxation: 1000", "relaxation: 100000", "past_contacts: false"} {
			rows = append(rows, trees+", "+setting)
			for _, rate := range rates {
				text := fmt.Sprintf("%splanner: segment\nmicro_segments: {%s, discount: %s}", shopScenario(world, 26), rows[len(rows)-1], rate)
				scenario, readErr := plan.ReadScenario(strings.NewReader(text), "")
				scenarios, err = append(scenarios, scenario), errors.Join(err, readErr)
			}
		}
	}
	if err != nil {
		return err
	}
	comparison, err := plan.Compare(ctx, model, log, scenarios, plan.Options{})
	if err != nil {
		return err
	}
	table := newResults("The segment planner's simulated gain over no contact, by its yearly discount", "micro_segments", rates[0], rates[1], rates[2])
	for i, row := range rows {
		outcomes := comparison.Outcomes[i*len(rates):]
		table.row(row, outcomes[0].Gain.Value, outcomes[1].Gain.Value, outcomes[2].Gain.Value)
	}
	table.row(plan.CurrentPractice, comparison.Outcomes[len(scenarios)].Gain.Value, "", "")
	return table.print()
}
