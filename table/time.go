package table

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// ParseTime reads one date or time by the rules for a column of them.
func ParseTime(text string, options Options) (time.Time, error) {
	if err := options.check(); err != nil {
		return time.Time{}, err
	}
	c := newReader(nil, Schema{}, options).newCollector(selection{storage: Time})
	var column Column
	err := c.add([]byte(text), 1)
	if err == nil {
		column, err = c.finish(New())
	}
	if err != nil {
		return time.Time{}, &Error{Value: text, Problem: err.Problem, Mend: "write it like 2024-12-31 or 2024-12-31T17:07"}
	}
	return column.time(0), nil
}

var dateOrders = [...]DateOrder{DayFirst, MonthFirst, YearFirst}

// timeCollector parses times, and keeps what they show about the column's layout.
type timeCollector struct {
	reader  *reader
	clock   wallClock
	values  []int64
	layouts [layouts]example
	// pending has an entry for each unorderedDate, whose value is so far only its time of day.
	pending []pendingDate
	// refuted holds, for each of dateOrders, the first cell that cannot be in that order.
	refuted [len(dateOrders)]example
	// offsets counts the cells by their offset, where that is not zero.
	offsets map[int32]int
}

type pendingDate struct {
	threeNumbers
	zoned bool
}

func (c *timeCollector) add(cell []byte, line int) *Error {
	m, err := parseTime(cell, c.reader.serialEpoch)
	if err != nil {
		if isMissingMark(cell) {
			c.values = append(c.values, NoTime)
			return errMissing
		}
		return err
	}
	if c.layouts[m.layout].offer(cell, line); m.offset != 0 {
		c.countOffset(m.offset, 1)
	}
	if m.layout == unorderedDate {
		return c.addUnordered(m, cell, line)
	}
	c.values = append(c.values, c.instant(m.micros, m.zoned))
	return nil
}

func (c *timeCollector) instant(micros int64, zoned bool) int64 {
	if zoned {
		return micros
	}
	return c.clock.instant(micros)
}

func (c *timeCollector) addUnordered(m moment, cell []byte, line int) *Error {
	fault := errNoSuchDate
	for i, order := range dateOrders {
		if _, ok := m.date.start(order); ok {
			fault = nil
		} else {
			c.refuted[i].offer(cell, line)
		}
	}
	c.values = append(c.values, m.micros)
	c.pending = append(c.pending, pendingDate{m.date, m.zoned})
	return fault
}

func (c *timeCollector) absorb(other collector, expected int) {
	later := other.(*timeCollector)
	for i := range c.layouts {
		c.layouts[i].absorb(later.layouts[i])
	}
	for i := range c.refuted {
		c.refuted[i].absorb(later.refuted[i])
	}
	for offset, cells := range later.offsets {
		c.countOffset(offset, cells)
	}
	c.values = extend(c.values, later.values, expected)
	c.pending = extend(c.pending, later.pending, expected)
	*later = timeCollector{reader: later.reader, clock: later.clock, values: later.values[:0], pending: later.pending[:0]}
}

func (c *timeCollector) finish(t *Table) (Column, *Error) {
	seen := slices.DeleteFunc(slices.Clone(c.layouts[:]), func(e example) bool { return !e.found() })
	if len(seen) > 1 {
		slices.SortFunc(seen, func(a, b example) int { return a.line - b.line })
		return Column{}, conflict(seen[0], seen[1], "date layout", "write the column in one way")
	}
	if len(c.pending) > 0 {
		orders, err := c.possibleOrders()
		if err == nil {
			err = c.applyOrders(orders, t)
		}
		if err != nil {
			return Column{}, err
		}
	}
	return Times("", c.values, c.location()), nil
}

func (c *timeCollector) countOffset(offset int32, cells int) {
	if c.offsets == nil {
		c.offsets = map[int32]int{}
	}
	c.offsets[offset] += cells
}

// location returns the column's own clock: the one that was given, or else its commonest offset.
func (c *timeCollector) location() *time.Location {
	if c.reader.options.Location != nil {
		return c.clock.location
	}
	commonest, most := int32(0), len(c.values)
	for _, cells := range c.offsets {
		most -= cells
	}
	for _, offset := range slices.Sorted(maps.Keys(c.offsets)) {
		if c.offsets[offset] > most {
			commonest, most = offset, c.offsets[offset]
		}
	}
	if commonest == 0 {
		return c.clock.location
	}
	return time.FixedZone(time.Unix(0, 0).In(time.FixedZone("", int(commonest))).Format("UTC-07:00"), int(commonest))
}

// possibleOrders returns the orders that every date allows. Unless asked for, the year comes first
// only between dashes: 31/12/24 is not a day in 2031.
func (c *timeCollector) possibleOrders() ([]DateOrder, *Error) {
	if given := c.reader.options.DateOrder; given != "" {
		if cell := c.refuted[slices.Index(dateOrders[:], given)]; cell.found() {
			return nil, &Error{Line: cell.line, Value: cell.value, Problem: fmt.Sprintf("is not a date in the order %s", given), Mend: "correct it, or change --date-order"}
		}
		return []DateOrder{given}, nil
	}
	var orders []DateOrder
	for i, order := range dateOrders {
		if !c.refuted[i].found() && (order != YearFirst || c.pending[0].dashed) {
			orders = append(orders, order)
		}
	}
	if len(orders) > 0 {
		return orders, nil
	}
	notDayFirst, notMonthFirst := c.refuted[0], c.refuted[1]
	if notDayFirst.line == notMonthFirst.line {
		return nil, &Error{Line: notDayFirst.line, Value: notDayFirst.value, Problem: errNoSuchDate.Problem, Mend: "correct it, or set --date-order ymd if the year comes first"}
	}
	return nil, conflict(notDayFirst, notMonthFirst, "order of day and month", "write the column in one way")
}

// applyOrders completes the pending dates, provided that all the orders agree on them.
func (c *timeCollector) applyOrders(orders []DateOrder, t *Table) *Error {
	pending := c.pending
	for row, timeOfDay := range c.values {
		if timeOfDay == NoTime {
			continue
		}
		date := pending[0]
		pending = pending[1:]
		start, _ := date.start(orders[0])
		for _, order := range orders[1:] {
			if other, _ := date.start(order); other != start {
				return &Error{
					Line:    t.Line(row),
					Problem: fmt.Sprintf("the date may be %s or %s, and no other in the column tells which", dayName(start), dayName(other)),
					Mend:    fmt.Sprintf("set --date-order %s for the first, or --date-order %s for the second", orders[0], order),
				}
			}
		}
		c.values[row] = c.instant(start+timeOfDay, date.zoned)
	}
	return nil
}

func dayName(start int64) string { return time.UnixMicro(start).UTC().Format("2 January 2006") }
