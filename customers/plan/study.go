package plan

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/budget"
	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
)

// study is a scenario set against a model and a log: what both planners and all simulations share.
type study struct {
	*rules
	scenario *Scenario
	causes   *customers.Causes
	// customers counts them all, and everyone describes them at the start. The panel is those who are simulated.
	customers int
	everyone  census
	panel     *customers.Panel
	ranked    []int // the panel's customers, by expected revenue
	// judged are the samples on which every policy is played, each in a world of its own.
	judged shard.Set[*customers.Panel]
	task   *progress.Task
	notes  []string

	// These are the segment planner's policy and the optimum of its program, once it has run.
	targeting *targeting
	segmented *budget.Allocation
	solving   time.Duration
}

// startOf returns a scenario's first day.
func startOf(ctx context.Context, model *customers.Model, scenario *Scenario, log *events.Parted) (Date, error) {
	if scenario.Start != "" {
		return scenario.Start, nil
	}
	today, err := model.Today(ctx, log)
	return dateOf(today), err
}

func dayAfter(log *events.Parted) Date {
	return dateOf(time.UnixMicro(log.Last).In(log.Location)).plus(1)
}

// estimate checks scenarios against a model, and refits it for their start.
func estimate(ctx context.Context, model *customers.Model, log *events.Parted, scenarios ...*Scenario) (*customers.Causes, error) {
	summary := model.Summary()
	var responses []string
	for _, response := range summary.Responses {
		responses = append(responses, response.Event)
	}
	for _, scenario := range scenarios {
		if err := scenario.checkAgainst(responses, summary.Stimuli); err != nil {
			return nil, err
		}
	}
	start, err := startOf(ctx, model, scenarios[0], log)
	if err != nil {
		return nil, err
	}
	return model.Causes(ctx, log, start.Time(log.Location))
}

func newStudy(ctx context.Context, causes *customers.Causes, log *events.Parted, scenario *Scenario, seed uint64) (*study, error) {
	start, err := startOf(ctx, causes.Model, scenario, log)
	if err != nil {
		return nil, err
	}
	s := &study{rules: newRules(scenario, start, seed), scenario: scenario, causes: causes}
	population, err := s.population(ctx, causes.Model, log, 0)
	if err != nil {
		return nil, err
	}
	s.customers, s.notes = population.Size, population.Notes()
	for _, obstacle := range causes.NotEstimable {
		if channel := slices.Index(s.Channels, obstacle.Stimulus); channel >= 0 {
			s.Unproven |= 1 << channel
			s.notes = append(s.notes, fmt.Sprintf("%s is left out of the plan, as its effect is not estimable: %s", obstacle.Stimulus, obstacle.Reason))
		}
	}
	if s.Segments, err = newSegmentation(ctx, scenario, population); err != nil {
		return nil, err
	}
	first, known := population.Seen()
	pastPeriods := min(s.periods(), (known-first)/s.Days)
	s.everyone, err = takeCensus(ctx, population, censusPass{s.rules, new(pricing), 0, known - pastPeriods*s.Days, pastPeriods}, nil)
	if err != nil {
		return nil, err
	} else if s.everyone.reachable() == 0 {
		return nil, scenario.errorAt("do_not_contact", "nobody is left to contact")
	}
	if err := s.addLimits(scenario, s.everyone.sent[:pastPeriods]); err != nil {
		return nil, err
	}
	s.addCapTotals(s.everyone.reachable())
	return s, s.drawSamples(ctx, population)
}
