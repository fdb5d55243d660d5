package roads

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/roads/network"
)

// pooledFit is the work of fitting the default estimator.
type pooledFit struct {
	all     *pooled
	counter countPass
	// folds are the trips that are left out in turn.
	folds []shard.Set[tripShard]
}

// fitPooled fits the gate on each fold's samples as the other trips predict them, so that it learns
// how far thin evidence can be trusted.
func fitPooled(ctx context.Context, samples *Samples, seen *survey) (f pooledFit, ending Convergence, err error) {
	const mostLessons = 60_000
	f.counter = countPass{binEdges(seen.paces), seen.net.Links()}
	counted, err := f.counter.count(ctx, samples.shards, progress.Start(ctx, "counting samples", samples.rows))
	if err != nil {
		return f, ending, err
	}
	f.all = newPooled(seen.net, f.counter.Edges, counted)
	folds := foldsFor(samples.trips)
	task := progress.Start(ctx, "weighing the evidence", len(folds)+1)
	lessons := make([]lesson, 0, min(mostLessons, samples.rows))
	for _, fold := range folds {
		trips, err := samples.heldOut(ctx, fold)
		if err == nil {
			f.folds = append(f.folds, trips)
			lessons, err = f.appendLessons(ctx, lessons, trips, mostLessons/len(folds))
		}
		if err != nil {
			return f, ending, err
		}
		task.Advance(1)
	}
	f.all.Gate, ending, err = fitGate(ctx, lessons)
	return f, ending, err
}

// appendLessons appends those of at most so many evenly spaced samples of the trips.
func (f *pooledFit) appendLessons(ctx context.Context, lessons []lesson, trips shard.Set[tripShard], most int) ([]lesson, error) {
	var held []sample
	rows, row := 0, 0
	countErr := eachShard(ctx, trips, func(part tripShard) { rows += part.rows() })
	pickErr := eachTrip(ctx, trips, func(trip []sample) {
		for _, s := range trip {
			if row++; len(held)*rows/most < row {
				held = append(held, s)
			}
		}
	})
	if err := cmp.Or(countErr, pickErr); err != nil {
		return nil, err
	}
	learnt := lessons[len(lessons):][:len(held)]
	return lessons[:len(lessons)+len(held)], f.without(ctx, trips, func(e estimator) error {
		return eachSample(ctx, e, held, func(r reader, i int) { learnt[i] = r.(*pooledReader).lesson(held[i]) })
	})
}

// without lends the estimator that has not seen some trips. The counts are most of a fit's memory, so
// the trips are taken out of them in place, and put back afterwards.
func (f *pooledFit) without(ctx context.Context, trips shard.Set[tripShard], use func(estimator) error) error {
	if err := f.counter.recount(ctx, f.all.Counts, trips, -1); err != nil {
		return err
	}
	p := newPooled(f.all.net, f.all.Edges, f.all.Counts)
	p.Gate = f.all.Gate
	if err := use(p); err != nil {
		return err
	}
	return f.counter.recount(ctx, f.all.Counts, trips, 1)
}

// newPooled returns the estimator of some counts, but for its gate.
func newPooled(net *network.Network, edges []float64, counted counts) *pooled {
	p := &pooled{Edges: edges, Counts: counted}
	p.attach(net)
	p.findClasses()
	p.findTilts()
	return p
}

// findClasses shrinks each class's histogram toward that of the whole network.
func (p *pooled) findClasses() {
	const networkWorth = 10 // in links
	p.Classes = make([]float64, classes*bins)
	everywhere := slices.Repeat([]float64{0.1 / bins}, bins)
	for owner := range p.net.Links() + lengthClasses {
		cells, counts := p.Counts.of(owner)
		if p.samples[owner] == 0 {
			continue
		}
		class, weight := linkClasses+owner-p.net.Links(), 1.0
		if owner < p.net.Links() {
			class, weight = classOf(p.net, network.Link(owner)), 1/p.samples[owner]
		}
		for i, cell := range cells {
			p.Classes[class*bins+int(cell%bins)] += weight * float64(counts[i])
			if class < linkClasses {
				everywhere[cell%bins] += weight * float64(counts[i])
			}
		}
	}
	for class := range classes {
		histogram := p.Classes[class*bins:][:bins]
		vec.Axpy(histogram, networkWorth/vec.Sum(everywhere), everywhere)
		total := vec.Sum(histogram)
		for bin := range histogram {
			histogram[bin] /= total
		}
	}
}

// findTilts compares each slot's counts with those that the same links would give at any time. So
// it is not misled by which roads are driven at which hour.
func (p *pooled) findTilts() {
	var observed, expected [slots][bins]float64
	var own profile
	for link := range p.net.Links() {
		total := p.samples[link]
		if total < 2 {
			continue
		}
		own.reset()
		own.add(&p.Counts, link, 1)
		for used := own.used; used != 0; used &= used - 1 {
			slot := bits.TrailingZeros64(used)
			vec.Axpy(observed[slot][:], 1, own.bySlot[slot][:])
			vec.Axpy(expected[slot][:], vec.Sum(own.bySlot[slot][:])/total, own.allDay[:])
		}
	}
	const noTiltWorth = 30 // in samples
	p.Tilts = make([]float64, slots*bins)
	for slot := range slots {
		var seen, due, nearby [bins]float64
		for other, weight := range hourKernel()[slot] {
			vec.Axpy(seen[:], weight, observed[other][:])
			vec.Axpy(due[:], weight, expected[other][:])
		}
		for bin := range bins {
			for other := range bins {
				nearby[other] = math.Exp(-float64((bin-other)*(bin-other)) / 8)
			}
			p.Tilts[slot*bins+bin] = (vec.Dot(nearby[:], seen[:]) + noTiltWorth) / (vec.Dot(nearby[:], due[:]) + noTiltWorth)
		}
	}
}
