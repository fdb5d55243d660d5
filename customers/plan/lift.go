package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/budget"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/table"
)

// ErrNoControl is the error of Control and Lift for a plan without a control group.
var ErrNoControl = errors.New("the plan has no control group; add one to the scenario, as in control: 10%, before the plan runs")

// Control returns the customers of a log whom the plan never contacts, so that it can be measured against them.
func (p *Plan) Control(data events.Data) (users []string, _ error) {
	if p.stored.Rules.Control == 0 {
		return nil, ErrNoControl
	}
	parts := data.InParts().Parts
	for index := range parts.Len() {
		part, err := parts.Load(index)
		if err != nil {
			return nil, err
		}
		for _, user := range part.Users {
			if p.stored.Rules.isControl(user) {
				users = append(users, strings.Clone(user))
			}
		}
	}
	return users, nil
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

// Lift measures the plan from its start up to a day, or to its end. The zero day stands for the log's
// end; see [customers.Model.Today].
func (p *Plan) Lift(ctx context.Context, data events.Data, until time.Time) (*Lift, error) {
	r, log := &p.stored.Rules, data.InParts()
	if r.Control == 0 {
		return nil, ErrNoControl
	}
	before, err := r.population(ctx, p.model, log, 0)
	if err != nil {
		return nil, err
	}
	if until.IsZero() {
		if until, err = p.model.Today(ctx, log); err != nil {
			return nil, err
		}
	}
	days := min(dayAfter(log).since(r.Start), dateOf(until.In(log.Location)).since(r.Start), r.periods()*r.Days)
	if days <= 0 {
		return nil, fmt.Errorf("there are no events to measure, as the plan starts on %s", r.Start)
	}
	after, err := r.population(ctx, p.model, log, days)
	if err != nil {
		return nil, err
	}
	treated, control, err := r.arms(ctx, before, after, days)
	if err != nil {
		return nil, err
	}
	if min(len(treated.revenues), len(control.revenues)) < 2 {
		return nil, fmt.Errorf("%d customers were treated and %d held out, which is too few to compare", len(treated.revenues), len(control.revenues))
	}
	return p.lift(treated, control, days), nil
}

// arms leaves out those who arrived after the start, since a contact may have brought them.
func (r *rules) arms(ctx context.Context, before, after *customers.Population, days int) (treated, control *arm, _ error) {
	treated, control = new(arm), new(arm)
	// inArms calls visit with the arm of each of a panel's customers who has one, in order of their ids.
	inArms := func(panel *customers.Panel, visit func(into *arm, customer int)) {
		for customer := range panel.Len() {
			switch user := panel.User(customer); {
			case r.isExcluded(user) || panel.Joined(customer) >= 0:
			case r.isControl(user):
				visit(control, customer)
			default:
				visit(treated, customer)
			}
		}
	}
	type foreseen = shard.Pair[*customers.Panel, []customers.Worth]
	foresee := func(ctx context.Context, panel *customers.Panel) (foreseen, error) {
		worth, err := panel.Worth(ctx, (days+r.Days-1)/r.Days, false)
		return foreseen{First: panel, Second: worth}, err
	}
	eachPanel := func(visit func(*customers.Panel)) error {
		return shard.Fold(ctx, after.Panels, shard.Func[*customers.Panel, *customers.Panel](
			func(_ context.Context, panel *customers.Panel) (*customers.Panel, error) { return panel, nil }), visit)
	}
	sent := r.Terms.NewGrid()
	return treated, control, cmp.Or(
		shard.Fold(ctx, before.Panels, shard.Func[*customers.Panel, foreseen](foresee), func(f foreseen) {
			inArms(f.First, func(into *arm, customer int) { into.expected = append(into.expected, f.Second[customer].Base) })
		}),
		eachPanel(func(panel *customers.Panel) { r.tally(sent, panel, 0, 1) }),
		eachPanel(func(panel *customers.Panel) {
			inArms(panel, func(into *arm, customer int) { into.add(r, sent, panel.Before(customer, days)) })
		}))
}

// add counts one customer's events since the start.
func (a *arm) add(r *rules, sent budget.Grid, latestFirst iter.Seq[customers.Entry]) {
	revenue, contacts := 0.0, 0
	for e := range latestFirst {
		if e.Day < 0 {
			break
		}
		if revenue += e.Revenue; e.Event < len(r.Channels) {
			a.spend, contacts = a.spend+r.Terms.UnitCost(sent, e.Day/r.Days, e.Event), contacts+1
		}
	}
	a.revenues, a.contacted = append(a.revenues, revenue), a.contacted+min(contacts, 1)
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
