package roads

import (
	"math"
	"math/bits"
	"sync"

	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/roads/internal/lazy"
	"github.com/habitcast/habitcast/roads/network"
)

// The sources of evidence about a link at a time. Each is a histogram over the bins.
const (
	ownHour = iota
	ownPartOfDay
	ownAllDay
	nearHour
	nearAllDay
	farAllDay
	ownClass
	sources
)

// Each bin has a log-normal base of each width, given in widths of the bin.
var baseWidths = [...]float64{0.8, 2.5, 7}

const (
	widths = len(baseWidths)
	// An expert is a source read through the bases of one width.
	experts    = sources * widths
	components = widths*bins + 1 // with the safety net
)

var (
	hourKernel      = sync.OnceValue(dayKernel{60, 0.05}.table)
	partOfDayKernel = sync.OnceValue(dayKernel{8, 0.25}.table)
)

// pooled is the default estimator. It blends the counts of a link, of its neighbours and of its class
// over shared bases, with shares that a gate sets from how much each source knows.
type pooled struct {
	Edges  []float64
	Counts counts
	// Classes holds a histogram for each class, in which busy links count little more than quiet ones.
	Classes packed[float64]
	// Tilts holds, for each slot and bin, how much more common the bin is then than over the week.
	Tilts packed[float64]
	// Gate has a row of coefficients for each expert, and a column for each cue.
	Gate []float64

	net        *network.Network
	shared     *sharedBases
	weekTotals `cbor:"-"`
	projection lazy.Value[*projection]
}

func (p *pooled) attach(net *network.Network) {
	const narrowest, widest = 0.01, 0.7
	p.net, p.weekTotals = net, p.Counts.totals()
	centres := make([]float64, bins)
	bases := make([]base, 0, components)
	for _, width := range baseWidths {
		for bin := range bins {
			centres[bin] = (p.Edges[bin] + p.Edges[bin+1]) / 2
			bases = append(bases, logNormal(centres[bin], min(width*max(p.Edges[bin+1]-p.Edges[bin], narrowest), widest)))
		}
	}
	p.shared = newSharedBases(append(bases, safetyNet), centres)
}

func (p *pooled) valid(links int) bool {
	return len(p.Edges) == bins+1 && p.Counts.valid(links) && len(p.Classes) == classes*bins &&
		len(p.Tilts) == slots*bins && len(p.Gate) == experts*cues
}

func (p *pooled) reach() int                  { return 2 }
func (p *pooled) class(link network.Link) int { return classOf(p.net, link) }

func (p *pooled) newReader() reader { return &pooledReader{pooled: p} }

type pooledReader struct {
	*pooled
	link          network.Link
	own, near     profile
	far           [bins]float64
	ties, further []tie

	// The evidence at one slot. Histograms sum to their totals.
	histograms [sources][bins]float64
	totals     [sources]float64
	cues       [cues]float64
	shares     [experts]float64

	// whole caches the weights of each slot for a drive over the whole link.
	whole   [slots][components]float64
	cached  uint64
	partial [components]float64
	blend   [components]float64

	week weekWork
}

func (r *pooledReader) load(link network.Link) {
	r.link, r.cached = link, 0
	r.own.reset()
	r.near.reset()
	r.far = [bins]float64{}
	if r.samples[link] > 0 {
		r.own.add(&r.Counts, int(link), 1)
	}
	r.ties = appendAdjacent(r.ties[:0], r.net, link)
	for _, t := range r.ties {
		if r.samples[t.link] > 0 {
			r.near.add(&r.Counts, int(t.link), r.worth(t))
		}
		r.further = appendAdjacent(r.further[:0], r.net, t.link)
		for _, next := range r.further {
			if next.link != link && r.samples[next.link] > 0 {
				r.addAllDay(&r.far, &r.Counts, int(next.link), r.worth(tie{next.link, t.weight * next.weight}))
			}
		}
	}
	r.setLinkCues()
}

// worth lets a neighbour count by the root of its samples, or a main road would drown out all side streets.
func (p *pooled) worth(t tie) float64 { return t.weight * t.weight / math.Sqrt(p.samples[t.link]) }

// gather sets the evidence for a slot and a class.
func (r *pooledReader) gather(slot, class int) {
	tilt := r.Tilts[slot*bins:][:bins]
	r.around(ownHour, &r.own, &hourKernel()[slot])
	r.around(ownPartOfDay, &r.own, &partOfDayKernel()[slot])
	r.around(nearHour, &r.near, &hourKernel()[slot])
	vec.Mul(r.histograms[ownAllDay][:], r.own.allDay[:], tilt)
	vec.Mul(r.histograms[nearAllDay][:], r.near.allDay[:], tilt)
	vec.Mul(r.histograms[farAllDay][:], r.far[:], tilt)
	vec.Mul(r.histograms[ownClass][:], r.Classes[class*bins:][:bins], tilt)
	for source := range sources {
		r.totals[source] = vec.Sum(r.histograms[source][:])
	}
	r.setSlotCues(class)
}

func (r *pooledReader) around(source int, p *profile, kernel *[slots]float64) {
	r.histograms[source] = [bins]float64{}
	for used := p.used; used != 0; used &= used - 1 {
		if slot := bits.TrailingZeros64(used); kernel[slot] > 0 {
			vec.Axpy(r.histograms[source][:], kernel[slot], p.bySlot[slot][:])
		}
	}
}

// mix writes the weights of the bases for a slot and a class.
func (r *pooledReader) mix(weights *[components]float64, slot, class int) {
	r.gather(slot, class)
	vec.MatVec(r.shares[:], vec.View(experts, cues, r.Gate), r.cues[:])
	openGate(r.shares[:], &r.totals)
	*weights = [components]float64{components - 1: safetyShare}
	for expert, share := range r.shares {
		if source := expert / widths; share > 0 {
			vec.Axpy(weights[expert%widths*bins:][:bins], (1-safetyShare)*share/r.totals[source], r.histograms[source][:])
		}
	}
}

func (r *pooledReader) classFor(metres float64) int {
	if isPartial(r.net, r.link, metres) {
		return linkClasses + lengthClass(metres)
	}
	return classOf(r.net, r.link)
}

func (r *pooledReader) weightsAt(slot, class int) []float64 {
	if class >= linkClasses {
		r.mix(&r.partial, slot, class)
		return r.partial[:]
	}
	if r.cached>>slot&1 == 0 {
		r.mix(&r.whole[slot], slot, class)
		r.cached |= 1 << slot
	}
	return r.whole[slot][:]
}

func (r *pooledReader) at(t weekTime, metres float64) Distribution {
	before, after, share := t.between()
	class := r.classFor(metres)
	weights := r.weightsAt(before, class)
	if share > 1e-9 {
		clear(r.blend[:])
		vec.Axpy(r.blend[:], 1-share, weights)
		vec.Axpy(r.blend[:], share, r.weightsAt(after, class))
		weights = r.blend[:]
	}
	return Distribution{freeSeconds(r.net, r.link, metres), weights, r.shared.bases, r.shared}
}
