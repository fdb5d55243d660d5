package table

import (
	"context"
	"fmt"
	"io"
	"iter"
	"math"

	"github.com/xuri/excelize/v2"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
)

// Pieces is a table that comes in runs of rows with the same columns, so that it need not fit in
// memory. There must be at least one, which may have no rows.
type Pieces iter.Seq2[*Table, error]

// PiecesOf returns the tables of a data set's shards.
func PiecesOf[S any](ctx context.Context, shards shard.Source[S], tabulate func(S) *Table) Pieces {
	return func(yield func(*Table, error) bool) {
		task := progress.Start(ctx, "writing the table", shards.Len())
		for index := range shards.Len() {
			loaded, err := shards.Load(index)
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(tabulate(loaded), nil) {
				return
			}
			task.Advance(1)
		}
	}
}

// WriteFile is as [Table.WriteFile].
func (p Pieces) WriteFile(ctx context.Context, path string) error {
	return writeFile(ctx, path, p.Write)
}

// Write writes the table to w.
func (p Pieces) Write(ctx context.Context, w io.Writer, format Format) error {
	const batchRows = 1 << 16 // enough for threads to share
	ctx = progress.With(ctx, nil)
	switch format {
	case Parquet:
		return writeParquet(ctx, w, p.joined(2*batchRows))
	case XLSX:
		for whole, err := range p.joined(excelize.TotalRows) {
			if err == nil && whole.Len() >= excelize.TotalRows {
				err = &Error{Problem: fmt.Sprintf("a sheet holds %d rows, and the table has more", excelize.TotalRows-1), Mend: "write it as .csv or .parquet"}
			}
			if err != nil {
				return err
			}
			return whole.Write(ctx, w, format)
		}
	}
	rows, first := batchRows, true
	if format == Aligned {
		rows = math.MaxInt32
	}
	for batch, err := range p.joined(rows) {
		if err != nil {
			return err
		}
		style, err := batch.lineStyle(format)
		if err != nil {
			return err
		}
		if !first {
			style.header = ""
		}
		if first = false; ctx.Err() != nil {
			return ctx.Err()
		} else if err := batch.writeLines(ctx, w, style); err != nil {
			return err
		}
	}
	return nil
}

// joined returns the same table in pieces of at least so many rows, but for the last.
func (p Pieces) joined(least int) Pieces {
	return func(yield func(*Table, error) bool) {
		var waiting []*Table
		rows := 0
		for piece, err := range p {
			if err == nil {
				err = piece.checkLengths()
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if waiting, rows = append(waiting, piece), rows+piece.Len(); rows >= least {
				if !yield(concat(waiting[0], waiting), nil) {
					return
				}
				waiting, rows = nil, 0
			}
		}
		if waiting != nil {
			yield(concat(waiting[0], waiting), nil)
		}
	}
}
