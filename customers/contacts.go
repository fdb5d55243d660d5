package customers

import (
	"cmp"
	"slices"
)

// contactPlan says which contacts a simulation expects. The zero value expects none.
type contactPlan struct {
	// Given takes the contacts that the histories hold from the start of the forecast up to this time.
	Given bool
	Until int64
	// Cycle, if above zero, repeats each customer's contacts of this many seconds before the start,
	// over and over, once any given contacts have run out.
	Cycle int64
}

// habitCycle is the stretch of the past whose contacts go on by default.
const habitCycle = 13 * week

// asLately returns the plan that repeats the recent contacts of a log that begins at first.
func asLately(first, now int64) contactPlan {
	cycle := min(habitCycle, now-floorTo(first, day))
	if cycle > week {
		cycle = floorTo(cycle, week)
	}
	return contactPlan{Cycle: max(cycle, 0)}
}

// future is one customer's events, sorted out for a simulation.
type future struct {
	all     []event
	outside []event  // contacts, past and expected, and the marks of the unknown past
	own     []event  // responses so far
	later   []record // what the customer then did, if the history says
	starts  int64    // the start of the forecast, or a new customer's arrival
	isNew   bool
}

// sortOut divides a history at the start of a period. Nothing later is used, but for given contacts
// and for the arrival of a customer who is new.
func (f *future) sortOut(space *space, h history, during period, plan contactPlan) {
	f.isNew = h.isNewAt(during.From)
	f.starts = during.From
	if f.isNew {
		f.starts = max(during.From, space.arrival(h))
	}
	known, _ := slices.BinarySearchFunc(h.Records, f.starts, func(r record, t int64) int { return cmp.Compare(r.Time, t) })
	f.all, f.later = space.appendEvents(f.all[:0], h.Records), h.Records[known:]
	f.outside, f.own = f.outside[:0], f.own[:0]
	for _, e := range f.all {
		switch isStimulus := int(e.Kind) < len(space.Scales); {
		case space.Words.isResponse(e.Kind):
			if e.At <= f.starts {
				f.own = append(f.own, e)
			}
		case !isStimulus || e.At < during.From || plan.Given && e.At < plan.Until:
			f.outside = append(f.outside, e)
		}
	}
	if plan.Cycle > 0 {
		f.repeatContacts(space, during, plan)
	}
}

func (f *future) repeatContacts(space *space, during period, plan contactPlan) {
	from, known := during.From, len(f.outside)
	if plan.Given {
		from = plan.Until
	}
	for shift := plan.Cycle; shift-plan.Cycle < during.To-during.From; shift += plan.Cycle {
		for _, e := range f.outside[:known] {
			lately := e.At >= during.From-plan.Cycle && e.At < during.From && int(e.Kind) < len(space.Scales)
			if e.At += shift; lately && e.At >= from && e.At < during.To {
				f.outside = append(f.outside, e)
			}
		}
	}
	if byEntry := func(a, b event) int { return cmp.Compare(a.At, b.At) }; !slices.IsSortedFunc(f.outside, byEntry) {
		slices.SortStableFunc(f.outside, byEntry)
	}
}
