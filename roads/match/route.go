package match

import "github.com/habitcast/habitcast/roads/network"

// route is a connected run of links that grows at its end.
type route struct {
	net *network.Network
	// portions is never empty, and its last member is at position index among the links of road.
	portions []network.Portion
	road     network.Road
	index    int
	// before is the length of all portions but the last.
	before float64
}

func (r *route) start(place network.Place) {
	r.portions, r.before, r.road, r.index = r.portions[:0], 0, place.Road, 0
	link, metres := r.net.LinkAt(place)
	for r.net.RoadLinks(r.road)[r.index] != link {
		r.index++
	}
	r.portions = append(r.portions, network.Portion{Link: link, From: metres, To: metres})
}

func (r *route) last() *network.Portion { return &r.portions[len(r.portions)-1] }

func (r *route) length() float64 { return r.before + r.last().To - r.last().From }

// open goes on to some metres along a link of a road.
func (r *route) open(road network.Road, index int, metres float64) {
	r.before, r.road, r.index = r.length(), road, index
	r.portions = append(r.portions, network.Portion{Link: r.net.RoadLinks(road)[index], From: metres, To: metres})
}

// driveTo goes on along the road, and returns how far the route is then past the offset. That is
// more than 0 if the offset lay behind.
func (r *route) driveTo(offset float64) (past float64) {
	for {
		last := r.last()
		_, start := r.net.OnRoad(last.Link)
		length := r.net.Length(last.Link)
		last.To = max(last.To, min(offset-start, length))
		if offset < start+length || r.index == len(r.net.RoadLinks(r.road))-1 {
			return max(0, start+last.To-offset)
		}
		last.To = length
		r.open(r.road, r.index+1, 0)
	}
}

// enter drives to the end of the road and into the next.
func (r *route) enter(road network.Road) {
	r.driveTo(r.net.RoadLength(r.road) + 1)
	r.open(road, 0, 0)
}

// turnRound changes to the other direction of the link, at the same spot.
func (r *route) turnRound() {
	last, reverse := *r.last(), r.net.Reverse(r.road)
	links := r.net.RoadLinks(reverse)
	index, left := len(links)-1-r.index, 0.0
	if length := r.net.Length(last.Link); length > 0 {
		left = 1 - last.To/length
	}
	r.open(reverse, index, left*r.net.Length(links[index]))
}
