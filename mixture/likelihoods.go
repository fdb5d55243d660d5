package mixture

import (
	"errors"
	"fmt"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
)

// Likelihoods is a table with a row for each observation and a column for each component: a Dense,
// a Kernel or a Sparse. Its values are finite and not negative; as logarithms they may be −Inf.
// Solve does not change it.
type Likelihoods interface {
	// describe checks the form of the table, but not its values.
	describe() (shape, error)
	// read returns raw values. It writes them into the buffer, unless it can lend its own memory.
	read(rows shard.Range, columns *selection, into *buffer) block
}

type shape struct {
	rows, columns int
	log, sparse   bool
	density       float64 // the share of cells that are stored
	minBlockRows  int
}

// selection is a set of columns. A nil selection stands for all of them.
type selection struct {
	columns []int   // ascending
	places  []int32 // for each column of a sparse table its place in columns, or −1
}

// Dense is a table held in memory.
type Dense struct {
	Rows, Columns int
	Values        []float64 // row after row
	Log           bool      // the values are log-likelihoods
}

func (d Dense) describe() (shape, error) {
	if d.Columns > 0 && (len(d.Values)%d.Columns != 0 || len(d.Values)/d.Columns != d.Rows) {
		return shape{}, fmt.Errorf("%d values do not fill %d rows of %d columns", len(d.Values), d.Rows, d.Columns)
	}
	return shape{rows: d.Rows, columns: d.Columns, log: d.Log, density: 1, minBlockRows: 4}, nil
}

func (d Dense) read(rows shard.Range, selected *selection, into *buffer) block {
	whole := block{rows: rows.To - rows.From, columns: d.Columns, borrowed: true}
	whole.values = d.Values[rows.From*d.Columns : rows.To*d.Columns]
	if selected == nil {
		return whole
	}
	part := into.denseBlock(whole.rows, len(selected.columns))
	for row := range whole.rows {
		pick(part.row(row), whole.row(row), selected.columns)
	}
	return part
}

// pick sets dst[i] = values[places[i]].
func pick(dst, values []float64, places []int) {
	dst = dst[:len(places)]
	for i, place := range places {
		dst[i] = values[place]
	}
}

// Kernel is a table that is computed block by block and never stored whole.
type Kernel struct {
	Rows, Columns int
	// Fill writes the rows from from up to, but not including, to into dst, row after row. It
	// writes the given columns, or all of them if columns is nil. It must be safe for concurrent
	// use, and give a cell the same value each time.
	Fill func(dst []float64, from, to int, columns []int)
	Log  bool // Fill writes log-likelihoods
}

func (k Kernel) describe() (shape, error) {
	if k.Fill == nil {
		return shape{}, errors.New("the kernel has no Fill function")
	}
	// Tall blocks spread what Fill spends on each column over many rows.
	return shape{rows: k.Rows, columns: k.Columns, log: k.Log, density: 1, minBlockRows: 32}, nil
}

func (k Kernel) read(rows shard.Range, selected *selection, into *buffer) block {
	var columns []int
	width := k.Columns
	if selected != nil {
		columns, width = selected.columns, len(selected.columns)
	}
	b := into.denseBlock(rows.To-rows.From, width)
	k.Fill(b.values, rows.From, rows.To, columns)
	return b
}

// Sparse is a table in compressed rows. Cells that are not stored have likelihood zero.
type Sparse struct {
	Columns int
	Starts  []int     // row j is at Starts[j] up to Starts[j+1] in Indices and Values
	Indices []int32   // the column of each value, from 0 and ascending within a row
	Values  []float64 // the stored cells
	Log     bool      // the values are log-likelihoods
}

func (s Sparse) describe() (shape, error) {
	rows := len(s.Starts) - 1
	if rows < 0 || s.Starts[0] != 0 || s.Starts[rows] != len(s.Values) || !slices.IsSorted(s.Starts) {
		return shape{}, fmt.Errorf("the starts of the rows must rise from 0 to the number of values, %d", len(s.Values))
	}
	if len(s.Indices) != len(s.Values) {
		return shape{}, fmt.Errorf("there are %d indices for %d values", len(s.Indices), len(s.Values))
	}
	for row := range rows {
		previous := int32(-1)
		for _, index := range s.Indices[s.Starts[row]:s.Starts[row+1]] {
			if index <= previous || int(index) >= s.Columns {
				return shape{}, fmt.Errorf("row %d has the index %d: indices must rise within a row, from 0 to %d", row+1, index, s.Columns-1)
			}
			previous = index
		}
	}
	density := float64(len(s.Values)) / float64(rows) / float64(s.Columns)
	return shape{rows: rows, columns: s.Columns, log: s.Log, sparse: true, density: density, minBlockRows: 4}, nil
}

func (s Sparse) read(rows shard.Range, selected *selection, into *buffer) block {
	first, last := s.Starts[rows.From], s.Starts[rows.To]
	whole := block{rows: rows.To - rows.From, columns: s.Columns, borrowed: true}
	whole.starts, whole.indices, whole.values = s.Starts[rows.From:rows.To+1], s.Indices[first:last], s.Values[first:last]
	if selected == nil {
		return whole
	}
	into.beginSparse()
	for row := range whole.rows {
		indices, values := whole.sparseRow(row)
		for i, index := range indices {
			if place := selected.places[index]; place >= 0 {
				into.addCell(place, values[i])
			}
		}
		into.endRow()
	}
	return into.sparseBlock(len(selected.columns))
}
