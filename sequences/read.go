package sequences

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/habitcast/habitcast/sequences/internal/chains"
	"github.com/habitcast/habitcast/table"
)

// ReadOptions say how to read sequences. The zero value finds everything from the data.
type ReadOptions struct {
	table.Options
	// Gap, if positive, starts a new visit after any longer pause between a user's events.
	Gap time.Duration
}

// ReadFile is [Read] for the file at path, where "-" is the standard input. The time column of
// a named table may also hold plain numbers, which then only give the order.
func ReadFile(ctx context.Context, path string, options ReadOptions) (*Data, error) {
	if path == "-" {
		return Read(ctx, cmp.Or[io.Reader](options.Stdin, os.Stdin), "standard input", options)
	}
	if isTableName(path) {
		return readTableFile(ctx, path, options)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(ctx, file, path, options)
}

// readTableFile also takes a time column of plain numbers, such as steps, since a file can be read twice.
func readTableFile(ctx context.Context, path string, options ReadOptions) (*Data, error) {
	read, err := table.ReadFile(ctx, path, eventSchema(table.Time), options.Options)
	if err != nil {
		var second error
		if read, second = table.ReadFile(ctx, path, eventSchema(table.Number), options.Options); second != nil || options.Gap > 0 {
			return nil, err
		}
	}
	return fromTable(ctx, read, options.Gap)
}

// Read reads either of two layouts, plain or gzipped.
//
// A .seq file has one sequence a line, with spaces between the events and the line's number as its
// user. A table, in any format of package table, has the columns user, event and, optionally, time.
// Events at one time, or without times, keep the order of the rows.
//
// The name tells which it is. If it ends neither in .seq nor like a table, then text whose first
// lines have no separator of a table is read as a .seq file.
func Read(ctx context.Context, r io.Reader, name string, options ReadOptions) (*Data, error) {
	isLines := extension(name) == ".seq"
	if !isLines && !isTableName(name) {
		var head bytes.Buffer
		isLines = startsAsLines(ctx, io.TeeReader(r, &head), options.Options)
		r = io.MultiReader(&head, r)
	}
	if isLines {
		return readLines(ctx, r, name, options)
	}
	read, err := table.Read(ctx, r, name, eventSchema(table.Time), options.Options)
	if err != nil {
		return nil, err
	}
	return fromTable(ctx, read, options.Gap)
}

func extension(name string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
}

func isTableName(name string) bool {
	_, _, err := table.FormatOf(name)
	return err == nil && extension(name) != "" && extension(name) != ".txt"
}

func startsAsLines(ctx context.Context, r io.Reader, options table.Options) bool {
	const judged = 20
	lines, separated := 0, false
	err := table.ReadLines(ctx, r, "", options, func(line []byte) error {
		if lines, separated = lines+1, bytes.ContainsAny(line, ",;\t|"); separated || lines == judged {
			return io.EOF
		}
		return nil
	})
	return !separated && (err == nil || errors.Is(err, io.EOF))
}

func readLines(ctx context.Context, r io.Reader, name string, options ReadOptions) (*Data, error) {
	b := newBuilder(ctx)
	if err := b.addLines(ctx, r, name, options.Options); err != nil {
		return nil, err
	}
	if options.Gap > 0 {
		b.data.Notes = append(b.data.Notes, name+": it has no times, so each line is one visit")
	}
	return b.finish()
}

func (b *builder) addLines(ctx context.Context, r io.Reader, name string, options table.Options) error {
	var events []chains.Symbol
	return table.ReadLines(ctx, r, name, options, func(line []byte) error {
		events = events[:0]
		for event := range bytes.FieldsSeq(line) {
			symbol, err := b.number(event)
			if err != nil {
				return err
			}
			events = append(events, symbol)
		}
		return b.add(chains.Sequence{Events: events})
	})
}
