package customers

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// projection is the forecast for some customers, beside what they then did as far as the log says.
type projection struct {
	Users []string
	New   []bool
	// These have an entry for each customer and response.
	Outlooks        []outlook
	Counts, Amounts []float64 // as happened
	Totals          []totals  // by response; of the customers who are not new
	head
}

// head is what is left of a projection without its rows, besides the totals.
type head struct {
	Customers, NewCustomers int
	FirstNew                string
}

// totals are sums over customers for each step of a period.
type totals struct {
	Counts, Variances, Amounts []float64
	ActualCounts               []float64
	Variance                   float64 // of the count over the whole period
	// Count and Amount sum the outlooks, which are more precise than the simulated events of each step.
	Count, Amount float64
}

func newTotals(responses, steps int) []totals {
	all := make([]totals, responses)
	for i := range all {
		all[i] = totals{make([]float64, steps), make([]float64, steps), make([]float64, steps), make([]float64, steps), 0, 0, 0}
	}
	return all
}

func (p *projection) add(other projection) {
	p.Users, p.New = append(p.Users, other.Users...), append(p.New, other.New...)
	p.Outlooks = append(p.Outlooks, other.Outlooks...)
	p.Counts, p.Amounts = append(p.Counts, other.Counts...), append(p.Amounts, other.Amounts...)
	p.head.add(other.head)
	for response, t := range other.Totals {
		sum := &p.Totals[response]
		sum.Variance, sum.Count, sum.Amount = sum.Variance+t.Variance, sum.Count+t.Count, sum.Amount+t.Amount
		vec.Axpy(sum.Counts, 1, t.Counts)
		vec.Axpy(sum.Variances, 1, t.Variances)
		vec.Axpy(sum.Amounts, 1, t.Amounts)
		vec.Axpy(sum.ActualCounts, 1, t.ActualCounts)
	}
}

// grow makes room for more customers.
func (p *projection) grow(customers, responses int) {
	p.Users, p.New, p.Outlooks = slices.Grow(p.Users, customers), slices.Grow(p.New, customers), slices.Grow(p.Outlooks, customers*responses)
	p.Counts, p.Amounts = slices.Grow(p.Counts, customers*responses), slices.Grow(p.Amounts, customers*responses)
}

func (h *head) add(other head) {
	h.Customers, h.NewCustomers, h.FirstNew = h.Customers+other.Customers, h.NewCustomers+other.NewCustomers, cmp.Or(h.FirstNew, other.FirstNew)
}

type withoutRows struct{}

// Run implements shard.Pass.
func (withoutRows) Run(_ context.Context, p projection) (projection, error) {
	return projection{Totals: p.Totals, head: p.head}, nil
}

type forecastPass struct {
	outline
	Effort effort
	Step   int64 // of the totals, in seconds
	// TotalNew counts new customers in the totals too.
	TotalNew bool
	// Lifetime, if set, is the outline from which lifetime values come, at a daily Discount.
	Lifetime *outline
	Discount float64
}

func (p forecastPass) steps() int { return int((p.During.To - p.During.From + p.Step - 1) / p.Step) }

// Run implements shard.Pass.
func (p forecastPass) Run(ctx context.Context, c cohort) (projection, error) {
	responses, f := len(p.Responses), newForecaster(p.outline)
	result, tally := projection{Totals: newTotals(responses, p.steps())}, newTally(responses, p.steps(), float64(p.Step)/day)
	result.grow(len(c.Histories), responses)
	outlooks, sums := make([]outlook, responses), make([]pathSums, responses)
	var lifelong *forecaster
	if p.Lifetime != nil {
		lifelong = newForecaster(*p.Lifetime)
	}
	err := c.eachCustomer(p.Responses, func(h history, traits []traits) error {
		if !f.turnTo(h, traits) {
			return nil
		}
		paths := f.project(outlooks, sums, p.Effort, tally.addPath)
		if p.Lifetime != nil && lifelong.turnTo(h, traits) {
			lifelong.addLifetimeValues(outlooks, p.Discount)
		}
		result.Users, result.New = append(result.Users, h.User), append(result.New, f.future.isNew)
		result.Outlooks = append(result.Outlooks, outlooks...)
		into := result.Totals
		if f.future.isNew && !p.TotalNew {
			into = nil
		}
		if result.Customers++; f.future.isNew {
			result.head.add(head{NewCustomers: 1, FirstNew: h.User})
		}
		for response := range into {
			into[response].Count += outlooks[response].Count
			into[response].Amount += outlooks[response].Amount
		}
		tally.finishCustomer(into, paths)
		result.addActual(p, f.future.later, into)
		return ctx.Err()
	})
	return result, err
}

// addActual records what the newest customer of the projection went on to do.
func (p *projection) addActual(pass forecastPass, later []record, into []totals) {
	first := len(p.Counts)
	p.Counts, p.Amounts = append(p.Counts, make([]float64, len(pass.Responses))...), append(p.Amounts, make([]float64, len(pass.Responses))...)
	for _, r := range later {
		if r.Time >= pass.During.To || !pass.Space.Words.isResponse(r.Kind) {
			continue
		}
		if p.Counts[first+int(r.Kind)]++; !math.IsNaN(r.Amount) {
			p.Amounts[first+int(r.Kind)] += r.Amount
		}
		if into != nil {
			into[r.Kind].ActualCounts[(r.Time-pass.During.From)/pass.Step]++
		}
	}
}

// project runs the pass, and gathers all its rows.
func (p forecastPass) project(ctx context.Context, source shard.Source[cohort]) (projection, error) {
	result, task := projection{Totals: newTotals(len(p.Responses), p.steps())}, progress.Start(ctx, "simulating", source.Len())
	err := shard.Fold(ctx, source, p, func(part projection) {
		if result.Users == nil {
			result.grow(len(part.Users)*(source.Len()+1), len(p.Responses)) // shards are of about one size
		}
		result.add(part)
		task.Advance(1)
	})
	result.settle()
	return result, err
}

// keep runs the pass, and returns the rows as a set beside their totals.
func (p forecastPass) keep(ctx context.Context, source shard.Source[cohort]) (shard.Set[projection], projection, error) {
	sum := projection{Totals: newTotals(len(p.Responses), p.steps())}
	parts, err := shard.KeepAs(ctx, "simulating", source, p)
	if err == nil {
		err = shard.Fold(ctx, parts, withoutRows{}, sum.add)
	}
	sum.settle()
	return parts, sum, err
}

// settle scales the totals of the steps to the sums of the outlooks.
func (p *projection) settle() {
	for _, t := range p.Totals {
		rescale(t.Counts, t.Count)
		rescale(t.Amounts, t.Amount)
	}
}

// rescale makes values sum to total, by spreading it evenly if they cannot be scaled to it.
func rescale(values []float64, total float64) {
	sum := vec.Sum(values)
	for i := range values {
		if sum*total > 0 {
			values[i] *= total / sum
		} else {
			values[i] = total / float64(len(values))
		}
	}
}
