package sequences

import (
	"cmp"
	"fmt"
	"slices"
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

// eventRows turns the rows of an event table into sequences.
type eventRows struct {
	builder
	source *table.Table
	gap    time.Duration
	// These have an entry for each row. The time column gives clock, or steps, or neither.
	symbols []chains.Symbol
	clock   []int64
	steps   []float64

	rows          []int32
	missing, tied oddRows
}

// oddRows counts the rows that a note is about.
type oddRows struct{ count, first int }

func (o *oddRows) add(row int32) {
	if o.count++; o.count == 1 || int(row) < o.first {
		o.first = int(row)
	}
}

func fromTable(source *table.Table, gap time.Duration) (*Data, error) {
	e := eventRows{source: source, gap: max(gap, 0)}
	if err := e.numberEvents(); err != nil {
		return nil, err
	}
	if column := source.Column("time"); column != nil {
		e.clock, e.steps = column.Times, column.Numbers
	}
	users, rowsOf := groupByUser(source.Column("user"))
	for _, rows := range rowsOf {
		e.addUser(rows)
	}
	d := e.finish()
	d.users, d.rows, d.gap, d.Notes = users, e.rows, e.gap, e.notes()
	return d, nil
}

func (e *eventRows) numberEvents() (err error) {
	column := e.source.Column("event")
	numbers := make([]chains.Symbol, len(column.Labels))
	for code, label := range column.Labels {
		if numbers[code], err = e.number([]byte(label)); err != nil {
			return e.source.ErrorAt(slices.Index(column.Codes, int32(code)), "event", err.Error(), "")
		}
	}
	e.symbols = make([]chains.Symbol, len(column.Codes))
	for row, code := range column.Codes {
		if e.symbols[row] = chains.Missing; code != table.NoCode {
			e.symbols[row] = numbers[code]
		}
	}
	return nil
}

// groupByUser returns the users in sorted order, and the rows of each.
func groupByUser(column *table.Column) (users []string, rowsOf [][]int32) {
	users, rowsOf = slices.Sorted(slices.Values(column.Labels)), make([][]int32, len(column.Labels))
	counts, places := make([]int, len(users)), make([]int, len(users))
	for _, code := range column.Codes {
		counts[code]++
	}
	space := make([]int32, len(column.Codes))
	for code, label := range column.Labels {
		places[code], _ = slices.BinarySearch(users, label)
		rowsOf[places[code]], space = space[:0], space[counts[code]:]
	}
	for row, code := range column.Codes {
		rowsOf[places[code]] = append(rowsOf[places[code]], int32(row))
	}
	return users, rowsOf
}

func (e *eventRows) addUser(rows []int32) {
	if e.clock != nil {
		slices.SortFunc(rows, func(a, b int32) int { return cmp.Or(cmp.Compare(e.clock[a], e.clock[b]), int(a-b)) })
	} else if e.steps != nil {
		slices.SortStableFunc(rows, func(a, b int32) int { return cmp.Compare(e.steps[a], e.steps[b]) })
	}
	for i, row := range rows {
		if e.clock != nil && i > 0 {
			pause := e.clock[row] - e.clock[rows[i-1]]
			if e.gap > 0 && pause > e.gap.Microseconds() {
				e.addRow(row, chains.Break)
			} else if pause == 0 && e.symbols[row] != e.symbols[rows[i-1]] {
				e.tied.add(row)
			}
		}
		if e.addRow(row, e.symbols[row]); e.symbols[row] == chains.Missing {
			e.missing.add(row)
		}
	}
	e.ends = append(e.ends, len(e.events))
}

func (e *eventRows) addRow(row int32, symbol chains.Symbol) {
	if e.events, e.rows = append(e.events, symbol), append(e.rows, row); e.clock != nil {
		e.times = append(e.times, e.clock[row])
	}
}

func (e *eventRows) notes() []string {
	notes := slices.Clone(e.source.Notes)
	note := func(rows oddRows, what, consequence string) {
		if rows.count > 0 {
			notes = append(notes, fmt.Sprintf("%s: rows %s: %d, the first on line %d; %s", e.source.Source, what, rows.count, e.source.Line(rows.first), consequence))
		}
	}
	note(e.missing, "without an event", "no transition is counted across them")
	note(e.tied, "at the same time as another event of their user", "they keep the order of the file")
	if e.steps != nil {
		notes = append(notes, e.source.Source+": the times are numbers that are not dates, so they only give the order")
	} else if e.source.Column("time") == nil {
		notes = append(notes, e.source.Source+": there is no time column, so each user's events are one visit, in the order of the file; if it has another name, use --columns time=NAME")
	}
	return notes
}

// Table returns the columns user, position and event, and time if the data has times.
func (d *Data) Table() *table.Table {
	var users, positions, events []int32
	var times []int64
	for user, sequence := range d.sequences {
		position := int32(0)
		for i, symbol := range sequence.Events {
			if symbol == chains.Break {
				continue
			}
			position++
			users, positions, events = append(users, int32(user)), append(positions, position), append(events, int32(symbol))
			if symbol == chains.Missing {
				events[len(events)-1] = table.NoCode
			}
			if sequence.Times != nil {
				times = append(times, sequence.Times[i])
			}
		}
	}
	result := table.New(d.userColumn(users), table.Wholes("position", positions), table.Coded("event", d.symbols, events))
	if times != nil {
		result.Columns = append(result.Columns, table.Times("time", times, nil))
	}
	return result
}
