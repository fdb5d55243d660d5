package customers

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// impact sums what one contact now adds over customers. Each matrix has a row for each response and
// a column for each step of time.
type impact struct {
	Counts, Amounts vec.Matrix
	// Direct is the part of Counts that would remain if no response had any effect on later ones.
	Direct vec.Matrix
}

func newImpacts(arms, responses, steps int) []impact {
	impacts := make([]impact, arms)
	for i := range impacts {
		impacts[i] = impact{vec.NewMatrix(responses, steps), vec.NewMatrix(responses, steps), vec.NewMatrix(responses, steps)}
	}
	return impacts
}

func (m impact) add(scale float64, other impact) {
	vec.Axpy(m.Counts.Data, scale, other.Counts.Data)
	vec.Axpy(m.Amounts.Data, scale, other.Amounts.Data)
	vec.Axpy(m.Direct.Data, scale, other.Direct.Data)
}

// effectsPass simulates customers with no contact and with one of each stimulus, on the same random
// numbers, under each of several draws of the model.
type effectsPass struct {
	Outlines []outline
	Stimuli  []uint16
	Ends     []float64 // of the steps, in days
	// Only every Stride-th customer is simulated, Paths times.
	Stride, Paths int
}

// effectSums has, for each outline, what happens with no contact, and then what each stimulus adds.
type effectSums struct {
	Customers float64
	Impacts   []impact
}

func (p effectsPass) newSums() effectSums {
	return effectSums{Impacts: newImpacts(len(p.Outlines)*(1+len(p.Stimuli)), len(p.Outlines[0].Responses), len(p.Ends))}
}

// Run implements shard.Pass. The outlines differ in weights alone, so the first gives the traits of all.
func (p effectsPass) Run(ctx context.Context, c cohort) (effectSums, error) {
	sums, arms, seen := p.newSums(), 1+len(p.Stimuli), 0
	forecasters := make([]*forecaster, len(p.Outlines))
	for i, o := range p.Outlines {
		forecasters[i] = newForecaster(o)
		clear(forecasters[i].doubts)
	}
	both := newImpacts(2, len(p.Outlines[0].Responses), len(p.Ends))
	without, with := both[0], both[1]
	err := c.eachCustomer(p.Outlines[0].Responses, func(h history, traits []traits) error {
		if seen++; (seen-1)%p.Stride != 0 {
			return nil
		}
		sums.Customers++
		for i, f := range forecasters {
			f.turnTo(h, traits)
			p.measure(f, without)
			sums.Impacts[i*arms].add(1, without)
			for arm, kind := range p.Stimuli {
				f.withContact(kind, h, traits, func() { p.measure(f, with) })
				// Direct holds the schedule's counts, whose ratio is the contact's own factor on the rate.
				for cell, count := range without.Counts.Data {
					with.Direct.Data[cell] = count*(with.Direct.Data[cell]/without.Direct.Data[cell]-1) + without.Direct.Data[cell]
				}
				sums.Impacts[i*arms+1+arm].add(1, with)
				sums.Impacts[i*arms+1+arm].add(-1, without)
			}
		}
		return ctx.Err()
	})
	return sums, err
}

// withContact calls do with one more contact in the current customer's future, right at its start.
func (f *forecaster) withContact(kind uint16, h history, traits []traits, do func()) {
	at := len(f.future.outside)
	for at > 0 && f.future.outside[at-1].At > f.future.starts {
		at--
	}
	f.future.outside = slices.Insert(f.future.outside, at, event{At: f.future.starts, Size: 1, Kind: kind})
	f.restart(h, traits)
	do()
	f.future.outside = slices.Delete(f.future.outside, at, at+1)
}

// measure sets the mean counts and amounts of the prepared customer, and in Direct the counts of their schedule.
func (p effectsPass) measure(f *forecaster, into impact) {
	clear(into.Counts.Data)
	clear(into.Amounts.Data)
	for path := range p.Paths {
		piece := 0
		f.drawInSteps(path, p.Ends, func(step int) {
			for response := range f.threads {
				model := &f.Responses[response]
				count := f.threads[response].expected * model.RowsPerOccasion / float64(p.Paths)
				if into.Counts.Row(response)[step] += count; model.Amounts != nil {
					boost := vec.ExpOne(f.logAmount(response, piece, f.scores) + f.threads[response].level)
					into.Amounts.Row(response)[step] += count * f.Space.Scales[response].Typical * model.Amounts.mean(boost)
				}
			}
			piece = f.schedule.locate(piece, p.Ends[step])
		})
	}
	for response := range f.threads {
		piece, before := 0, 0.0
		for step, end := range p.Ends {
			piece = f.schedule.locate(piece, end)
			soFar := f.schedule.expected(response, piece, end)
			into.Direct.Row(response)[step], before = max(soFar-before, math.SmallestNonzeroFloat32), soFar
		}
	}
}

// means runs the pass and returns its impacts per customer.
func (p effectsPass) means(ctx context.Context, cohorts shard.Source[cohort]) ([]impact, error) {
	sums, means, task := p.newSums(), p.newSums().Impacts, progress.Start(ctx, "simulating effects", cohorts.Len())
	err := shard.Fold(ctx, cohorts, p, func(part effectSums) {
		sums.Customers += part.Customers
		for i, m := range part.Impacts {
			sums.Impacts[i].add(1, m)
		}
		task.Advance(1)
	})
	for i, sum := range sums.Impacts {
		means[i].add(1/sums.Customers, sum)
	}
	return means, err
}
