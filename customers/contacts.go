package customers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// contactPlan says which contacts a simulation expects. The zero value expects none.
type contactPlan struct {
	// Given takes the contacts that the histories hold from the start of the forecast up to this time.
	Given bool
	Until int64
	// Cycle, if above zero, repeats each customer's contacts of this many seconds before the start,
	// over and over, once any given contacts have run out.
	Cycle int64
	// Shorter holds, by event type, the cycle of a channel that came into use within that time. Others have 0.
	Shorter []int64
}

func (p contactPlan) cycleOf(kind uint16) int64 {
	if p.Shorter != nil && p.Shorter[kind] > 0 {
		return p.Shorter[kind]
	}
	return p.Cycle
}

// habitCycle is the stretch of the past whose contacts go on by default.
const habitCycle = 13 * week

// asLately returns the plan that repeats the recent contacts of a log up to now.
func asLately(seen contents, now int64) contactPlan {
	cycle := min(habitCycle, now-floorTo(seen.first, day))
	if cycle > week {
		cycle = floorTo(cycle, week)
	}
	plan := contactPlan{Cycle: max(cycle, 0)}
	for kind := range seen.recent {
		plan.Shorter = append(plan.Shorter, week*int64(seen.recent.weeksInUse(kind, int(plan.Cycle/week))))
	}
	return plan
}

func (p contactPlan) note(words vocabulary) string {
	parts := []string{fmt.Sprintf("contacts are taken to go on as lately: each customer's last %s repeat", DurationText(duration(p.Cycle)))}
	for stimulus, name := range words.Stimuli {
		if cycle := p.cycleOf(uint16(len(words.Responses) + stimulus)); cycle != p.Cycle {
			parts = append(parts, fmt.Sprintf("of %s, which is new, the last %s", name, DurationText(duration(cycle))))
		}
	}
	return strings.Join(parts, ", and ")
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
	for _, e := range f.outside[:known] {
		if int(e.Kind) >= len(space.Scales) || e.At >= during.From {
			continue
		}
		cycle := plan.cycleOf(e.Kind)
		for lately := e.At >= during.From-cycle; lately && e.At+cycle < during.To; {
			if e.At += cycle; e.At >= from {
				f.outside = append(f.outside, e)
			}
		}
	}
	if byEntry := func(a, b event) int { return cmp.Compare(a.At, b.At) }; !slices.IsSortedFunc(f.outside, byEntry) {
		slices.SortStableFunc(f.outside, byEntry)
	}
}
