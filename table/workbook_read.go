package table

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/habitcast/habitcast/internal/expansion"
)

// batchRows returns how many rows of a workbook or a Parquet file are collected at a time.
func (r *reader) batchRows() int {
	rows := min(max((1<<20)/(len(r.selected)+1), 64), 1<<14)
	if r.take != nil {
		return min(rows, r.pieceRows)
	}
	return rows
}

func (r *reader) readWorkbook(ctx context.Context) (err error) {
	const format = "xlsx workbook"
	defer reportPanic(&err, format)
	book, err := r.openWorkbook(ctx)
	if errors.Is(err, expansion.ErrTooLarge) {
		return err
	} else if err != nil {
		return unreadable(format, err)
	}
	defer book.Close()
	if properties, err := book.GetWorkbookProps(); err == nil && properties.Date1904 != nil && *properties.Date1904 {
		r.serialEpoch = serialEpoch1904
	}
	sheet, sample, err := r.findSheet(book)
	if err != nil {
		return err
	}
	shape, err := r.useHeader(sample)
	if err != nil {
		return err
	}
	if err := r.join(); err != nil {
		return err
	}
	numbers := storedNumbers{book, sheet, r.options.Decimal == ','}
	for _, row := range sample {
		numbers.mark(row)
	}
	rows, task := r.newBatch(), r.startTask(ctx, 0)
	err = eachSheetRow(book, sheet, func(row record) error {
		if rows.rows == r.batchRows() {
			task.Advance(rows.rows)
			if err := r.absorb(ctx, rows, 0); err != nil {
				return err
			}
		}
		if err := ctx.Err(); err != nil || row.line < shape.firstLine {
			return err
		}
		return rows.addRow(numbers.mark(row))
	})
	if err != nil {
		return err
	}
	return r.absorb(ctx, rows, 0)
}

// openWorkbook looks at the sizes first, since excelize unzips everything at once.
func (r *reader) openWorkbook(ctx context.Context) (*excelize.File, error) {
	data, err := r.in.whole(ctx)
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(data, data.Size())
	if err != nil {
		return nil, err
	}
	var unzipped int64
	for _, part := range archive.File {
		unzipped += int64(min(part.UncompressedSize64, MaxBufferedBytes+1))
	}
	if err := expansion.Check(data.Size(), unzipped); err != nil {
		return nil, err
	}
	if unzipped > MaxBufferedBytes {
		return nil, &Error{Problem: fmt.Sprintf("the workbook unzips to more than the limit of %d GiB", MaxBufferedBytes>>30), Mend: "save it as CSV"}
	}
	// Formatted values would lose seconds and decimals.
	return excelize.OpenReader(data, excelize.Options{RawCellValue: true, UnzipSizeLimit: MaxBufferedBytes, UnzipXMLSizeLimit: MaxBufferedBytes / 8})
}

// storedNumbers tells a sheet's numbers from its text, which the stream of rows does not. To ask
// the workbook is slow, so that is done only for cells like 1.234, and only among decimal commas.
type storedNumbers struct {
	book   *excelize.File
	sheet  string
	commas bool
}

func (s *storedNumbers) mark(row record) record {
	row.stored = make([]bool, len(row.cells))
	for i, cell := range row.cells {
		if !bytes.ContainsAny(cell, ".,") {
			continue
		}
		n, ok := parseNumber(cell)
		s.commas = s.commas || ok && n.form == commaDecimal
		_, err := strconv.ParseFloat(string(cell), 64)
		if row.stored[i] = ok && err == nil; row.stored[i] && s.commas && n.form == unsurePoint {
			name, _ := excelize.CoordinatesToCellName(i+1, row.line) // The cell came from the sheet.
			kind, _ := s.book.GetCellType(s.sheet, name)
			row.stored[i] = kind == excelize.CellTypeUnset || kind == excelize.CellTypeNumber
		}
	}
	return row
}

func unreadable(format string, err error) *Error {
	if fault, ok := errors.AsType[*Error](err); ok {
		return fault
	}
	return &Error{Problem: fmt.Sprintf("this is not a readable %s (%v)", format, err), Mend: "export it again, or save it as CSV", cause: err}
}

// reportPanic turns the panic of a library that meets a damaged file into an error.
func reportPanic(err *error, format string) {
	if cause := recover(); cause != nil {
		*err = unreadable(format, fmt.Errorf("%v", cause))
	}
}

// findSheet returns the sheet that was asked for, or else the first visible one that names the
// most fields, with its first rows.
func (r *reader) findSheet(book *excelize.File) (best string, bestSample []record, err error) {
	sheets := book.GetSheetList()
	if len(sheets) == 0 {
		return "", nil, &Error{Problem: "this is a zip archive, but not an xlsx workbook", Mend: "unzip it, or save it as .xlsx or CSV"}
	}
	if wanted := r.options.Sheet; wanted != "" {
		if !slices.ContainsFunc(sheets, func(sheet string) bool { return strings.EqualFold(sheet, wanted) }) {
			return "", nil, &Error{Problem: fmt.Sprintf("there is no sheet %s among %s", quote(wanted), quoteAll(sheets)), Mend: "give one of them to --sheet"}
		}
		bestSample, err = sampleSheet(book, wanted)
		return wanted, bestSample, err
	}
	var filled []string
	bestScore := []int{-1}
	for _, sheet := range sheets {
		if visible, _ := book.GetSheetVisible(sheet); !visible {
			continue
		}
		sample, err := sampleSheet(book, sheet)
		if err != nil || len(sample) == 0 {
			continue // A chart has a sheet without rows.
		}
		filled = append(filled, sheet)
		_, matches := r.bestNamedRow(sample)
		if score := []int{matches, min(1, evenRows(sample))}; slices.Compare(score, bestScore) > 0 {
			best, bestSample, bestScore = sheet, sample, score
		}
	}
	if len(filled) > 1 {
		r.note(fmt.Sprintf("of the sheets %s, only %s is read; choose another with --sheet", quoteAll(filled), quote(best)))
	}
	return best, bestSample, nil
}

func sampleSheet(book *excelize.File, sheet string) (sample []record, err error) {
	enough := errors.New("enough rows")
	err = eachSheetRow(book, sheet, func(row record) error {
		if sample = append(sample, row); len(sample) == sampleRows {
			return enough
		}
		return nil
	})
	if errors.Is(err, enough) {
		return sample, nil
	}
	return sample, err
}

func eachSheetRow(book *excelize.File, sheet string, use func(record) error) error {
	rows, err := book.Rows(sheet)
	if err != nil {
		return err
	}
	defer rows.Close()
	for line := 1; rows.Next(); line++ {
		values, err := rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return err
		}
		row := record{cells: make([][]byte, len(values)), line: line}
		for i, value := range values {
			row.cells[i] = trimCell([]byte(value))
		}
		if isBlank(row.cells) {
			continue
		}
		if err := use(row); err != nil {
			return err
		}
	}
	return rows.Error()
}
