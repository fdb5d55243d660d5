package sequences

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/habitcast/habitcast/sequences/internal/chains"
	"github.com/habitcast/habitcast/table"
)

func eventSchema(clock table.Type) table.Schema {
	return table.Schema{Fields: []table.Field{
		{Name: "user", Type: table.Text},
		{Name: "time", Type: clock, Optional: true},
		{Name: "event", Type: table.Text, AllowEmpty: true},
	}}
}

// tableReader turns an event table into sequences. The table may come in parts, each with all the rows
// of its users.
type tableReader struct {
	*builder
	parts         int
	hasSteps      bool
	missing, tied oddRows
}

func newTableReader(ctx context.Context, gap time.Duration) *tableReader {
	r := &tableReader{builder: newBuilder(ctx)}
	r.data.gap = max(gap, 0)
	return r
}

// oddRows counts the rows that a note is about.
type oddRows struct {
	count int
	file  string
	line  int
}

func (o *oddRows) add(part *table.Table, rows []int32) {
	if len(rows) == 0 {
		return
	}
	first := int(slices.Min(rows))
	if file, line := part.File(first), part.Line(first); o.count == 0 || cmp.Or(cmp.Compare(file, o.file), line-o.line) < 0 {
		o.file, o.line = file, line
	}
	o.count += len(rows)
}

// eventRows is one part of the table.
type eventRows struct {
	gap time.Duration
	// These have an entry for each row. The time column gives clock, or steps, or neither.
	symbols []chains.Symbol
	clock   []int64
	steps   []float64

	sequence chains.Sequence
	// These list rows: that of each event and break so far, and those for the notes.
	rows, missing, tied []int32
}

func fromTable(ctx context.Context, source *table.Table, gap time.Duration) (*Data, error) {
	r := newTableReader(ctx, gap)
	if err := r.take(source); err != nil {
		return nil, err
	}
	return r.finishTable(source)
}

func (r *tableReader) take(part *table.Table) (err error) {
	e := eventRows{gap: r.data.gap, rows: make([]int32, 0, part.Len())}
	if e.symbols, err = r.numberEvents(part); err != nil {
		return err
	}
	if column := part.Column("time"); column != nil {
		e.clock, e.steps, r.hasSteps = column.Times, column.Numbers, column.Type == table.Number
	}
	if len(e.clock) > 0 && (r.data.latest == nil || slices.Max(e.clock) > *r.data.latest) {
		r.data.latest = new(slices.Max(e.clock))
	}
	users, rowsOf := groupByUser(part.Column("user"))
	for i, rows := range rowsOf {
		r.open = append(r.open, users[i])
		if err := r.add(e.sequenceOf(rows)); err != nil {
			return err
		}
	}
	r.missing.add(part, e.missing)
	r.tied.add(part, e.tied)
	if r.parts, r.data.rows = r.parts+1, e.rows; r.parts > 1 {
		r.data.rows = nil
	}
	return nil
}

func (r *tableReader) numberEvents(part *table.Table) (_ []chains.Symbol, err error) {
	column := part.Column("event")
	numbers := make([]chains.Symbol, len(column.Labels))
	for code, label := range column.Labels {
		if numbers[code], err = r.number([]byte(label)); err != nil {
			return nil, part.ErrorAt(slices.Index(column.Codes, int32(code)), "event", err.Error(), "")
		}
	}
	symbols := make([]chains.Symbol, len(column.Codes))
	for row, code := range column.Codes {
		if symbols[row] = chains.Missing; code != table.NoCode {
			symbols[row] = numbers[code]
		}
	}
	return symbols, nil
}

// groupByUser returns the users in sorted order, and the rows of each.
func groupByUser(column *table.Column) (users []string, rowsOf [][]int32) {
	codes, counts := make([]int32, len(column.Labels)), make([]int32, len(column.Labels))
	for code := range codes {
		codes[code] = int32(code)
	}
	slices.SortFunc(codes, func(a, b int32) int { return strings.Compare(column.Labels[a], column.Labels[b]) })
	for _, code := range column.Codes {
		counts[code]++
	}
	users, rowsOf = make([]string, len(codes)), make([][]int32, len(codes))
	rows, next, end := make([]int32, len(column.Codes)), make([]int32, len(codes)), int32(0)
	for i, code := range codes {
		next[code], end = end, end+counts[code]
		users[i], rowsOf[i] = column.Labels[code], rows[next[code]:end]
	}
	for row, code := range column.Codes {
		rows[next[code]] = int32(row)
		next[code]++
	}
	return users, rowsOf
}

// sequenceOf puts a user's rows in order. The result is valid until the next call.
func (e *eventRows) sequenceOf(rows []int32) chains.Sequence {
	if e.clock != nil {
		slices.SortFunc(rows, func(a, b int32) int { return cmp.Or(cmp.Compare(e.clock[a], e.clock[b]), int(a-b)) })
	} else if e.steps != nil {
		slices.SortStableFunc(rows, func(a, b int32) int { return cmp.Compare(e.steps[a], e.steps[b]) })
	}
	e.sequence = e.sequence.Head(0)
	for i, row := range rows {
		if e.clock != nil && i > 0 {
			pause := e.clock[row] - e.clock[rows[i-1]]
			if e.gap > 0 && pause > e.gap.Microseconds() {
				e.addRow(row, chains.Break)
			} else if pause == 0 && e.symbols[row] != e.symbols[rows[i-1]] {
				e.tied = append(e.tied, row)
			}
		}
		if e.addRow(row, e.symbols[row]); e.symbols[row] == chains.Missing {
			e.missing = append(e.missing, row)
		}
	}
	return e.sequence
}

func (e *eventRows) addRow(row int32, symbol chains.Symbol) {
	if e.sequence.Events, e.rows = append(e.sequence.Events, symbol), append(e.rows, row); e.clock != nil {
		e.sequence.Times = append(e.sequence.Times, e.clock[row])
	}
}

// finishTable takes the name and the notes of the whole table.
func (r *tableReader) finishTable(whole *table.Table) (*Data, error) {
	notes := slices.Clone(whole.Notes)
	note := func(rows oddRows, what, consequence string) {
		if rows.count > 0 {
			notes = append(notes, fmt.Sprintf("%s: rows %s: %d, the first on line %d; %s", rows.file, what, rows.count, rows.line, consequence))
		}
	}
	note(r.missing, "without an event", "no transition is counted across them")
	note(r.tied, "at the same time as another event of their user", "they keep the order of the file")
	if r.hasSteps {
		notes = append(notes, whole.Source+": the times are numbers that are not dates, so they only give the order")
	} else if r.data.latest == nil {
		notes = append(notes, whole.Source+": there is no time column, so each user's events are one visit, in the order of the file; if it has another name, use --columns time=NAME")
	}
	r.data.Notes = notes
	return r.finish()
}
