package mixture

import (
	"context"

	"github.com/habitcast/habitcast/internal/shard"
)

// A tall table starts from the solution for one run of rows in every sampleFactor runs.
const (
	sampleFactor    = 8
	sampleRun       = 16
	minSampleRows   = 1000
	sampleTolerance = 1e-3
)

// solveSample returns rough weights for a tall table, or nil. It drops errors, since the first pass
// over the whole table meets the same ones and knows their true rows.
func (t *table) solveSample(ctx context.Context) []float64 {
	rows := t.rows / (sampleFactor * sampleRun) * sampleRun
	if t.sparse || rows < max(minSampleRows, t.columns) {
		return nil
	}
	original := func(row int) int { return row/sampleRun*sampleRun*sampleFactor + row%sampleRun }
	shares := make([]float64, rows)
	for row := range shares {
		shares[row] = t.shares[original(row)]
	}
	fill := func(dst []float64, from, to int, columns []int) {
		var selected *selection
		if columns != nil {
			selected = t.selection(columns)
		}
		scratch := borrowBuffer()
		defer buffers.Put(scratch)
		for from < to {
			run := min(sampleRun-from%sampleRun, to-from)
			b := t.source.read(shard.Range{From: original(from), To: original(from) + run}, selected, scratch)
			dst, from = dst[copy(dst, b.values):], from+run
		}
	}
	sample := Kernel{Rows: rows, Columns: t.columns, Fill: fill, Log: t.log}
	result, _ := solve(ctx, sample, Options{RowWeights: shares, Tolerance: sampleTolerance, MaxIterations: 20}, func() {})
	return result.Weights
}
