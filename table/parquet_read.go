package table

import (
	"context"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/habitcast/habitcast/internal/shard"
)

const parquetFormat = "Parquet file"

// readParquet reads the selected columns in parallel.
func (r *reader) readParquet(ctx context.Context) (err error) {
	defer reportPanic(&err, parquetFormat)
	data, err := r.in.whole(ctx)
	if err != nil {
		return err
	}
	file, err := parquet.OpenFile(data, data.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return unreadable(parquetFormat, err)
	}
	if file.NumRows() > MaxRows {
		return tooManyRows()
	}
	columns, err := r.selectParquet(file)
	if err != nil {
		return err
	}
	pass := shard.Func[shard.Range, struct{}](func(ctx context.Context, one shard.Range) (struct{}, error) {
		return struct{}{}, r.readParquetColumn(ctx, columns[r.selected[one.From].index], one.From, int(file.NumRows()))
	})
	task := r.startTask(ctx, len(r.selected))
	return shard.Fold(ctx, shard.Ranges(len(r.selected), 1), pass, func(struct{}) { task.Advance(1) })
}

// selectParquet returns the columns that hold one value a row, which are those that can be selected.
func (r *reader) selectParquet(file *parquet.File) (columns []*parquet.Column, err error) {
	var names []string
	for _, column := range file.Root().Columns() {
		if column.Leaf() && !column.Repeated() {
			columns, names = append(columns, column), append(names, column.Name())
		} else if r.schema.Others {
			r.note("column " + quote(column.Name()) + " holds lists or records, and is skipped")
		}
	}
	if err := r.selectColumns(names, 0, nil); err != nil {
		return nil, err
	}
	for i := range r.selected {
		if selected := &r.selected[i]; selected.Type == Inferred {
			selected.storage = newParquetDecoder(columns[selected.index].Type()).natural()
		}
	}
	r.all = r.newBatch()
	return columns, nil
}

func (r *reader) readParquetColumn(ctx context.Context, column *parquet.Column, place, total int) (err error) {
	defer reportPanic(&err, parquetFormat)
	selected, decoder := &r.selected[place], newParquetDecoder(column.Type())
	rows, line := r.newCollector(*selected), 0
	err = eachParquetBatch(column, func(values []parquet.Value) error {
		for _, value := range values {
			line++
			if fault := decoder.add(rows, value, line); fault != nil {
				if err := selected.place(fault, decoder.text(value), line); err != nil {
					return err
				}
			}
		}
		// The footer's count of rows is believed only as far as the values bear it out.
		r.all.collectors[place].absorb(rows, min(total, 32*line))
		return ctx.Err()
	})
	if err == nil && line != total {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return unreadable(parquetFormat, err)
	}
	return nil
}

func eachParquetBatch(column *parquet.Column, use func([]parquet.Value) error) error {
	pages := column.Pages()
	defer pages.Close()
	values := make([]parquet.Value, batchRows)
	for {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for reader := page.Values(); err == nil; {
			var n int
			n, err = reader.ReadValues(values)
			if err := use(values[:n]); err != nil {
				return err
			}
		}
		parquet.Release(page)
		if !errors.Is(err, io.EOF) {
			return err
		}
	}
}
