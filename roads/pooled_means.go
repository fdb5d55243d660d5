package roads

import (
	"math/bits"

	"github.com/habitcast/habitcast/internal/vec"
)

// The means of a link at all slots are the bulk of a fit's work. They are linear in each source's
// histogram, so a histogram is reduced to a few sums before the slots are blended, and never turned
// into the weights of the bases.

// The sums of a histogram: its total, its mean logarithm, and its mean through each width of base.
const (
	totalSum = iota
	meanLogSum
	meanSums
	sumKinds = meanSums + widths
)

// projection holds the matrices that turn histograms into their sums.
type projection struct {
	// plain has a row for each kind of sum, and tilted one for each kind and slot.
	plain, tilted   vec.Matrix
	hour, partOfDay vec.Matrix
}

func (p *pooled) newProjection() *projection {
	j := &projection{vec.NewMatrix(sumKinds, bins), vec.NewMatrix(sumKinds*slots, bins), vec.NewMatrix(slots, slots), vec.NewMatrix(slots, slots)}
	vec.Shift(j.plain.Row(totalSum), j.plain.Row(totalSum), 1)
	copy(j.plain.Row(meanLogSum), p.shared.centres)
	copy(j.plain.Data[meanSums*j.plain.Stride:], p.shared.means[:widths*bins])
	for slot := range slots {
		copy(j.hour.Row(slot), hourKernel()[slot][:])
		copy(j.partOfDay.Row(slot), partOfDayKernel()[slot][:])
		for kind := range sumKinds {
			vec.Mul(j.tilted.Row(kind*slots+slot), j.plain.Row(kind), p.Tilts[slot*bins:][:bins])
		}
	}
	return j
}

// weekWork is the working memory of means.
type weekWork struct {
	allDay [4 * bins]float64
	ofSlot [sumKinds]float64
	// hourly holds the sums of the link's own slots, and then of its neighbours'.
	hourly [2 * sumKinds * slots]float64
	// sums holds those of the sources in the order of sourceOrder.
	sums   [sources * sumKinds * slots]float64
	logs   [ownClass * slots]float64
	scores [experts * slots]float64
}

// sourceOrder puts side by side the sources that one product gives.
var sourceOrder = [sources]int{ownHour: 0, nearHour: 1, ownPartOfDay: 2, ownAllDay: 3, nearAllDay: 4, farAllDay: 5, ownClass: 6}

func (w *weekWork) sumsOf(source, kind int) *[slots]float64 {
	return (*[slots]float64)(w.sums[(sourceOrder[source]*sumKinds+kind)*slots:])
}

func (r *pooledReader) means(means *[slots]paceMeans) {
	w := &r.week
	r.sumSources()
	r.scoreExperts()
	var shares, mean, meanLog [slots]float64
	for source := range sources {
		totals, logs := w.sumsOf(source, totalSum), w.sumsOf(source, meanLogSum)
		var scores, blended [slots]float64
		for width := range widths {
			expert, sums := (*[slots]float64)(w.scores[(source*widths+width)*slots:]), w.sumsOf(source, meanSums+width)
			for slot, score := range expert {
				scores[slot], blended[slot] = scores[slot]+score, blended[slot]+score*sums[slot]
			}
		}
		for slot, total := range totals {
			scale := 1 / (1 + total) // as in openGate, over the total
			shares[slot] += scores[slot] * total * scale
			mean[slot] += blended[slot] * scale
			meanLog[slot] += scores[slot] * logs[slot] * scale
		}
	}
	for slot, share := range shares {
		scale := (1 - safetyShare) / share
		means[slot] = paceMeans{scale*mean[slot] + safetyShare*safetyNet.Mean, scale*meanLog[slot] + safetyShare*safetyNet.MeanLog}
	}
}

func (r *pooledReader) sumSources() {
	w, j := &r.week, r.projection.Get(r.newProjection)
	clear(w.hourly[:])
	for i, p := range [2]*profile{&r.own, &r.near} {
		for used := p.used; used != 0; used &= used - 1 {
			slot := bits.TrailingZeros64(used)
			vec.MatVec(w.ofSlot[:], j.plain, p.bySlot[slot][:])
			for kind, sum := range w.ofSlot {
				w.hourly[(i*sumKinds+kind)*slots+slot] = sum
			}
		}
	}
	const size = sumKinds * slots
	vec.MatMulT(vec.View(2*sumKinds, slots, w.sums[:2*size]), vec.View(2*sumKinds, slots, w.hourly[:]), j.hour)
	vec.MatMulT(vec.View(sumKinds, slots, w.sums[2*size:3*size]), vec.View(sumKinds, slots, w.hourly[:size]), j.partOfDay)
	for i, histogram := range [4][]float64{r.own.allDay[:], r.near.allDay[:], r.far[:], r.Classes[r.class(r.link)*bins:]} {
		copy(w.allDay[i*bins:], histogram[:bins])
	}
	vec.MatMulT(vec.View(4, size, w.sums[3*size:]), vec.View(4, bins, w.allDay[:]), j.tilted)
}

// scoreExperts sets the exponential of each expert's score at each slot.
func (r *pooledReader) scoreExperts() {
	w := &r.week
	for source := range ownClass {
		vec.Shift(w.logs[source*slots:][:slots], w.sumsOf(source, totalSum)[:], 1)
	}
	vec.Log(w.logs[:], w.logs[:])
	r.setClassCues(r.class(r.link))
	clear(w.scores[:])
	for expert := range experts {
		gate, scores := r.Gate[expert*cues:][:cues], w.scores[expert*slots:][:slots]
		vec.Shift(scores, scores, vec.Dot(gate[constantCue:], r.cues[constantCue:]))
		vec.AddMatTVec(scores, vec.View(ownClass, slots, w.logs[:]), gate[:constantCue])
	}
	_, highest := vec.Bounds(w.scores[:])
	vec.Shift(w.scores[:], w.scores[:], -highest)
	vec.Exp(w.scores[:], w.scores[:])
}
