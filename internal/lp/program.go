// Package lp solves linear programs whose rows and columns belong to periods.
//
// A column reaches only the rows of its own period, those of the next, and a few linking rows. The
// normal equations of an interior-point method are then block tridiagonal with a border, so an
// iteration costs time linear in the periods, nearly all of it in dense matrix products.
package lp

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// Sense says how a row's sum compares with its bound.
type Sense byte

// The senses, by their letters in MPS.
const (
	Equal   Sense = 'E'
	AtMost  Sense = 'L'
	AtLeast Sense = 'G'
)

// Linking is the period of a row that columns of any period may reach.
const Linking = -1

// Entry is a column's coefficient in a row.
type Entry struct {
	Row   int
	Value float64
}

// Program maximises Σ gain × x over x ≥ 0, subject to its rows. The zero value is empty.
type Program struct {
	rows    []row
	columns []column
	entries []Entry
	flows   []flow
}

type row struct {
	period int
	sense  Sense
	bound  float64
}

type column struct {
	period   int
	gain     float64
	from, to int // its entries
}

// flow is a dense block of coefficients, with a row of the matrix for each column of the program.
type flow struct {
	firstColumn, firstRow int
	vec.Matrix
}

// AddRow adds a row to a period from 0, or to Linking, and returns its index.
func (p *Program) AddRow(period int, sense Sense, bound float64) int {
	p.rows = append(p.rows, row{period, sense, bound})
	return len(p.rows) - 1
}

// AddColumn adds a variable and returns its index. A row may be among its entries only once.
func (p *Program) AddColumn(period int, gain float64, entries ...Entry) int {
	from := len(p.entries)
	p.entries = append(p.entries, entries...)
	p.columns = append(p.columns, column{period, gain, from, len(p.entries)})
	return len(p.columns) - 1
}

// AddFlow gives consecutive columns of one period dense coefficients in consecutive equality rows of
// the next. The matrix has a row for each of those columns, and may be shared between periods. The
// columns' other entries must lie in their own period.
func (p *Program) AddFlow(firstColumn, firstRow int, coefficients vec.Matrix) {
	p.flows = append(p.flows, flow{firstColumn, firstRow, coefficients})
}

// Size returns the number of rows and of columns.
func (p *Program) Size() (rows, columns int) { return len(p.rows), len(p.columns) }

func (p *Program) entriesOf(c column) []Entry { return p.entries[c.from:c.to] }

func isFinite(value float64) bool { return !math.IsNaN(value - value) }

func (p *Program) check() error {
	if i := slices.IndexFunc(p.rows, func(r row) bool { return !isFinite(r.bound) }); i >= 0 {
		return fmt.Errorf("the bound of row %d is not finite", i)
	}
	for j, c := range p.columns {
		if !isFinite(c.gain) {
			return fmt.Errorf("the gain of column %d is not finite", j)
		}
		for _, e := range p.entriesOf(c) {
			period := p.rows[e.Row].period
			if !isFinite(e.Value) || period != Linking && period != c.period && period != c.period+1 {
				return fmt.Errorf("column %d of period %d cannot have %v in row %d of period %d", j, c.period, e.Value, e.Row, period)
			}
		}
	}
	if !slices.ContainsFunc(p.flows, p.isMisplaced) {
		return nil
	}
	return errors.New("a flow must lead from columns that stay within one period to equality rows of the next")
}

func (p *Program) isMisplaced(f flow) bool {
	period := p.columns[f.firstColumn].period
	strays := func(c column) bool {
		return c.period != period || slices.ContainsFunc(p.entriesOf(c), func(e Entry) bool { return p.rows[e.Row].period != period })
	}
	return slices.ContainsFunc(p.columns[f.firstColumn:][:f.Rows], strays) ||
		slices.ContainsFunc(p.rows[f.firstRow:][:f.Cols], func(r row) bool { return r.period != period+1 || r.sense != Equal })
}

// multiply sets dst = A x.
func (p *Program) multiply(dst, x []float64) {
	clear(dst)
	for j, c := range p.columns {
		for _, e := range p.entriesOf(c) {
			dst[e.Row] += e.Value * x[j]
		}
	}
	for _, f := range p.flows {
		vec.AddMatTVec(dst[f.firstRow:][:f.Cols], f.Matrix, x[f.firstColumn:][:f.Rows])
	}
}

// multiplyTransposed sets dst = Aᵀ y.
func (p *Program) multiplyTransposed(dst, y []float64) {
	clear(dst)
	for _, f := range p.flows {
		vec.MatVec(dst[f.firstColumn:][:f.Rows], f.Matrix, y[f.firstRow:][:f.Cols])
	}
	for j, c := range p.columns {
		sum := dst[j]
		for _, e := range p.entriesOf(c) {
			sum += e.Value * y[e.Row]
		}
		dst[j] = sum
	}
}
