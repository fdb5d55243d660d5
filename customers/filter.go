package customers

import (
	"math"

	"github.com/habitcast/habitcast/internal/vec"
)

// filter follows the belief about a customer's own rate forward in time. Unlike a posterior, which
// has seen the whole history, it knows at each moment only what came before, so the rates that it
// gives are fair predictions.
type filter struct {
	*prior
	cells    []filterCell
	count    float64 // occasions so far
	expected float64 // at an own rate of 1, so far
	// others counts the occasions of other responses over the days so far.
	others, days float64
	scratch      []float64

	// These summarise the belief. Until the next update, the mean own rate is taken to fall as
	// mean / (1 + doubt × expected count + hazard × days), which is exact for one gamma and no leaving.
	mean, doubt, hazard float64
}

// filterCell is a basis and a hazard that have weight. Few do.
type filterCell struct {
	basis, hazard int
	weight        float64
	active        float64 // their probability together with still being active
}

func newFilter(p *prior) *filter {
	f := &filter{prior: p, scratch: make([]float64, 2*len(p.Bases)+len(p.Hazards))}
	for i, weight := range p.Weights {
		if weight > 0 {
			f.cells = append(f.cells, filterCell{basis: i / len(p.Hazards), hazard: i % len(p.Hazards), weight: weight})
		}
	}
	return f
}

func (f *filter) forget() {
	for i := range f.cells {
		f.cells[i].active = f.cells[i].weight
	}
}

func (f *filter) reset() {
	f.forget()
	f.count, f.expected, f.others, f.days = 0, 0, 0, 0
	f.summarise(1)
}

func (f *filter) ownRate(expected, days float64) float64 {
	return f.mean / (1 + f.doubt*expected + f.hazard*days)
}

// update takes in some days of silence, in which a count was expected, and then some occasions of
// this response and perhaps one of another. Of other responses it knows only the customer's mean
// rate so far, and it trusts that by half, as they may come in bursts.
func (f *filter) update(days, expected, occasions float64, other bool) {
	const trust, priorDays = 0.5, 7
	othersSilence := -trust * f.others * days / (priorDays + f.days + days/2)
	f.others, f.days = f.others+indicator(other), f.days+days
	bases := len(f.Bases)
	silences, responses, stays := f.scratch[:bases], f.scratch[bases:2*bases], f.scratch[2*bases:]
	for b, basis := range f.Bases {
		silences[b] = 1 + expected/(basis.Decay+f.expected)
		responses[b] = (basis.Shape + f.count + (occasions-1)/2) / ((basis.Decay + f.expected + expected) * f.mean)
	}
	vec.Log(f.scratch, f.scratch[:2*bases])
	for b, basis := range f.Bases {
		silences[b] = othersSilence - (basis.Shape+f.count)*silences[b]
		responses[b] *= min(occasions, 20)
	}
	for h, hazard := range f.Hazards {
		stays[h] = -hazard * days
	}
	vec.ExpAbove(f.scratch, f.scratch, 0, leastExponent)
	left, total := 1.0, 0.0
	for i := range f.cells {
		c := &f.cells[i]
		stay, silence := stays[c.hazard], silences[c.basis]
		left += c.active * ((1-stay)*(1+silence)/2 - 1)
		c.active *= stay * silence * responses[c.basis]
		total += c.active
	}
	if f.count, f.expected = f.count+occasions, f.expected+expected; occasions == 0 && !other {
		total += max(0, left)
	}
	f.summarise(total)
}

// summarise divides the cells by their total, which includes the chance of having left.
func (f *filter) summarise(total float64) {
	if !(total > 0 && total < math.Inf(1)) { // nothing in the prior explains this customer
		total = 1
		f.forget()
	}
	mean, square, hazards := 0.0, 0.0, 0.0
	for i := range f.cells {
		c := &f.cells[i]
		basis := f.Bases[c.basis]
		scale := 1 / (basis.Decay + f.expected)
		rate := (basis.Shape + f.count) * scale
		c.active /= total
		mean, square, hazards = mean+c.active*rate, square+c.active*rate*(rate+scale), hazards+c.active*rate*f.Hazards[c.hazard]
	}
	const leastRate = 1e-12
	f.mean = max(mean, leastRate)
	f.doubt, f.hazard = max(0, square/f.mean-f.mean), hazards/f.mean
}

const (
	// predictionDays is the longest that a rate is held constant, and that the filter goes without an
	// update after a response.
	predictionDays = 7
	// staleShare of a long silence may pass without an update, since it changes the belief ever less.
	staleShare = 1. / 3
)

// predict visits the stay last traced in pieces of constant rate, each as it could have been predicted
// then, and visits each response with the rate just before it. Times are in days, and rates are of
// rows a day, without the calendar.
func (t *tracer) predict(piece func(row int, from, to, rate float64), hit func(row, day int, rate float64)) {
	if t.Prior == nil {
		t.eachPiece(certain(t.evidence), piece)
		t.eachResponse(func(row, day int) { hit(row, day, t.RowsPerOccasion*t.rate(row)) })
		return
	}
	if t.filter == nil {
		t.filter = newFilter(t.Prior)
	}
	t.filter.reset()
	responses, silent, days, expected := t.block.responses(t.stay), 0.0, 0.0, 0.0
	for row := t.first; row <= t.last; row++ {
		rate := t.rate(row)
		for from, end := float64(t.block.Starts[row])/day, float64(t.rowEnd(row))/day; from < end; {
			if days >= predictionDays && days >= staleShare*silent {
				t.filter.update(days, expected, 0, false)
				silent, days, expected = silent+days, 0, 0
			}
			to := min(end, from+predictionDays)
			more := rate * (t.Calendar.at(to) - t.Calendar.at(from))
			piece(row, from, to, t.RowsPerOccasion*rate*t.filter.ownRate(expected+more/2, days+(to-from)/2))
			from, days, expected = to, days+to-from, expected+more
		}
		rows, other := 0.0, false
		for ; len(responses) > 0 && int(responses[0].Row) == row; responses = responses[1:] {
			if int(responses[0].Kind) != t.Response {
				other = t.Listens
				continue
			}
			rows++
			hit(row, t.lastDay(row), t.RowsPerOccasion*rate*t.filter.ownRate(expected, days))
		}
		if rows > 0 || other {
			t.filter.update(days, expected, rows/t.RowsPerOccasion, other)
			silent, days, expected = 0, 0, 0
		}
	}
}
