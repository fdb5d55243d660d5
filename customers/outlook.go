package customers

import (
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// effort bounds the paths of one customer. A quiet customer's paths are cheap and mostly empty, so
// they get many; a busy one's are long and tell much, so they get few.
type effort struct{ Least, Most, Steps int }

var (
	forecastEffort = effort{Least: 48, Most: 256, Steps: 3000}
	lifetimeEffort = effort{Least: 4, Most: 16, Steps: 400}
	// roughEffort is enough for totals, and for comparing models over many customers.
	roughEffort = effort{Least: 2, Most: 12, Steps: 25}
)

func (e effort) wants(paths, steps int) bool {
	const veryBusy, fewest = 20_000, 20 // 20 draws still give a 5% quantile
	if steps > veryBusy && paths >= fewest {
		return false
	}
	return paths < e.Least || paths < e.Most && steps < e.Steps
}

// The band of every interval in this package.
const (
	lowShare  = 0.05
	highShare = 0.95
)

// outlook is the forecast of one response for one customer.
type outlook struct {
	Count, Chance                 float64
	Amount, AmountLow, AmountHigh float64
	Active, LifetimeValue         float64
	// Noise is the variance that the simulation leaves in the log of Count.
	Noise float64
}

// pathSums gathers one response over the paths of one customer.
type pathSums struct {
	expected, quiet float64    // occasions, as simulated and on the quiet path
	products        [3]float64 // of those two: expected², expected × quiet and quiet²
	active          float64    // paths on which the customer has not left
	quietChance     float64
	surprises       float64 // paths with an occasion, less those that the quiet path would give one
	occasions       float64
	amountBoosts    float64   // exp of the amount score, over occasions
	amounts         []float64 // the total of each path with an occasion
}

// project estimates the outlooks of the prepared customer. It shows each path to watch.
func (s *sampler) project(outlooks []outlook, sums []pathSums, budget effort, watch func([]occasion)) (paths int) {
	for response := range sums {
		sums[response] = pathSums{amounts: sums[response].amounts[:0]}
	}
	for ; budget.wants(paths, s.steps); paths++ {
		s.draw(paths)
		for response := range sums {
			sums[response].add(s, response)
		}
		watch(s.drawn)
	}
	for response := range sums {
		outlooks[response] = sums[response].outlook(s, response, paths)
	}
	return paths
}

func (p *pathSums) add(s *sampler, response int) {
	l := &s.lines[response]
	if l.quietCount == 0 {
		return
	}
	expected, quiet := s.threads[response].expected, l.quietCount
	p.expected, p.quiet, p.active = p.expected+expected, p.quiet+quiet, p.active+1
	p.products = [3]float64{p.products[0] + expected*expected, p.products[1] + expected*quiet, p.products[2] + quiet*quiet}
	p.quietChance += chanceOfAny(l.quietCount)
	earlier, amount := p.occasions, 0.0
	for _, o := range s.drawn {
		if o.response == response {
			p.occasions, amount = p.occasions+1, amount+o.amount
			p.amountBoosts += vec.ExpOne(o.logAmount)
		}
	}
	if p.occasions > earlier {
		p.amounts = append(p.amounts, amount)
		p.surprises++
	}
	if l.quietCount > l.firstPatience {
		p.surprises--
	}
}

// noise returns the relative variance of expected/quiet, by the usual formula for a ratio of sums.
func (p *pathSums) noise() float64 {
	if p.active < 2 || p.expected == 0 {
		return 0
	}
	e, q := p.expected, p.quiet
	return max(0, p.products[0]/e/e-2*p.products[1]/e/q+p.products[2]/q/q) * p.active / (p.active - 1)
}

// chanceOfAny returns 1 − exp(−count), sooner than math.Expm1 does.
func chanceOfAny(count float64) float64 {
	if count < 1e-4 {
		return count * (1 - count/2)
	}
	return 1 - vec.ExpOne(-count)
}

func (p *pathSums) outlook(s *sampler, response, paths int) (o outlook) {
	model, traits := &s.responses[response], &s.traits[response]
	quiet := s.lines[response].quiet.mean(traits.prospects, 0)
	occasions, chance := quiet, -math.Expm1(-quiet)
	if p.quiet > 0 {
		occasions, o.Noise = quiet*p.expected/p.quiet, p.noise()
		chance = p.quietChance / float64(paths)
		// For a rare responder the chance is nearly the count, and so shares its sampling error.
		chance += (quiet - p.quiet/float64(paths)) * (p.quietChance / p.quiet) * (p.quietChance / p.quiet)
		chance += p.surprises / float64(paths)
	}
	o.Count, o.Chance = occasions*model.RowsPerOccasion, max(0, min(chance, occasions, traits.active()))
	if o.Active = traits.active(); model.Amounts == nil {
		return o
	}
	boost := math.Exp(s.logAmount(response, 0, s.knownScores))
	if p.occasions > 0 {
		boost = p.amountBoosts / p.occasions
	}
	o.Amount = o.Count * s.space.Scales[response].Typical * model.Amounts.mean(boost*traits.level.meanFactor())
	p.amounts = append(p.amounts, make([]float64, paths-len(p.amounts))...)
	slices.Sort(p.amounts)
	o.AmountLow, o.AmountHigh = predictiveQuantile(p.amounts, lowShare), predictiveQuantile(p.amounts, highShare)
	return o
}

// lifetimeSpan returns how far lifetime value is simulated. The mean rate of the later half goes on for
// ever, so by then today's events must be forgotten, and it must hold whole cycles of contacts and seasons.
func (p *parameters) lifetimeSpan(contacts contactPlan) int64 {
	cycle := max(contacts.Cycle, day)
	for _, model := range p.Responses {
		if model.Calendar.hasSeason() {
			cycle = 52 * week
		}
	}
	return 2 * floorTo(p.Space.Windows[len(p.Space.Windows)-1]+cycle-1, cycle)
}

// addLifetimeValues values the prepared customer's whole future at the outlooks' amount for each response.
func (s *sampler) addLifetimeValues(outlooks []outlook, discount float64) {
	simulated, quiet, before := make([]float64, len(outlooks)), make([]float64, len(outlooks)), make([]float64, len(outlooks))
	weights := markWeights(discount*s.lines[0].quiet.step, true)
	for path := 0; lifetimeEffort.wants(path, s.steps); path++ {
		clear(before)
		s.drawInSteps(path, s.markEnds[:], func(mark int) {
			for response := range outlooks {
				t := &s.threads[response]
				soFar, _ := s.lines[response].quiet.at(min(t.leaves, s.markEnds[mark]))
				simulated[response] += weights[mark] * t.expected
				quiet[response] += weights[mark] * t.ownRate * (soFar - before[response])
				before[response] = soFar
			}
		})
	}
	for response := range outlooks {
		o := &outlooks[response]
		rows := s.responses[response].RowsPerOccasion * s.lines[response].quiet.mean(s.traits[response].prospects, discount)
		if quiet[response] > 0 {
			rows *= simulated[response] / quiet[response]
		}
		if o.Count > 0 {
			o.LifetimeValue = rows * o.Amount / o.Count
		}
	}
}

// predictiveQuantile returns the value that a new draw falls below with the given chance. The i-th
// of n sorted draws has i/(n+1) of the distribution below it, on average.
func predictiveQuantile(sorted []float64, chance float64) float64 {
	place := min(max(chance*float64(len(sorted)+1)-1, 0), float64(len(sorted)-1))
	below := int(place)
	above := min(below+1, len(sorted)-1)
	return sorted[below] + (place-float64(below))*(sorted[above]-sorted[below])
}

// forFew raises a rough effort where there are too few customers for its errors to cancel.
func (e effort) forFew(customers int) effort {
	const many, most = 4000, 16
	return e.times(min(max(1, many/max(customers, 1)), most))
}

func (e effort) times(factor int) effort {
	return effort{e.Least * factor, e.Most * factor, e.Steps * factor}
}
