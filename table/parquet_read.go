package table

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/habitcast/habitcast/internal/expansion"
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
	if file.NumRows() > MaxRows && r.take == nil && !r.scouting {
		return tooManyRows()
	}
	columns, err := r.selectParquet(file)
	if err != nil {
		return err
	}
	if err := expansion.Check(file.Size(), r.parquetBytes(file, columns)); err != nil {
		return err
	}
	cursors := make([]parquetCursor, len(r.selected))
	for i, selected := range r.selected {
		if selected.index != absent {
			cursors[i] = parquetCursor{pages: columns[selected.index].Pages(), decoder: newParquetDecoder(columns[selected.index].Type())}
			defer cursors[i].close()
		}
	}
	return r.readParquetRows(ctx, cursors, int(file.NumRows()))
}

// parquetBytes returns what the selected columns expand to, and at least a byte for each cell: a run
// of equal values takes no room at all in the file.
func (r *reader) parquetBytes(file *parquet.File, columns []*parquet.Column) int64 {
	total := 0.0
	for _, selected := range r.selected {
		expanded := 0.0
		for _, group := range file.Metadata().RowGroups {
			if selected.index != absent {
				expanded += float64(group.Columns[columns[selected.index].Index()].MetaData.TotalUncompressedSize)
			}
		}
		total += max(expanded, float64(file.NumRows()))
	}
	return int64(min(total, 1<<62))
}

func (r *reader) readParquetRows(ctx context.Context, cursors []parquetCursor, total int) error {
	rows, task := r.newBatch(), r.startTask(ctx, total)
	for done := 0; done < total && len(cursors) > 0; {
		rows.rows = min(r.batchRows(), total-done)
		rows.lines.add(0, "", done+1)
		err := shard.Each(ctx, shard.Ranges(len(cursors), 1), func(one shard.Range) error {
			return cursors[one.From].read(&r.selected[one.From], rows.collectors[one.From], done+1, rows.rows)
		})
		if err != nil {
			return err
		}
		done += rows.rows
		task.Advance(rows.rows)
		// The footer's count of rows is believed only as far as the values bear it out.
		if err := r.absorb(ctx, rows, min(total, 32*done)); err != nil {
			return err
		}
	}
	return nil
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
		if selected := &r.selected[i]; selected.Type == Inferred && selected.index != absent {
			if natural := newParquetDecoder(columns[selected.index].Type()).natural; natural != Text {
				selected.storage = natural
			}
		}
	}
	return columns, r.join()
}

// parquetCursor walks through the values of one column. It has no pages if the file lacks the column.
type parquetCursor struct {
	pages   parquet.Pages
	decoder *parquetDecoder
	page    parquet.Page
	reader  parquet.ValueReader
	values  []parquet.Value
}

// read adds the next count values, the first of which is on the given line.
func (c *parquetCursor) read(selected *selection, to collector, line, count int) (err error) {
	defer reportPanic(&err, parquetFormat)
	end := line + count
	for ; line < end && c.pages == nil; line++ {
		if fault := to.add(selected.constant, line); fault != nil {
			if err := selected.place(fault, selected.constant, line); err != nil {
				return err
			}
		}
	}
	for line < end {
		values, err := c.next(end - line)
		if err != nil {
			return unreadable(parquetFormat, err)
		}
		if err := c.addValues(values, selected, to, line); err != nil {
			return err
		}
		line += len(values)
	}
	return nil
}

func (c *parquetCursor) addValues(values []parquet.Value, selected *selection, to collector, line int) error {
	isText := c.decoder.holdsText()
	for i := range values {
		var fault *Error
		if isText {
			fault = to.add(values[i].ByteArray(), line+i)
		} else {
			fault = c.decoder.add(to, values[i], line+i)
		}
		if fault != nil {
			if err := selected.place(fault, c.decoder.text(values[i]), line+i); err != nil {
				return err
			}
		}
	}
	return nil
}

// next returns up to most values, which are valid until the following call.
func (c *parquetCursor) next(most int) (_ []parquet.Value, err error) {
	if c.reader == nil {
		parquet.Release(c.page)
		if c.page, err = c.pages.ReadPage(); errors.Is(err, io.EOF) {
			return nil, io.ErrUnexpectedEOF
		} else if err != nil {
			return nil, err
		}
		c.reader = c.page.Values()
	}
	most = min(most, 1024)
	c.values = slices.Grow(c.values[:0], most)[:most]
	n, err := c.reader.ReadValues(c.values)
	if errors.Is(err, io.EOF) {
		c.reader, err = nil, nil
	}
	return c.values[:n], err
}

func (c *parquetCursor) close() {
	parquet.Release(c.page)
	_ = c.pages.Close() // The file was only read.
}
