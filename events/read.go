package events

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/table"
)

// DefaultKind is the kind of every row of a file that has no event column.
const DefaultKind = "purchase"

// Source is a file with the columns user, time and, optionally, event and amount.
type Source struct {
	// Path is the file, a folder or pattern of files, or "-" for the standard input.
	Path string
	// Kind, if set, is the kind of every row, whatever columns the file has.
	Kind string
	// DefaultKind, if set, replaces the package's DefaultKind for this file.
	DefaultKind string
}

// ReadFile reads the log at path, where "-" is the standard input.
func ReadFile(ctx context.Context, path string, options table.Options) (*Log, error) {
	return ReadSources(ctx, []Source{{Path: path}}, options)
}

// Read reads a log in any of the formats of package table. The name is for errors.
func Read(ctx context.Context, r io.Reader, name string, options table.Options) (*Log, error) {
	var source Source
	read, err := table.Read(ctx, r, name, source.schema(false), options)
	if err != nil {
		return nil, err
	}
	log, err := logOf(source.standardise(read), name, options)
	if err != nil {
		return nil, err
	}
	log.Notes = slices.Concat(read.Notes, lookalikeNotes(log.Kinds))
	return log, nil
}

// ReadSources reads separate exports into one log. Events of a user at one time keep the order of the sources.
func ReadSources(ctx context.Context, sources []Source, options table.Options) (log *Log, _ error) {
	notes, err := readGrouped(shard.WithStore(ctx, nil), sources, options, func(whole *Log) error {
		log = whole
		return nil
	})
	if err != nil {
		return nil, err
	}
	log.Notes = slices.Concat(notes, lookalikeNotes(log.Kinds))
	return log, nil
}

// readGrouped gives take the logs of consecutive runs of users. Without a bound on memory there is one.
func readGrouped(ctx context.Context, sources []Source, options table.Options, take func(*Log) error) (notes []string, _ error) {
	sorter, names := table.NewSorter(ctx, "user"), make([]string, len(sources))
	for i, source := range sources {
		read, err := table.ReadPieces(ctx, source.Path, source.schema(len(sources) > 1), options, sorter.PieceRows(), func(piece *table.Table) error {
			return sorter.Add(source.standardise(piece))
		})
		if err != nil {
			return nil, err
		}
		notes, names[i] = append(notes, read.Notes...), read.Source
	}
	shape := table.New(table.Texts("user", nil), table.Times("time", nil, nil), table.Texts("event", nil), table.Numbers("amount", nil))
	return notes, sorter.Each(ctx, shape, func(part *table.Table) error {
		log, err := logOf(part, strings.Join(names, ", "), options)
		if err != nil {
			return err
		}
		return take(log)
	})
}

func (s Source) schema(oneOfMany bool) table.Schema {
	fields := []table.Field{
		{Name: "user", Type: table.Text},
		{Name: "time", Type: table.Time},
		{Name: "amount", Type: table.Number, Optional: true, AllowEmpty: true},
	}
	if s.Kind == "" {
		fields = append(fields, table.Field{Name: "event", Type: table.Text, Optional: true})
	}
	return table.Schema{Fields: fields, Shared: oneOfMany}
}

// standardise returns the rows with an event column, whose kinds are spelled in one way.
func (s Source) standardise(read *table.Table) *table.Table {
	standard := table.New(read.Columns...)
	if kinds := read.Column("event"); kinds != nil {
		for i, kind := range kinds.Labels {
			kinds.Labels[i] = cmp.Or(norm.NFC.String(strings.TrimSpace(kind)), kind)
		}
	} else {
		only := []string{cmp.Or(s.Kind, s.DefaultKind, DefaultKind)}
		standard.Columns = append(standard.Columns, table.Coded("event", only[:min(read.Len(), 1)], make([]int32, read.Len())))
	}
	return standard
}

func logOf(standard *table.Table, name string, options table.Options) (*Log, error) {
	r := rows{users: *standard.Column("user"), kinds: *standard.Column("event"), times: standard.Column("time").Times}
	if amounts := standard.Column("amount"); amounts != nil {
		r.amounts = amounts.Numbers
	}
	log, err := group(r, options.Location)
	if err != nil {
		return nil, &table.Error{File: name, Problem: err.Error()}
	}
	return log, nil
}

// lookalikeNotes names two kinds that differ only in case, in the width of letters or in a final stop.
func lookalikeNotes(kinds []string) []string {
	spelling := map[string]string{}
	for _, kind := range kinds {
		key := strings.ToLower(strings.TrimSuffix(norm.NFKC.String(kind), "."))
		if first, found := spelling[key]; found && len(key) > 1 {
			return []string{fmt.Sprintf("%q and %q count as different kinds of event; if they are one, spell them alike", first, kind)}
		}
		spelling[key] = kind
	}
	return nil
}
