package sequences

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/sequences/internal/chains"
	"github.com/habitcast/habitcast/table"
)

// ReadOptions say how to read sequences. The zero value finds everything from the data.
type ReadOptions struct {
	table.Options
	// Gap, if positive, starts a new visit after any longer pause between a user's events.
	Gap time.Duration
}

const standardInput = "standard input"

// ReadFile is [Read] for the file at path, where "-" is the standard input. A folder or a pattern gives
// its [table.Files], which are all tables or all .seq files; the lines of those are numbered on from
// file to file. The time column of a named table may also hold plain numbers, which then only give the order.
func ReadFile(ctx context.Context, path string, options ReadOptions) (*Data, error) {
	if path == "-" {
		return Read(ctx, cmp.Or[io.Reader](options.Stdin, os.Stdin), standardInput, options)
	}
	files, err := table.Files(path)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() && !info.Mode().IsRegular() { // A pipe cannot be read twice.
		return withFile(path, func(r io.Reader) (*Data, error) { return Read(ctx, r, path, options) })
	}
	first := files[0]
	isLines, err := withFile(first, func(r io.Reader) (bool, error) { return holdsLines(ctx, r, first, options.Options), nil })
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if isLines && isTableName(file) || !isLines && extension(file) == ".seq" {
			return nil, &table.Error{File: path, Problem: fmt.Sprintf("%s and %s are not both tables or both .seq files", first, file), Mend: "name one kind with a pattern, such as '*.seq'"}
		}
	}
	if !isLines {
		return readTableFile(ctx, path, options)
	}
	b := newBuilder(ctx)
	for _, file := range files {
		if _, err := withFile(file, func(r io.Reader) (any, error) { return nil, b.addLines(ctx, r, file, options.Options) }); err != nil {
			return nil, err
		}
	}
	return b.finishLines(path, options.Gap)
}

func withFile[T any](path string, read func(io.Reader) (T, error)) (none T, _ error) {
	file, err := os.Open(path)
	if err != nil {
		return none, err
	}
	defer file.Close()
	return read(file)
}

// readTableFile also takes a time column of plain numbers, such as steps, since a file can be read twice.
func readTableFile(ctx context.Context, path string, options ReadOptions) (*Data, error) {
	data, err := readTable(ctx, path, table.Time, options)
	if err != nil && options.Gap <= 0 {
		if ordered, second := readTable(ctx, path, table.Number, options); second == nil {
			return ordered, nil
		}
	}
	return data, err
}

func readTable(ctx context.Context, path string, clock table.Type, options ReadOptions) (*Data, error) {
	r := newTableReader(ctx, options.Gap)
	whole, err := table.ReadSorted(ctx, path, eventSchema(clock), options.Options, "user", r.take)
	if err != nil {
		return nil, err
	}
	return r.finishTable(whole)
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
	var head bytes.Buffer
	isLines := holdsLines(ctx, io.TeeReader(r, &head), name, options.Options)
	if r = io.MultiReader(&head, r); isLines {
		b := newBuilder(ctx)
		if err := b.addLines(ctx, r, name, options.Options); err != nil {
			return nil, err
		}
		return b.finishLines(name, options.Gap)
	}
	if name == standardInput { // the one stream that has a path, and so can be sorted on disk
		options.Stdin = r
		return readTable(ctx, "-", table.Time, options)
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

func holdsLines(ctx context.Context, r io.Reader, name string, options table.Options) bool {
	const judged = 20
	if extension(name) == ".seq" || isTableName(name) {
		return extension(name) == ".seq"
	}
	lines, separated := 0, false
	err := table.ReadLines(ctx, r, "", options, func(line []byte) error {
		if lines, separated = lines+1, bytes.ContainsAny(line, ",;\t|"); separated || lines == judged {
			return io.EOF
		}
		return nil
	})
	return !separated && (err == nil || errors.Is(err, io.EOF))
}

func (b *builder) finishLines(name string, gap time.Duration) (*Data, error) {
	if gap > 0 {
		b.data.Notes = []string{name + ": it has no times, so each line is one visit"}
	}
	return b.finish()
}

func (b *builder) addLines(ctx context.Context, r io.Reader, name string, options table.Options) error {
	const linesPerReport = 1 << 12
	var events []chains.Symbol
	lines, task := 0, progress.Start(ctx, "reading "+filepath.Base(name), 0)
	return table.ReadLines(ctx, r, name, options, func(line []byte) error {
		events = events[:0]
		for event := range bytes.FieldsSeq(line) {
			symbol, err := b.number(event)
			if err != nil {
				return err
			}
			events = append(events, symbol)
		}
		if lines++; lines%linesPerReport == 0 {
			task.Advance(linesPerReport)
		}
		return b.add(chains.Sequence{Events: events})
	})
}
