package customers

import (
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
}

// totals are sums over customers for each step of a period.
type totals struct {
	Counts, Variances, Amounts []float64
	ActualCounts               []float64
	Variance                   float64 // of the count over the whole period
}

func newTotals(responses, steps int) []totals {
	all := make([]totals, responses)
	for i := range all {
		all[i] = totals{make([]float64, steps), make([]float64, steps), make([]float64, steps), make([]float64, steps), 0}
	}
	return all
}

func (p *projection) add(other projection) {
	p.Users, p.New = append(p.Users, other.Users...), append(p.New, other.New...)
	p.Outlooks = append(p.Outlooks, other.Outlooks...)
	p.Counts, p.Amounts = append(p.Counts, other.Counts...), append(p.Amounts, other.Amounts...)
	for response, t := range other.Totals {
		sum := &p.Totals[response]
		sum.Variance += t.Variance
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

func (p *projection) newCustomers() (count int) {
	for _, isNew := range p.New {
		count += int(indicator(isNew))
	}
	return count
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

// project runs the pass, and scales the totals, which count simulated events, to the sums of the
// customers' outlooks, which are more precise.
func (p forecastPass) project(ctx context.Context, source shard.Source[cohort]) (projection, error) {
	result, task := projection{Totals: newTotals(len(p.Responses), p.steps())}, progress.Start(ctx, "simulating", source.Len())
	err := shard.Fold(ctx, source, p, func(part projection) {
		if result.Users == nil {
			result.grow(len(part.Users)*(source.Len()+1), len(p.Responses)) // shards are of about one size
		}
		result.add(part)
		task.Advance(1)
	})
	for response, t := range result.Totals {
		count, amount := 0.0, 0.0
		for customer, isNew := range result.New {
			if o := result.Outlooks[customer*len(p.Responses)+response]; !isNew || p.TotalNew {
				count, amount = count+o.Count, amount+o.Amount
			}
		}
		rescale(t.Counts, count)
		rescale(t.Amounts, amount)
	}
	return result, err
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
