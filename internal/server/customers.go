package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/customers/plan"
	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/duration"
)

var forecastOperation = newOperation[customers.CustomerForecast](
	"customers forecast", "customer model", "Forecast each customer's responses, revenue and lifetime value", (*customerModel).forecast,
)

var assignOperation = newOperation[plan.Contact](
	"customers assign", "plan", "List whom to contact in one period of a plan", (*contactPlan).assign,
)

type customerEvent struct {
	User   cell     `json:"user"`
	Time   cell     `json:"time" example:"\"2024-06-18T08:30\"" doc:"Without an offset, it is in the model's time zone."`
	Event  cell     `json:"event,omitempty" doc:"The default is purchase, if no row has an event."`
	Amount *float64 `json:"amount,omitempty" nullable:"true"`
}

// logOf gives the default kind only to a list without any kinds, as a file without the column has it.
func (c *clock) logOf(name string, rows []customerEvent, defaultKind string) (*events.Log, error) {
	if slices.ContainsFunc(rows, func(row customerEvent) bool { return row.Event != "" }) {
		defaultKind = ""
	}
	times := timeColumn(c, name, "time", rows, func(row customerEvent) cell { return row.Time })
	if c.err != nil {
		return nil, c.err
	}
	list := make([]events.Event, len(rows))
	for i, row := range rows {
		kind := cmp.Or(norm.NFC.String(strings.TrimSpace(string(row.Event))), defaultKind)
		if row.User == "" || row.Time == "" || kind == "" {
			return nil, fmt.Errorf("%s, row %d: give it a user, a time and an event", name, i+1)
		}
		list[i] = events.Event{User: string(row.User), Time: time.UnixMicro(times.Times[i]), Kind: kind, Amount: orMissing(row.Amount)}
	}
	return events.New(list, c.location)
}

// zone returns UTC for a name that is unknown here, as the commands do.
func zone(name string) *time.Location {
	location, _ := time.LoadLocation(name)
	return cmp.Or(location, time.UTC)
}

type customerModel struct {
	*customers.Model
	about    customers.Summary
	location *time.Location
}

func newCustomerModel(m *customers.Model) served {
	about := m.Summary()
	return &customerModel{m, about, zone(about.Timezone)}
}

func (m *customerModel) summary() any { return m.about }

type forecastRequest struct {
	ModelChoice
	Events   []customerEvent `json:"events" doc:"The whole history of one customer, or of many."`
	Horizon  string          `json:"horizon" example:"26w"`
	From     string          `json:"from" example:"2024-07-01" doc:"The first day, usually today. The silence between the last event and this day counts."`
	Contacts []customerEvent `json:"contacts,omitempty" doc:"The planned contacts; an empty list means none. By default they go on as lately."`
	Discount *float64        `json:"discount,omitempty" doc:"The yearly rate for lifetime value. The default is 0.1."`
	Seed     *uint64         `json:"seed,omitempty" doc:"The default is 1."`
}

var errNoEvents = errors.New("events is missing or empty; give a list of objects with user, time and, optionally, event and amount")

func (m *customerModel) forecast(ctx context.Context, r *forecastRequest, limits Limits) (answer, error) {
	c := clock{location: m.location}
	options, err := m.forecastOptions(r, &c, limits)
	if err != nil {
		return answer{}, err
	}
	log, err := c.logOf("events", r.Events, events.DefaultKind)
	if err != nil {
		return answer{}, err
	}
	r.Events = nil // The work is long, and needs only the log.
	if err := atMost(limits.Batch, len(log.Users), "customers"); err != nil {
		return answer{}, err
	}
	forecast, err := m.Forecast(ctx, log, options)
	if err != nil {
		return answer{}, err
	}
	return answer{table: forecast.Table(), summary: forecast, notes: forecast.Notes}, nil
}

func (m *customerModel) forecastOptions(r *forecastRequest, c *clock, limits Limits) (o customers.ForecastOptions, err error) {
	o = customers.ForecastOptions{From: c.moment("from", r.From), Discount: *cmp.Or(r.Discount, new(customers.DefaultDiscount)), Seed: *cmp.Or(r.Seed, new(uint64(1)))}
	switch o.Horizon, err = duration.Parse(r.Horizon); {
	case len(r.Events) == 0:
		return o, errNoEvents
	case r.From == "":
		// The command starts after the last event of its log. For one customer, that would hide their silence since.
		return o, errors.New("from is missing; give the first day of the forecast, usually today, like 2024-12-31")
	case err != nil:
		return o, fmt.Errorf("horizon is %q; %w", r.Horizon, err)
	case o.Horizon > limits.Horizon:
		return o, fmt.Errorf("horizon is %s, and the limit is %s", r.Horizon, duration.Text(limits.Horizon))
	case o.Discount == 0:
		return o, errors.New("discount must be above 0, such as 0.1 for 10% a year")
	case r.Contacts == nil:
		return o, nil
	}
	kind := "contact"
	if len(m.about.Stimuli) == 1 {
		kind = m.about.Stimuli[0]
	}
	contacts, err := c.logOf("contacts", r.Contacts, kind)
	if err != nil {
		return o, err
	}
	o.Contacts = contacts
	return o, atMost(limits.Batch, len(contacts.Users), "customers among the contacts")
}

type contactPlan struct {
	*plan.Plan
	location *time.Location
}

func newContactPlan(p *plan.Plan) served { return &contactPlan{p, zone(p.Summary().Timezone)} }

func (p *contactPlan) summary() any { return p.Summary() }

type assignRequest struct {
	ModelChoice
	Events       []customerEvent `json:"events" doc:"The newest log, with the contacts of earlier periods. Budgets are shared among the customers in it."`
	On           string          `json:"on" example:"2024-07-08" doc:"The day on which the period starts."`
	DoNotContact []cell          `json:"do_not_contact,omitempty" doc:"Customers to leave out, beside those of the scenario."`
}

func (p *contactPlan) assign(ctx context.Context, r *assignRequest, _ Limits) (answer, error) {
	switch {
	case len(r.Events) == 0:
		return answer{}, errNoEvents
	case r.On == "":
		return answer{}, fmt.Errorf("on is missing; give the day on which the period starts, like %s for the first", p.Summary().Start)
	}
	c := clock{location: p.location}
	options := plan.AssignOptions{On: c.moment("on", r.On), DoNotContact: texts(r.DoNotContact)}
	log, err := c.logOf("events", r.Events, events.DefaultKind)
	if err != nil {
		return answer{}, err
	}
	r.Events = nil
	assignment, err := p.Assign(ctx, log, options)
	if err != nil {
		return answer{}, err
	}
	notes := assignment.Notes
	if planned := p.Summary().Customers; 10*len(log.Users) < 9*planned {
		notes = append(notes, fmt.Sprintf("the request holds %d of the plan's %d customers; budgets are kept only among those posted together, "+
			"so post the whole log for a list to act on", len(log.Users), planned))
	}
	return answer{table: assignment.Table(), summary: assignment, notes: notes}, nil
}
