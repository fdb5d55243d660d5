package sequences

import (
	"context"
	"time"

	"github.com/habitcast/habitcast/table"
)

// FromTable returns the data of a table in memory, with the text columns user and event and,
// optionally, time. The gap is that of [ReadOptions].
func FromTable(ctx context.Context, rows *table.Table, gap time.Duration) (*Data, error) {
	for _, field := range eventSchema(table.Time).Fields {
		column := rows.Column(field.Name)
		if column == nil && field.Optional {
			continue
		}
		if column == nil || column.Type != field.Type || column.Len() != rows.Len() {
			return nil, &table.Error{File: rows.Source, Column: field.Name, Problem: "the column is missing, or has the wrong type or length"}
		}
		for row := range column.Len() {
			if column.Missing(row) && !field.AllowEmpty {
				return nil, rows.ErrorAt(row, field.Name, "the cell is empty", "fill it in")
			}
		}
	}
	return fromTable(ctx, rows, gap)
}
