package roads

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/habitcast/habitcast/internal/vec"
)

// The parameters of a tripModel, by their places.
const (
	traits      = 6
	shareKinds  = 4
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
// The width comes from a variance with four parts: each link's own, what nearby links share, what all
// of a trip's links share in proportion to their spreads, and a factor on the whole trip.
type tripModel struct {
	Parameters []float64
	// Low and High bound the traits, so that unusual routes are not extrapolated to.
	Low, High [traits]float64
	// Shapes are for trips of rising size.
	Shapes []shape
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

const sizeTrait = 1

func caseOf(s routeSums) tripCase {
	const usualSeconds, usualPerLink = 600, 10
	mean := max(s.mean, 1e-9)
	square, size := mean*mean, math.Log(mean/usualSeconds)
	return tripCase{
		start: s.start, logMean: math.Log(mean),
		traits: [...]float64{
			1, size, size * size / 2, 3 * math.Log(max(s.typical/mean, 1e-3)),
			math.Log(max(s.free/mean, 1e-3)), math.Log(mean / float64(max(s.links, 1)) / usualPerLink),
		},
		parts: [...]float64{s.ownSquares / square, s.nearSquares / square, s.spread * s.spread / square, 1},
	}
}

// priorTripModel is where a fit starts, and the weight of the penalty on each parameter's leaving it.
func priorTripModel() (start, penalties []float64) {
	start, penalties = make([]float64, parameters), make([]float64, parameters)
	for i, share := range [shareKinds]float64{0.6, 0.2, 0.05, 0.005} {
		start[sharesAt+i] = math.Log(share)
	}
	// Each deviation holds from its place on.
	for _, prior := range []struct {
		from      int
		deviation float64
	}{{traitsAt, 0.05}, {sharesAt, 1}, {widthAt, 0.15}, {hourShiftAt, 0.02}, {slotWidthAt, 0.08}} {
		for i := prior.from; i < parameters; i++ {
			penalties[i] = 1 / (prior.deviation * prior.deviation)
		}
	}
	return start, penalties
}

// locate returns the centre and width of a case's log seconds, and the parts of its variance.
func locate(p []float64, c *tripCase) (centre, width float64, parts [shareKinds]float64) {
	before, after, share := c.start.hours()
	centre = c.logMean + vec.Dot(p[traitsAt:][:traits], c.traits[:]) + lerp(p[hourShiftAt+before], p[hourShiftAt+after], share)
	for i, part := range c.parts {
		parts[i] = math.Exp(p[sharesAt+i]) * part
	}
	stretch := vec.Dot(p[widthAt:][:traits], c.traits[:]) + lerp(p[slotWidthAt+int(slotOfHour[before])], p[slotWidthAt+int(slotOfHour[after])], share)
	return centre, math.Sqrt(math.Log1p(vec.Sum(parts[:]))) * math.Exp(stretch), parts
}

// addLoss adds the gradient of a case's loss under Student's t, which a trip with a long stop cannot rule.
func (c *tripCase) addLoss(gradient, p []float64) (loss float64) {
	const freedom = 5
	centre, width, parts := locate(p, c)
	score := (c.logSeconds - centre) / width
	pull := (freedom + 1) * score / (freedom + score*score)
	byCentre, byLogWidth, variance := -pull/width, 1-pull*score, vec.Sum(parts[:])
	vec.Axpy(gradient[traitsAt:][:traits], byCentre, c.traits[:])
	vec.Axpy(gradient[widthAt:][:traits], byLogWidth, c.traits[:])
	vec.Axpy(gradient[sharesAt:][:shareKinds], byLogWidth/(2*(1+variance)*math.Log1p(variance)), parts[:])
	before, after, share := c.start.hours()
	gradient[hourShiftAt+before] += byCentre * (1 - share)
	gradient[hourShiftAt+after] += byCentre * share
	gradient[slotWidthAt+int(slotOfHour[before])] += byLogWidth * (1 - share)
	gradient[slotWidthAt+int(slotOfHour[after])] += byLogWidth * share
	return math.Log(width) + (freedom+1)/2*math.Log1p(score*score/freedom)
}

// fitTripModel takes trips whose links' times were predicted without them.
func fitTripModel(ctx context.Context, cases []tripCase) (*tripModel, Convergence, error) {
	start, penalties := priorTripModel()
	m := &tripModel{}
	m.bound(cases)
	fitted, ending, err := minimise(ctx, start, len(cases), 200, func(gradient, p []float64) (loss float64, _ error) {
		for i := range p {
			gradient[i] = penalties[i] * (p[i] - start[i])
			loss += gradient[i] * (p[i] - start[i]) / 2
		}
		for i := range cases {
			loss += cases[i].addLoss(gradient, p)
		}
		return loss, nil
	})
	m.Parameters = fitted
	m.findShapes(cases)
	return m, ending, err
}

func (m *tripModel) bound(cases []tripCase) {
	const tail = 0.002
	values := make([]float64, len(cases))
	for trait := 0; trait < traits && len(cases) > 0; trait++ {
		for i := range cases {
			values[i] = cases[i].traits[trait]
		}
		slices.Sort(values)
		m.Low[trait], m.High[trait] = stat.Quantile(tail, stat.Empirical, values, nil), stat.Quantile(1-tail, stat.Empirical, values, nil)
	}
	for i := range cases {
		m.clamp(&cases[i])
	}
}

func (m *tripModel) clamp(c *tripCase) {
	for trait, value := range c.traits {
		c.traits[trait] = min(max(value, m.Low[trait]), m.High[trait])
	}
}

// findShapes takes the quantiles of the standardised errors, in up to five groups of trips by size.
func (m *tripModel) findShapes(cases []tripCase) {
	const leastInGroup = 600
	slices.SortStableFunc(cases, func(a, b tripCase) int { return cmp.Compare(a.logMean, b.logMean) })
	groups := min(max(len(cases)/leastInGroup, 1), 5)
	for group := range groups {
		members := cases[group*len(cases)/groups : (group+1)*len(cases)/groups]
		scores, size := make([]float64, len(members)), 0.0
		for i := range members {
			centre, width, _ := locate(m.Parameters, &members[i])
			scores[i], size = (members[i].logSeconds-centre)/width, size+members[i].traits[sizeTrait]/float64(len(members))
		}
		m.Shapes = append(m.Shapes, shapeOf(scores, size))
	}
}

func (m *tripModel) valid() bool { return len(m.Parameters) == parameters && len(m.Shapes) > 0 }

func (m *tripModel) arrival(sums routeSums) Arrival {
	c := caseOf(sums)
	m.clamp(&c)
	centre, width, _ := locate(m.Parameters, &c)
	below, above, size := &m.Shapes[0], &m.Shapes[0], c.traits[sizeTrait]
	for i := 1; i < len(m.Shapes) && above.Size < size; i++ {
		below, above = above, &m.Shapes[i]
	}
	share := 0.0
	if above.Size > below.Size {
		share = min((size-below.Size)/(above.Size-below.Size), 1)
	}
	a := Arrival{dwell: sums.dwell}
	for k := range a.logSeconds {
		a.logSeconds[k] = centre + width*lerp(below.Scores[k], above.Scores[k], share)
	}
	return a
}
