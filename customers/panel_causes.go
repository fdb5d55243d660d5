package customers

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// Causes is a model refitted as for Effects, so that it tells what contacts cause.
type Causes struct {
	// Model is the refitted model.
	Model *Model
	// NotEstimable lists the stimuli that the log cannot speak to.
	NotEstimable []Obstacle
	posterior    *causes
}

// mostCauseRows bounds the events that Causes refits to, which bounds its memory.
const mostCauseRows = 8 << 20

// Causes refits the model to a log's events before a day. Of a very large log it takes a part of the customers.
func (m *Model) Causes(ctx context.Context, data events.Data, until time.Time) (*Causes, error) {
	log := data.InParts()
	now := dayStart(until, log.Location)
	v, err := m.viewUpTo(ctx, log, now, now+day)
	if err != nil {
		return nil, err
	}
	c, err := m.refitForCauses(ctx, shard.Every(v.source, 1+log.Events/mostCauseRows), v.during.From)
	if err != nil {
		return nil, err
	}
	result := &Causes{Model: &Model{c.parameters}, posterior: c}
	for stimulus, reason := range c.obstacles {
		if reason != "" {
			result.NotEstimable = append(result.NotEstimable, Obstacle{m.Space.Words.Stimuli[stimulus], reason})
		}
	}
	return result, nil
}

// Draw returns two models that the log supports about as well as Causes.Model: one drawn from the
// posterior of its weights, and that one's mirror image.
func (c *Causes) Draw(random *rand.Rand) [2]*Model {
	drawn, mirrored := *c.Model, *c.Model
	drawn.Responses, mirrored.Responses = c.posterior.drawn(random), slices.Clone(c.Model.Responses)
	for response, away := range drawn.Responses {
		m := &mirrored.Responses[response]
		weights := make([]float64, len(m.Weights))
		vec.Axpy(weights, 2, m.Weights)
		vec.Axpy(weights, -1, away.Weights)
		m.Weights, m.Intercept = weights, 2*m.Intercept-away.Intercept
	}
	return [2]*Model{&drawn, &mirrored}
}
