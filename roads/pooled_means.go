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
	// plain has a row for each kind of sum. tilted has a row for each bin, and a column for each kind and slot.
	plain, tilted vec.Matrix
	// The kernels have a row for each slot that gives, and a column for each that takes.
	hour, partOfDay vec.Matrix
	// classes has a row of sums for each class of links.
	classes vec.Matrix
}

func (p *pooled) newProjection() *projection {
	j := &projection{
		vec.NewMatrix(sumKinds, bins), vec.NewMatrix(bins, sumKinds*slots),
		vec.NewMatrix(slots, slots), vec.NewMatrix(slots, slots), vec.NewMatrix(linkClasses, sumKinds*slots),
	}
	vec.Shift(j.plain.Row(totalSum), j.plain.Row(totalSum), 1)
	copy(j.plain.Row(meanLogSum), p.shared.centres)
	copy(j.plain.Data[meanSums*j.plain.Stride:], p.shared.means[:widths*bins])
	for slot := range slots {
		for other := range slots {
			j.hour.Row(other)[slot], j.partOfDay.Row(other)[slot] = hourKernel()[slot][other], partOfDayKernel()[slot][other]
		}
		for kind := range sumKinds {
			for bin, value := range j.plain.Row(kind) {
				j.tilted.Row(bin)[kind*slots+slot] = value * p.Tilts[slot*bins+bin]
			}
		}
	}
	for class := range linkClasses {
		vec.AddMatTVec(j.classes.Row(class), j.tilted, p.Classes[class*bins:][:bins])
	}
	return j
}

// weekWork is the working memory of means.
type weekWork struct {
	ofSlot [sumKinds]float64
	hourly [sumKinds][slots]float64
	sums   [sources][sumKinds * slots]float64
	logs   [ownClass * slots]float64
	scores [experts * slots]float64
}

func (w *weekWork) sumsOf(source, kind int) *[slots]float64 {
	return (*[slots]float64)(w.sums[source][kind*slots:])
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
	clear(w.sums[:ownClass])
	if r.own.used != 0 {
		w.sumSlots(j, &r.own)
		w.smooth(ownHour, j.hour)
		w.smooth(ownPartOfDay, j.partOfDay)
		vec.AddMatTVec(w.sums[ownAllDay][:], j.tilted, r.own.allDay[:])
	}
	if r.near.used != 0 {
		w.sumSlots(j, &r.near)
		w.smooth(nearHour, j.hour)
		vec.AddMatTVec(w.sums[nearAllDay][:], j.tilted, r.near.allDay[:])
	}
	vec.AddMatTVec(w.sums[farAllDay][:], j.tilted, r.far[:])
	copy(w.sums[ownClass][:], j.classes.Row(r.class(r.link)))
}

// sumSlots sets hourly to the sums of each slot of a profile.
func (w *weekWork) sumSlots(j *projection, p *profile) {
	clear(w.hourly[:])
	for used := p.used; used != 0; used &= used - 1 {
		slot := bits.TrailingZeros64(used)
		vec.MatVec(w.ofSlot[:], j.plain, p.bySlot[slot][:])
		for kind, sum := range w.ofSlot {
			w.hourly[kind][slot] = sum
		}
	}
}

func (w *weekWork) smooth(source int, kernel vec.Matrix) {
	for kind := range sumKinds {
		vec.AddMatTVec(w.sumsOf(source, kind)[:], kernel, w.hourly[kind][:])
	}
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
