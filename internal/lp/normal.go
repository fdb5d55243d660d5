package lp

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// normal factorises A D Aᵀ one period after another. Eliminating a period's rows changes only the
// linking rows and the rows of the next period that its columns reach, so each step works on one
// small dense matrix, its front. The last front holds just the linking rows.
type normal struct {
	program  *Program
	fronts   []*front
	places   []int     // of each entry's row, in the front of its column
	diagonal []float64 // of A D Aᵀ, by row
	local    []float64
}

// front is the lower triangle for these rows, in order: linking, reached in the next period, own.
// Its own rows are eliminated from the last to the first, which keeps every access along a row.
type front struct {
	vec.Matrix
	rows     []int
	kept     int   // how many rows pass on to the next front
	onward   []int // their places there
	columns  []int
	flows    []placedFlow
	inverses []float64 // of the factor's diagonal; 0 for a row that depends on others
}

type placedFlow struct {
	flow
	place int
}

func newNormal(p *Program) *normal {
	n := &normal{program: p, places: make([]int, len(p.entries)), diagonal: make([]float64, len(p.rows))}
	own, reached := rowsByPeriod(p)
	links := own[len(own)-1]
	for period := range own[:len(own)-1] {
		kept := slices.Concat(links, reached[period+1])
		n.fronts = append(n.fronts, &front{rows: slices.Concat(kept, own[period]), kept: len(kept)})
	}
	n.fronts = append(n.fronts, &front{rows: links})
	for j, c := range p.columns {
		f := n.fronts[(c.period+len(own))%len(own)]
		f.columns = append(f.columns, j)
	}
	for _, dense := range p.flows {
		f := n.fronts[p.columns[dense.firstColumn].period]
		f.flows = append(f.flows, placedFlow{dense, slices.Index(f.rows, dense.firstRow)})
	}
	n.placeRows()
	return n
}

// rowsByPeriod lists each period's rows, and those of them that the period before reaches. The
// linking rows come last, as one more period.
func rowsByPeriod(p *Program) (own, reached [][]int) {
	periods, isReached := 0, make([]bool, len(p.rows))
	for _, r := range p.rows {
		periods = max(periods, r.period+1)
	}
	for _, c := range p.columns {
		periods = max(periods, c.period+1)
		for _, e := range p.entriesOf(c) {
			isReached[e.Row] = isReached[e.Row] || p.rows[e.Row].period > c.period
		}
	}
	for _, f := range p.flows {
		for i := range f.Cols {
			isReached[f.firstRow+i] = true
		}
	}
	own, reached = make([][]int, periods+1), make([][]int, periods+1)
	for i, r := range p.rows {
		period := (r.period + len(own)) % len(own)
		if own[period] = append(own[period], i); isReached[i] {
			reached[period] = append(reached[period], i)
		}
	}
	return own, reached
}

func (n *normal) placeRows() {
	place := make([]int, len(n.program.rows))
	for i, f := range n.fronts {
		for at, row := range f.rows {
			place[row] = at
		}
		for _, j := range f.columns {
			for k := n.program.columns[j].from; k < n.program.columns[j].to; k++ {
				n.places[k] = place[n.program.entries[k].Row]
			}
		}
		if i > 0 {
			before := n.fronts[i-1]
			for _, row := range before.rows[:before.kept] {
				before.onward = append(before.onward, place[row])
			}
		}
		f.Matrix, f.inverses = vec.NewMatrix(len(f.rows), len(f.rows)), make([]float64, len(f.rows))
		n.local = slices.Grow(n.local, len(f.rows))
	}
}

// factorise works with D = diag(weights).
func (n *normal) factorise(ctx context.Context, weights []float64) error {
	batch := len(n.fronts) // without flows, assembly is too little work to share
	if len(n.program.flows) > 0 {
		batch = 1
	}
	err := shard.Each(ctx, shard.Ranges(len(n.fronts), batch), func(r shard.Range) error {
		for _, f := range n.fronts[r.From:r.To] {
			n.assemble(f, weights)
		}
		return nil
	})
	if err != nil {
		return err
	}
	clear(n.diagonal)
	for _, f := range n.fronts {
		for at, row := range f.rows {
			n.diagonal[row] += f.Row(at)[at]
		}
	}
	for i, f := range n.fronts {
		f.eliminate(n.diagonal)
		for at, onward := range f.onward {
			target := n.fronts[i+1].Row(onward)
			for k, value := range f.Row(at)[:at+1] {
				target[f.onward[k]] += value
			}
		}
	}
	return nil
}

// assemble sets a front to its columns' part of A D Aᵀ.
func (n *normal) assemble(f *front, weights []float64) {
	p := n.program
	clear(f.Data)
	for _, dense := range f.flows {
		corner := vec.Matrix{Rows: dense.Cols, Cols: dense.Cols, Stride: f.Stride, Data: f.Data[dense.place*(f.Stride+1):]}
		vec.AddGram(corner, dense.Matrix, weights[dense.firstColumn:][:dense.Rows])
		for i, c := range p.columns[dense.firstColumn:][:dense.Rows] {
			for k := c.from; k < c.to; k++ {
				vec.Axpy(f.Row(n.places[k])[dense.place:][:dense.Cols], weights[dense.firstColumn+i]*p.entries[k].Value, dense.Row(i))
			}
		}
	}
	for _, j := range f.columns {
		c := p.columns[j]
		entries, places := p.entriesOf(c), n.places[c.from:c.to]
		for k, e := range entries {
			for l, other := range entries[:k+1] {
				f.Data[max(places[k], places[l])*f.Stride+min(places[k], places[l])] += weights[j] * e.Value * other.Value
			}
		}
	}
}

const (
	// panelRows are eliminated among themselves before one matrix product updates the rest.
	panelRows = 32
	// dependent is the share of its diagonal below which a pivot is only rounding error.
	dependent = 1e-15
)

var minusOnes = slices.Repeat([]float64{-1}, panelRows)

func (f *front) eliminate(diagonal []float64) {
	for end := f.Rows; end > f.kept; end -= panelRows {
		first := max(f.kept, end-panelRows)
		for i := end - 1; i >= first; i-- {
			row := f.Row(i)[:i+1]
			for later := i + 1; later < end; later++ {
				if factor := f.Row(later)[:i+1]; factor[i] != 0 {
					vec.Axpy(row, -factor[i], factor)
				}
			}
			if f.inverses[i] = 0; row[i] > dependent*diagonal[f.rows[i]] {
				f.inverses[i] = 1 / math.Sqrt(row[i])
			}
			for k := range row {
				row[k] *= f.inverses[i]
			}
		}
		if first > 0 {
			panel := vec.Matrix{Rows: end - first, Cols: first, Stride: f.Stride, Data: f.Data[first*f.Stride:]}
			vec.AddGram(f.Matrix, panel, minusOnes[:panel.Rows])
		}
	}
}

// solve overwrites b with the solution of A D Aᵀ y = b.
func (n *normal) solve(b []float64) {
	for _, f := range n.fronts {
		local := f.gather(n.local, b)
		for i := f.Rows - 1; i >= f.kept; i-- {
			local[i] *= f.inverses[i]
			vec.Axpy(local[:i], -local[i], f.Row(i)[:i])
		}
		f.scatter(b, local)
	}
	for _, f := range slices.Backward(n.fronts) {
		local := f.gather(n.local, b)
		for i := f.kept; i < f.Rows; i++ {
			local[i] = (local[i] - vec.Dot(local[:i], f.Row(i)[:i])) * f.inverses[i]
		}
		f.scatter(b, local)
	}
}

func (f *front) gather(local, all []float64) []float64 {
	local = local[:len(f.rows)]
	for at, row := range f.rows {
		local[at] = all[row]
	}
	return local
}

func (f *front) scatter(all, local []float64) {
	for at, row := range f.rows {
		all[row] = local[at]
	}
}
