package customers

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/table"
)

// ForecastOptions are the settings of Model.Forecast. Only Horizon is required.
type ForecastOptions struct {
	// From is a day; only events before its start are used. The default is that of Options.Until.
	From    time.Time
	Horizon time.Duration
	// Contacts holds the planned stimuli; an empty log means none. By default each customer's
	// contacts of the last 13 weeks repeat, or for a channel that is newer, those since it began.
	Contacts events.Data
	// Discount is the yearly rate for lifetime value. The default is DefaultDiscount.
	Discount float64
	Seed     uint64
	// WithoutRows leaves Forecast.Rows empty, for more customers than memory holds. Use Each or Pieces.
	WithoutRows bool
}

// DefaultDiscount is 10% a year.
const DefaultDiscount = 0.1

// Forecast is what a model expects of each customer, and of all together.
type Forecast struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Rows are ordered by customer and then by response.
	Rows      []CustomerForecast `json:"-"`
	Customers int                `json:"customers"`
	// NewCustomers have planned contacts and no past. They are forecast from their first contact.
	NewCustomers int      `json:"new_customers"`
	Totals       []Total  `json:"totals"`
	Notes        []string `json:"notes"`

	// parts hold the rows if Rows does not.
	parts     shard.Set[projection]
	responses []string
}

// CustomerForecast is the forecast of one response for one customer.
type CustomerForecast struct {
	User  string `json:"user"`
	Event string `json:"event"`
	// Count is the expected number of rows, and Chance the probability of at least one.
	Count  float64 `json:"count"`
	Chance float64 `json:"chance"`
	// Amount is their expected total, which lies between AmountLow and AmountHigh 9 times in 10.
	// All three are 0 for a response without amounts.
	Amount     float64 `json:"amount"`
	AmountLow  float64 `json:"amount_low"`
	AmountHigh float64 `json:"amount_high"`
	// Active is the probability that the customer has not left for good.
	Active float64 `json:"active"`
	// LifetimeValue is the expected discounted amount of the customer's whole future.
	LifetimeValue float64 `json:"lifetime_value"`
}

// Total is the forecast of one response over all customers.
type Total struct {
	Event string `json:"event"`
	Stretch
	Weeks []Stretch `json:"weeks"`
}

// Stretch is a total over some time, with a 90% interval for its count.
type Stretch struct {
	From      time.Time `json:"from"`
	Days      float64   `json:"days"`
	Count     float64   `json:"count"`
	CountLow  float64   `json:"count_low"`
	CountHigh float64   `json:"count_high"`
	Amount    float64   `json:"amount"`
}

// Forecast simulates the future of each customer in the log.
func (m *Model) Forecast(ctx context.Context, log events.Data, options ForecastOptions) (*Forecast, error) {
	options.Discount = cmp.Or(options.Discount, DefaultDiscount)
	if !(options.Discount > 0 && options.Discount <= 10) {
		return nil, fmt.Errorf("the discount is %g: give a yearly rate above 0, such as 0.1 for 10%%", options.Discount)
	}
	var planned *events.Parted
	if options.Contacts != nil {
		planned = options.Contacts.InParts()
	}
	v, err := m.view(ctx, log, options.From, options.Horizon, planned)
	if err != nil {
		return nil, err
	}
	pass := forecastPass{Effort: forecastEffort, Step: week, TotalNew: true, Discount: math.Log1p(options.Discount) / 365.25}
	lifetime := period{v.during.From, v.during.From + m.lifetimeSpan(v.contacts)}
	long := period{v.during.From, max(lifetime.To, v.during.To)}
	cohorts := m.withPast(v.source, v.during.From)
	if pass.outline, err = m.outline(ctx, cohorts, long, v.contacts, options.Seed); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(m.Responses, func(r responseModel) bool { return r.Amounts != nil }) {
		pass.Lifetime = new(pass.outline)
		pass.Lifetime.During = lifetime
	} else {
		v.notes = append(v.notes, "the log has no amounts, so all amounts are 0")
	}
	pass.During = v.during
	parts, sum, err := pass.keep(ctx, cohorts)
	if err != nil {
		return nil, err
	}
	f := m.forecastOf(parts, sum, v)
	if !options.WithoutRows {
		rows := make([]CustomerForecast, 0, f.Customers*len(f.responses))
		err = f.Each(func(row CustomerForecast) { rows = append(rows, row) })
		f.Rows, f.parts = rows, shard.Set[projection]{}
	}
	return f, err
}

// outline returns the outline of a simulation, with the groups' feedback worked out.
func (p *parameters) outline(ctx context.Context, cohorts shard.Source[cohort], during period, contacts contactPlan, seed uint64) (outline, error) {
	if err := p.checkStability(); err != nil {
		return outline{}, err
	}
	factors, err := p.groupFactors(ctx, cohorts, during, seed)
	return outline{p.Space, p.Responses, during, contacts, seed, factors}, err
}

func (m *Model) forecastOf(parts shard.Set[projection], sum projection, v view) *Forecast {
	names, location := m.Space.Words.Responses, v.log.Location
	f := &Forecast{
		From: instant(v.during.From, location), To: instant(v.during.To, location), Customers: sum.Customers, NewCustomers: sum.NewCustomers,
		Notes: append([]string{}, v.notes...), parts: parts, responses: names,
	}
	if f.NewCustomers > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("%d ids among the contacts, the first being %q, have no earlier event in the log, and are forecast as new customers",
			f.NewCustomers, sum.FirstNew))
	}
	for response, t := range sum.Totals {
		f.Totals = append(f.Totals, t.total(names[response], m.Responses[response].Shocks, v.during, location))
	}
	return f
}

func (f *Forecast) rowsOf(part projection) []CustomerForecast {
	rows, count := make([]CustomerForecast, len(part.Outlooks)), len(f.responses)
	for i, o := range part.Outlooks {
		rows[i] = CustomerForecast{part.Users[i/count], f.responses[i%count], o.Count, o.Chance, o.Amount, o.AmountLow, o.AmountHigh, o.Active, o.LifetimeValue}
	}
	return rows
}

// Each visits the rows in order, wherever they are kept.
func (f *Forecast) Each(visit func(CustomerForecast)) error {
	for _, row := range f.Rows {
		visit(row)
	}
	for index := range f.parts.Len() {
		part, err := f.parts.Load(index)
		if err != nil {
			return err
		}
		for _, row := range f.rowsOf(part) {
			visit(row)
		}
	}
	return nil
}

// total adds the bands to weekly totals.
func (t totals) total(name string, s shocks, during period, location *time.Location) Total {
	stretch := func(from, to int64, count, variance, amount float64) Stretch {
		low, high := s.band(count, variance, float64(from-during.From)/week, float64(to-during.From)/week)
		return Stretch{instant(from, location), float64(to-from) / day, count, low, high, amount}
	}
	total := Total{Event: name, Stretch: stretch(during.From, during.To, vec.Sum(t.Counts), t.Variance, vec.Sum(t.Amounts))}
	for i, count := range t.Counts {
		from := during.From + int64(i)*week
		total.Weeks = append(total.Weeks, stretch(from, min(from+week, during.To), count, t.Variances[i], t.Amounts[i]))
	}
	return total
}

// Table returns Rows as a table.
func (f *Forecast) Table() *table.Table { return forecastTable(f.Rows) }

// Pieces returns the rows as a table, wherever they are kept.
func (f *Forecast) Pieces(ctx context.Context) table.Pieces {
	if f.parts.Len() == 0 {
		return func(yield func(*table.Table, error) bool) { yield(f.Table(), nil) }
	}
	return table.PiecesOf(ctx, f.parts, func(part projection) *table.Table { return forecastTable(f.rowsOf(part)) })
}

func forecastTable(rows []CustomerForecast) *table.Table {
	return table.New(
		textColumn("user", rows, func(r CustomerForecast) string { return r.User }),
		textColumn("event", rows, func(r CustomerForecast) string { return r.Event }),
		numberColumn("count", rows, func(r CustomerForecast) float64 { return r.Count }),
		numberColumn("chance", rows, func(r CustomerForecast) float64 { return r.Chance }),
		numberColumn("amount", rows, func(r CustomerForecast) float64 { return r.Amount }),
		numberColumn("amount_low", rows, func(r CustomerForecast) float64 { return r.AmountLow }),
		numberColumn("amount_high", rows, func(r CustomerForecast) float64 { return r.AmountHigh }),
		numberColumn("active", rows, func(r CustomerForecast) float64 { return r.Active }),
		numberColumn("lifetime_value", rows, func(r CustomerForecast) float64 { return r.LifetimeValue }),
	)
}
