package budget

import (
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// cell is a place in a grid.
type cell struct{ period, segment, channel int }

func (g Grid) at(c cell) *float64 { return &g[c.period][c.segment][c.channel] }

// rounder searches for whole contacts near an allocation that keep its limits on true costs.
type rounder struct {
	*Problem
	limits   []Limit
	byPeriod [][]int // the limits that each period counts towards
	wanted   Grid
	contacts Grid
	open     Grid        // the customers who can get each channel
	people   [][]float64 // and those in each period and segment
	values   []float64   // of the limits
	urgency  []float64
}

// Round returns whole numbers of contacts, and the limits that it found no way to keep with them.
// Whatever happens, the first open period takes no ceiling past its bound.
func (a *Allocation) Round() (contacts Grid, broken []Limit) {
	r := newRounder(a)
	r.start()
	if !r.repair() {
		r.start()
		r.trim()
	}
	for i := range r.limits {
		if l := &r.limits[i]; l.last() >= r.From && l.Breach(r.Value(l, r.contacts)) > 0 {
			broken = append(broken, r.Limits[i])
		}
	}
	return r.contacts, broken
}

func newRounder(a *Allocation) *rounder {
	p := a.problem
	r := &rounder{
		Problem: p, limits: a.limits, wanted: a.Contacts, open: p.NewGrid(),
		byPeriod: make([][]int, p.Periods()), people: make([][]float64, p.Periods()),
		values: make([]float64, len(a.limits)), urgency: slices.Repeat([]float64{1}, len(a.limits)),
	}
	for i, l := range r.limits {
		for period := l.First; period <= l.last(); period++ {
			r.byPeriod[period] = append(r.byPeriod[period], i)
		}
	}
	for step, groups := range p.Groups {
		period := p.From + step
		r.people[period] = make([]float64, p.Segments)
		for i, group := range groups {
			size := vec.Sum(a.Actions[step][i])
			r.people[period][group.Segment] += size
			for channel := range p.Channels() {
				if !group.Blocked.Has(channel) {
					r.open[period][group.Segment][channel] += size
				}
			}
		}
	}
	return r
}

// whole rounds down, but forgives the solver's error.
func whole(value float64) float64 { return math.Floor(value + 1e-3) }

// room returns how many more of a cell's customers could get its channel, and how many have no
// contact yet. Later periods have expected sizes, which may as well be rounded up.
func (r *rounder) room(c cell) (open, idle float64) {
	round := whole
	if c.period > r.From {
		round = func(size float64) float64 { return -whole(-size) }
	}
	return round(*r.open.at(c)) - *r.contacts.at(c), round(r.people[c.period][c.segment]) - vec.Sum(r.contacts[c.period][c.segment])
}

// start rounds down, and then up wherever the fractions left over so far come to half a contact.
func (r *rounder) start() {
	r.contacts = r.copyOf(r.Past, r.From)
	for segment := range r.Segments {
		carried := make([]float64, r.Channels())
		for period := r.From; period < r.Periods(); period++ {
			cells, wanted := r.contacts[period][segment], r.wanted[period][segment]
			for channel := range cells {
				cells[channel] = whole(wanted[channel])
			}
			for channel := range cells {
				fraction := wanted[channel] - cells[channel]
				open, idle := r.room(cell{period, segment, channel})
				if carried[channel] += fraction; fraction > 1e-3 && carried[channel] > 0.5 && min(open, idle) > 0 {
					cells[channel], carried[channel] = cells[channel]+1, carried[channel]-1
				}
			}
		}
	}
	for i := range r.limits {
		r.values[i] = r.Value(&r.limits[i], r.contacts)
	}
}

// move changes the contacts of one cell.
type move struct {
	cell
	change float64
	donor  int // the channel that the customers are taken from, or noDonor
	// relief is by how much it lessens the breaches, and detour how far it strays from the optimum.
	relief, detour float64
}

const noDonor = -1

// repair takes one broken limit after another, and makes the move that lessens all breaches most.
// When none does, that limit grows more urgent, until it is mended at the expense of another
// (the breakout method). Then the cell that mended it rests for a while, so that the other limit
// has to find a way of its own.
func (r *rounder) repair() bool {
	next, rested := 0, map[cell]int{}
	for turn := range 2000 + 40*len(r.limits) {
		broken := r.nextBroken(next)
		if broken < 0 {
			return true
		}
		if best := r.bestMove(broken, func(c cell) bool { return rested[c] <= turn }); best.relief > 0 {
			r.apply(best, func(i int, value float64) { r.values[i] = value })
			if r.urgency[broken] > 1 {
				rested[best.cell] = turn + turn%13
			}
			next = broken + 1
		} else {
			// Dwelling on one limit keeps two that block each other from growing in step.
			r.urgency[broken], next = 1.5*r.urgency[broken], broken+turn%7/6
		}
	}
	return false
}

func (r *rounder) nextBroken(from int) int {
	for step := range r.limits {
		if i := (from + step) % len(r.limits); r.limits[i].last() >= r.From && r.limits[i].Breach(r.values[i]) > 0 {
			return i
		}
	}
	return -1
}

// cellsOf lists the open cells that count towards a limit, up to a period.
func (r *rounder) cellsOf(l *Limit, until int) (cells []cell) {
	for period := max(l.First, r.From); period <= min(l.last(), until); period++ {
		for segment := range r.Segments {
			for channel := range r.Channels() {
				if l.Segments.Has(segment) && l.Channels.Has(channel) {
					cells = append(cells, cell{period, segment, channel})
				}
			}
		}
	}
	return cells
}

func (r *rounder) bestMove(broken int, isFree func(cell) bool) (best move) {
	l := &r.limits[broken]
	for _, c := range r.cellsOf(l, r.Periods()) {
		if !isFree(c) {
			continue
		}
		for _, m := range r.moves(l, l.Breach(r.values[broken]), c) {
			r.judge(&m)
			if tie := 1e-9 * best.relief; m.relief > best.relief+tie || m.relief >= best.relief-tie && m.detour < best.detour {
				best = m
			}
		}
	}
	return best
}

// moves lists the changes of a cell that work against a limit's breach.
func (r *rounder) moves(l *Limit, breach float64, c cell) (moves []move) {
	slope := l.side() * l.weight(c.period)
	if !l.Counts {
		slope *= r.Tariffs[c.period][c.channel].marginal(r.contacts.sum(c.period, c.channel, All(r.Segments)))
	}
	size := max(1, whole(breach/math.Abs(slope)))
	open, idle := r.room(c)
	switch {
	case slope > 0 && *r.contacts.at(c) > 0:
		return []move{{cell: c, change: -min(size, *r.contacts.at(c)), donor: noDonor}}
	case slope >= 0 || open <= 0:
		return nil
	case idle > 0:
		moves = append(moves, move{cell: c, change: min(size, open, idle), donor: noDonor})
	}
	for donor, count := range r.contacts[c.period][c.segment] {
		if donor != c.channel && count > 0 && idle < size {
			moves = append(moves, move{cell: c, change: min(size, open, count), donor: donor})
		}
	}
	return moves
}

func (r *rounder) judge(m *move) {
	before := *r.contacts.at(m.cell) - *r.wanted.at(m.cell)
	m.detour = (math.Abs(before+m.change) - math.Abs(before)) * r.Tariffs[m.period][m.channel][0].Cost
	r.apply(*m, func(i int, value float64) {
		m.relief += r.urgency[i] * (r.limits[i].Breach(r.values[i]) - r.limits[i].Breach(value))
	})
	r.shift(*m, -1)
}

// apply makes a move, and shows the new value of each limit that it may have changed.
func (r *rounder) apply(m move, show func(limit int, value float64)) {
	for _, i := range r.byPeriod[m.period] {
		without := r.values[i] - r.touched(i, m)
		r.shift(m, 1)
		show(i, without+r.touched(i, m))
		r.shift(m, -1)
	}
	r.shift(m, 1)
}

func (r *rounder) shift(m move, times float64) {
	cells := r.contacts[m.period][m.segment]
	if cells[m.channel] += times * m.change; m.donor != noDonor {
		cells[m.donor] -= times * m.change
	}
}

// touched returns the part of a limit's value that a move can change.
func (r *rounder) touched(limit int, m move) float64 {
	part := r.part(&r.limits[limit], r.contacts, m.period, m.channel)
	if m.donor != noDonor {
		part += r.part(&r.limits[limit], r.contacts, m.period, m.donor)
	}
	return part
}

// trim takes contacts from the first open period until it alone breaks no ceiling. Fewer contacts
// never cost more, so mending one ceiling breaks no other.
func (r *rounder) trim() {
	soFar := slices.Concat(r.contacts[:r.From+1], r.NewGrid()[r.From+1:])
	for _, i := range r.byPeriod[r.From] {
		l := &r.limits[i]
		for cells := r.cellsOf(l, r.From); !l.Floor && len(cells) > 0 && l.Breach(r.Value(l, soFar)) > 0; {
			if count := soFar.at(cells[0]); *count > 0 {
				*count--
				cells = append(cells[1:], cells[0])
			} else {
				cells = cells[1:]
			}
		}
	}
}
