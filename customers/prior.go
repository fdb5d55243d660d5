package customers

import (
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// prior is the population's distribution of two things that no log shows: a customer's own rate, as
// a multiple of the model's, and their daily hazard of leaving for good. It mixes a fixed grid of
// gamma distributions of the rate, of several widths, crossed with hazards.
type prior struct {
	Bases   []rateBasis
	Hazards []float64
	Weights []float64 // a row for each basis
}

// rateBasis is a gamma distribution, with density proportional to r^(Shape−1) exp(−Decay·r).
type rateBasis struct{ Shape, Decay float64 }

// rateScales lists wide, middling and narrow bases, with their means in doublings of the model's rate.
var rateScales = []struct{ shape, lowest, highest, spacing float64 }{{1, -4, 4, 2}, {4, -5, 7, 1}, {40, -1, 1, 0.5}}

// newGrid returns the grid for a log that spans some days, without weights. Its mean lives run from
// a sixtieth of the span to four spans, and for ever.
func newGrid(span float64) *prior {
	p := &prior{Hazards: []float64{0}}
	for _, scale := range rateScales {
		for octave := scale.lowest; octave <= scale.highest; octave += scale.spacing {
			p.Bases = append(p.Bases, rateBasis{scale.shape, scale.shape / math.Exp2(octave)})
		}
	}
	for leavings := 0.25; leavings < 70; leavings *= 3 {
		p.Hazards = append(p.Hazards, leavings/span)
	}
	return p
}

// vaguePrior serves where the log has no response to learn from: exponential rates, and a mean life of a year.
func vaguePrior() *prior {
	return &prior{Bases: []rateBasis{{1, 1}}, Hazards: []float64{1. / 365}, Weights: []float64{1}}
}

// withWeights returns the part of the grid that has weight.
func (p *prior) withWeights(weights []float64) *prior {
	grid, used := vec.View(len(p.Bases), len(p.Hazards), weights), &prior{}
	hazardWeights := make([]float64, grid.Cols)
	vec.AddMatTVec(hazardWeights, grid, slices.Repeat([]float64{1}, grid.Rows))
	for h, hazard := range p.Hazards {
		if hazardWeights[h] > 0 {
			used.Hazards = append(used.Hazards, hazard)
		}
	}
	for b, basis := range p.Bases {
		if vec.Sum(grid.Row(b)) == 0 {
			continue
		}
		used.Bases = append(used.Bases, basis)
		for h, weight := range grid.Row(b) {
			if hazardWeights[h] > 0 {
				used.Weights = append(used.Weights, weight)
			}
		}
	}
	return used
}

// A customer left in one of seven stretches of their silence, or is still there: eight fates.
// The stretches are short at first, where a heavy buyer's chance of silence falls quickly.
const (
	fates   = 8
	staying = fates - 1
)

var (
	stretchStarts = [fates]float64{0, 1. / 64, 1. / 24, 1. / 10, 1. / 5, 2. / 5, 2. / 3, 1}
	// fateTimes are the shares of the silence that a customer stayed for: the middle of each stretch, or all.
	fateTimes = func() (times [fates]float64) {
		for fate, start := range stretchStarts {
			times[fate] = (start + stretchStarts[min(fate+1, staying)]) / 2
		}
		return times
	}()
)

// evidence is all that a customer's history says about their own rate and leaving.
type evidence struct {
	Count           float64 // occasions
	Tenure, Silence float64 // days up to the last response, and since
	// Expected is the count that the model expects at an own rate of 1, up to the end of each fate.
	Expected [fates]float64
	// Others is the log-likelihood of the customer's silence in the other responses, under each fate.
	Others [fates]float64
}

// posterior weighs a prior by one customer's evidence at a time.
type posterior struct {
	*prior
	constants map[float64][]float64 // by count
	// counts[b][fate] is the likelihood of the responses, and stays[h][fate] the chance of the fate.
	counts, stays vec.Matrix
	both          []float64 // holds those two
	logScale      float64   // counts is divided by exp(logScale)
	total         float64
	evidence      evidence
}

// leastExponent keeps products of two likelihoods above zero.
const leastExponent = -300

func newPosterior(p *prior) *posterior {
	both, split := make([]float64, (len(p.Bases)+len(p.Hazards))*fates), len(p.Bases)*fates
	return &posterior{
		prior: p, constants: map[float64][]float64{}, both: both,
		counts: vec.View(len(p.Bases), fates, both[:split]), stays: vec.View(len(p.Hazards), fates, both[split:]),
	}
}

// countConstants returns log Γ(a+n) − log Γ(a) + a log β for each basis.
func (p *posterior) countConstants(count float64) []float64 {
	constants := p.constants[count]
	if constants == nil {
		for _, basis := range p.Bases {
			after, _ := math.Lgamma(basis.Shape + count)
			before, _ := math.Lgamma(basis.Shape)
			constants = append(constants, after-before+basis.Shape*math.Log(basis.Decay))
		}
		p.constants[count] = constants
	}
	return constants
}

func fatesOf(m vec.Matrix, row int) *[fates]float64 { return (*[fates]float64)(m.Data[row*fates:]) }

// observe fills counts and stays. Over a gamma(a, β) rate r, the mean of rⁿ exp(−rΛ) is
// Γ(a+n)/Γ(a) · βᵃ/(β+Λ)^(a+n).
func (p *posterior) observe(e evidence) {
	p.evidence = e
	for b, basis := range p.Bases {
		row := fatesOf(p.counts, b)
		for fate, expected := range &e.Expected {
			row[fate] = basis.Decay + expected
		}
	}
	vec.Log(p.counts.Data, p.counts.Data)
	top := math.Inf(-1)
	for b, constant := range p.countConstants(e.Count) {
		row, power := fatesOf(p.counts, b), p.Bases[b].Shape+e.Count
		for fate := range row {
			row[fate] = constant - power*row[fate] + e.Others[fate]
		}
		if row[0] > top {
			top = row[0]
		}
	}
	p.logScale = top
	vec.Shift(p.counts.Data, p.counts.Data, -top)
	for h, hazard := range p.Hazards {
		row := fatesOf(p.stays, h)
		for fate, start := range &stretchStarts {
			row[fate] = -hazard * (e.Tenure + start*e.Silence)
		}
	}
	for i, exponent := range p.both {
		if exponent < leastExponent {
			p.both[i] = leastExponent
		}
	}
	vec.Exp(p.both, p.both)
	for h := range p.Hazards {
		row := fatesOf(p.stays, h)
		for fate := range staying {
			row[fate] -= row[fate+1]
		}
	}
}

// silence returns the log-likelihood of a customer's silence under each fate, relative to the first.
func (p *posterior) silence(e evidence) (likelihoods [fates]float64) {
	e.Others = [fates]float64{}
	p.observe(e)
	for b := range p.Bases {
		weight := vec.Sum(p.Weights[b*len(p.Hazards):][:len(p.Hazards)])
		for fate, likelihood := range fatesOf(p.counts, b) {
			likelihoods[fate] += weight * likelihood
		}
	}
	vec.Log(likelihoods[:], likelihoods[:])
	vec.Shift(likelihoods[:], likelihoods[:], -likelihoods[0])
	return likelihoods
}

// belief is what the regression needs of a posterior.
type belief struct {
	logLikelihood float64
	// rates holds, for each fate, its probability times the mean own rate given it.
	rates [fates]float64
	// doubt is the squared coefficient of variation of the customer's expected count.
	doubt float64
}

// certain is the belief of a model in which all customers are alike and nobody leaves.
func certain(e evidence) belief {
	return belief{logLikelihood: -e.Expected[staying], rates: [fates]float64{staying: 1}}
}

// weigh returns the belief about a customer.
func (p *posterior) weigh(e evidence) (b belief) {
	p.observe(e)
	var totals, squares [fates]float64
	for i, basis := range p.Bases {
		var chances [fates]float64
		for h, weight := range p.Weights[i*len(p.Hazards):][:len(p.Hazards)] {
			if weight > 0 {
				for fate, stay := range fatesOf(p.stays, h) {
					chances[fate] += weight * stay
				}
			}
		}
		shape := basis.Shape + e.Count
		for fate, likelihood := range fatesOf(p.counts, i) {
			joint, scale := likelihood*chances[fate], 1/(basis.Decay+e.Expected[fate])
			totals[fate] += joint
			joint *= shape * scale
			b.rates[fate] += joint
			squares[fate] += joint * (shape + 1) * scale
		}
	}
	p.total = vec.Sum(totals[:])
	mean, square := 0.0, 0.0
	for fate, expected := range &e.Expected {
		b.rates[fate] /= p.total
		mean += b.rates[fate] * expected
		square += squares[fate] / p.total * expected * expected
	}
	if b.logLikelihood = p.logScale + math.Log(p.total); mean > 0 {
		b.doubt = square/(mean*mean) - 1
	}
	return b
}

// prospect is one way in which a customer may still be active.
type prospect struct {
	chance float64
	rate   rateBasis // an infinite shape stands for a rate of exactly 1
	hazard float64
}

// sureProspect is the only prospect under a model without own rates.
var sureProspect = prospect{chance: 1, rate: rateBasis{Shape: math.Inf(1)}}

func (p prospect) meanRate() float64 {
	if math.IsInf(p.rate.Shape, 1) {
		return 1
	}
	return p.rate.Shape / p.rate.Decay
}

// appendProspects lists the prospects of the customer last weighed. Their chances sum to the
// chance that the customer is still active.
func (p *posterior) appendProspects(prospects []prospect) []prospect {
	for h, hazard := range p.Hazards {
		for b, basis := range p.Bases {
			chance := p.Weights[b*len(p.Hazards)+h] * p.counts.Row(b)[staying] * p.stays.Row(h)[staying] / p.total
			if chance > 0 {
				updated := rateBasis{basis.Shape + p.evidence.Count, basis.Decay + p.evidence.Expected[staying]}
				prospects = append(prospects, prospect{chance, updated, hazard})
			}
		}
	}
	return prospects
}
