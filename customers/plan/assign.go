package plan

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/budget"
	"github.com/habitcast/habitcast/table"
)

// Assignment is the contacts of one period.
type Assignment struct {
	// Period counts from 1.
	Period int  `json:"period"`
	Start  Date `json:"start"`
	// Contacts are in order of the customers' ids.
	Contacts []Contact      `json:"-"`
	Counts   map[string]int `json:"counts"`
	// Spend is what they cost, and Spent what earlier periods did.
	Spend float64  `json:"spend"`
	Spent float64  `json:"spent"`
	Notes []string `json:"notes"`
}

// Contact is one customer's contact.
type Contact struct {
	User    string `json:"user"`
	Channel string `json:"channel"`
	Segment string `json:"segment"`
}

// AssignOptions are the settings of Plan.Assign.
type AssignOptions struct {
	// On is the day on which the period starts. The default is the first such day after the last event.
	On time.Time
	// DoNotContact adds to the scenario's list, for those who have opted out since.
	DoNotContact []string
}

// Assign chooses the contacts of a period, from the log's earlier events.
//
// The contacts that the log shows since the plan's start count as spent, as do the planned ones of
// periods beyond the log's end, and the rest of the plan is fitted to what is left. No maximum is
// ever passed; a minimum that is out of reach gets a note.
func (p *Plan) Assign(ctx context.Context, data events.Data, options AssignOptions) (*Assignment, error) {
	r, log, policy := new(p.stored.Rules), data.InParts(), p.stored.policy()
	r.Excluded = slices.Sorted(slices.Values(slices.Concat(r.Excluded, options.DoNotContact)))
	period, err := r.periodOn(options.On, log)
	if err != nil {
		return nil, err
	}
	population, err := r.population(ctx, p.model, log, period*r.Days)
	if err != nil {
		return nil, err
	}
	a, users := &audience{weight: 1, people: make([]person, 0, population.Size)}, make([]string, 0, population.Size)
	everyone, err := takeCensus(ctx, population, censusPass{r, policy, period, 0, period}, func(part listing) {
		a.people, users = append(a.people, part.people...), append(users, part.users...)
	})
	if err != nil {
		return nil, err
	}
	_, known := population.Seen()
	sent, unseen := everyone.sent, min(period, (max(known, 0)+r.Days-1)/r.Days)
	copy(sent[unseen:period], p.stored.Contacts[unseen:])
	a.moment = moment{period, sent}
	d, err := policy.allocate(ctx, r, a.moment, everyone.groups)
	if err != nil {
		return nil, err
	}
	d.fill(policy, r, a)
	result := &Assignment{Period: period + 1, Start: r.startOf(period), Counts: map[string]int{}}
	for i, channel := range d.choices {
		if person := a.people[i]; channel != noContact {
			result.Contacts = append(result.Contacts, Contact{users[i], r.Channels[channel], r.Segments.Names[person.segment]})
			result.Counts[r.Channels[channel]]++
			sent[period][person.segment][channel]++
		}
	}
	result.Spend, result.Spent = tidy(r.Terms.Spend(sent, period)), r.spendBefore(sent, period)
	result.Notes = slices.Concat([]string{}, population.Notes(), p.deviations(result, d))
	if unseen < period {
		result.Notes = append(result.Notes, fmt.Sprintf("the log does not reach the periods from %s on, so they count as spent as planned", r.startOf(unseen)))
	}
	return result, nil
}

func (r *rules) spendBefore(contacts budget.Grid, period int) (spend float64) {
	for earlier := range period {
		spend += r.Terms.Spend(contacts, earlier)
	}
	return tidy(spend)
}

func (r *rules) periodOn(on time.Time, log *events.Parted) (int, error) {
	if log.Events == 0 {
		return 0, errors.New("the log has no events")
	}
	days := dateOf(on.In(log.Location)).since(r.Start)
	if on.IsZero() {
		days = (max(0, dayAfter(log).since(r.Start)) + r.Days - 1) / r.Days * r.Days
	}
	period, date := days/r.Days, r.Start.plus(days)
	switch {
	case days < 0 || period >= r.periods():
		return 0, fmt.Errorf("%s is outside the plan, whose periods start from %s to %s", date, r.Start, r.startOf(r.periods()-1))
	case days%r.Days != 0 && period+1 < r.periods():
		return 0, fmt.Errorf("no period starts on %s; the nearest start on %s and %s", date, r.startOf(period), r.startOf(period+1))
	case days%r.Days != 0:
		return 0, fmt.Errorf("no period starts on %s; the last starts on %s", date, r.startOf(period))
	}
	return period, nil
}

// deviations tells where the past has departed from the plan.
func (p *Plan) deviations(a *Assignment, d *decision) (notes []string) {
	r := &p.stored.Rules
	if planned := r.spendBefore(p.stored.Contacts, a.Period-1); math.Abs(a.Spent-planned) > planned/2 {
		notes = append(notes, fmt.Sprintf("the log shows %s spent since %s, where the plan had %s; only contacts that are in the log count as spent",
			money(a.Spent), r.Start, money(planned)))
	}
	var missed []budget.Limit
	for _, l := range r.Terms.Limits {
		if l.First+len(l.Weights) >= a.Period && l.Breach(r.Terms.Value(&l, d.contacts)) > 0 {
			missed = append(missed, l)
		}
	}
	if _, text := describeLimits(missed); missed != nil {
		notes = append(notes, fmt.Sprintf("after what the log shows as spent, %s can no longer be kept; these contacts come as near as they can", text))
	}
	return notes
}

// Table returns the contacts as a table.
func (a *Assignment) Table() *table.Table {
	return table.New(
		table.Texts("user", each(a.Contacts, func(c Contact) string { return c.User })),
		table.Texts("channel", each(a.Contacts, func(c Contact) string { return c.Channel })),
		table.Texts("segment", each(a.Contacts, func(c Contact) string { return c.Segment })),
	)
}
