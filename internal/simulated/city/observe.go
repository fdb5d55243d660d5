package city

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/habitcast/habitcast/roads/match"
	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

// Receiver describes how drives are recorded.
type Receiver struct {
	// Every is the time between fixes, and must be positive.
	Every time.Duration
	// Noise is the standard deviation of a fix along each axis, in metres.
	Noise float64
	Seed  uint64
}

// Record returns the fixes of the drives, which include one at the end of each.
func (r Receiver) Record(net *network.Network, drives []Drive) *match.GPS {
	gps := &match.GPS{Traces: make([]match.Trace, len(drives))}
	for i, drive := range drives {
		random := rand.New(rand.NewPCG(^r.Seed, uint64(i)))
		trace := match.Trace{ID: drive.ID}
		record := func(when int64, link network.Link, metres float64) {
			point := net.PointAt(link, metres).Moved(r.Noise*random.NormFloat64(), r.Noise*random.NormFloat64())
			point = network.Point{Lon: math.Round(point.Lon*1e7) / 1e7, Lat: math.Round(point.Lat*1e7) / 1e7}
			trace.Fixes = append(trace.Fixes, match.Fix{Time: when, Point: point})
		}
		when := drive.Traversals[0].Time
		for j, t := range drive.Traversals {
			end := t.Time + int64(math.Round(t.Seconds*1e6))
			for ; when < end; when += r.Every.Microseconds() {
				record(when, t.Link, t.Length*float64(when-t.Time)/1e6/max(t.Seconds-drive.waits[j], 1e-3))
			}
			if j == len(drive.Traversals)-1 {
				record(end, t.Link, t.Length)
			}
		}
		gps.Traces[i] = trace
	}
	return gps
}

// Trips returns the drives as a perfect matcher would.
func Trips(drives []Drive) []match.Trip {
	trips := make([]match.Trip, len(drives))
	for i, drive := range drives {
		trips[i] = match.Trip{ID: drive.ID, Trace: drive.ID, Pieces: [][]match.Traversal{drive.Traversals}}
	}
	return trips
}

// Samples returns the true times of the drives in the columns of a matched table, on the clock of UTC.
func Samples(net *network.Network, drives []Drive) *table.Table {
	return match.Table(net, Trips(drives), nil)
}

// Overlap adds up the agreement of matched routes with true ones.
type Overlap struct{ shared, total float64 }

// Add counts the links of one trip, each once and at its full length.
func (o *Overlap) Add(net *network.Network, truth, matched []network.Link) {
	const inTruth, inMatched = 1, 2
	seen := map[network.Link]int{}
	for side, links := range [...][]network.Link{inTruth: truth, inMatched: matched} {
		for _, link := range links {
			if seen[link]&side != 0 {
				continue
			}
			o.total += net.Length(link)
			if seen[link] |= side; seen[link] == inTruth|inMatched {
				o.shared += net.Length(link)
			}
		}
	}
}

// F1 returns twice the length of the links in both routes, over the sum of the two lengths.
func (o *Overlap) F1() float64 { return 2 * o.shared / o.total }

// Links returns the links of the trips, in order.
func Links(trips ...match.Trip) (links []network.Link) {
	for _, trip := range trips {
		for _, piece := range trip.Pieces {
			for _, t := range piece {
				links = append(links, t.Link)
			}
		}
	}
	return links
}

// F1 scores matched trips against the drives of the same ids. See [Overlap.F1].
func F1(net *network.Network, drives []Drive, matched []match.Trip) float64 {
	byTrace := map[string][]match.Trip{}
	for _, trip := range matched {
		byTrace[trip.Trace] = append(byTrace[trip.Trace], trip)
	}
	var overlap Overlap
	for _, truth := range Trips(drives) {
		overlap.Add(net, Links(truth), Links(byTrace[truth.ID]...))
	}
	return overlap.F1()
}
