package customers

import (
	"math"
	"math/rand/v2"
)

// amountModel describes the amounts of one response, as multiples of its typical amount. Most have
// the typical sign, and are log-normal about a score of the state plus the customer's own level.
// The rest are zero or of the opposite sign, as refunds among sales are.
type amountModel struct {
	Weights   []float64
	Intercept float64
	Spread    float64     // the standard deviation of log amounts
	Levels    levelBelief // of the population; empty if customers are alike
	// ZeroShare and OppositeShare are shares of all amounts.
	ZeroShare, OppositeShare float64
	// OppositeMean and OppositeSpread are the mean of opposite amounts, without sign, and the deviation of their logs.
	OppositeMean, OppositeSpread float64
	Fit                          Convergence
}

func (a *amountModel) draw(random *rand.Rand, score float64) float64 {
	normal := random.NormFloat64()
	if a.ZeroShare+a.OppositeShare > 0 {
		switch uniform := random.Float64(); {
		case uniform < a.ZeroShare:
			return 0
		case uniform < a.ZeroShare+a.OppositeShare:
			return -a.OppositeMean * math.Exp(a.OppositeSpread*(normal-a.OppositeSpread/2))
		}
	}
	return math.Exp(score + a.Spread*normal)
}

// mean returns the mean amount, given the mean of exp(score).
func (a *amountModel) mean(boost float64) float64 {
	return (1-a.ZeroShare-a.OppositeShare)*boost*math.Exp(a.Spread*a.Spread/2) - a.OppositeShare*a.OppositeMean
}

// levelBelief is a distribution of a customer's own level of log amounts: normal curves of one
// width at fixed places. Without any places, the level is zero.
type levelBelief struct {
	Places []levelPlace
	Width  float64
}

type levelPlace struct{ Weight, Level float64 }

// residuals are a customer's log amounts less their scores.
type residuals struct{ Count, Sum float64 }

// logLikelihood returns the log density of the mean residual, but for a constant, if the level is from one place.
func (l levelBelief) logLikelihood(place int, r residuals, spread float64) float64 {
	gap := r.Sum/r.Count - l.Places[place].Level
	return -gap * gap / (2 * (l.Width*l.Width + spread*spread/r.Count))
}

// given returns the belief about a customer with these residuals.
func (l levelBelief) given(r residuals, spread float64) levelBelief {
	if r.Count == 0 || len(l.Places) == 0 {
		return l
	}
	trust := l.Width * l.Width / (l.Width*l.Width + spread*spread/r.Count)
	updated, top, total := levelBelief{make([]levelPlace, len(l.Places)), l.Width * math.Sqrt(1-trust)}, math.Inf(-1), 0.0
	for i := range l.Places {
		top = max(top, l.logLikelihood(i, r, spread))
	}
	for i, place := range l.Places {
		weight := place.Weight * math.Exp(l.logLikelihood(i, r, spread)-top)
		updated.Places[i], total = levelPlace{weight, place.Level + trust*(r.Sum/r.Count-place.Level)}, total+weight
	}
	for i := range updated.Places {
		updated.Places[i].Weight /= total
	}
	return updated
}

func (l levelBelief) draw(random *rand.Rand) float64 {
	if len(l.Places) == 0 {
		return 0
	}
	place, _ := pick(l.Places, random.Float64(), func(p levelPlace) float64 { return p.Weight })
	return place.Level + l.Width*random.NormFloat64()
}

// meanFactor returns the mean of exp(level).
func (l levelBelief) meanFactor() float64 {
	if len(l.Places) == 0 {
		return 1
	}
	mean := 0.0
	for _, place := range l.Places {
		mean += place.Weight * math.Exp(place.Level+l.Width*l.Width/2)
	}
	return mean
}
