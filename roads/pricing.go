package roads

import (
	"math"

	"github.com/habitcast/habitcast/roads/network"
)

// pricing is the cost of a link: its mean, plus a premium or penalties on its spread.
type pricing struct {
	premiums           *premiums
	byShared, bySquare float64
	// haste multiplies the landmarks' bounds. Above 1 the search is quicker, and no longer exact.
	haste float64
}

// meter is the cost so far, and the clock.
type meter struct {
	cost  float64
	clock weekTime
}

// stretch is all that a search needs of a link, or of a part of one, in one place in memory.
type stretch struct {
	link          network.Link
	row           uint32
	free, sharing float32
}

func (m *Model) stretch(link network.Link, metres float64) stretch {
	return stretch{link, m.saved.Timetable.Rows[link], float32(metres * 3.6 / m.net.Speed(link)), float32(m.sharing(link))}
}

// roadStretches holds the links of one road after another.
type roadStretches struct {
	starts []int32
	all    []stretch
}

func (m *Model) layOutRoads() roadStretches {
	r := roadStretches{make([]int32, 1, m.net.Roads()+1), make([]stretch, 0, m.net.Links())}
	for road := range network.Road(m.net.Roads()) {
		for _, link := range m.net.RoadLinks(road) {
			r.all = append(r.all, m.stretch(link, m.net.Length(link)))
		}
		r.starts = append(r.starts, int32(len(r.all)))
	}
	return r
}

func (r *roadStretches) of(road network.Road) []stretch {
	return r.all[r.starts[road]:r.starts[road+1]]
}

// pricer applies a pricing. It keeps the timetable open at the two slots around the last time it saw.
type pricer struct {
	pricing
	model   *Model
	opened  weekTime // the middle of the earlier slot
	means   [2][]short
	spreads [2][]byte
}

func (m *Model) pricer(p pricing) pricer {
	return pricer{pricing: p, model: m, opened: weekTime(math.Inf(1))}
}

func (p *pricer) open(when weekTime) (share float64) {
	before, after, share := when.between()
	times := p.model.saved.Timetable
	rows := len(times.Means) / slots
	for i, slot := range [2]int{before, after} {
		p.means[i], p.spreads[i] = times.Means[slot*rows:][:rows], times.Spreads[slot*rows:][:rows]
	}
	p.opened = when - weekTime(share*secondsPerHour)
	return share
}

func (p *pricer) addPart(so meter, link network.Link, metres float64) meter {
	return p.add(so, []stretch{p.model.stretch(link, metres)})
}

func (p *pricer) add(so meter, stretches []stretch) meter {
	for _, s := range stretches {
		free, share := float64(s.free), float64(so.clock-p.opened)*(1.0/secondsPerHour)
		if share < 0 || share > 1 {
			share = p.open(so.clock)
		}
		seconds := free * lerp(lengthen(p.means[0][s.row]), lengthen(p.means[1][s.row]), share)
		if p.premiums != nil && free > 0 {
			seconds += p.premiums.at(p.model, s.link, so.clock) * free / p.model.net.FreeFlowSeconds(s.link)
		}
		cost := seconds
		if p.bySquare != 0 {
			spread := seconds * lerp(spreadRatios[p.spreads[0][s.row]], spreadRatios[p.spreads[1][s.row]], share)
			cost = max(cost+spread*(p.byShared*float64(s.sharing)+p.bySquare*spread), cost/2)
		}
		so = meter{so.cost + cost, so.clock + weekTime(seconds)}
	}
	return so
}
