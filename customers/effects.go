package customers

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/table"
)

// EffectsOptions are the settings of Model.Effects. Only Horizon is required.
type EffectsOptions struct {
	// From is the day of the contact. The default is that of Options.Until.
	From    time.Time
	Horizon time.Duration
	Seed    uint64
}

// Effects is what one contact now, and none later, causes for the mean customer.
type Effects struct {
	From    time.Time `json:"from"`
	To      time.Time `json:"to"`
	Effects []Effect  `json:"effects"`
	// NotEstimable lists the stimuli that the log cannot speak to. They have no effects.
	NotEstimable []Obstacle `json:"not_estimable"`
	// Assumes states what must be true for the effects to be causal.
	Assumes string   `json:"assumes"`
	Notes   []string `json:"notes"`
}

// Effect is what one stimulus adds to one response.
type Effect struct {
	Stimulus string `json:"stimulus"`
	Response string `json:"response"`
	// Added is the effect over the whole horizon.
	Added
	// Direct is the part of the count that the contact causes by itself. The rest comes through other
	// responses, such as visits, and through the responses that it causes.
	Direct float64 `json:"direct"`
	// OverTime has the effect so far at the end of each step: days at first, then weeks.
	OverTime []Added `json:"over_time"`
}

// Added is an effect up to some days after the contact, with a 90% interval for its count.
type Added struct {
	Days      float64 `json:"days"`
	Count     float64 `json:"count"`
	CountLow  float64 `json:"count_low"`
	CountHigh float64 `json:"count_high"`
	Amount    float64 `json:"amount"`
}

// Obstacle says why the effect of a stimulus is not estimable.
type Obstacle struct {
	Stimulus string `json:"stimulus"`
	Reason   string `json:"reason"`
}

const (
	fullAssumption = "The estimates assume that whom the firm contacted depended only on what the log shows, such as recent or " +
		"frequent buying. Targeting on anything outside the log, such as a customer's stated intent, passes for an effect. " +
		"A random control group settles the matter."
	plainAssumption = "The plain model assumes that customers differ only by their recent events. A firm that contacts its best " +
		"customers breaks that assumption and biases the estimates; the default model allows for it."
)

// Effects estimates what one more contact in each channel causes, from the log's events before a day.
func (m *Model) Effects(ctx context.Context, log events.Data, options EffectsOptions) (*Effects, error) {
	if len(m.Space.Words.Stimuli) == 0 {
		return nil, errors.New("the model has no stimuli: fit it again, and name as stimuli the events that the firm sends")
	}
	v, err := m.view(ctx, log, options.From, options.Horizon, noContacts)
	if err != nil {
		return nil, err
	}
	c, err := m.refitForCauses(ctx, v.source, v.during.From)
	if err != nil {
		return nil, err
	}
	result := &Effects{
		From: instant(v.during.From, v.log.Location), To: instant(v.during.To, v.log.Location),
		Effects: []Effect{}, NotEstimable: []Obstacle{}, Assumes: fullAssumption, Notes: append([]string{}, v.notes...),
	}
	if m.Kind == Plain {
		result.Assumes = plainAssumption
	}
	pass := effectsPass{Ends: effectSteps(float64(v.during.To-v.during.From) / day)}
	for stimulus, name := range m.Space.Words.Stimuli {
		if reason := c.obstacles[stimulus]; reason != "" {
			result.NotEstimable = append(result.NotEstimable, Obstacle{name, reason})
			result.Notes = append(result.Notes, fmt.Sprintf("the effect of %s is not estimable: %s", name, reason))
		} else {
			pass.Stimuli = append(pass.Stimuli, uint16(len(m.Responses)+stimulus))
		}
	}
	if pass.Stimuli != nil {
		result.Effects, err = c.simulateEffects(ctx, pass, v, options.Seed)
	}
	return result, err
}

// effectSteps returns the ends of the steps: days 1, 2 and 4, then weeks, or more where those would be many.
func effectSteps(days float64) (ends []float64) {
	const mostSteps = 26
	stride := 7 * math.Ceil(days/7/mostSteps)
	for end := 1.0; end < days; end = min(2*end, stride*(math.Floor(end/stride)+1)) {
		ends = append(ends, end)
	}
	return append(ends, days)
}

// simulateEffects takes the effects from many customers under the fitted weights, and their
// uncertainty from fewer customers under many draws of the weights.
func (c *causes) simulateEffects(ctx context.Context, pass effectsPass, v view, seed uint64) ([]Effect, error) {
	const draws, fittedPaths, drawnPaths = 40, 24_000, 600
	cohorts, err := shard.Keep(ctx, v.source, c.cohortPass(v.during.From))
	if err != nil {
		return nil, err
	}
	fitted, err := c.outline(ctx, cohorts, v.during, contactPlan{}, seed)
	if err != nil {
		return nil, err
	}
	spend := func(paths int) { pass.Stride, pass.Paths = max(1, 2*c.customers/paths), max(2, paths/c.customers) }
	spend(fittedPaths)
	pass.Outlines = []outline{fitted}
	means, err := pass.means(ctx, cohorts)
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(seed, 1))
	for range draws {
		fitted.Responses = c.drawn(random)
		pass.Outlines = append(pass.Outlines, fitted)
	}
	spend(drawnPaths)
	drawn, err := pass.means(ctx, cohorts)
	if err != nil {
		return nil, err
	}
	var effects []Effect
	for arm := range pass.Stimuli {
		for response := range c.Responses {
			effects = append(effects, c.effect(pass, 1+arm, response, means, drawn))
		}
	}
	return effects, nil
}

func (c *causes) effect(pass effectsPass, arm, response int, means, drawn []impact) Effect {
	e := Effect{
		Stimulus: c.Space.Words.types()[pass.Stimuli[arm-1]], Response: c.Space.Words.Responses[response],
		Direct: vec.Sum(means[arm].Direct.Row(response)),
	}
	soFar := make([]float64, len(pass.Outlines)-1)
	reach := distuv.StudentsT{Sigma: 1, Nu: float64(len(soFar) - 1)}.Quantile(highShare)
	// The customers under the draws are a sample, which may be busier or quieter than all.
	if sampled := vec.Sum(drawn[0].Counts.Row(response)); sampled > 0 {
		reach *= vec.Sum(means[0].Counts.Row(response)) / sampled
	}
	for step, end := range pass.Ends {
		for draw := range soFar {
			soFar[draw] += drawn[(1+draw)*len(means)+arm].Counts.Row(response)[step]
		}
		count, margin := e.Count+means[arm].Counts.Row(response)[step], reach*stat.StdDev(soFar, nil)
		e.Added = Added{end, count, count - margin, count + margin, e.Amount + means[arm].Amounts.Row(response)[step]}
		e.OverTime = append(e.OverTime, e.Added)
	}
	return e
}

// Table returns a row for each stimulus and response. A stimulus that is not estimable has one row, with the reason.
func (e *Effects) Table() *table.Table {
	type row struct {
		Effect
		note string
	}
	var rows []row
	for _, effect := range e.Effects {
		rows = append(rows, row{Effect: effect})
	}
	for _, o := range e.NotEstimable {
		none := math.NaN()
		rows = append(rows, row{Effect{Stimulus: o.Stimulus, Added: Added{none, none, none, none, none}, Direct: none}, "not estimable: " + o.Reason})
	}
	return table.New(
		textColumn("stimulus", rows, func(r row) string { return r.Stimulus }),
		textColumn("response", rows, func(r row) string { return r.Response }),
		numberColumn("count", rows, func(r row) float64 { return r.Count }),
		numberColumn("count_low", rows, func(r row) float64 { return r.CountLow }),
		numberColumn("count_high", rows, func(r row) float64 { return r.CountHigh }),
		numberColumn("amount", rows, func(r row) float64 { return r.Amount }),
		numberColumn("direct", rows, func(r row) float64 { return r.Direct }),
		numberColumn("indirect", rows, func(r row) float64 { return r.Count - r.Direct }),
		textColumn("note", rows, func(r row) string { return r.note }),
	)
}

// TableOverTime returns a row for each stimulus, response and step of time, with the effect so far.
func (e *Effects) TableOverTime() *table.Table {
	type row struct {
		*Effect
		soFar Added
	}
	var rows []row
	for i := range e.Effects {
		for _, soFar := range e.Effects[i].OverTime {
			rows = append(rows, row{&e.Effects[i], soFar})
		}
	}
	return table.New(
		textColumn("stimulus", rows, func(r row) string { return r.Stimulus }),
		textColumn("response", rows, func(r row) string { return r.Response }),
		numberColumn("days", rows, func(r row) float64 { return r.soFar.Days }),
		numberColumn("count", rows, func(r row) float64 { return r.soFar.Count }),
		numberColumn("count_low", rows, func(r row) float64 { return r.soFar.CountLow }),
		numberColumn("count_high", rows, func(r row) float64 { return r.soFar.CountHigh }),
		numberColumn("amount", rows, func(r row) float64 { return r.soFar.Amount }),
	)
}
