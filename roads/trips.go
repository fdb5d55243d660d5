package roads

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// The parameters of a tripModel, by their places.
const (
	traits      = 8
	shareKinds  = 5
	traitsAt    = 0
	sharesAt    = traitsAt + traits
	widthAt     = sharesAt + shareKinds
	hourShiftAt = widthAt + traits
	slotWidthAt = hourShiftAt + hoursPerWeek
	parameters  = slotWidthAt + slots
)

// tripModel turns the sums along a route into the distribution of its time:
//
//	log seconds = log Σ means + shift(traits, hour) + width × shape(a standard normal)
//
// The width comes from a variance with five parts: each link's own, what nearby links share, what all
// of a trip's links share by their spreads and by their echoes, and a factor on the whole trip.
type tripModel struct {
	Parameters []float64
	// Low and High bound the traits, so that unusual routes are not extrapolated to.
	Low, High [traits]float64
	Shape     shape
	// Usual holds the medians of the features, and Least and Most their bounds.
	Usual, Least, Most [features]float64
}

// tripCase is a route as the model sees it.
type tripCase struct {
	start   weekTime
	logMean float64
	traits  [traits]float64
	// parts are those of the variance, over the squared mean.
	parts [shareKinds]float64
	// logSeconds is the outcome, if there is one.
	logSeconds float64
}

// The places of some traits, and of the parts that spreads and echoes give.
const sizeTrait, freeTrait, spreadPart, echoPart = 1, 4, 2, 3

// features returns what a shape depends on.
func (c *tripCase) features(width float64) [features]float64 {
	return [...]float64{c.traits[sizeTrait], c.traits[freeTrait], 2 * math.Log(width), 8 * math.Sqrt(c.parts[echoPart])}
}

func caseOf(s routeSums) tripCase {
	const usualSeconds, usualPerLink = 600, 10
	mean := max(s.mean, 1e-9)
	square, size := mean*mean, math.Log(mean/usualSeconds)
	return tripCase{
		start: s.start, logMean: math.Log(mean),
		traits: [...]float64{
			1, size, size * size / 2, 3 * math.Log(max(s.typical/mean, 1e-3)),
			math.Log(max(s.free/mean, 1e-3)), math.Log(mean / float64(max(s.links, 1)) / usualPerLink),
			100 * s.turning / (mean + 60), min(100/mean, 2),
		},
		parts: [...]float64{s.ownSquares / square, s.nearSquares / square, s.spread * s.spread / square, s.shared * s.shared / square, 1},
	}
}

// priorTripModel is where a fit starts, and how far each parameter is expected to move.
func priorTripModel() (start, deviations []float64) {
	start, deviations = make([]float64, parameters), make([]float64, parameters)
	for i, share := range [shareKinds]float64{0.6, 0.2, 0.03, 0.3, 0.005} {
		start[sharesAt+i] = math.Log(share)
	}
	// Each deviation holds from its place on.
	for _, prior := range []struct {
		from      int
		deviation float64
	}{{traitsAt, 0.05}, {sharesAt, 1}, {widthAt, 0.15}, {hourShiftAt, 0.02}, {slotWidthAt, 0.08}} {
		for i := prior.from; i < parameters; i++ {
			deviations[i] = prior.deviation
		}
	}
	return start, deviations
}

// tripWeights holds the parameters, with the variance's shares worked out once for many cases.
type tripWeights struct {
	parameters []float64
	shares     [shareKinds]float64
}

func tripWeightsOf(parameters []float64) tripWeights {
	w := tripWeights{parameters: parameters}
	vec.Exp(w.shares[:], parameters[sharesAt:][:shareKinds])
	return w
}

// locate returns the centre and width of a case's log seconds, and the slope of the logarithm of
// that width by each share's parameter.
func (w *tripWeights) locate(c *tripCase) (centre, width float64, slopes [shareKinds]float64) {
	p, variance := w.parameters, 0.0
	before, after, share := c.start.hours()
	centre = c.logMean + lerp(p[hourShiftAt+before], p[hourShiftAt+after], share)
	stretch := lerp(p[slotWidthAt+int(slotOfHour[before])], p[slotWidthAt+int(slotOfHour[after])], share)
	for i, trait := range &c.traits {
		centre, stretch = centre+p[traitsAt+i]*trait, stretch+p[widthAt+i]*trait
	}
	for i, part := range &c.parts {
		slopes[i] = w.shares[i] * part
		variance += slopes[i]
	}
	logVariance := math.Log1p(variance)
	for i := range slopes {
		slopes[i] /= 2 * (1 + variance) * logVariance
	}
	return centre, math.Sqrt(logVariance) * math.Exp(stretch), slopes
}

// addLoss adds the gradient of a case's loss under Student's t, which a trip with a long stop cannot rule.
func (c *tripCase) addLoss(gradient []float64, w *tripWeights) (loss float64) {
	const freedom = 5
	centre, width, slopes := w.locate(c)
	score := (c.logSeconds - centre) / width
	pull := (freedom + 1) * score / (freedom + score*score)
	byCentre, byLogWidth := -pull/width, 1-pull*score
	for i, trait := range &c.traits {
		gradient[traitsAt+i] += byCentre * trait
		gradient[widthAt+i] += byLogWidth * trait
	}
	for i, slope := range slopes {
		gradient[sharesAt+i] += byLogWidth * slope
	}
	before, after, share := c.start.hours()
	gradient[hourShiftAt+before] += byCentre * (1 - share)
	gradient[hourShiftAt+after] += byCentre * share
	gradient[slotWidthAt+int(slotOfHour[before])] += byLogWidth * (1 - share)
	gradient[slotWidthAt+int(slotOfHour[after])] += byLogWidth * share
	tail := 1 + score*score/freedom
	return math.Log(width * tail * tail * tail) // The power is (freedom + 1) / 2.
}

// fitTripModel takes trips whose links' times were predicted without them.
func fitTripModel(ctx context.Context, cases []tripCase) (*tripModel, Convergence, error) {
	start, deviations := priorTripModel()
	m := &tripModel{}
	m.bound(cases)
	fitted, ending, err := minimise(ctx, start, deviations, len(cases), 150, func(gradient, p []float64, from, to int) (loss float64) {
		weights := tripWeightsOf(p)
		for i := from; i < to; i++ {
			loss += cases[i].addLoss(gradient, &weights)
		}
		return loss
	})
	if err != nil {
		return nil, ending, err
	}
	m.Parameters = fitted
	m.Shape, err = fitShape(ctx, m.standardise(cases))
	return m, ending, err
}

func (m *tripModel) bound(cases []tripCase) {
	for trait := range traits {
		m.Low[trait], m.High[trait], _ = rangeOf(len(cases), func(i int) float64 { return cases[i].traits[trait] })
	}
	for i := range cases {
		clamp(cases[i].traits[:], m.Low[:], m.High[:])
	}
}

// rangeOf returns the bounds of all but the most extreme of some values, and their median.
func rangeOf(count int, value func(int) float64) (low, high, median float64) {
	values := make([]float64, max(count, 1))
	for i := range count {
		values[i] = value(i)
	}
	slices.Sort(values)
	return values[count/1000], values[len(values)-1-count/1000], values[count/2]
}

func clamp(values, low, high []float64) {
	for i, value := range values {
		values[i] = min(max(value, low[i]), high[i])
	}
}

// standardise returns the cases' errors and features, and notes the features' ranges.
func (m *tripModel) standardise(cases []tripCase) []shapeCase {
	standard, weights := make([]shapeCase, len(cases)), tripWeightsOf(m.Parameters)
	for i := range cases {
		centre, width, _ := weights.locate(&cases[i])
		standard[i] = shapeCase{cases[i].features(width), (cases[i].logSeconds - centre) / width}
	}
	for feature := range features {
		m.Least[feature], m.Most[feature], m.Usual[feature] = rangeOf(len(cases), func(i int) float64 { return standard[i].features[feature] })
	}
	for i := range standard {
		m.centre(&standard[i].features)
	}
	return standard
}

func (m *tripModel) centre(given *[features]float64) {
	clamp(given[:], m.Least[:], m.Most[:])
	vec.Axpy(given[:], -1, m.Usual[:])
}

func (m *tripModel) valid() bool {
	return len(m.Parameters) == parameters && len(m.Shape) == shapeParameters
}

func (m *tripModel) arrival(sums routeSums) Arrival {
	const widestLog = 22 // keeps a model of a few absurd trips finite
	c := caseOf(sums)
	clamp(c.traits[:], m.Low[:], m.High[:])
	weights := tripWeightsOf(m.Parameters)
	centre, width, _ := weights.locate(&c)
	given, a := c.features(width), Arrival{dwell: sums.dwell}
	m.centre(&given)
	m.Shape.quantiles(&given, &a.logSeconds, &[knots - 1]float64{})
	for k, score := range a.logSeconds {
		a.logSeconds[k] = min(max(centre+width*score, -widestLog), widestLog)
	}
	// However links depend on each other, the total's deviation is at most the sum of theirs. Cantelli's
	// inequality then bounds the quantiles of routes that the regression has to extrapolate to.
	const leastSpread = 0.5
	level, spread := max(c.logMean, a.logSeconds[middleKnot]), max(math.Sqrt(c.parts[spreadPart]), leastSpread)
	for k := middleKnot + 1; k < knots; k++ {
		chance := normalCDF(knotScore(k))
		a.logSeconds[k] = min(a.logSeconds[k], level+math.Log1p(spread*math.Sqrt(chance/(1-chance))))
	}
	return a
}
