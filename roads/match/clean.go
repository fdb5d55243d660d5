package match

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

const (
	// A jump is undone if the trace is back within this many fixes.
	longestJump = 30
	// shortestGap is the least default for Options.Gap.
	shortestGap = 3 * time.Minute
	// idleSeconds is the shortest standstill that is cut from the start or the end of a run.
	idleSeconds = 30
)

// appendInOrder appends the usable fixes by time. Of several at one time, it keeps the one that is
// closest to the fix before.
func appendInOrder(sorted, fixes []Fix, tally *tally) []Fix {
	for _, fix := range fixes {
		if fix.Time == table.NoTime || !fix.Valid() {
			tally.add(Unusable, fix)
		} else {
			sorted = append(sorted, fix)
		}
	}
	slices.SortFunc(sorted, func(a, b Fix) int {
		if a.Time != b.Time {
			return cmp.Compare(a.Time, b.Time)
		}
		return cmp.Or(cmp.Compare(a.Lon, b.Lon), cmp.Compare(a.Lat, b.Lat))
	})
	kept := sorted[:min(1, len(sorted))]
	for _, fix := range sorted[len(kept):] {
		last := len(kept) - 1
		if fix.Time != kept[last].Time {
			kept = append(kept, fix)
			continue
		}
		tally.add(RepeatedTime, fix)
		neighbour := sorted[len(sorted)-1]
		if last > 0 {
			neighbour = kept[last-1]
		}
		if neighbour.Distance(fix.Point) < neighbour.Distance(kept[last].Point) {
			kept[last] = fix
		}
	}
	return kept
}

// dropJumps removes the fixes between a move that no vehicle makes and the move back.
func (m *model) dropJumps(fixes []Fix, tally *tally) []Fix {
	possible := func(from, to Fix) bool { return from.Distance(to.Point) <= m.reach(to.secondsAfter(from)) }
	kept := fixes[:min(1, len(fixes))]
	for i := 1; i < len(fixes); i++ {
		if last := kept[len(kept)-1]; !possible(last, fixes[i]) {
			for back := i + 1; back < min(len(fixes), i+1+longestJump); back++ {
				if possible(last, fixes[back]) && !possible(fixes[back-1], fixes[back]) {
					tally.add(Jump, fixes[i:back]...)
					i = back
					break
				}
			}
		}
		kept = append(kept, fixes[i])
	}
	return kept
}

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
		gap = max(shortestGap, 3*medianInterval(fixes))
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
	return min(intervals[(len(intervals)-1)/2], 5*time.Minute)
}

func (s *splitter) splitAtStops(fixes []Fix) {
	first := 0
	for i := 0; i < len(fixes)-1; {
		end, centre := s.stay(fixes, i)
		needed := s.stopSeconds
		if i == 0 || end == len(fixes)-1 {
			needed = min(needed, idleSeconds)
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
		s.addRun(fixes[first:arrival+1], Parked)
		if first, i = leaving, end+1; leaving == len(fixes)-1 {
			s.addRun(fixes[first:], Parked)
			return
		}
	}
	s.addRun(fixes[first:], Alone)
}

// addRun counts a run of one fix under a reason instead.
func (s *splitter) addRun(fixes []Fix, reason Reason) {
	if len(fixes) < 2 {
		s.tally.add(reason, fixes...)
	} else {
		s.runs = append(s.runs, fixes)
	}
}

// stay returns the last of the fixes from first on that keep near their mean, and that mean. A stray
// fix, or ten seconds of them, does not end a stay that has begun.
func (s *splitter) stay(fixes []Fix, first int) (last int, centre network.Point) {
	radius := max(25, 3.5*s.noise)
	last, centre = first, fixes[first].Point
	for i, count := first+1, 1.0; i < len(fixes); i++ {
		if fix := fixes[i]; centre.Distance(fix.Point) <= radius {
			count++
			last, centre = i, network.Point{Lon: centre.Lon + (fix.Lon-centre.Lon)/count, Lat: centre.Lat + (fix.Lat-centre.Lat)/count}
		} else if count < 2 || i > last+1 && fix.secondsAfter(fixes[last]) > math.Min(10, count) {
			break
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
