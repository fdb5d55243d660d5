package network

import (
	"fmt"
	"math"
)

// MetresPerDegree is the length of a degree of latitude on a sphere of the Earth's mean radius.
const MetresPerDegree = 6_371_008.8 * math.Pi / 180

// Point is a position in degrees of WGS 84.
type Point struct{ Lon, Lat float64 }

// String gives "lon,lat".
func (p Point) String() string { return fmt.Sprintf("%.6f,%.6f", p.Lon, p.Lat) }

// Valid reports whether the point is on the globe.
func (p Point) Valid() bool { return math.Abs(p.Lon) <= 180 && math.Abs(p.Lat) <= 90 }

// Swapped returns the point with its longitude and latitude exchanged.
func (p Point) Swapped() Point { return Point{p.Lat, p.Lon} }

// Toward returns the metres east and north to another point, on the plane that touches the globe
// between them. Up to 100 km, and away from the poles, that is true to 1 part in 10,000.
func (p Point) Toward(q Point) (east, north float64) {
	return (q.Lon - p.Lon) * metresPerLon((p.Lat+q.Lat)/2), (q.Lat - p.Lat) * MetresPerDegree
}

// Distance returns the metres to another point, on the plane of [Point.Toward].
func (p Point) Distance(q Point) float64 {
	east, north := p.Toward(q)
	return math.Sqrt(east*east + north*north)
}

// Moved returns the point that lies some metres east and north.
func (p Point) Moved(east, north float64) Point {
	lat := p.Lat + north/MetresPerDegree
	return Point{p.Lon + east/metresPerLon((p.Lat+lat)/2), lat}
}

func metresPerLon(lat float64) float64 { return MetresPerDegree * math.Cos(lat*math.Pi/180) }

// Position returns where a node is.
func (n *Network) Position(node Node) Point { return Point{n.spec.Lon[node], n.spec.Lat[node]} }

// Bounds returns the south-west and north-east corners of the network.
func (n *Network) Bounds() (low, high Point) {
	low, high = n.Position(0), n.Position(0)
	for node, lon := range n.spec.Lon {
		lat := n.spec.Lat[node]
		low, high = Point{min(low.Lon, lon), min(low.Lat, lat)}, Point{max(high.Lon, lon), max(high.Lat, lat)}
	}
	return low, high
}

// AppendShape appends the points of a link's line, in driving order.
func (n *Network) AppendShape(points []Point, link Link) []Point {
	points = append(points, n.Position(n.spec.From[link]))
	for _, node := range n.spec.bends(link) {
		points = append(points, n.Position(node))
	}
	return append(points, n.Position(n.spec.To[link]))
}

// PointAt returns the point some metres along a link. Where the link's stated length is not that of
// its line, it is spread evenly over the line.
func (n *Network) PointAt(link Link, metres float64) Point {
	shape := n.AppendShape(make([]Point, 0, 16), link)
	if metres <= 0 {
		return shape[0]
	}
	left := LineLength(shape) * metres / n.Length(link)
	for i, to := range shape[1:] {
		from := shape[i]
		step := from.Distance(to)
		if left < step {
			return Point{from.Lon + (to.Lon-from.Lon)*left/step, from.Lat + (to.Lat-from.Lat)*left/step}
		}
		left -= step
	}
	return shape[len(shape)-1]
}

// LineLength returns the length in metres of the line through the points.
func LineLength(points []Point) float64 {
	length := 0.0
	for i := 1; i < len(points); i++ {
		length += points[i-1].Distance(points[i])
	}
	return length
}
