package roads

import (
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/roads/network"
)

// dissertation is the spatio-temporal estimator of section 4.5.
type dissertation struct {
	Settings spatialSettings
	Hours    Hours
	Kernel   dayKernel
	Slots    []spatial

	net   *network.Network
	graph *linkGraph
	// densities lists the basis densities of each link.
	densities map[network.Link][]densityPlace
}

type densityPlace struct{ slot, index int32 }

func (d *dissertation) attach(net *network.Network, graph *linkGraph) {
	d.net, d.graph, d.densities = net, graph, map[network.Link][]densityPlace{}
	for slot, s := range d.Slots {
		for index := 1; index < len(s.Links); index++ {
			d.densities[s.Links[index]] = append(d.densities[s.Links[index]], densityPlace{int32(slot), int32(index)})
		}
	}
}

func (d *dissertation) valid(links int) bool {
	return len(d.Slots) == slots && d.Settings.Spread >= 0 && d.Settings.Spread <= diffusionSteps &&
		slices.ContainsFunc(d.Slots, func(s spatial) bool { return len(s.Links) > 0 }) &&
		!slices.ContainsFunc(d.Slots, func(s spatial) bool { return !s.valid(links) })
}

func (d *dissertation) reach() int             { return diffusionSteps }
func (d *dissertation) class(network.Link) int { return 0 }
func (d *dissertation) newReader() reader      { return &dissertationReader{dissertation: d} }

// slotShares returns the share of each slot's estimator at a time. Where the kernel reaches no slot
// that has one, all of them count alike.
func (d *dissertation) slotShares(t weekTime) (shares [slots]float64) {
	total := 0.0
	for _, anySlot := range []bool{false, true} {
		for slot := range shares {
			switch {
			case len(d.Slots[slot].Links) == 0:
			case anySlot || d.Hours == SeparateHours && slot == t.slot():
				shares[slot] = 1
			case d.Hours == SmoothHours:
				shares[slot] = d.Kernel.weight(t, slot)
			}
			total += shares[slot]
		}
		if total > 0 {
			break
		}
	}
	for slot := range shares {
		shares[slot] /= total
	}
	return shares
}

type dissertationReader struct {
	*dissertation
	link    network.Link
	reached []tie
	// mixes holds equation 4.1 for each slot, as weights of its bases that sum to totals.
	mixes  [slots]sparseSum
	totals [slots]float64
	blend  Distribution
	// middles holds the slots' shares at the middle of each slot, once means has needed them.
	middles [][slots]float64
}

// sparseSum adds up weights by index, and remembers which indexes it has touched.
type sparseSum struct {
	weights []float64
	touched []int32
}

func (r *dissertationReader) load(link network.Link) {
	r.link, r.totals = link, [slots]float64{}
	for slot := range r.mixes {
		mix := &r.mixes[slot]
		for _, term := range mix.touched {
			mix.weights[term] = 0
		}
		if mix.touched = mix.touched[:0]; len(r.Slots[slot].Links) > 0 {
			r.add(densityPlace{int32(slot), 0}, 1)
		}
	}
	r.reached = r.graph.kernelRow(r.reached, link, r.Settings.Spread)
	for _, t := range r.reached {
		for _, place := range r.densities[t.link] {
			r.add(place, t.weight)
		}
	}
}

func (r *dissertationReader) add(place densityPlace, similarity float64) {
	s, mix := &r.Slots[place.slot], &r.mixes[place.slot]
	if mix.weights == nil {
		mix.weights = make([]float64, len(s.Bases))
	}
	share := similarity * s.Importances[place.index]
	r.totals[place.slot] += share
	terms, weights := s.density(int(place.index))
	for i, term := range terms {
		if mix.weights[term] == 0 {
			mix.touched = append(mix.touched, term)
		}
		mix.weights[term] += share * weights[i]
	}
}

func (r *dissertationReader) at(t weekTime, metres float64) Distribution {
	return r.mixed(r.slotShares(t), metres)
}

func (r *dissertationReader) mixed(shares [slots]float64, metres float64) Distribution {
	d := &r.blend
	d.free, d.weights, d.bases = freeSeconds(r.net, r.link, metres), d.weights[:0], d.bases[:0]
	for slot, share := range shares {
		if share == 0 {
			continue
		}
		scale := (1 - safetyShare) * share / r.totals[slot]
		for _, term := range r.mixes[slot].touched {
			d.weights, d.bases = append(d.weights, scale*r.mixes[slot].weights[term]), append(d.bases, r.Slots[slot].Bases[term])
		}
	}
	d.weights, d.bases = append(d.weights, safetyShare), append(d.bases, safetyNet)
	return *d
}

func (r *dissertationReader) means(means *[slots]paceMeans) {
	for slot := len(r.middles); slot < slots; slot++ {
		r.middles = append(r.middles, r.slotShares(middleOf(slot)))
	}
	var own, ownLogs [slots]float64
	for slot, mix := range r.mixes {
		for _, term := range mix.touched {
			b, weight := &r.Slots[slot].Bases[term], (1-safetyShare)*mix.weights[term]/r.totals[slot]
			own[slot], ownLogs[slot] = own[slot]+weight*b.Mean, ownLogs[slot]+weight*b.MeanLog
		}
	}
	for slot := range means {
		shares := r.middles[slot][:]
		means[slot] = paceMeans{vec.Dot(shares, own[:]) + safetyShare*safetyNet.Mean, vec.Dot(shares, ownLogs[:]) + safetyShare*safetyNet.MeanLog}
	}
}

func (d *dissertation) chosen() *Chosen {
	c := &Chosen{Spread: d.Settings.Spread}
	if d.Settings.Basis.isMixed() {
		c.Bandwidth = d.Settings.Bandwidth
	}
	if d.Hours == SmoothHours {
		c.Concentration, c.OtherDays = d.Kernel.Concentration, d.Kernel.OtherDays
	}
	for _, s := range d.Slots {
		c.Densities, c.Gap = c.Densities+len(s.Links), max(c.Gap, s.Gap)
	}
	return c
}
