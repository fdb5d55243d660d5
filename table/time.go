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
	c := newAssembly("", Schema{}, options).newReader(&input{}, 0).newCollector(selection{storage: Time})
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
	reader *reader
	clock  wallClock
	values []int64
	// layouts holds the first cell of each layout in the file being read, and mixed the first two
	// cells of one file that differ in theirs. Formats store times in their own ways, so files may differ.
	layouts [layouts]example
	mixed   [2]example
	// pending has an entry for each unorderedDate, whose value is so far only its time of day.
	pending []pendingDate
	// refuted holds, for each of dateOrders, the first cell that cannot be in that order.
	refuted [len(dateOrders)]example
	// offsets counts the cells by their offset, where that is not zero.
	offsets map[int32]int
	// cells counts all that were absorbed.
	cells int
	// unordered says that there is an unorderedDate, and dashed that the first is written with dashes.
	unordered, dashed bool
}

type pendingDate struct {
	row int32
	threeNumbers
	zoned bool
}

func (c *timeCollector) add(cell []byte, line int) *Error {
	if micros, offset, zoned, ok := parsePlainISO(cell); ok && c.layouts[calendarDate].found() {
		if offset != 0 {
			c.countOffset(offset, 1)
		}
		c.values = append(c.values, c.instant(micros, zoned))
		return nil
	}
	return c.addAnyLayout(cell, line)
}

func (c *timeCollector) addAnyLayout(cell []byte, line int) *Error {
	m, err := parseTime(cell, c.reader.serialEpoch)
	if err != nil {
		if isMissingMark(cell) {
			c.values = append(c.values, NoTime)
			return errMissing
		}
		return err
	}
	if c.layouts[m.layout].offer(c.reader, cell, line); m.offset != 0 {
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
	if !c.unordered {
		c.unordered, c.dashed = true, m.date.dashed
	}
	fault := errNoSuchDate
	for i, order := range dateOrders {
		if _, ok := m.date.start(order); ok {
			fault = nil
		} else {
			c.refuted[i].offer(c.reader, cell, line)
		}
	}
	c.pending = append(c.pending, pendingDate{int32(len(c.values)), m.date, m.zoned})
	c.values = append(c.values, m.micros)
	return fault
}

func (c *timeCollector) learn(other collector) {
	later := other.(*timeCollector)
	if !c.unordered {
		c.unordered, c.dashed = later.unordered, later.dashed
	}
	if c.reader != later.reader {
		c.reader, c.layouts = later.reader, [layouts]example{}
	}
	for i := range c.layouts {
		c.layouts[i].absorb(later.layouts[i])
	}
	if seen := c.layouts; !c.mixed[1].found() {
		found := slices.DeleteFunc(seen[:], func(e example) bool { return !e.found() })
		slices.SortFunc(found, func(a, b example) int { return a.compare(&b) })
		copy(c.mixed[:], found)
	}
	for i := range c.refuted {
		c.refuted[i].absorb(later.refuted[i])
	}
}

func (c *timeCollector) absorb(other collector, expected int) {
	later := other.(*timeCollector)
	c.cells += len(later.values)
	for offset, cells := range later.offsets {
		c.countOffset(offset, cells)
	}
	for i := range later.pending {
		later.pending[i].row += int32(len(c.values))
	}
	c.values = extend(c.values, later.values, expected)
	c.pending = extend(c.pending, later.pending, expected)
}

func (c *timeCollector) reset() {
	*c = timeCollector{reader: c.reader, clock: c.clock, values: c.values[:0], pending: c.pending[:0]}
}

func (c *timeCollector) settled() bool {
	if !c.unordered {
		return true
	}
	orders, _ := c.possibleOrders() // No later cell can mend a fault.
	return len(orders) <= 1
}

func (c *timeCollector) finish(t *Table) (Column, *Error) {
	if c.mixed[1].found() {
		return Column{}, conflict(c.mixed[0], c.mixed[1], "date layout", "write the column in one way")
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
	column := Times("", c.values, c.location())
	c.values, c.pending = nil, c.pending[:0]
	return column, nil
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
	commonest, most := int32(0), c.cells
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
			return nil, cell.fault(fmt.Sprintf("is not a date in the order %s", given), "correct it, or change --date-order")
		}
		return []DateOrder{given}, nil
	}
	var orders []DateOrder
	for i, order := range dateOrders {
		if !c.refuted[i].found() && (order != YearFirst || c.dashed) {
			orders = append(orders, order)
		}
	}
	if len(orders) > 0 {
		return orders, nil
	}
	notDayFirst, notMonthFirst := c.refuted[0], c.refuted[1]
	if notDayFirst == notMonthFirst {
		return nil, notDayFirst.fault(errNoSuchDate.Problem, "correct it, or set --date-order ymd if the year comes first")
	}
	return nil, conflict(notDayFirst, notMonthFirst, "order of day and month", "write the column in one way")
}

// applyOrders completes the pending dates, provided that all the orders agree on them.
func (c *timeCollector) applyOrders(orders []DateOrder, t *Table) *Error {
	for _, date := range c.pending {
		row := int(date.row)
		start, _ := date.start(orders[0])
		for _, order := range orders[1:] {
			if other, _ := date.start(order); other != start {
				return &Error{
					File: t.File(row), Line: t.Line(row),
					Problem: fmt.Sprintf("the date may be %s or %s, and no other in the column tells which", dayName(start), dayName(other)),
					Mend:    fmt.Sprintf("set --date-order %s for the first, or --date-order %s for the second", orders[0], order),
				}
			}
		}
		c.values[row] = c.instant(start+c.values[row], date.zoned)
	}
	return nil
}

func dayName(start int64) string { return time.UnixMicro(start).UTC().Format("2 January 2006") }
