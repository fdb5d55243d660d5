package plan

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/table"
)

// ErrNoControl is the error of Control and Lift for a plan without a control group.
var ErrNoControl = errors.New("the plan has no control group; add one to the scenario, as in control: 10%, before the plan runs")

// Control returns the customers of a log whom the plan never contacts, so that it can be measured against them.
func (p *Plan) Control(log *events.Log) ([]string, error) {
	if p.stored.Rules.Control == 0 {
		return nil, ErrNoControl
	}
	return slices.DeleteFunc(slices.Clone(log.Users), func(user string) bool { return !p.stored.Rules.isControl(user) }), nil
}

// Lift is what a plan earned, measured against its control group.
type Lift struct {
	From Date `json:"from"`
	// Until is the first day that was not measured.
	Until Date `json:"until"`
	// Treated and Control count customers who were known at the start.
	Treated int `json:"treated"`
	Control int `json:"control"`
	// Revenue is what the treated brought beyond what the control group suggests for them, Spend what
	// they cost beyond it, and Profit is margin × Revenue − Spend, undiscounted.
	Revenue Estimate `json:"revenue"`
	Spend   float64  `json:"spend"`
	Profit  Estimate `json:"profit"`
	// Promised is the gain that was simulated for the whole plan.
	Promised Estimate `json:"promised"`
	Notes    []string `json:"notes"`
}

// arm is the treated or the control group: each customer's revenue and what was expected of them.
type arm struct {
	revenues, expected []float64
	spend              float64
	contacted          int
}

// Lift measures the plan from its start up to a day, or to its end. The zero day stands for the day
// after the log's last event.
func (p *Plan) Lift(ctx context.Context, log *events.Log, until time.Time) (*Lift, error) {
	r := &p.stored.Rules
	if r.Control == 0 {
		return nil, ErrNoControl
	}
	before, err := r.panel(ctx, p.model, log, 0)
	if err != nil {
		return nil, err
	}
	days := min(dayAfter(log).since(r.Start), r.periods()*r.Days)
	if !until.IsZero() {
		days = min(days, dateOf(until.In(log.Location)).since(r.Start))
	}
	if days <= 0 {
		return nil, fmt.Errorf("there are no events to measure, as the plan starts on %s", r.Start)
	}
	after, err := r.panel(ctx, p.model, log, days)
	if err != nil {
		return nil, err
	}
	worth, err := before.Worth(ctx, (days+r.Days-1)/r.Days, false)
	if err != nil {
		return nil, err
	}
	treated, control := r.arms(before, after, worth, days)
	if min(len(treated.revenues), len(control.revenues)) < 2 {
		return nil, fmt.Errorf("%d customers were treated and %d held out, which is too few to compare", len(treated.revenues), len(control.revenues))
	}
	return p.lift(treated, control, days), nil
}

// arms leaves out those who arrived after the start, since a contact may have brought them.
func (r *rules) arms(before, after *customers.Panel, worth []customers.Worth, days int) (treated, control *arm) {
	sent := r.Terms.NewGrid()
	r.tally(sent, after, 0, 1)
	treated, control = new(arm), new(arm)
	later := 0
	for customer := range before.Len() {
		user, into := before.User(customer), treated
		for after.User(later) != user {
			later++
		}
		if r.isExcluded(user) {
			continue
		} else if r.isControl(user) {
			into = control
		}
		revenue, contacts := 0.0, 0
		for e := range after.Before(later, days) {
			if e.Day < 0 {
				break
			}
			if revenue += e.Revenue; e.Event < len(r.Channels) {
				into.spend, contacts = into.spend+r.Terms.UnitCost(sent, e.Day/r.Days, e.Event), contacts+1
			}
		}
		into.revenues, into.expected, into.contacted = append(into.revenues, revenue), append(into.expected, worth[customer].Base), into.contacted+min(contacts, 1)
	}
	return treated, control
}

// lift compares the arms' revenue less the part that was foreseeable at the start. That leaves the
// difference unbiased, whatever the model's faults, and narrows its interval.
func (p *Plan) lift(treated, control *arm, days int) *Lift {
	r := &p.stored.Rules
	_, slope := stat.LinearRegression(slices.Concat(treated.expected, control.expected), slices.Concat(treated.revenues, control.revenues), nil, false)
	if math.IsNaN(slope) { // all customers looked alike
		slope = 0
	}
	var means, errs, sizes [2]float64
	for i, a := range []*arm{treated, control} {
		residuals := slices.Clone(a.revenues)
		for customer := range residuals {
			residuals[customer] -= slope * a.expected[customer]
		}
		sizes[i] = float64(len(residuals))
		means[i], errs[i] = stat.MeanVariance(residuals, nil)
		errs[i] /= sizes[i]
	}
	l := &Lift{
		From: r.Start, Until: r.Start.plus(days), Treated: len(treated.revenues), Control: len(control.revenues),
		Revenue: estimateOf(sizes[0]*(means[0]-means[1]), sizes[0]*math.Sqrt(errs[0]+errs[1]), min(sizes[0], sizes[1])-1),
		Spend:   tidy(treated.spend - control.spend*sizes[0]/sizes[1]), Promised: p.Summary().Outcomes[0].Gain, Notes: []string{},
	}
	l.Profit = Estimate{r.Margin*l.Revenue.Value - l.Spend, r.Margin*l.Revenue.Low - l.Spend, r.Margin*l.Revenue.High - l.Spend}
	if control.contacted > 0 {
		l.Notes = append(l.Notes, fmt.Sprintf("%d customers of the control group were contacted, so the lift is over those contacts and not over none", control.contacted))
	}
	if days < r.periods()*r.Days {
		l.Notes = append(l.Notes, fmt.Sprintf("%d of the plan's %d days have passed, and the latest contacts have yet to pay back", days, r.periods()*r.Days))
	}
	return l
}

// Table returns a row each for revenue, spend, profit, and the profit that was promised.
func (l *Lift) Table() *table.Table {
	rows := []Estimate{l.Revenue, {l.Spend, l.Spend, l.Spend}, l.Profit, l.Promised}
	return table.New(append([]table.Column{table.Texts("measure", []string{"revenue", "spend", "profit", "promised"})}, estimateColumns("lift", rows)...)...)
}

func estimateColumns(name string, rows []Estimate) []table.Column {
	return []table.Column{
		table.Numbers(name, each(rows, func(e Estimate) float64 { return e.Value })),
		table.Numbers(name+"_low", each(rows, func(e Estimate) float64 { return e.Low })),
		table.Numbers(name+"_high", each(rows, func(e Estimate) float64 { return e.High })),
	}
}
