package roads

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/roads/network"
)

// fitPooled fits the gate on each fold's samples as the other trips predict them, so that it learns
// how far thin evidence can be trusted.
func fitPooled(ctx context.Context, samples *Samples, seen *survey) (*pooled, []rehearsal, Convergence, error) {
	const mostLessons = 60_000
	edges, folds := binEdges(seen.paces), foldsFor(samples.trips)
	task := progress.Start(ctx, "counting samples", len(folds)+1)
	var rehearsals []rehearsal
	var lessons []lesson
	for _, f := range folds {
		without, err := countPooled(ctx, samples, seen.net, edges, f)
		if err != nil {
			return nil, nil, Convergence{}, err
		}
		trips, err := samples.heldOut(ctx, f)
		if err != nil {
			return nil, nil, Convergence{}, err
		}
		held := thinned(slices.Concat(trips...), mostLessons/len(folds))
		learnt := make([]lesson, len(held))
		if err := eachSample(ctx, without, held, func(r reader, i int) { learnt[i] = r.(*pooledReader).lesson(held[i]) }); err != nil {
			return nil, nil, Convergence{}, err
		}
		rehearsals, lessons = append(rehearsals, rehearsal{without, trips}), append(lessons, learnt...)
		task.Advance(1)
	}
	all, err := countPooled(ctx, samples, seen.net, edges, fold{})
	if err != nil {
		return nil, nil, Convergence{}, err
	}
	progress.Start(ctx, "weighing the evidence", 0)
	var ending Convergence
	all.Gate, ending, err = fitGate(ctx, lessons)
	for _, r := range rehearsals {
		r.estimator.(*pooled).Gate = all.Gate
	}
	return all, rehearsals, ending, err
}

// countPooled returns the estimator of the trips outside a fold, but for its gate.
func countPooled(ctx context.Context, samples *Samples, net *network.Network, edges []float64, without fold) (*pooled, error) {
	counted, err := samples.count(ctx, edges, without)
	if err != nil {
		return nil, err
	}
	p := &pooled{Edges: edges, Counts: counted}
	p.attach(net)
	p.findClasses()
	p.findTilts()
	return p, nil
}

// findClasses shrinks each class's histogram toward that of the whole network.
func (p *pooled) findClasses() {
	const networkWorth = 10 // in links
	p.Classes = make([]float64, classes*bins)
	everywhere := slices.Repeat([]float64{0.1 / bins}, bins)
	for owner := range p.net.Links() + lengthClasses {
		cells, counts := p.Counts.of(owner)
		if len(cells) == 0 {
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
		for slot := range slots {
			if own.used>>slot&1 != 0 {
				vec.Axpy(observed[slot][:], 1, own.bySlot[slot][:])
				vec.Axpy(expected[slot][:], vec.Sum(own.bySlot[slot][:])/total, own.allDay[:])
			}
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
