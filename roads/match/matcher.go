package match

import (
	"context"
	"slices"
	"strconv"

	"github.com/habitcast/habitcast/roads/network"
)

// matcher is one thread's working memory.
type matcher struct {
	*job
	lattice lattice
	route   route
	clock   clock
	fixes   []Fix
	keys    []Fix
	// keyAt gives the position in its run of each key, and then the length of the run.
	keyAt []int
}

// outcome is what became of one trace.
type outcome struct {
	trace *Trace
	trips []Trip
	tally tally
	onMap bool
	// errors are the distances of some fixes from their matched roads.
	errors []float64
}

func (m *matcher) matchTrace(ctx context.Context, trace *Trace) outcome {
	result := outcome{trace: trace}
	model := &m.lattice.model
	m.fixes = model.dropJumps(appendInOrder(m.fixes[:0], trace.Fixes, &result.tally), &result.tally)
	splitter := splitter{noise: model.noise, stopSeconds: m.options.Stop.Seconds(), tally: &result.tally}
	for _, run := range splitter.split(m.fixes, m.options.Gap) {
		pieces := m.matchRun(ctx, run, &result)
		switch {
		case len(pieces) == 0:
		case m.vehicles:
			result.trips = append(result.trips, Trip{trace.ID + "-" + strconv.Itoa(len(result.trips)+1), trace.ID, pieces})
		case len(result.trips) == 0:
			result.trips = []Trip{{trace.ID, trace.ID, pieces}}
		default:
			result.trips[0].Pieces = append(result.trips[0].Pieces, pieces...)
		}
	}
	result.onMap = len(result.trips) > 0 || slices.ContainsFunc(trace.Fixes, func(fix Fix) bool { return m.nearRoad(fix.Point) })
	if !result.onMap && slices.ContainsFunc(trace.Fixes, func(fix Fix) bool { return m.nearRoad(fix.Swapped()) }) {
		result.tally = tally{}
		result.tally.add(Swapped, trace.Fixes...)
	}
	return result
}

func (m *matcher) nearRoad(point network.Point) bool {
	_, near := m.graph.Snap(point, m.lattice.model.radius)
	return near
}

func (m *matcher) matchRun(ctx context.Context, run []Fix, result *outcome) (pieces [][]Traversal) {
	m.chooseKeys(run)
	states := m.lattice.decode(ctx, m.keys)
	for len(states) > 0 {
		count := 1
		for count < len(states) && states[count].routed {
			count++
		}
		first, last := states[0], states[count-1]
		covered := run[m.keyAt[first.key]:m.keyAt[last.key+1]]
		if first.state == offMap {
			result.tally.add(OffMap, covered...)
		} else if m.follow(run, states[:count]); m.route.length() < m.lattice.model.spacing {
			result.tally.add(Alone, covered...)
		} else {
			pieces = append(pieces, m.trimmed(m.clock.traversals(&m.route, covered[0].Time, m.lattice.model.noise)))
			m.account(run, states[:count], result)
		}
		states = states[count:]
	}
	return pieces
}

// chooseKeys picks the fixes that decide the route. The others only tell the time.
func (m *matcher) chooseKeys(run []Fix) {
	m.keys, m.keyAt = append(m.keys[:0], run[0]), append(m.keyAt[:0], 0)
	for i := 1; i < len(run); i++ {
		if i == len(run)-1 || m.movedOn(m.keys[len(m.keys)-1], run[i-1], run[i], run[i+1]) {
			m.keys, m.keyAt = append(m.keys, run[i]), append(m.keyAt, i)
		}
	}
	m.keyAt = append(m.keyAt, len(run))
}

// movedOn reports whether a fix is far enough from the last key to be the next. Where fixes are dense
// it asks their neighbours, since going by a fix's own position would favour those with large errors.
func (m *matcher) movedOn(key, before, fix, after Fix) bool {
	const denseSeconds = 4
	metres := key.Distance(fix.Point)
	if after.secondsAfter(before) <= denseSeconds && metres < m.lattice.model.radius {
		metres = (key.Distance(before.Point) + key.Distance(after.Point)) / 2
	}
	return metres >= m.lattice.model.spacing
}

// follow lays the route through connected states, and marks where on it each fix was.
func (m *matcher) follow(run []Fix, states []hypothesis) {
	r, origin := &m.route, m.keys[states[0].key]
	r.net = m.graph.Network
	r.start(states[0].place)
	marks := m.clock.marks[:0]
	marks = append(marks, mark{})
	for i, h := range states[1:] {
		if h.turned {
			r.turnRound()
		}
		for _, road := range slices.Backward(m.lattice.roads[h.wayFrom:h.wayTo]) {
			r.enter(road)
		}
		past := r.driveTo(h.place.Offset)
		before := states[i]
		from, to := marks[len(marks)-1].metres, r.length()-past
		between := run[m.keyAt[before.key]+1 : m.keyAt[before.key+1]]
		line := newChord(m.keys[before.key].Point, before.place, m.keys[h.key].Point, h.place)
		for _, fix := range between {
			marks = append(marks, mark{fix.secondsAfter(origin), from + (to-from)*line.share(fix.Point)})
		}
		marks = append(marks, mark{m.keys[h.key].secondsAfter(origin), to})
	}
	m.clock.marks = marks
}

// chord is the straight line between the matched places of two fixes, in metres from the first fix.
type chord struct {
	fix                   network.Point
	startEast, startNorth float64
	east, north           float64
}

func newChord(from network.Point, start network.Place, to network.Point, end network.Place) chord {
	east, north := from.Toward(to)
	return chord{from, start.East, start.North, east + end.East - start.East, north + end.North - start.North}
}

// share returns how far along the chord a point lies, from 0 at its start to 1 at its end. Noise
// can put it a little outside.
func (c chord) share(point network.Point) float64 {
	east, north := c.fix.Toward(point)
	along := (east-c.startEast)*c.east + (north-c.startNorth)*c.north
	return min(max(along/max(c.east*c.east+c.north*c.north, 1), -0.5), 1.5)
}

// trimmed drops the links at either end on which so little was driven that noise explains it.
func (m *matcher) trimmed(piece []Traversal) []Traversal {
	doubtful := func(t Traversal) bool {
		return t.Length <= min(2*m.lattice.model.noise, m.graph.Length(t.Link)/2)
	}
	if len(piece) > 1 && doubtful(piece[0]) {
		piece = piece[1:]
	}
	if len(piece) > 1 && doubtful(piece[len(piece)-1]) {
		piece = piece[:len(piece)-1]
	}
	return piece
}

// account counts the fixes that a piece passed over, and keeps the errors of the others.
func (m *matcher) account(run []Fix, states []hypothesis, result *outcome) {
	for i, h := range states[1:] {
		result.tally.add(Jump, run[m.keyAt[states[i].key+1]:m.keyAt[h.key]]...)
		if m.trial && len(result.errors) < pilotWindow {
			result.errors = append(result.errors, h.place.Distance)
		}
	}
}
