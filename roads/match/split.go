package match

import (
	"math"
	"slices"
	"time"

	"github.com/habitcast/habitcast/roads/network"
)

const (
	// The default of Options.Gap lies between these.
	shortestGap, longestGap = 3 * time.Minute, 15 * time.Minute
	// driftMetres is how far beyond a stay's radius the fixes of a parked vehicle can wander and return.
	driftMetres = 50
)

// splitter cuts a trace into runs: the stretches of driving between stops and gaps.
type splitter struct {
	noise       float64
	stopSeconds float64
	tally       *tally
	runs        [][]Fix
}

// split changes the fixes at which a vehicle arrives and leaves to the middle of its stop.
func (s *splitter) split(fixes []Fix, gap time.Duration) [][]Fix {
	if gap == 0 {
		gap = 3 * min(max(medianInterval(fixes), shortestGap/3), longestGap/3)
	}
	first := 0
	for i := 1; i <= len(fixes); i++ {
		if i == len(fixes) || fixes[i].secondsAfter(fixes[i-1]) > gap.Seconds() {
			s.splitAtStops(fixes[first:i])
			first = i
		}
	}
	return s.runs
}

func medianInterval(fixes []Fix) time.Duration {
	const samples = 63
	var buffer [samples]time.Duration
	intervals := buffer[:0]
	for i := 1; i < len(fixes); i += len(fixes)/samples + 1 {
		intervals = append(intervals, time.Duration(fixes[i].Time-fixes[i-1].Time)*time.Microsecond)
	}
	if len(intervals) == 0 {
		return 0
	}
	slices.Sort(intervals)
	return intervals[(len(intervals)-1)/2]
}

func (s *splitter) splitAtStops(fixes []Fix) {
	first := 0
	for i := 0; i < len(fixes)-1; {
		end, centre := s.stay(fixes, i)
		needed := s.stopSeconds
		if i == 0 || end == len(fixes)-1 {
			needed = min(needed, s.idleSeconds())
		}
		if fixes[end].secondsAfter(fixes[i]) < needed {
			i += 1 + (end-i)/4
			continue
		}
		arrival, leaving := s.narrow(fixes, i, end, centre)
		if i == first {
			arrival = first
		}
		if end == len(fixes)-1 {
			leaving = end
		}
		s.tally.add(Parked, fixes[arrival+1:leaving]...)
		fixes[arrival].Point, fixes[leaving].Point = centre, centre
		s.addRun(fixes[first:arrival+1], first > 0, true)
		first, i = leaving, end+1
	}
	s.addRun(fixes[first:], first > 0, false)
}

func (s *splitter) addRun(run []Fix, fromStop, toStop bool) {
	// A parked receiver can drift out of its stay for a while.
	leaves := func(fix Fix) bool { return run[0].Distance(fix.Point) > s.radius()+driftMetres }
	switch {
	case (fromStop || toStop) && !slices.ContainsFunc(run, leaves):
		s.tally.add(Parked, run...)
	case len(run) > 1:
		shortenLegsAtStops(run, fromStop, toStop)
		s.runs = append(s.runs, run)
	default:
		s.tally.add(Alone, run...)
	}
}

// shortenLegsAtStops takes the parked time out of the interval in which a vehicle left or arrived. It
// allows that leg as long as it would take at the pace of the rest of the run.
func shortenLegsAtStops(run []Fix, fromStop, toStop bool) {
	last := len(run) - 1
	metres := 0.0
	for i := 2; i < last; i++ {
		metres += run[i-1].Distance(run[i].Point)
	}
	if metres == 0 {
		return
	}
	driving := func(from, to Fix) int64 {
		seconds := math.Ceil(from.Distance(to.Point) / metres * run[last-1].secondsAfter(run[1]))
		return min(int64(min(max(seconds, 1), 1e9)*1e6), to.Time-from.Time)
	}
	if fromStop {
		run[0].Time = run[1].Time - driving(run[0], run[1])
	}
	if toStop {
		run[last].Time = run[last-1].Time + driving(run[last-1], run[last])
	}
}

// radius is the metres within which the fixes of a standing vehicle keep.
func (s *splitter) radius() float64 { return min(max(25, 3.5*s.noise), 100) }

// idleSeconds is the shortest stay that cannot be driving. It is cut if it starts or ends a run.
func (s *splitter) idleSeconds() float64 { return 1.2 * s.radius() }

// stay returns the last of the fixes from first on that is near their mean, and that mean. The search
// goes on while the receiver may only be drifting, and past a stray fix or ten seconds of them.
func (s *splitter) stay(fixes []Fix, first int) (last int, centre network.Point) {
	last, centre = first, fixes[first].Point
	drifting, count := first, 1.0
	for i := first + 1; i < len(fixes); i++ {
		fix := fixes[i]
		switch metres := centre.Distance(fix.Point); {
		case metres <= s.radius():
			count++
			centre = network.Point{Lon: centre.Lon + (fix.Lon-centre.Lon)/count, Lat: centre.Lat + (fix.Lat-centre.Lat)/count}
			last, drifting = i, i
		case metres <= s.radius()+driftMetres && fixes[last].secondsAfter(fixes[first]) >= s.idleSeconds() &&
			fixes[drifting].Distance(fix.Point) <= s.radius():
			drifting = i
		case count < 2 || i > drifting+1 && fix.secondsAfter(fixes[drifting]) > min(10, count):
			return last, centre
		}
	}
	return last, centre
}

// narrow gives back to the drive those seconds at the ends of a stay in which the vehicle still moved.
func (s *splitter) narrow(fixes []Fix, first, last int, centre network.Point) (arrival, leaving int) {
	moving := func(at, next, edge int) bool {
		return centre.Distance(fixes[at].Point) > 2*s.noise && math.Abs(fixes[next].secondsAfter(fixes[edge])) <= 10
	}
	arrival, leaving = first, last
	for arrival+1 < leaving && moving(arrival, arrival+1, first) {
		arrival++
	}
	for leaving-1 > arrival && moving(leaving, leaving-1, last) {
		leaving--
	}
	return arrival, leaving
}
