package lasso

import (
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

const (
	denseBlockRows = 128
	denseShardRows = 256 * denseBlockRows
)

// DenseSample returns the sample of one target with a row of features for each count and exposure.
// It keeps the features and exposures without copying them.
func DenseSample(features vec.Matrix, counts, exposures []float64) Sample {
	var shards shard.Slice[[]Block]
	for _, rows := range shard.Ranges(features.Rows, denseShardRows) {
		var blocks []Block
		for from := rows.From; from < rows.To; from += denseBlockRows {
			to := min(from+denseBlockRows, rows.To)
			blocks = append(blocks, &Dense{features.Slice(from, to), exposures[from:to]})
		}
		shards = append(shards, blocks)
	}
	observed := Observed{Count: vec.Sum(counts), Features: make([]float64, features.Cols)}
	for row, count := range counts {
		if count != 0 {
			vec.Axpy(observed.Features, count, features.Row(row))
		}
	}
	return Sample{shards, []Observed{observed}}
}
