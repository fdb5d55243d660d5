package plan

import (
	"gonum.org/v1/gonum/mat"

	"github.com/habitcast/habitcast/internal/vec"
)

// chain gathers how customers move between micro-segments (Takahashi 2014, section 6.3.4).
type chain struct {
	days  []float64  // spent in each
	jumps vec.Matrix // from each to each, but for the jumps that a contact itself makes
	// switches counts, for each micro-segment and action, where the action at once puts a customer.
	switches vec.Matrix
}

func newChain(leaves, actions int) *chain {
	return &chain{make([]float64, leaves), vec.NewMatrix(leaves, leaves), vec.NewMatrix(leaves*actions, leaves)}
}

// stay records that a customer was in one micro-segment for some days, and then in another or the same.
func (c *chain) stay(from, to int, days float64) {
	if c.days[from] += days; from != to {
		c.jumps.Row(from)[to]++
	}
}

// generator returns Q: the rate of jumps out of each micro-segment, shared out by smoothed frequencies.
func (c *chain) generator() vec.Matrix {
	q := smoothKneserNey(c.jumps)
	for from, days := range c.days {
		row, rate := q.Row(from), vec.Sum(c.jumps.Row(from))/max(days, 1)
		for to := range row {
			row[to] *= rate
		}
		row[from] = -rate
	}
	return q
}

// transitions returns, for each micro-segment and action, where its customers are some days later:
// the switch that the action makes, times exp(Q × days).
func (c *chain) transitions(days float64) vec.Matrix {
	leaves := len(c.days)
	var scaled, drift mat.Dense
	scaled.Scale(days, mat.NewDense(leaves, leaves, c.generator().Data))
	drift.Exp(&scaled)
	transitions := vec.NewMatrix(c.switches.Rows, leaves)
	for i := range transitions.Rows {
		row, switches := transitions.Row(i), c.switches.Row(i)
		if total := vec.Sum(switches); total == 0 {
			copy(row, drift.RawRowView(i/(transitions.Rows/leaves)))
		} else {
			for via, count := range switches {
				vec.Axpy(row, count/total, drift.RawRowView(via))
			}
		}
		dropTraces(row)
	}
	return transitions
}

// dropTraces removes probabilities that other solvers would take for zero, and makes the rest sum to one.
func dropTraces(row []float64) {
	const trace = 1e-6
	for to, chance := range row {
		if chance < trace {
			row[to] = 0
		}
	}
	total := vec.Sum(row)
	for to := range row {
		row[to] /= total
	}
}

// smoothKneserNey turns counts of jumps into probabilities by modified Kneser-Ney smoothing (Chen and
// Goodman 1998). What the discounts take from a row goes to the other states, by the number of
// different states that lead to each. A row without jumps stays zero.
func smoothKneserNey(jumps vec.Matrix) vec.Matrix {
	discounts, sources := kneserNeyDiscounts(jumps.Data), make([]float64, jumps.Cols)
	for i, count := range jumps.Data {
		sources[i%jumps.Cols] += min(count, 1)
	}
	chances := vec.NewMatrix(jumps.Rows, jumps.Cols)
	for from := range jumps.Rows {
		row, total, freed := chances.Row(from), vec.Sum(jumps.Row(from)), 0.0
		if total == 0 {
			continue
		}
		for to, count := range jumps.Row(from) {
			discount := discounts[int(min(count, 3))]
			row[to], freed = (count-discount)/total, freed+discount/total
		}
		vec.Axpy(row, freed/(vec.Sum(sources)-sources[from]), sources)
		row[from] = 0
	}
	return chances
}

// kneserNeyDiscounts returns what is taken from counts of 0, 1, 2, and 3 or more.
func kneserNeyDiscounts(counts []float64) (discounts [4]float64) {
	var seen [5]float64 // how many counts are 1, 2, 3 and 4
	for _, count := range counts {
		if count <= 4 {
			seen[int(count)]++
		}
	}
	for k := 1; k <= 3; k++ {
		size := float64(k)
		estimate := size - (size+1)*seen[1]/(seen[1]+2*seen[2])*seen[k+1]/seen[k]
		if discounts[k] = estimate; !(estimate > 0 && estimate < size) { // too few rare counts to tell
			discounts[k] = size / 2
		}
	}
	return discounts
}
