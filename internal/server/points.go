package server

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/habitcast/habitcast/points"
)

var pointScoreOperation = newOperation[pointScoreRow](
	"points score", "model of clusters or of a density", "Give each row its log density, its cluster, or its conditional mean and quantiles", (*pointModel).score,
)

type pointScoreRow struct {
	_           struct{} `additionalProperties:"true"`
	Row         int      `json:"row"`
	Cluster     int      `json:"cluster,omitempty" doc:"Only for clusters."`
	Probability float64  `json:"probability,omitempty" doc:"Only for clusters."`
	LogDensity  *float64 `json:"log_density"`
	Mean        float64  `json:"mean,omitempty" doc:"Only for a conditional density, with p5 to p95. With several columns, each has its own, as in price_mean."`
}

// pointModel is a density, and the clusters that form it if there are any.
type pointModel struct {
	clusters *points.Model
	density  *points.Density
	// columns finds those that the model reads, by their names in lower case.
	columns map[string]bool
}

func newClusterModel(m *points.Model) served   { return newPointModel(m, m.Density()) }
func newDensityModel(d *points.Density) served { return newPointModel(nil, d) }

func newPointModel(clusters *points.Model, density *points.Density) *pointModel {
	m := &pointModel{clusters, density, map[string]bool{}}
	for _, name := range density.Centre().Names {
		m.columns[strings.ToLower(name)] = true
	}
	return m
}

func (m *pointModel) summary() any {
	if m.clusters != nil {
		return m.clusters.Summary()
	}
	return m.density.Summary()
}

type pointsRequest struct {
	ModelChoice
	Row         *point    `json:"row,omitempty" doc:"One point: a number, or null, under the name of each column. Other columns are ignored."`
	Rows        []point   `json:"rows,omitempty" doc:"Many points."`
	Percentiles []float64 `json:"percentiles,omitempty" doc:"For a conditional density. The default is 5, 25, 50, 75 and 95."`
}

func (m *pointModel) score(ctx context.Context, r *pointsRequest, limits Limits) (a answer, err error) {
	rows := r.Rows
	if r.Row != nil {
		rows = []point{*r.Row}
	}
	// Empty rows are short in a request, but take the model's full width here.
	const cellsPerRow = 10
	outputs := len(m.columns) + len(r.Percentiles)*len(m.density.Summary().Columns)
	if err := cmp.Or(
		exactlyOne("row and rows", r.Row != nil, len(r.Rows) > 0), atMost(limits.Batch, len(rows), "rows"),
		atMost(mostQuantiles, len(r.Percentiles), "percentiles"), atMost(cellsPerRow*limits.Rows, len(rows)*outputs, "cells"),
	); err != nil {
		return a, err
	}
	data, err := m.read(rows)
	switch {
	case err != nil:
	case m.clusters != nil:
		a.table, err = m.clusters.ScoreTable(ctx, data)
	default:
		a.table, err = m.density.ScoreTable(ctx, data, r.Percentiles...)
	}
	if err != nil {
		return a, err
	}
	a.notes = a.table.Notes
	return a, nil
}

// read returns the model's columns that any row has. A cell that a row lacks is missing.
func (m *pointModel) read(rows []point) (data points.Data, _ error) {
	const ignored = -1
	places := map[string]int{}
	for _, row := range rows {
		for _, c := range row.cells {
			if _, known := places[c.name]; known {
				continue
			}
			if places[c.name] = ignored; m.columns[strings.ToLower(c.name)] {
				places[c.name], data.Names = len(data.Names), append(data.Names, c.name)
			}
		}
	}
	if len(data.Names) == 0 || len(data.Names) > len(m.density.Summary().Columns)+len(m.density.Summary().Given) {
		return data, fmt.Errorf("give the model's columns, spelt alike in every row: %s", strings.Join(m.density.Centre().Names, ", "))
	}
	data.Values = slices.Repeat([]float64{math.NaN()}, len(rows)*len(data.Names))
	for i, row := range rows {
		for _, c := range row.cells {
			switch place := places[c.name]; {
			case place == ignored:
			case c.unusable:
				return data, fmt.Errorf("row %d, column %q: give a number, or null for none", i+1, c.name)
			default:
				data.Row(i)[place] = c.value
			}
		}
	}
	return data, nil
}
