package lp

import (
	"cmp"
	"math"
	"slices"
)

// standard is a program brought to: minimise cost·x subject to A x = bounds and x ≥ 0, in units in
// which x = 1 is a fair start whatever the population and the currency.
type standard struct {
	Program
	cost, bounds       []float64
	rowScales, shrinks []float64 // what each row and each column was multiplied by
	unit, gainUnit     float64   // of x and of the gains
}

// steepGain is the multiple of the typical gain beyond which a gain is a penalty. Such a column is
// shrunk, since its variable will be as small as its gain is large.
const steepGain = 100

func standardise(p *Program) *standard {
	s := &standard{Program: Program{p.rows, slices.Clone(p.columns), slices.Clone(p.entries), p.flows}}
	s.scaleRows()
	s.scaleColumns()
	for i, r := range s.rows {
		if r.sense == Equal {
			continue
		}
		slack := Entry{i, 1}
		if r.sense == AtLeast {
			slack.Value = -1
		}
		s.AddColumn(r.period, 0, slack)
		s.cost = append(s.cost, 0)
	}
	return s
}

// scaleRows leaves the rows of flows alone, so that periods can go on sharing one matrix.
func (s *standard) scaleRows() {
	largest := make([]float64, len(s.rows))
	for _, e := range s.entries {
		largest[e.Row] = max(largest[e.Row], math.Abs(e.Value))
	}
	for _, f := range s.flows {
		for i := range f.Cols {
			largest[f.firstRow+i] = 1
		}
	}
	var sizes []float64
	for i, r := range s.rows {
		if largest[i] = cmp.Or(largest[i], 1); r.sense == Equal && r.bound != 0 {
			sizes = append(sizes, math.Abs(r.bound)/largest[i])
		}
	}
	s.unit = typical(sizes)
	for i, r := range s.rows {
		if r.sense != Equal {
			// A limit far above what can be spent must not set the scale of the residuals.
			largest[i] = max(largest[i], math.Abs(r.bound)/s.unit/float64(len(s.rows)))
		}
		s.rowScales, s.bounds = append(s.rowScales, 1/largest[i]), append(s.bounds, r.bound/largest[i]/s.unit)
	}
}

func (s *standard) scaleColumns() {
	flowing := make([]bool, len(s.columns))
	for _, f := range s.flows {
		for j := range f.Rows {
			flowing[f.firstColumn+j] = true
		}
	}
	var gains, losses []float64
	for _, c := range s.columns {
		if c.gain > 0 {
			gains = append(gains, c.gain)
		} else if c.gain < 0 {
			losses = append(losses, -c.gain)
		}
	}
	if s.gainUnit = typical(gains); gains == nil && losses != nil {
		s.gainUnit = slices.Min(losses)
	}
	for j, c := range s.columns {
		shrink := 1.0
		if !flowing[j] && -c.gain > steepGain*s.gainUnit {
			shrink = steepGain * s.gainUnit / -c.gain
		}
		s.shrinks, s.cost = append(s.shrinks, shrink), append(s.cost, -c.gain*shrink/s.gainUnit)
		for k := c.from; k < c.to; k++ {
			s.entries[k].Value *= shrink * s.rowScales[s.entries[k].Row]
		}
	}
}

// typical returns the mean of positive values, or 1 without any.
func typical(values []float64) (mean float64) {
	for _, value := range values {
		mean += value / float64(len(values))
	}
	return cmp.Or(mean, 1)
}

// restore returns the solution in the program's own units.
func (s *standard) restore(at *point) Solution {
	solution := Solution{Values: make([]float64, len(s.shrinks)), Prices: make([]float64, len(s.rows))}
	for j, shrink := range s.shrinks {
		solution.Values[j] = at.x[j] / at.tau * shrink * s.unit
		solution.Objective += s.columns[j].gain * solution.Values[j]
	}
	for i, scale := range s.rowScales {
		solution.Prices[i] = -at.y[i] / at.tau * scale * s.gainUnit
	}
	return solution
}
