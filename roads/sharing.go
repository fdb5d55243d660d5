package roads

import (
	"github.com/habitcast/habitcast/roads/network"
)

// echo measures how far a delay on a link comes with delays on the links around it in the same trip.
// A jam echoes, and a red light does not.
type echo struct{ products, squares float64 }

func (e echo) plus(other echo, times float64) echo {
	return echo{e.products + times*other.products, e.squares + times*other.squares}
}

// slope is the regression of the surrounding delays on the link's, shrunk toward a prior one.
func (e echo) slope(prior float64) float64 {
	const priorWorth = 10 // in squared spreads
	return min(max((e.products+priorWorth*prior)/(e.squares+priorWorth), 0), 1)
}

// echoesOf returns the echo of each of a trip's samples.
func echoesOf(net *network.Network, times *timetable, trip []sample) []echo {
	const around, most = 5, 4 // links to each side, and spreads
	delays, echoes := make([]float64, len(trip)), make([]echo, len(trip))
	for i, s := range trip {
		pace := s.Seconds / freeSeconds(net, s.Link, float64(s.Metres))
		mean, spread := times.pace(s.Link, s.when())
		delays[i] = min(max((pace-mean)/spread, -most), most)
	}
	for i := 0; i < len(trip) && len(trip) > 1; i++ {
		others, sum := delays[max(i-around, 0):min(i+around+1, len(trip))], -delays[i]
		for _, delay := range others {
			sum += delay
		}
		echoes[i] = echo{delays[i] * sum / float64(len(others)-1), delays[i] * delays[i]}
	}
	return echoes
}

// echoTotals adds up echoes by link, by class and overall.
type echoTotals struct {
	net     *network.Network
	links   []echo
	classes [linkClasses]echo
	all     echo
}

func (t *echoTotals) add(trips []rehearsedTrip) {
	for _, trip := range trips {
		for _, l := range trip.links {
			class, e := &t.classes[classOf(t.net, l.link)], l.echo()
			t.links[l.link], *class, t.all = t.links[l.link].plus(e, 1), class.plus(e, 1), t.all.plus(e, 1)
		}
	}
}

// sharing returns the part of a link's spread that it shares, as it would be without one echo.
func (t *echoTotals) sharing(link network.Link, without echo) float64 {
	const usual = 0.25
	return t.links[link].plus(without, -1).slope(t.classes[classOf(t.net, link)].slope(t.all.slope(usual)))
}
