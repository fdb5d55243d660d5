package customers

import (
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// posterior weighs a prior by one customer's evidence at a time.
type posterior struct {
	*prior
	gammas       vec.Gammas
	basisWeights []float64 // summed over the hazards
	normalisers  []float64 // a log β − log Γ(a)
	constants    []float64
	logGammas    [1 << memoBits]struct{ of, value float64 } // the latest, by hash
	// counts[b][fate] is the likelihood of the responses, and stays[h][fate] the chance of the fate.
	counts, stays vec.Matrix
	mixed         []float64 // products of small matrices
	logScale      float64   // counts is divided by exp(logScale)
	// These are of the customer last weighed.
	total, count, expected float64
}

// leastExponent keeps products of two likelihoods above zero.
const leastExponent = -300

func newPosterior(of *prior) *posterior {
	p := &posterior{
		prior: of, constants: make([]float64, len(of.Bases)), mixed: make([]float64, len(of.Bases)*fates),
		counts: vec.NewMatrix(len(of.Bases), fates), stays: vec.NewMatrix(len(of.Hazards), fates),
	}
	for _, basis := range p.Bases {
		p.gammas.Shapes, p.gammas.Decays = append(p.gammas.Shapes, basis.Shape), append(p.gammas.Decays, basis.Decay)
		logGamma, _ := math.Lgamma(basis.Shape)
		p.normalisers = append(p.normalisers, basis.Shape*math.Log(basis.Decay)-logGamma)
	}
	for weights := range slices.Chunk(p.Weights, len(p.Hazards)) {
		p.basisWeights = append(p.basisWeights, vec.Sum(weights))
	}
	return p
}

// countConstants returns log Γ(a+n) − log Γ(a) + a log β for each basis.
func (p *posterior) countConstants(count float64) []float64 {
	var logGamma float64
	for b, shape := range p.gammas.Shapes {
		if b == 0 || shape != p.gammas.Shapes[b-1] {
			logGamma = p.logGamma(shape + count)
		}
		p.constants[b] = p.normalisers[b] + logGamma
	}
	return p.constants
}

const memoBits = 8

// logGamma remembers its answers, since counts recur.
func (p *posterior) logGamma(x float64) float64 {
	memo := &p.logGammas[math.Float64bits(x)*0x9e3779b97f4a7c15>>(64-memoBits)]
	if memo.of != x {
		memo.of = x
		memo.value, _ = math.Lgamma(x)
	}
	return memo.value
}

func fatesOf(m vec.Matrix, row int) *[fates]float64 { return (*[fates]float64)(m.Data[row*fates:]) }

// observe fills counts and stays.
func (p *posterior) observe(e *evidence) {
	var stayed [fates]float64
	for fate, start := range &stretchStarts {
		stayed[fate] = -(e.Tenure + start*e.Silence)
	}
	p.observeCounts(e)
	stays := p.stays.Data
	vec.OuterRows(stays, p.Hazards, &stayed)
	vec.ExpAbove(stays, stays, 0, leastExponent)
	for ; len(stays) >= fates; stays = stays[fates:] {
		s := (*[fates]float64)(stays)
		s[0], s[1], s[2], s[3], s[4], s[5], s[6] = s[0]-s[1], s[1]-s[2], s[2]-s[3], s[3]-s[4], s[4]-s[5], s[5]-s[6], s[6]-s[7]
	}
}

// observeCounts fills counts. Over a gamma(a, β) rate r, the mean of rⁿ exp(−rΛ) is
// Γ(a+n)/Γ(a) · βᵃ/(β+Λ)^(a+n).
func (p *posterior) observeCounts(e *evidence) {
	counts, top := p.counts.Data, math.Inf(-1)
	p.gammas.Logs(counts, p.countConstants(e.Count), e.Count, &e.Expected, &e.Others)
	for i := 0; i < len(counts); i += fates {
		if counts[i] > top {
			top = counts[i]
		}
	}
	p.logScale = top
	vec.ExpAbove(counts, counts, -top, leastExponent)
}

// likelihoods returns the evidence's likelihood under each basis and hazard, up to a common factor.
// There may be no more hazards than fates. The result is valid until the posterior's next use.
func (p *posterior) likelihoods(e *evidence) []float64 {
	p.observe(e)
	var byFate [fates * vec.Lanes]float64
	for h := range p.Hazards {
		for fate, chance := range fatesOf(p.stays, h) {
			byFate[fate*vec.Lanes+h] = chance
		}
	}
	vec.MixRows(p.mixed, len(p.Hazards), p.counts, byFate[:])
	return p.mixed[:len(p.Bases)*len(p.Hazards)]
}

// silence returns the log-likelihood of a customer's silence under each fate, relative to the first.
func (p *posterior) silence(e evidence) (likelihoods [fates]float64) {
	e.Others = [fates]float64{}
	p.observeCounts(&e)
	vec.MixRows(likelihoods[:], fates, vec.View(1, len(p.Bases), p.basisWeights), p.counts.Data)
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
func (p *posterior) weigh(e *evidence) (b belief) {
	p.observe(e)
	var moments [3 * fates]float64
	vec.MixRows(p.mixed, fates, vec.View(len(p.Bases), len(p.Hazards), p.Weights), p.stays.Data)
	p.gammas.Moments(&moments, p.counts.Data, p.mixed, e.Count, &e.Expected)
	total, mean, square := 0.0, 0.0, 0.0
	for _, chance := range moments[:fates] {
		total += chance
	}
	p.total, p.count, p.expected = total, e.Count, e.Expected[staying]
	scale := 1 / total
	for fate, expected := range &e.Expected {
		b.rates[fate] = moments[fates+fate] * scale
		mean += b.rates[fate] * expected
		square += moments[2*fates+fate] * scale * expected * expected
	}
	if b.logLikelihood = p.logScale + math.Log(p.total); mean > 0 {
		b.doubt = square/(mean*mean) - 1
	}
	return b
}

// activeRate returns the mean own rate of a customer who is still active.
func (p *posterior) activeRate(e evidence) float64 {
	for fate := range staying {
		e.Expected[fate] = e.Expected[staying] // so that the likelihoods are scaled to that fate
	}
	p.observe(&e)
	vec.MixRows(p.mixed, fates, vec.View(len(p.Bases), len(p.Hazards), p.Weights), p.stays.Data)
	var moments [3 * fates]float64
	p.gammas.Moments(&moments, p.counts.Data, p.mixed, e.Count, &e.Expected)
	return moments[fates+staying] / moments[staying]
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
		stay := p.stays.Data[h*fates+staying] / p.total
		for b, basis := range p.Bases {
			if chance := p.Weights[b*len(p.Hazards)+h] * p.counts.Data[b*fates+staying] * stay; chance > 0 {
				prospects = append(prospects, prospect{chance, rateBasis{basis.Shape + p.count, basis.Decay + p.expected}, hazard})
			}
		}
	}
	return prospects
}
