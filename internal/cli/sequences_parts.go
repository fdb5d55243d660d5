package cli

import (
	"context"
	"runtime"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/sequences"
	"github.com/habitcast/habitcast/table"
)

// byParts applies a model to a part of the data at a time, as the table is written. All parts have the same notes.
func (j *job) byParts(data *sequences.Data, apply func(context.Context, *sequences.Data) (_ *table.Table, notes []string, _ error)) table.Pieces {
	const eventsPerThread = 250_000
	return func(yield func(*table.Table, error) bool) {
		var task *progress.Task
		before, shown := 0, 0
		ctx := progress.With(j.ctx, func(name string, done, _ int) {
			if task == nil {
				task = progress.Start(j.ctx, name, data.Len())
			}
			task.Advance(before + done - shown)
			shown = before + done
		})
		for part, err := range data.Parts(eventsPerThread * runtime.GOMAXPROCS(0)) {
			var rows *table.Table
			var notes []string
			if err == nil {
				rows, notes, err = apply(ctx, part)
			}
			if before == 0 {
				j.note(notes...)
			}
			if !yield(rows, err) || err != nil {
				return
			}
			before += part.Len()
		}
	}
}

// emitSummed is emit for a summary that is known only once all the pieces have been made.
func (j *job) emitSummed(rows table.Pieces, summary func() any) error {
	if !j.json {
		return j.emit(result{pieces: rows})
	}
	if j.output == "" || j.output == "-" {
		for _, err := range rows {
			if err != nil {
				return err
			}
		}
	} else if err := rows.WriteFile(j.ctx, j.output); err != nil {
		return err
	}
	j.output = ""
	return j.emit(result{summary: summary()})
}
