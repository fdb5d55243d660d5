package mixture

import (
	"context"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

const (
	blockValues  = 1 << 14 // a block stays in the processor's cache while it is used
	maxBlockRows = 1024
	shardValues  = 1 << 15 // less work than this is not worth another thread
	maxShards    = 128
)

// view is some or all columns of a table, cut into shards of whole blocks.
type view struct {
	table     *table
	selected  *selection
	width     int
	blockRows int
	shardRows int
	cache     *cache // only of a working set
}

// view returns the given columns in ascending order, or all if columns is nil.
func (t *table) view(columns []int) *view {
	v := &view{table: t, width: t.columns}
	if columns != nil && len(columns) < t.columns {
		v.width, v.selected = len(columns), t.selection(columns)
	}
	perRow := max(1, int(t.density*float64(v.width)))
	v.blockRows = min(max(blockValues/perRow&^3, t.minBlockRows), maxBlockRows)
	// Each shard's sums are as long as a row, so it should hold many rows' worth of values.
	v.shardRows = max(t.rows/maxShards, max(shardValues, 64*v.width)/perRow)
	switch {
	case columns == nil:
	case v.width <= maxDirectColumns: // the Hessian's sums are square
		v.blockRows, v.shardRows = max(v.blockRows, 64), max(v.shardRows, 2*v.width)
	default: // there will be very many passes, probably over thinned blocks
		v.shardRows = max(v.shardRows, min(t.rows/16, 4096))
	}
	if columns != nil {
		v.cache = newCache(ceilDiv(t.rows, v.blockRows), perRow*v.blockRows)
	}
	v.shardRows = ceilDiv(v.shardRows, v.blockRows) * v.blockRows
	return v
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (t *table) selection(columns []int) *selection {
	selected := &selection{columns: columns}
	if t.sparse {
		selected.places = slices.Repeat([]int32{-1}, t.columns)
		for place, column := range columns {
			selected.places[column] = int32(place)
		}
	}
	return selected
}

func (v *view) read(rows shard.Range, scratch *buffer) (block, error) {
	if v.cache == nil {
		return v.table.read(rows, nil, scratch)
	}
	return v.cache.read(rows.From/v.blockRows, scratch, func(into *buffer) (block, error) {
		return v.table.read(rows, v.selected, into)
	})
}

// visitor adds one block's part to the sums of its shard. spare has two values for each row.
type visitor func(sums []float64, b *block, rows shard.Range, spare []float64) error

// sum is the one pass of this package: it visits every block, and adds up the shards' sums in order.
func (v *view) sum(ctx context.Context, size int, visit visitor) ([]float64, error) {
	pass := shard.Func[shard.Range, *buffer](func(ctx context.Context, part shard.Range) (*buffer, error) {
		result, scratch := borrowBuffer(), borrowBuffer()
		defer buffers.Put(scratch)
		memory := result.floats(size + 2*v.blockRows)
		sums, spare := memory[:size], memory[size:]
		clear(sums)
		for from := part.From; from < part.To && ctx.Err() == nil; from += v.blockRows {
			rows := shard.Range{From: from, To: min(from+v.blockRows, part.To)}
			b, err := v.read(rows, scratch)
			if err == nil {
				err = visit(sums, &b, rows, spare[:2*b.rows])
			}
			if err != nil {
				return nil, err
			}
		}
		return result, ctx.Err()
	})
	total := make([]float64, size)
	err := shard.Fold(ctx, shard.Ranges(v.table.rows, v.shardRows), pass, func(result *buffer) {
		vec.Axpy(total, 1, result.values[:size])
		buffers.Put(result)
	})
	return total, err
}
