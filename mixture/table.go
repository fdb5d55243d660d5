package mixture

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// Scaling a row does not move the optimum. Rows whose greatest likelihood is between 1/tame and
// tame are used as they are; all others, and all logarithms, are scaled to a greatest value of 1.
const tame = 1e30

// table is the user's likelihoods with their rows weighted and scaled.
type table struct {
	shape
	source Likelihoods
	shares []float64 // the row weights, summing to one

	// The first pass checks the values and fills in the rest, so that this costs no pass of its own.
	surveyed bool
	levels   []float64 // what each row is divided by or, for logarithms, lowered by
	logScale float64   // what the scaling takes from the mean log-likelihood
}

func newTable(source Likelihoods, rowWeights []float64) (*table, error) {
	if source == nil {
		return nil, errors.New("there is no table of likelihoods")
	}
	form, err := source.describe()
	if err != nil {
		return nil, err
	}
	if form.rows < 1 || form.columns < 1 {
		return nil, fmt.Errorf("the table has %d rows and %d columns: it needs at least one of each", form.rows, form.columns)
	}
	t := &table{shape: form, source: source, levels: make([]float64, form.rows)}
	if rowWeights == nil {
		t.shares = uniform(t.rows)
		return t, nil
	}
	t.shares, err = proportions("row weight", rowWeights, t.rows)
	return t, err
}

// evaluate makes one pass over all columns.
func (t *table) evaluate(ctx context.Context, weights []float64) (point, error) {
	p, err := t.view(nil).evaluate(ctx, weights, gradientOnly)
	if err == nil && !t.surveyed {
		t.surveyed, t.logScale = true, t.meanLogLevel()
	}
	return p, err
}

func (t *table) meanLogLevel() (mean float64) {
	if t.log {
		return vec.Dot(t.shares, t.levels)
	}
	var logs [256]float64
	for _, part := range shard.Ranges(t.rows, len(logs)) {
		vec.Log(logs[:], t.levels[part.From:part.To])
		mean += vec.Dot(t.shares[part.From:part.To], logs[:])
	}
	return mean
}

// read returns scaled likelihoods.
func (t *table) read(rows shard.Range, columns *selection, into *buffer) (block, error) {
	raw := t.source.read(rows, columns, into)
	if !t.surveyed {
		if err := t.survey(&raw, rows.From); err != nil {
			return block{}, err
		}
	}
	return t.scale(raw, t.levels[rows.From:rows.To], into), nil
}

// survey sets the levels of a block's rows. It lets NaN through, which shows in the pass's sums.
func (t *table) survey(raw *block, firstRow int) error {
	zero, one := 0.0, 1.0
	if t.log {
		zero, one = math.Inf(-1), 0
	}
	for row := range raw.rows {
		low, level := vec.Bounds(raw.row(row))
		switch empty := level <= zero; {
		case low < zero || level > math.MaxFloat64 || empty && t.shares[firstRow+row] > 0:
			return t.explain(raw, firstRow, row)
		case empty || !t.log && level >= 1/tame && level <= tame:
			level = one
		}
		t.levels[firstRow+row] = level
	}
	return nil
}

// ValueError is a value, or a whole row, that cannot be a likelihood.
type ValueError struct {
	// Row and Column count from 0, and in the message from 1. Column is −1 for a whole row.
	Row, Column   int
	Problem, Mend string
}

func (e *ValueError) Error() string {
	place := fmt.Sprint("row ", e.Row+1)
	if e.Column >= 0 {
		place += fmt.Sprint(", column ", e.Column+1)
	}
	return fmt.Sprintf("%s: %s; %s", place, e.Problem, e.Mend)
}

// explain says what is wrong with a row.
func (t *table) explain(b *block, firstRow, row int) error {
	for place, v := range b.row(row) {
		e := ValueError{Row: firstRow + row, Column: b.column(row, place)}
		switch {
		case math.IsNaN(v):
			e.Problem, e.Mend = "the value is missing or NaN", "fill it in or remove the row"
		case math.IsInf(v, 1):
			e.Problem, e.Mend = "the value is infinite", "remove the row or the column, or give log-likelihoods if it overflowed"
		case v < 0 && !t.log:
			e.Problem, e.Mend = fmt.Sprint("the likelihood ", v, " is negative"), "if these are logarithms, set the log option"
		default:
			continue
		}
		return &e
	}
	return &ValueError{firstRow + row, -1, "the likelihood is zero in every column, which no weights can explain",
		"remove the row, add a wider component, or give log-likelihoods if its values underflowed"}
}

func (t *table) scale(raw block, levels []float64, into *buffer) block {
	if !t.log && !slices.ContainsFunc(levels, func(level float64) bool { return level != 1 }) {
		return raw
	}
	scaled := raw
	if raw.borrowed {
		scaled.values, scaled.borrowed = into.floats(len(raw.values)), false
	}
	for row, level := range levels {
		dst := scaled.row(row)
		if t.log {
			vec.Shift(dst, raw.row(row), -level)
			continue
		}
		for i, v := range raw.row(row) {
			dst[i] = v / level
		}
	}
	if t.log {
		vec.Exp(scaled.values, scaled.values)
	}
	return scaled
}
