package roads

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/habitcast/habitcast/roads/network"
)

// Measure is what a route is to be best by.
type Measure string

// The measures. The search is exact for those that add up over links: Mean, IteratedTail and
// Entropic. For these the clock advances by each link's value. The others are measures of the whole
// trip's [Arrival], and take the best of the routes that several searches find.
const (
	// Mean is the sum of the links' mean times.
	Mean Measure = "mean"
	// Quantile is the time that suffices with the chance Level, by default 0.95.
	Quantile Measure = "quantile"
	// Tail is the mean time beyond that quantile (the conditional tail expectation).
	Tail Measure = "tail"
	// IteratedTail takes the tail expectation link by link, as Hardy and Wirch (2004) iterate it. Its
	// Level is 0.8 by default.
	IteratedTail Measure = "iterated-tail"
	// Entropic is log E exp(γ × time) / γ, with independent links. Level is γ per minute, by default 1.
	// It would be infinite, so each link's time is capped at its quantile 0.999.
	Entropic Measure = "entropic"
	// OnTime is the chance of meeting the deadline.
	OnTime Measure = "on-time"
)

// Risk is a measure with its level. The zero value of either is its default.
type Risk struct {
	Measure Measure
	Level   float64
}

// ParseRisk reads a measure with an optional level, such as "mean", "tail:0.9", or "p95" for "quantile:0.95".
func ParseRisk(text string) (Risk, error) {
	name, level, hasLevel := strings.Cut(strings.ToLower(text), ":")
	risk := Risk{Measure: Measure(name)}
	if percent, err := strconv.ParseFloat(strings.TrimPrefix(name, "p"), 64); err == nil && name[0] == 'p' && !hasLevel {
		return Risk{Quantile, percent / 100}, checkChances(percent / 100)
	}
	if hasLevel {
		var err error
		if risk.Level, err = strconv.ParseFloat(level, 64); err != nil || risk.Level == 0 {
			return risk, fmt.Errorf("%q is not a level; write the risk like quantile:0.95", level)
		}
	}
	return risk, risk.check()
}

// String returns the form that [ParseRisk] reads.
func (r Risk) String() string {
	if r.Level == 0 {
		return string(r.Measure)
	}
	return fmt.Sprintf("%s:%v", r.Measure, r.Level)
}

func (r Risk) check() error {
	const mostAversion = 1000
	err := checkChoice("risk measure", r.Measure, Mean, Quantile, Tail, IteratedTail, Entropic, OnTime)
	switch {
	case err != nil || r.Level == 0:
		return err
	case r.Measure == Mean || r.Measure == OnTime || r.Measure == "":
		return fmt.Errorf("the measure %q has no level", cmp.Or(r.Measure, Mean))
	case r.Measure != Entropic:
		return checkChances(r.Level)
	case !(r.Level > 0 && r.Level <= mostAversion):
		return fmt.Errorf("the aversion %v is not above 0 and up to %d per minute", r.Level, mostAversion)
	}
	return nil
}

func (r Risk) withDefaultLevel() Risk {
	defaults := map[Measure]float64{Quantile: DefaultChance, Tail: DefaultChance, IteratedTail: 0.8, Entropic: 1}
	return Risk{r.Measure, cmp.Or(r.Level, defaults[r.Measure])}
}

func (r Risk) addsUp() bool {
	return r.Measure == Mean || r.Measure == IteratedTail || r.Measure == Entropic
}

// premium returns the seconds by which IteratedTail or Entropic exceeds the mean.
func (r Risk) premium(d Distribution) float64 {
	if r.Measure == IteratedTail {
		return max(d.TailMean(r.Level)-d.Mean(), 0)
	}
	aversion, cells := r.Level/60, entropicCells()
	var quantiles [len(cells.chances)]float64
	d.quantiles(quantiles[:], cells.chances[:]...)
	highest, mean, below := quantiles[len(quantiles)-1], 0.0, 0.0
	for i, seconds := range quantiles {
		mean, below = mean+cells.masses[i]*seconds, below+cells.masses[i]*math.Expm1(aversion*(seconds-highest))
	}
	return max(highest+math.Log1p(below)/aversion-mean, 0)
}

type quantileCells struct{ chances, masses [13]float64 }

// entropicCells are quantiles at even normal scores from 0.001 to 0.999, with the mass nearest each.
var entropicCells = sync.OnceValue(func() *quantileCells {
	cells, edge := &quantileCells{}, normalQuantile(0.999)
	last := len(cells.chances) - 1
	step, below := 2*edge/float64(last), 0.0
	for i := range cells.chances {
		score := step*float64(i) - edge
		above := normalCDF(score + step/2)
		if i == last {
			above = 1
		}
		cells.chances[i], cells.masses[i], below = normalCDF(score), above-below, above
	}
	return cells
})

// premiums remembers a risk's premium for each link and slot that a search has needed. Two searches
// that need the same one store the same value.
type premiums struct {
	risk Risk
	// A value is the bits of the negated premium, so that 0 means unknown.
	bySlot [slots]func() []atomic.Uint32
}

// premiumCache holds the premiums of the last few risks.
type premiumCache struct {
	mutex  sync.Mutex
	recent []*premiums
}

func (c *premiumCache) of(risk Risk, links int) *premiums {
	const most = 4
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if i := slices.IndexFunc(c.recent, func(p *premiums) bool { return p.risk == risk }); i >= 0 {
		return c.recent[i]
	}
	p := &premiums{risk: risk}
	for slot := range p.bySlot {
		p.bySlot[slot] = sync.OnceValue(func() []atomic.Uint32 { return make([]atomic.Uint32, links) })
	}
	c.recent = append([]*premiums{p}, c.recent[:min(len(c.recent), most-1)]...)
	return p
}

// at returns the premium of a whole link, interpolated between two slots.
func (p *premiums) at(m *Model, link network.Link, when weekTime) float64 {
	before, after, share := when.between()
	cells := [2]*atomic.Uint32{&p.bySlot[before]()[link], &p.bySlot[after]()[link]}
	if cells[0].Load() == 0 || cells[1].Load() == 0 {
		r := m.readers.Get().(reader)
		r.load(link)
		for i, slot := range [2]int{before, after} {
			if cells[i].Load() == 0 {
				cells[i].Store(math.Float32bits(-float32(p.risk.premium(r.at(middleOf(slot), m.net.Length(link))))))
			}
		}
		m.readers.Put(r)
	}
	return -lerp(float64(math.Float32frombits(cells[0].Load())), float64(math.Float32frombits(cells[1].Load())), share)
}
