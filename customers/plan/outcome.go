package plan

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/habitcast/habitcast/internal/vec"
)

// Estimate is a value with its 90% interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

func estimateOf(value, deviation, freedom float64) Estimate {
	reach := deviation * distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(0.95)
	return Estimate{value, value - reach, value + reach}
}

// Outcome is what a policy earns in simulation.
type Outcome struct {
	Name    string  `json:"name"`
	Revenue float64 `json:"revenue"`
	Spend   float64 `json:"spend"`
	// Profit is margin × revenue − spend, discounted.
	Profit float64 `json:"profit"`
	// Gain is the profit beyond that of no contact, and OverPractice beyond that of current practice.
	// Their intervals hold the uncertainty of the effects, and the noise of the simulation.
	Gain         Estimate `json:"gain"`
	OverPractice Estimate `json:"over_practice"`
	// Revenues holds the revenue of each period.
	Revenues []float64 `json:"revenues,omitempty"`
}

// The names of the outcomes that every plan is set beside.
const (
	NoContact       = "no contact"
	CurrentPractice = "current practice"
)

// baselines are the runs that others are measured against.
type baselines struct{ none, practice []*run }

func (b baselines) outcome(name string, runs []*run) Outcome {
	o := Outcome{Name: name, Gain: difference(runs, b.none), OverPractice: difference(runs, b.practice), Revenues: make([]float64, len(runs[0].revenue))}
	share := 1 / float64(len(runs))
	for _, r := range runs {
		vec.Axpy(o.Revenues, share, r.revenue)
		o.Spend, o.Profit = o.Spend+share*vec.Sum(r.spend), o.Profit+share*r.profit
	}
	o.Revenue = vec.Sum(o.Revenues)
	return o
}

func (b baselines) outcomes() []Outcome {
	return []Outcome{b.outcome(CurrentPractice, b.practice), b.outcome(NoContact, b.none)}
}

// difference sets two policies against each other world by world. The real world is one more such
// draw, so the interval is the spread of the differences, not the error of their mean. The worlds
// come in mirrored pairs, which leaves half of them free.
func difference(runs, others []*run) Estimate {
	differences := make([]float64, len(runs))
	for i, r := range runs {
		differences[i] = r.profit - others[i].profit
	}
	mean, variance := stat.PopMeanVariance(differences, nil)
	return estimateOf(mean, math.Sqrt(max(variance, 0)), float64(len(runs)/2))
}
