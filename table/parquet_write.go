package table

import (
	"context"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
)

// writtenRows is how many rows are handed to the library at a time.
const writtenRows = 8192

// orderedGroup keeps the order of the columns, which a parquet.Group sorts by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func writeParquet(ctx context.Context, w io.Writer, pieces Pieces) error {
	var writer *parquet.GenericWriter[any]
	for piece, err := range pieces {
		if err != nil {
			return err
		}
		if writer == nil {
			writer = parquet.NewGenericWriter[any](w, piece.parquetSchema(), parquet.Compression(&parquet.Snappy))
		}
		if err := piece.writeRowGroups(ctx, writer); err != nil {
			return err
		}
	}
	return writer.Close()
}

func (t *Table) parquetSchema() *parquet.Schema {
	group := orderedGroup{Group: parquet.Group{}}
	for i := range t.Columns {
		name, node := t.Columns[i].Name, parquet.Optional(t.Columns[i].parquetNode())
		group.Group[name] = node
		group.fields = append(group.fields, parquet.Group{name: node}.Fields()...)
	}
	return parquet.NewSchema("table", group)
}

func (t *Table) writeRowGroups(ctx context.Context, writer *parquet.GenericWriter[any]) error {
	const rowsPerGroup = 1 << 20
	task := progress.Start(ctx, "writing the table", t.Len())
	for _, rows := range shard.Ranges(t.Len(), rowsPerGroup) {
		columnWriters := writer.ColumnWriters()
		err := shard.Each(ctx, shard.Ranges(len(columnWriters), 1), func(one shard.Range) error {
			return t.Columns[one.From].writeParquet(ctx, columnWriters[one.From], one.From, rows)
		})
		if err != nil {
			return err
		}
		if err := writer.Flush(); err != nil {
			return err
		}
		task.Advance(rows.To - rows.From)
	}
	return nil
}

func (c *Column) parquetNode() parquet.Node {
	switch c.Type {
	case Number:
		return parquet.Leaf(parquet.DoubleType)
	case Whole:
		return parquet.Int(64)
	case Time:
		return parquet.Timestamp(parquet.Microsecond)
	default:
		return parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
	}
}

func (c *Column) writeParquet(ctx context.Context, writer *parquet.ColumnWriter, index int, rows shard.Range) error {
	values := make([]parquet.Value, 0, min(writtenRows, rows.To-rows.From))
	for from := rows.From; from < rows.To && ctx.Err() == nil; from += writtenRows {
		values = values[:0]
		for row := from; row < min(from+writtenRows, rows.To); row++ {
			if c.Missing(row) {
				values = append(values, parquet.NullValue().Level(0, 0, index))
			} else {
				values = append(values, c.parquetValue(row).Level(0, 1, index))
			}
		}
		if _, err := writer.WriteRowValues(values); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (c *Column) parquetValue(row int) parquet.Value {
	switch c.Type {
	case Number:
		return parquet.DoubleValue(c.Numbers[row])
	case Whole:
		return parquet.Int64Value(c.Wholes[row])
	case Time:
		return parquet.Int64Value(c.Times[row])
	default:
		return parquet.ByteArrayValue([]byte(c.Labels[c.Codes[row]]))
	}
}
