package points

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/habitcast/habitcast/table"
)

// Table returns the columns row, cluster and probability.
func (a Assignment) Table() *table.Table {
	return table.New(numberedRows(len(a.Clusters)), table.Wholes("cluster", a.Clusters), table.Numbers("probability", a.Probabilities))
}

func numberedRows(rows int) table.Column {
	numbers := make([]int, rows)
	for i := range numbers {
		numbers[i] = i + 1
	}
	return table.Wholes("row", numbers)
}

// ScoreTable returns the columns row, cluster, probability and log_density of [Model.Assign].
func (m *Model) ScoreTable(ctx context.Context, data Data) (*table.Table, error) {
	assignment, err := m.Assign(ctx, data)
	if err != nil {
		return nil, err
	}
	scores := assignment.Table()
	scores.Columns = append(scores.Columns, table.Numbers("log_density", assignment.LogDensities))
	scores.Notes = data.gapNotes(m.stored.Columns)
	return scores, nil
}

// ScoreTable returns the columns row and log_density. A conditional density adds the mean and the
// percentiles, by default p5, p25, p50, p75 and p95. If it is of several columns, each has its own,
// as in price_mean.
func (d *Density) ScoreTable(ctx context.Context, data Data, percents ...float64) (*table.Table, error) {
	if slices.ContainsFunc(percents, func(percent float64) bool { return !(percent > 0 && percent < 100) }) {
		return nil, errors.New("percentiles must lie between 0 and 100")
	}
	logs, err := d.Score(ctx, data)
	if err != nil {
		return nil, err
	}
	scores := table.New(numberedRows(data.Rows()), table.Numbers("log_density", logs))
	// A table for prediction may lack all but the given columns.
	scores.Notes = data.gapNotes(d.stored.Columns[:cmp.Or(d.stored.Given, len(d.stored.Columns))])
	if d.stored.Given == 0 {
		return scores, nil
	}
	if percents = slices.Compact(slices.Sorted(slices.Values(percents))); len(percents) == 0 {
		percents = []float64{5, 25, 50, 75, 95}
	}
	levels := make([]float64, len(percents))
	for i, percent := range percents {
		levels[i] = percent / 100
	}
	predictions, err := d.Predict(ctx, data, levels...)
	if err != nil {
		return nil, err
	}
	for _, p := range predictions {
		prefix := ""
		if len(predictions) > 1 {
			prefix = p.Column + "_"
		}
		scores.Columns = append(scores.Columns, table.Numbers(prefix+"mean", p.Means))
		for i, percent := range percents {
			scores.Columns = append(scores.Columns, table.Numbers(prefix+"p"+strconv.FormatFloat(percent, 'f', -1, 64), p.Quantiles[i]))
		}
	}
	return scores, nil
}

// gapNotes counts the rows that lack a cell in one of the columns, all of which the data must have.
func (d Data) gapNotes(columns []column) []string {
	sources := make([]int, len(columns))
	for j, c := range columns {
		sources[j] = d.find(c.Name)
	}
	var gaps tally
	for row := range d.Rows() {
		if values := d.Row(row); slices.ContainsFunc(sources, func(j int) bool { return math.IsNaN(values[j]) }) {
			gaps.add(row)
		}
	}
	return gaps.note(nil, "had missing cells; scores rest on the other cells alone")
}

// Centre returns one row: the middle of the training data, in every column that the density reads.
func (d *Density) Centre() Data {
	centre := Data{Names: columnNames(d.stored.Columns)}
	for _, c := range d.stored.Columns {
		centre.Values = append(centre.Values, c.unscaled(0))
	}
	return centre
}
