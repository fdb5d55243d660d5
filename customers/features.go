package customers

import (
	"context"
	"fmt"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/table"
)

// FeatureOptions are the settings of Features. The zero value gives each customer's totals at the log's end.
type FeatureOptions struct {
	// Options define the windows. Until is the day on which the features are taken.
	Options
	// Mapped gives the features as the model sees them, and not counts and amounts.
	Mapped bool
	// Intervals gives the whole regression table: a row for each stretch of time in which a customer's
	// features are constant, with its start, its length in days, and the number of each response in it.
	Intervals bool
}

// MaxFeatureCells bounds the table of Features.
const MaxFeatureCells = 400_000_000

// Features returns the state of each customer: the number of events of each type in each window, and
// their total amount. Amounts follow the model's rules for missing and outlying ones.
func Features(ctx context.Context, log events.Data, options FeatureOptions) (*table.Table, error) {
	options.Model = Plain
	t, err := prepare(ctx, log, options.Options)
	if err != nil {
		return nil, err
	}
	t.space.BurstLimits = nil // every row is exported
	var names []string
	if options.Intervals {
		names = append(names, "days")
		for _, response := range t.space.Words.Responses {
			names = append(names, response+"_responses")
		}
	}
	for _, c := range t.space.columns() {
		names = append(names, t.space.columnName(c))
	}
	pass := featurePass{t.space, t.whole.To, options.Mapped, options.Intervals, false}
	if err := pass.checkSize(ctx, t.source, len(names)); err != nil {
		return nil, err
	}
	var users []string
	var starts []int64
	numbers := make([][]float64, len(names))
	err = shard.Fold(ctx, t.source, pass, func(part featureRows) {
		users = append(users, part.Users...)
		for _, start := range part.Starts {
			starts = append(starts, instant(start, t.location).UnixMicro())
		}
		for cell, value := range part.Values {
			numbers[cell%len(names)] = append(numbers[cell%len(names)], value)
		}
	})
	result := table.New(table.Texts("user", users))
	if result.Notes = t.notes; options.Intervals {
		result.Columns = append(result.Columns, table.Times("time", starts, t.location))
	}
	for i, name := range names {
		result.Columns = append(result.Columns, table.Numbers(name, numbers[i]))
	}
	return result, err
}

type featurePass struct {
	Space             *space
	Until             int64
	Mapped, Intervals bool
	CountOnly         bool
}

type featureRows struct {
	Count  int
	Users  []string
	Starts []int64
	Values []float64
}

func (p featurePass) checkSize(ctx context.Context, source shard.Source[[]history], columns int) error {
	rows := 0
	p.CountOnly = true
	if err := shard.Fold(ctx, source, p, func(part featureRows) { rows += part.Count }); err != nil {
		return err
	}
	if rows > MaxFeatureCells/columns {
		return fmt.Errorf("the table would have %d rows of %d numbers, and the limit is %d numbers: export some customers at a time, or fewer windows",
			rows, columns, MaxFeatureCells)
	}
	return nil
}

// Run implements shard.Pass.
func (p featurePass) Run(_ context.Context, histories []history) (rows featureRows, _ error) {
	s, columns := newState(p.Space, nil), p.Space.columns()
	var events []event
	for _, h := range histories {
		add := func(from, to int64, entering []event) {
			if rows.Count++; !p.CountOnly {
				rows.Users, rows.Starts = append(rows.Users, h.User), append(rows.Starts, from)
				rows.Values = p.appendState(p.appendOutcome(rows.Values, to-from, entering), s, columns)
			}
		}
		if events = p.Space.appendEvents(events[:0], h.Records); p.Intervals {
			s.start(events, nil, p.Space.arrival(h))
			s.intervals(p.Space.arrival(h), p.Until, add)
		} else {
			s.start(events, nil, p.Until)
			add(p.Until, p.Until, nil)
		}
	}
	return rows, nil
}

func (p featurePass) appendOutcome(values []float64, seconds int64, entering []event) []float64 {
	if !p.Intervals {
		return values
	}
	values = append(values, float64(seconds)/day)
	first := len(values)
	values = append(values, make([]float64, len(p.Space.Words.Responses))...)
	for _, e := range entering {
		if p.Space.Words.isResponse(e.Kind) {
			values[first+int(e.Kind)]++
		}
	}
	return values
}

func (p featurePass) appendState(values []float64, s *state, columns []column) []float64 {
	if p.Mapped {
		s.changes()
		return append(values, s.features...)
	}
	for i, c := range columns {
		total := s.totals[i]
		if c.role == amountRole {
			// Sizes are held to seven digits, so the last one of a sum is noise.
			total = significantTo(6, total*p.Space.Scales[c.kind].Typical)
		}
		values = append(values, total)
	}
	s.touched = s.touched[:0]
	return values
}
