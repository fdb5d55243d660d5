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
	active   []float64 // the probability of each basis and hazard together with still being active
	count    float64   // occasions so far
	expected float64   // at an own rate of 1, so far
	// others counts the occasions of other responses over the days so far.
	others, days float64
	scratch      []float64

	// These summarise the belief. Until the next update, the mean own rate is taken to fall as
	// mean / (1 + doubt × expected count + hazard × days), which is exact for one gamma and no leaving.
	mean, doubt, hazard float64
}

func newFilter(p *prior) *filter {
	return &filter{prior: p, active: make([]float64, len(p.Weights)), scratch: make([]float64, len(p.Bases)+len(p.Hazards))}
}

func (f *filter) reset() {
	copy(f.active, f.Weights)
	f.count, f.expected, f.others, f.days = 0, 0, 0, 0
	f.summarise(0)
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
	silences, stays := f.scratch[:len(f.Bases)], f.scratch[len(f.Bases):]
	for b, basis := range f.Bases {
		silences[b] = 1 + expected/(basis.Decay+f.expected)
	}
	vec.Log(silences, silences)
	for b, basis := range f.Bases {
		silences[b] = max(othersSilence-(basis.Shape+f.count)*silences[b], leastExponent)
	}
	for h, hazard := range f.Hazards {
		stays[h] = -hazard * days
	}
	vec.Exp(f.scratch, f.scratch)
	f.expected += expected
	left := max(0, 1-vec.Sum(f.active))
	for b, basis := range f.Bases {
		likelihood := silences[b]
		if shape := basis.Shape + f.count; occasions == 1 {
			likelihood *= shape / (basis.Decay + f.expected)
		} else if occasions > 0 {
			likelihood *= math.Pow((shape+(occasions-1)/2)/(basis.Decay+f.expected)/f.mean, min(occasions, 20))
		}
		for h, active := range f.active[b*len(stays):][:len(stays)] {
			left += active * (1 - stays[h]) * (1 + silences[b]) / 2
			f.active[b*len(stays)+h] = active * stays[h] * likelihood
		}
	}
	if f.count += occasions; occasions > 0 || other {
		left = 0
	}
	f.summarise(left)
}

func (f *filter) summarise(left float64) {
	total := left + vec.Sum(f.active)
	if !(total > 0 && total < math.Inf(1)) { // nothing in the prior explains this customer
		total = 1
		copy(f.active, f.Weights)
	}
	mean, square, hazards := 0.0, 0.0, 0.0
	for b, basis := range f.Bases {
		scale := 1 / (basis.Decay + f.expected)
		rate := (basis.Shape + f.count) * scale
		for h, hazard := range f.Hazards {
			active := &f.active[b*len(f.Hazards)+h]
			*active /= total
			mean, square, hazards = mean+*active*rate, square+*active*rate*(rate+scale), hazards+*active*rate*hazard
		}
	}
	const leastRate = 1e-12
	f.mean = max(mean, leastRate)
	f.doubt, f.hazard = max(0, square/f.mean-f.mean), hazards/f.mean
}

// predictionDays is the longest that a rate is held constant, and that the filter goes without an update.
const predictionDays = 7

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
	responses, days, expected := t.block.responses(t.stay), 0.0, 0.0
	for row := t.first; row <= t.last; row++ {
		rate := t.rate(row)
		for from, end := float64(t.block.Starts[row])/day, float64(t.rowEnd(row))/day; from < end; {
			if days >= predictionDays {
				t.filter.update(days, expected, 0, false)
				days, expected = 0, 0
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
			days, expected = 0, 0
		}
	}
}
