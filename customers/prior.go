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
	fates   = vec.Lanes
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
