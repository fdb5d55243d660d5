package table

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/habitcast/habitcast/internal/atomicfile"
)

// Format is a way to write a table.
type Format uint8

// The formats of output.
const (
	// CSV leaves all text unaltered, for other programs.
	CSV Format = iota
	// SpreadsheetCSV puts an apostrophe before text that a spreadsheet would run as a formula. The
	// reader takes it off again.
	SpreadsheetCSV
	// TSV is SpreadsheetCSV with tabs.
	TSV
	JSONLines
	Parquet
	XLSX
	// Aligned rounds numbers and pads cells, for a terminal.
	Aligned
)

var formatOfExtension = map[string]Format{
	"": CSV, ".csv": SpreadsheetCSV, ".tsv": TSV, ".jsonl": JSONLines, ".ndjson": JSONLines, ".parquet": Parquet, ".xlsx": XLSX,
}

// FormatOf returns the format that a path's extension stands for, and whether ".gz" follows it. A
// path without an extension, such as /dev/stdout, gets CSV.
func FormatOf(path string) (format Format, gzipped bool, err error) {
	name, gzipped := strings.CutSuffix(strings.ToLower(path), ".gz")
	format, known := formatOfExtension[filepath.Ext(name)]
	if !known {
		return 0, false, &Error{File: path, Problem: "the extension names no table format", Mend: "use .csv, .tsv, .jsonl, .parquet or .xlsx, with .gz after it to compress"}
	}
	return format, gzipped, nil
}

// WriteFile writes the table in the format of the path's extension. If it fails or is cancelled, an
// earlier file stays whole.
func (t *Table) WriteFile(ctx context.Context, path string) error {
	return writeFile(ctx, path, t.Write)
}

func writeFile(ctx context.Context, path string, write func(context.Context, io.Writer, Format) error) error {
	format, gzipped, err := FormatOf(path)
	if err != nil {
		return err
	}
	return atomicfile.Write(ctx, path, func(w io.Writer) error {
		if !gzipped {
			return write(ctx, w, format)
		}
		compressor := gzip.NewWriter(w)
		if err := write(ctx, compressor, format); err != nil {
			return err
		}
		return compressor.Close()
	})
}

// Write writes the table to w.
func (t *Table) Write(ctx context.Context, w io.Writer, format Format) error {
	if err := t.checkLengths(); err != nil {
		return err
	}
	switch format {
	case Parquet:
		return writeParquet(ctx, w, func(yield func(*Table, error) bool) { yield(t, nil) })
	case XLSX:
		return t.writeWorkbook(ctx, w)
	}
	style, err := t.lineStyle(format)
	if err != nil {
		return err
	}
	return t.writeLines(ctx, w, style)
}

func (t *Table) lineStyle(format Format) (lineStyle, error) {
	switch format {
	case CSV:
		return t.delimitedStyle(',', false), nil
	case SpreadsheetCSV:
		return t.delimitedStyle(',', true), nil
	case TSV:
		return t.delimitedStyle('\t', true), nil
	case JSONLines:
		return t.jsonStyle(), nil
	case Aligned:
		return t.alignedStyle(), nil
	}
	return lineStyle{}, fmt.Errorf("unknown table format %d", format)
}
