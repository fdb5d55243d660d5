package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/habitcast/habitcast/sequences"
	"github.com/habitcast/habitcast/table"
)

var predictOperation = newOperation[predictionRow](
	"sequences predict", "sequence model", "Rank each user's next events, or give their chance of reaching a goal", (*sequenceModel).predict,
)

var sequenceScoreOperation = newOperation[eventScoreRow](
	"sequences score", "sequence model", "Give each event the probability that it had, from the events before it", (*sequenceModel).score,
)

type predictionRow struct {
	User        string  `json:"user"`
	Rank        int     `json:"rank,omitempty" doc:"Absent with a goal."`
	Event       string  `json:"event,omitempty" doc:"Absent with a goal."`
	Probability float64 `json:"probability"`
}

type eventScoreRow struct {
	User        string  `json:"user"`
	Position    int     `json:"position"`
	Event       string  `json:"event"`
	Probability float64 `json:"probability"`
}

type sequenceModel struct {
	*sequences.Model
	symbols []string
}

func newSequenceModel(m *sequences.Model) served { return &sequenceModel{m, m.Symbols()} }

func (m *sequenceModel) summary() any { return m.Summary() }

// Histories are what users have done, in one of three forms. It is exported so that huma sees its fields.
type Histories struct {
	ModelChoice
	History []cell          `json:"history,omitempty" doc:"One user's events, the oldest first. The user is named 1."`
	Batch   [][]cell        `json:"histories,omitempty" doc:"A history for each user. They are numbered from 1."`
	Events  []sequenceEvent `json:"events,omitempty" doc:"The events of named users. Without times they are in order."`
}

type sequenceEvent struct {
	User  cell `json:"user"`
	Time  cell `json:"time,omitempty" example:"\"2024-06-18T08:30:15Z\""`
	Event cell `json:"event"`
}

func (m *sequenceModel) read(ctx context.Context, h *Histories, limits Limits) (*sequences.Data, error) {
	if err := exactlyOne("history, histories and events", h.History != nil, h.Batch != nil, h.Events != nil); err != nil {
		return nil, err
	}
	if h.Events != nil {
		return m.readEvents(ctx, h.Events, limits)
	}
	histories, count := h.Batch, 0
	if h.History != nil {
		histories = [][]cell{h.History}
	}
	for _, history := range histories {
		count += len(history)
	}
	if err := cmp.Or(atMost(limits.Batch, len(histories), "users"), atMost(limits.Rows, count, "events")); err != nil {
		return nil, err
	}
	return sequences.New(each(histories, texts))
}

func (m *sequenceModel) readEvents(ctx context.Context, list []sequenceEvent, limits Limits) (*sequences.Data, error) {
	var c clock
	rows := table.New(textColumn("user", list, func(e sequenceEvent) cell { return e.User }), textColumn("event", list, func(e sequenceEvent) cell { return e.Event }))
	rows.Source = "events"
	timed := slices.ContainsFunc(list, func(e sequenceEvent) bool { return e.Time != "" })
	if timed {
		rows.Columns = append(rows.Columns, timeColumn(&c, "events", "time", list, func(e sequenceEvent) cell { return e.Time }))
	}
	if err := cmp.Or(c.err, atMost(limits.Batch, len(rows.Column("user").Labels), "users")); err != nil {
		return nil, err
	}
	data, err := sequences.FromTable(ctx, rows, m.Gap())
	if err == nil && !timed {
		data.Notes = nil // They would advise on finding the time column of a file.
	}
	return data, err
}

type predictRequest struct {
	Histories
	Top       *int     `json:"top,omitempty" doc:"How many events to list, or 0 for all. The default is 5."`
	Goal      goalList `json:"goal,omitempty" doc:"Give the chance of reaching this event, or any of these."`
	End       bool     `json:"end,omitempty" doc:"Give the chance that the visit ends."`
	Within    *int     `json:"within,omitempty" doc:"The steps in which to reach the goal or the end. The default is 1."`
	SameVisit bool     `json:"same_visit,omitempty" doc:"Count it as a miss if the visit ends before the goal."`
	Paths     int      `json:"paths,omitempty" doc:"The futures to follow for each user. The default is 200."`
}

func (m *sequenceModel) predict(ctx context.Context, r *predictRequest, limits Limits) (answer, error) {
	top := *cmp.Or(r.Top, new(5))
	switch {
	case r.Goal != nil || r.End:
		return m.reach(ctx, r, limits)
	case r.Within != nil || r.SameVisit || r.Paths != 0:
		return answer{}, errors.New("within, same_visit and paths need a goal; add goal or end")
	case r.History != nil && r.Batch == nil && r.Events == nil:
		return m.next(texts(r.History), top, limits)
	}
	data, err := m.read(ctx, &r.Histories, limits)
	if err != nil {
		return answer{}, err
	}
	if err := atMost(limits.Rows, data.Len()*min(cmp.Or(max(top, 0), len(m.symbols)), len(m.symbols)), "rows in the answer"); err != nil {
		return answer{}, err
	}
	predictions, err := m.Predict(ctx, data, top)
	if err != nil {
		return answer{}, err
	}
	return answer{table: predictions.Table(), notes: slices.Concat(data.Notes, predictions.Notes)}, nil
}

func (m *sequenceModel) next(history []string, top int, limits Limits) (answer, error) {
	if err := atMost(limits.Rows, len(history), "events"); err != nil {
		return answer{}, err
	}
	ranked, err := m.Next(history, top)
	if err != nil {
		return answer{}, err
	}
	return answer{table: ranked, notes: ranked.Notes}, atMost(limits.Rows, ranked.Len(), "rows in the answer")
}

func (m *sequenceModel) reach(ctx context.Context, r *predictRequest, limits Limits) (answer, error) {
	data, err := m.read(ctx, &r.Histories, limits)
	if err != nil {
		return answer{}, err
	}
	goal := sequences.Goal{Events: texts(r.Goal), End: r.End, Within: *cmp.Or(r.Within, new(1)), SameVisit: r.SameVisit, Paths: r.Paths}
	// One user's futures cannot be interrupted. Each step along a path weighs every kind of event.
	const mostWeighings, leastPerStep, defaultPaths = 200_000_000, 1000, 200
	switch mostSteps := mostWeighings / max(len(m.symbols), leastPerStep); {
	case r.Top != nil:
		return answer{}, errors.New("top ranks events, and a goal gives one chance for each user; give one of the two")
	case goal.Within == 0:
		return answer{}, errors.New("within is 0; give at least one step")
	case goal.Check() == nil && goal.Within*cmp.Or(goal.Paths, defaultPaths) > mostSteps:
		return answer{}, fmt.Errorf("within times paths is past the limit of %d; lower one of them", mostSteps)
	}
	chances, err := m.Reach(ctx, data, goal)
	if err != nil {
		return answer{}, err
	}
	return answer{table: chances.Table(), notes: slices.Concat(data.Notes, chances.Notes)}, nil
}

func (m *sequenceModel) score(ctx context.Context, r *Histories, limits Limits) (answer, error) {
	data, err := m.read(ctx, r, limits)
	if err != nil {
		return answer{}, err
	}
	scores, err := m.Score(ctx, data)
	if err != nil {
		return answer{}, err
	}
	return answer{table: scores.Table(), notes: slices.Concat(data.Notes, scores.Notes)}, nil
}
