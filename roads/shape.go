package roads

import (
	"context"
	"math"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/habitcast/habitcast/internal/vec"
)

// Quantiles of trips are kept at knots that are evenly spaced normal scores.
const (
	knots      = 29
	knotStep   = 0.25
	middleKnot = knots / 2
	firstKnot  = -knotStep * middleKnot
)

func knotScore(k int) float64 { return firstKnot + knotStep*float64(k) }

// A shape gives the quantiles of a trip's standardised error. The median is linear in the trip's
// features, and so is the logarithm of each gap between knots, with coefficients that change along
// the distribution. So a route that jams can have a narrow core and a long tail, and quantiles never cross.
type shape []float64

const (
	features = 4
	bends    = len(bendScores) - 2
	// A shape holds the median and its slopes, the logarithms of the gaps, and their bends.
	gapsAt          = 1 + features
	bendsAt         = gapsAt + knots - 1
	shapeParameters = bendsAt + bends*features
)

// shapeCase is the features of a trip, and its standardised error.
type shapeCase struct {
	features [features]float64
	score    float64
}

// bendScores are the normal scores at which a bend starts, peaks and ends. Far out, trips are too few for any.
var bendScores = [...]float64{-3.5, -1.5, 0, 0.9, 1.6, 2.3, 3.5}

// bendWeights has a row for each bend, with its weight at each gap.
var bendWeights = sync.OnceValue(func() vec.Matrix {
	weights := vec.NewMatrix(bends, knots-1)
	for bend := range bends {
		start, peak, end := bendScores[bend], bendScores[bend+1], bendScores[bend+2]
		for gap := range knots - 1 {
			score := knotScore(gap) + knotStep/2
			weights.Row(bend)[gap] = max(min((score-start)/(peak-start), (end-score)/(end-peak)), 0)
		}
	}
	return weights
})

func (s shape) quantiles(given *[features]float64, scores *[knots]float64, gaps *[knots - 1]float64) {
	copy(gaps[:], s[gapsAt:])
	var bent [bends]float64
	for i, slope := range s[bendsAt:shapeParameters] {
		bent[i/features] += slope * given[i%features]
	}
	vec.AddMatTVec(gaps[:], bendWeights(), bent[:])
	vec.Exp(gaps[:], gaps[:])
	scores[middleKnot] = s[0] + vec.Dot(s[1:gapsAt], given[:])
	for away := 1; away <= middleKnot; away++ {
		scores[middleKnot+away] = scores[middleKnot+away-1] + gaps[middleKnot+away-1]
		scores[middleKnot-away] = scores[middleKnot-away+1] - gaps[middleKnot-away]
	}
}

// fitShape is a quantile regression at all knots at once. It starts from Student's t, and stays near
// that where trips are few.
func fitShape(ctx context.Context, cases []shapeCase) (shape, error) {
	const featureDeviation, gapDeviation = 0.2, 0.3
	prior := distuv.StudentsT{Sigma: 1, Nu: 8}
	start, deviations := make(shape, shapeParameters), make([]float64, shapeParameters)
	vec.Shift(deviations, deviations, featureDeviation)
	var loss quantileLoss
	for k := range knots {
		// This weight gives each knot about the same say, and all together that of one observation.
		loss.chances[k], loss.weights[k] = normalCDF(knotScore(k)), 0.15/max(distuv.UnitNormal.Prob(knotScore(k)), 0.05)
		if k > 0 {
			start[gapsAt+k-1], deviations[gapsAt+k-1] = math.Log(prior.Quantile(loss.chances[k])-prior.Quantile(loss.chances[k-1])), gapDeviation
		}
	}
	fitted, _, err := minimise(ctx, start, deviations, len(cases), 60, func(gradient, at []float64, from, to int) (total float64) {
		loss := loss
		for i := from; i < to; i++ {
			total += loss.add(gradient, at, &cases[i])
		}
		return total
	})
	// Errors on new trips are larger than on those that were fitted, by about parameters over trips.
	const effectiveParameters = 25
	vec.Shift(fitted[gapsAt:bendsAt], fitted[gapsAt:bendsAt], math.Log1p(effectiveParameters/float64(len(cases)+effectiveParameters)))
	return fitted, err
}

// quantileLoss is the pinball loss, with its corner rounded so that it has a gradient.
type quantileLoss struct {
	chances, weights, scores, slopes [knots]float64
	gaps                             [knots - 1]float64
	byBend                           [bends]float64
}

func (q *quantileLoss) add(gradient []float64, s shape, c *shapeCase) (loss float64) {
	const rounding = 0.02
	s.quantiles(&c.features, &q.scores, &q.gaps)
	for k, quantile := range q.scores {
		late := c.score - quantile
		size := math.Sqrt(late*late + rounding*rounding)
		loss, q.slopes[k] = loss+q.weights[k]*((q.chances[k]-0.5)*late+size/2), q.weights[k]*(0.5-q.chances[k]-late/size/2)
	}
	// A gap moves all the knots beyond it.
	above, below := 0.0, 0.0
	for away := middleKnot; away > 0; away-- {
		above, below = above+q.slopes[middleKnot+away], below+q.slopes[middleKnot-away]
		q.gaps[middleKnot+away-1] *= above
		q.gaps[middleKnot-away] *= -below
	}
	byMedian := above + below + q.slopes[middleKnot]
	gradient[0] += byMedian
	vec.Axpy(gradient[1:gapsAt], byMedian, c.features[:])
	vec.Axpy(gradient[gapsAt:bendsAt], 1, q.gaps[:])
	vec.MatVec(q.byBend[:], bendWeights(), q.gaps[:])
	for i := range bends * features {
		gradient[bendsAt+i] += q.byBend[i/features] * c.features[i%features]
	}
	return loss
}
