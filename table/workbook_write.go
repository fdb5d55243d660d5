package table

import (
	"context"
	"fmt"
	"io"
	"math"

	"github.com/xuri/excelize/v2"

	"github.com/habitcast/habitcast/internal/progress"
)

func (t *Table) writeWorkbook(ctx context.Context, w io.Writer) error {
	if t.Len() >= excelize.TotalRows || len(t.Columns) > excelize.MaxColumns {
		return &Error{
			Problem: fmt.Sprintf("a sheet holds %d rows of %d columns, and the table has %d of %d", excelize.TotalRows-1, excelize.MaxColumns, t.Len(), len(t.Columns)),
			Mend:    "write it as .csv or .parquet",
		}
	}
	book := excelize.NewFile()
	defer book.Close()
	sheet, err := book.NewStreamWriter(book.GetSheetName(0))
	if err != nil {
		return err
	}
	styles, err := t.startSheet(book, sheet)
	if err != nil {
		return err
	}
	task := progress.Start(ctx, "writing the table", t.Len())
	cells := make([]any, len(t.Columns))
	for row := 0; row < t.Len() && ctx.Err() == nil; row++ {
		for i := range t.Columns {
			cells[i] = t.Columns[i].sheetCell(row, styles[i])
		}
		if err := sheet.SetRow(fmt.Sprintf("A%d", row+2), cells); err != nil {
			return err
		}
		task.Advance(1)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := sheet.Flush(); err != nil {
		return err
	}
	return book.Write(w)
}

// startSheet writes a frozen header, and returns the style of each column of times.
func (t *Table) startSheet(book *excelize.File, sheet *excelize.StreamWriter) (styles []int, err error) {
	const widthOfTime = 19
	if err := sheet.SetColWidth(1, max(1, len(t.Columns)), widthOfTime); err != nil {
		return nil, err
	}
	if err := sheet.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}); err != nil {
		return nil, err
	}
	styles = make([]int, len(t.Columns))
	names := make([]any, len(t.Columns))
	for i := range t.Columns {
		if names[i] = t.Columns[i].Name; t.Columns[i].Type != Time {
			continue
		}
		layout := "yyyy-mm-dd hh:mm:ss"
		if t.Columns[i].onlyDates() {
			layout = "yyyy-mm-dd"
		}
		if styles[i], err = book.NewStyle(&excelize.Style{CustomNumFmt: &layout}); err != nil {
			return nil, err
		}
	}
	return styles, sheet.SetRow("A1", names)
}

// sheetCell gives text as a string, which a spreadsheet never runs, and a time as the serial number
// of its reading on the column's clock.
func (c *Column) sheetCell(row, style int) any {
	switch {
	case c.Missing(row):
		return nil
	case c.Type == Number && !math.IsInf(c.Numbers[row], 0):
		return c.Numbers[row]
	case c.Type == Whole:
		return c.Wholes[row]
	case c.Type == Time:
		_, offset := c.time(row).Zone()
		reading := c.Times[row] + int64(offset)*microsPerSecond
		return excelize.Cell{StyleID: style, Value: float64(reading)/microsPerDay - serialEpoch1900}
	}
	return c.Text(row)
}
