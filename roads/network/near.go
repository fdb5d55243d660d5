package network

import "math"

// Place is a position on a road, found near some point.
type Place struct {
	Road Road
	// Offset is the metres from the start of the road.
	Offset float64
	// Distance is the metres from the point to the place, and East and North are its two parts.
	Distance, East, North float64
}

// AppendNear appends the places within a radius at which a road comes closer to the point than it
// is just before and after. So a road gives one place, or more if it winds, and a two-way road gives
// them for each direction. Their order is fixed but has no meaning.
func (n *Network) AppendNear(places []Place, point Point, radius float64) []Place {
	if !n.HasCoordinates() || !point.Valid() {
		return places
	}
	index := n.index.Get(n.buildIndex)
	view := plane{point.Lon * unitsPerDegree, point.Lat * unitsPerDegree, metresPerLon(point.Lat) / unitsPerDegree}
	var buffer [128]int32
	for _, segment := range index.appendSegments(buffer[:0], view.around(radius)) {
		if place, ok := view.closest(index.vertices, segment); ok && place.Distance <= radius {
			place.Offset = min(place.Offset, n.RoadLength(place.Road))
			places = append(places, place)
			if opposite, ok := n.Opposite(place); ok {
				places = append(places, opposite)
			}
		}
	}
	return places
}

// Opposite returns the same place in the other direction, if the road has one.
func (n *Network) Opposite(place Place) (Place, bool) {
	reverse := n.Reverse(place.Road)
	if reverse == NoRoad {
		return place, false
	}
	left := 0.0
	if length := n.RoadLength(place.Road); length > 0 {
		left = 1 - place.Offset/length
	}
	place.Road, place.Offset = reverse, left*n.RoadLength(reverse)
	return place, true
}

// Snap returns the place closest to a point, if there is one within the radius.
func (n *Network) Snap(point Point, radius float64) (nearest Place, found bool) {
	for reach := 25.0; !found; reach *= 4 {
		for _, place := range n.AppendNear(nil, point, min(reach, radius)) {
			if !found || place.Distance < nearest.Distance {
				nearest, found = place, true
			}
		}
		if !(reach < min(radius, 360*MetresPerDegree)) {
			break
		}
	}
	return nearest, found
}

// LinkAt returns the link that holds a place, and how many metres along that link it is.
func (n *Network) LinkAt(place Place) (link Link, metres float64) {
	for _, link = range n.RoadLinks(place.Road) {
		if metres = place.Offset - n.linkStarts[link]; metres < n.Length(link) {
			return link, metres
		}
	}
	return link, n.Length(link)
}

// plane measures metres from a point that is given in the units of the index.
type plane struct{ lon, lat, metresEast float64 }

const metresNorth = MetresPerDegree / unitsPerDegree

func (p plane) of(v vertex) (east, north float64) {
	return (float64(v.lon) - p.lon) * p.metresEast, (float64(v.lat) - p.lat) * metresNorth
}

func (p plane) around(radius float64) box {
	clamp := func(units float64) int32 { return int32(max(min(units, math.MaxInt32), math.MinInt32)) }
	wide, high := radius/p.metresEast+1, radius/metresNorth+1
	return box{clamp(p.lon - wide), clamp(p.lat - high), clamp(p.lon + wide), clamp(p.lat + high)}
}

// closest returns the place on a segment that is closest to the centre, and whether the road moves
// away on both sides of it. A corner belongs to the segment that ends there.
func (p plane) closest(vertices []vertex, segment int32) (Place, bool) {
	from, to := vertices[segment], vertices[segment+1]
	x, y := p.of(from)
	endX, endY := p.of(to)
	dx, dy := endX-x, endY-y
	share := 0.0
	switch along, square := -x*dx-y*dy, dx*dx+dy*dy; {
	case along <= 0:
		if vertices[segment-1].road == from.road {
			return Place{}, false
		}
	case along >= square:
		if after := vertices[segment+2]; after.road == from.road {
			if afterX, afterY := p.of(after); -endX*(afterX-endX)-endY*(afterY-endY) > 0 {
				return Place{}, false
			}
		}
		share = 1
	default:
		share = along / square
	}
	x, y = x+share*dx, y+share*dy
	offset := float64(from.offset) + share*float64(to.offset-from.offset)
	return Place{from.road, offset, math.Sqrt(x*x + y*y), x, y}, true
}
