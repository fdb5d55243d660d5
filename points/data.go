// Package points finds clusters in a numeric table and estimates its density.
//
// [Cluster] needs no number of clusters and has no random start: it begins from the convex
// exemplar clustering of Takahashi (2014, chapter 3) and then merges, splits and reshapes clusters
// while the evidence rises. [Fit] estimates a density, or a conditional one, as a blend of
// estimates weighted on held-out rows. Neither depends on the order of the rows.
package points

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Data is a table of numbers.
type Data struct {
	// Names has one entry for each column.
	Names []string
	// Values holds the rows one after another. NaN marks a missing cell.
	Values []float64
}

// Rows returns the number of rows.
func (d Data) Rows() int { return len(d.Values) / max(1, len(d.Names)) }

// Row returns one row, counted from 0, without copying it.
func (d Data) Row(row int) []float64 { return d.Values[row*len(d.Names) : (row+1)*len(d.Names)] }

// The limits of a fit. Input past one of them is refused.
const (
	MaxColumns  = 20_000
	MaxValue    = 1e150 // in absolute value, so that squares stay finite
	MaxClusters = 200
)

func (d Data) check() error {
	width := len(d.Names)
	switch {
	case width == 0:
		return errors.New("there are no numeric columns")
	case width > MaxColumns:
		return fmt.Errorf("there are %d columns and the limit is %d; choose some, or project them first", width, MaxColumns)
	case len(d.Values)%width != 0:
		return fmt.Errorf("%d values do not fill rows of %d columns", len(d.Values), width)
	case len(d.Values) == 0:
		return errors.New("there are no rows")
	case len(slices.Compact(slices.Sorted(slices.Values(d.Names)))) < width:
		return errors.New("two columns have the same name; rename one")
	}
	if at := slices.IndexFunc(d.Values, func(value float64) bool { return math.Abs(value) > MaxValue }); at >= 0 {
		return fmt.Errorf("row %d, column %q: %g is past the limit of %g; correct it or leave the cell empty",
			at/width+1, d.Names[at%width], d.Values[at], MaxValue)
	}
	return nil
}

// find returns the index of a column, or -1. An exact match wins over one in another case.
func (d Data) find(name string) int {
	if index := slices.Index(d.Names, name); index >= 0 {
		return index
	}
	return slices.IndexFunc(d.Names, func(other string) bool { return strings.EqualFold(other, name) })
}

// findAll returns the indexes of the named columns, each once.
func (d Data) findAll(names []string) ([]int, error) {
	var indexes []int
	for _, name := range names {
		index := d.find(name)
		if index < 0 {
			return nil, fmt.Errorf("there is no numeric column %q; the numeric columns are %s", name, someNames(d.Names))
		}
		if !slices.Contains(indexes, index) {
			indexes = append(indexes, index)
		}
	}
	return indexes, nil
}

// someNames lists the first few names, for a message.
func someNames(names []string) string {
	const shown = 8
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// tally counts the rows that a note is about and remembers the first.
type tally struct{ count, first int }

func (t *tally) add(row int) {
	if t.count++; t.count == 1 {
		t.first = row
	}
}

// note appends a note on the rows, if there are any.
func (t tally) note(notes []string, what string) []string {
	switch t.count {
	case 0:
		return notes
	case 1:
		return append(notes, fmt.Sprintf("1 row (row %d) %s", t.first+1, what))
	}
	return append(notes, fmt.Sprintf("%d rows (the first is row %d) %s", t.count, t.first+1, what))
}
