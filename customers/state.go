package customers

import "slices"

// state follows one customer's window totals through time: Algorithm 4 of Takahashi (2014), with
// ties merged. Every window sees the same events leave in the same order, so each needs only a
// cursor into them.
type state struct {
	space   *space
	windows []window
	events  []event // by time of entry; the last one never enters
	entered int
	totals  []float64 // by column
	// features holds the mapped totals as of the last call of changes.
	features []float64
	units    []float64
	touched  []int16 // columns
	changed  []change

	statics  []int // the column of each static feature
	products []product
}

// product is a column that multiplies two others.
type product struct{ column, left, right int }

type window struct {
	length int64
	slots  []slot // by event type
	oldest int    // the first event that has not left
	due    int64  // when it leaves
}

// slot names the columns that an event type has in a window.
type slot struct{ count, amount int16 }

const noColumn = -1

// change is the step that one feature has taken.
type change struct {
	column int
	delta  float64
}

// newState returns a state that keeps the columns marked in keep, or all if it is nil.
func newState(space *space, keep []bool) *state {
	columns := space.columns()
	s := &state{space: space, totals: make([]float64, len(columns)), features: make([]float64, len(columns))}
	windows := make([]window, len(space.Windows))
	slotOf := func(c column) *slot {
		w := &windows[c.window]
		if w.slots == nil {
			*w = window{length: space.Windows[c.window], slots: slices.Repeat([]slot{{noColumn, noColumn}}, space.kinds())}
		}
		return &w.slots[c.kind]
	}
	for i, c := range columns {
		if s.units = append(s.units, space.unit(c)); c.role == staticRole {
			s.statics = append(s.statics, i)
		}
		if keep != nil && !keep[i] {
			continue
		}
		switch c.role {
		case countRole:
			slotOf(c).count = int16(i)
		case amountRole:
			slotOf(c).amount = int16(i)
		case productRole:
			left, right := column{countRole, c.kind, c.window, 0}, column{countRole, uint16(c.other), c.window, 0}
			p := product{i, slices.Index(columns, left), slices.Index(columns, right)}
			slotOf(left).count, slotOf(right).count, s.products = int16(p.left), int16(p.right), append(s.products, p)
		case staticRole:
		}
	}
	s.windows = slices.DeleteFunc(windows, func(w window) bool { return w.slots == nil })
	return s
}

// start turns to a customer, at a time. The next call of changes steps from the features of the
// previous customer, unless forget is called first.
func (s *state) start(events []event, statics []float64, at int64) {
	s.events = append(append(s.events[:0], events...), event{At: never})
	for s.entered = 0; s.events[s.entered].At <= at; {
		s.entered++
	}
	clear(s.totals)
	for i := range s.windows {
		w := &s.windows[i]
		for w.oldest = s.entered; w.oldest > 0 && s.events[w.oldest-1].At+w.length > at; w.oldest-- {
			s.count(w, &s.events[w.oldest-1], 1)
		}
		w.due = s.events[w.oldest].At + w.length
	}
	s.touched = s.touched[:0]
	for i, value := range statics {
		s.totals[s.statics[i]] = value
		s.touched = append(s.touched, int16(s.statics[i]))
	}
	for _, w := range s.windows {
		for _, slot := range w.slots {
			for _, column := range [...]int16{slot.count, slot.amount} {
				if column != noColumn && (s.totals[column] != 0 || s.features[column] != 0) {
					s.touched = append(s.touched, column)
				}
			}
		}
	}
}

// forget makes the next changes start from features of zero. Call it before start.
func (s *state) forget() { clear(s.features) }

// copyFrom makes s the same as another state of the same columns.
func (s *state) copyFrom(other *state) {
	s.events, s.entered = append(s.events[:0], other.events...), other.entered
	copy(s.windows, other.windows)
	copy(s.totals, other.totals)
	copy(s.features, other.features)
}

// push adds an event that enters no earlier than those before it.
func (s *state) push(e event) {
	last := len(s.events) - 1
	s.events = append(s.events[:last], e, event{At: never})
	for i := range s.windows {
		if w := &s.windows[i]; w.oldest == last {
			w.due = e.At + w.length
		}
	}
}

// latest returns when the last event enters.
func (s *state) latest() int64 {
	if len(s.events) == 1 {
		return -never
	}
	return s.events[len(s.events)-2].At
}

// next returns the time at which an event next enters or leaves.
func (s *state) next() int64 {
	next := s.events[s.entered].At
	for i := range s.windows {
		next = min(next, s.windows[i].due)
	}
	return next
}

// entering returns the events that enter at the time at, which must not be after next.
func (s *state) entering(at int64) []event {
	end := s.entered
	for s.events[end].At <= at {
		end++
	}
	return s.events[s.entered:end]
}

// advance moves to the time at, which must not be after next.
func (s *state) advance(at int64) {
	for ; s.events[s.entered].At <= at; s.entered++ {
		for i := range s.windows {
			s.count(&s.windows[i], &s.events[s.entered], 1)
		}
	}
	for i := range s.windows {
		for w := &s.windows[i]; w.due <= at; w.due = s.events[w.oldest].At + w.length {
			s.count(w, &s.events[w.oldest], -1)
			w.oldest++
		}
	}
}

func (s *state) count(w *window, e *event, sign float64) {
	slot := w.slots[e.Kind]
	if slot.count != noColumn {
		s.totals[slot.count] += sign
		s.touched = append(s.touched, slot.count)
	}
	if slot.amount != noColumn {
		s.totals[slot.amount] += sign * float64(e.Size)
		s.touched = append(s.touched, slot.amount)
	}
}

// changes brings the features up to date and returns their steps, which are valid until the next call.
func (s *state) changes() []change {
	s.changed = s.changed[:0]
	for _, column := range s.touched {
		s.set(int(column), s.space.feature(s.totals[column], s.units[column]))
	}
	s.touched = s.touched[:0]
	for _, p := range s.products {
		s.set(p.column, roundFeature(s.features[p.left]*s.features[p.right]))
	}
	return s.changed
}

func (s *state) set(column int, feature float64) {
	if delta := feature - s.features[column]; delta != 0 {
		s.features[column] = feature
		s.changed = append(s.changed, change{column, delta})
	}
}

// intervals calls visit for each stretch of time from the state's start up to end in which it is
// constant. The responses in a stretch are among the events that enter at its end.
func (s *state) intervals(start, end int64, visit func(from, to int64, entering []event)) {
	for from := start; from < end; {
		to := min(s.next(), end)
		visit(from, to, s.entering(to))
		s.advance(to)
		from = to
	}
}
