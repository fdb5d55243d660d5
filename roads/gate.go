package roads

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// The cues from which the gate sets the experts' shares. The first ones are the logarithms of one
// plus the total of each source but the class.
const (
	constantCue = ownClass + iota
	lengthCue
	partialCue
	ownPaceCue
	ownSpreadCue
	nearPaceCue
	nearSpreadCue
	disagreementCue
	cues
)

func (r *pooledReader) setLinkCues() {
	ownPace, ownSpread := describe(&r.own)
	nearPace, nearSpread := describe(&r.near)
	r.cues[constantCue], r.cues[disagreementCue] = 1, 0
	r.cues[ownPaceCue], r.cues[ownSpreadCue], r.cues[nearPaceCue], r.cues[nearSpreadCue] = ownPace, ownSpread, nearPace, nearSpread
	if r.own.used != 0 && r.near.used != 0 {
		r.cues[disagreementCue] = math.Abs(ownPace - nearPace)
	}
}

// describe returns the mean and deviation of a profile's bins, on a scale from −2 to 2.
func describe(p *profile) (mean, deviation float64) {
	if p.used == 0 {
		return 0, 0
	}
	total, squares := vec.Sum(p.allDay[:]), 0.0
	for bin, count := range p.allDay {
		place := 4*float64(bin)/bins - 2
		mean, squares = mean+place*count/total, squares+place*place*count/total
	}
	return mean, math.Sqrt(max(squares-mean*mean, 0))
}

func (r *pooledReader) setSlotCues(class int) {
	vec.Shift(r.cues[:ownClass], r.totals[:ownClass], 1)
	vec.Log(r.cues[:ownClass], r.cues[:ownClass])
	r.setClassCues(class)
}

func (r *pooledReader) setClassCues(class int) {
	r.cues[lengthCue], r.cues[partialCue] = float64(class%lengthClasses-lengthClasses/2)/2, 0
	if class >= linkClasses {
		r.cues[partialCue] = 1
	}
}

// openGate turns the experts' scores into shares that sum to one, in proportion to
// exp(score) × total / (1 + total). So a source fades out as its samples do.
func openGate(scores []float64, totals *[sources]float64) {
	_, highest := vec.Bounds(scores)
	vec.Shift(scores, scores, -highest)
	vec.Exp(scores, scores)
	sum := 0.0
	for source, total := range totals {
		presence := total / (1 + total)
		for expert := source * widths; expert < (source+1)*widths; expert++ {
			scores[expert] *= presence
			sum += scores[expert]
		}
	}
	scale := 1 / sum
	for expert := range scores {
		scores[expert] *= scale
	}
}

// plainGate is Dirichlet shrinkage: a source counts by its samples, and the class as a few samples.
// The fit starts there, and stays near it when trips are few.
func plainGate() []float64 {
	worth := [sources]float64{ownHour: 0.5, ownPartOfDay: 0.5, ownAllDay: 0.5, nearHour: 0.3, nearAllDay: 0.3, farAllDay: 0.1, ownClass: 2}
	gate := make([]float64, experts*cues)
	for expert := range experts {
		source := expert / widths
		gate[expert*cues+constantCue] = math.Log(worth[source])
		if source != ownClass {
			gate[expert*cues+source] = 1
		}
	}
	return gate
}

// lesson is what the experts said of a validation sample. In double precision, a fit's lessons would
// take nearly the memory of a city's counts.
type lesson struct {
	cues      [cues]float32
	totals    [sources]float32
	densities [experts]float32
}

func convert[To, From float32 | float64](to []To, from []From) {
	for i, value := range from {
		to[i] = To(value)
	}
}

func (r *pooledReader) lesson(s sample) (l lesson) {
	const leastLogDensity = -70 // Its safetyShare is above zero in single precision.
	r.gather(s.when().slot(), r.classFor(float64(s.Metres)))
	convert(l.cues[:], r.cues[:])
	convert(l.totals[:], r.totals[:])
	x, densities := float64(s.LogPace), r.blend[:]
	for i := range densities {
		densities[i] = max(r.shared.bases[i].logDensity(x, 0), leastLogDensity)
	}
	vec.Exp(densities, densities)
	for expert := range experts {
		density := safetyShare * densities[components-1]
		if source := expert / widths; r.totals[source] > 0 {
			density += vec.Dot(r.histograms[source][:], densities[expert%widths*bins:][:bins]) / r.totals[source]
		}
		l.densities[expert] = float32(density)
	}
	return l
}

// fitGate maximises the log density of the lessons, less a penalty on leaving plainGate.
func fitGate(ctx context.Context, lessons []lesson) ([]float64, Convergence, error) {
	const deviation = 0.7
	return minimise(ctx, plainGate(), slices.Repeat([]float64{deviation}, experts*cues), len(lessons), 60, func(gradient, gate []float64, from, to int) float64 {
		return gateLoss(gradient, gate, lessons[from:to])
	})
}

// gateLoss returns the lessons' negative log density, and writes its gradient.
func gateLoss(gradient, gate []float64, lessons []lesson) (loss float64) {
	slopes, given := vec.NewMatrix(experts, len(lessons)), vec.NewMatrix(cues, len(lessons))
	var l struct {
		cues              [cues]float64
		totals            [sources]float64
		shares, densities [experts]float64
	}
	for i := range lessons {
		convert(l.cues[:], lessons[i].cues[:])
		convert(l.totals[:], lessons[i].totals[:])
		convert(l.densities[:], lessons[i].densities[:])
		vec.MatVec(l.shares[:], vec.View(experts, cues, gate), l.cues[:])
		openGate(l.shares[:], &l.totals)
		density := vec.Dot(l.shares[:], l.densities[:])
		loss -= math.Log(density)
		for expert, share := range &l.shares {
			slopes.Data[expert*slopes.Stride+i] = share * (1 - l.densities[expert]/density)
		}
		for cue, value := range &l.cues {
			given.Data[cue*given.Stride+i] = value
		}
	}
	vec.MatMulT(vec.View(experts, cues, gradient), slopes, given)
	return loss
}
