package events

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/habitcast/habitcast/table"
)

// DefaultKind is the kind of every row of a file that has no event column.
const DefaultKind = "purchase"

// Source is a file with the columns user, time and, optionally, event and amount.
type Source struct {
	// Path is the file, or "-" for the standard input.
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
	return source.log(read, options)
}

// ReadSources reads separate exports into one log.
func ReadSources(ctx context.Context, sources []Source, options table.Options) (*Log, error) {
	logs := make([]*Log, len(sources))
	for i, source := range sources {
		read, err := table.ReadFile(ctx, source.Path, source.schema(len(sources) > 1), options)
		if err != nil {
			return nil, err
		}
		if logs[i], err = source.log(read, options); err != nil {
			return nil, err
		}
	}
	if len(logs) == 1 {
		return logs[0], nil
	}
	return Join(logs...)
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

func (s Source) log(read *table.Table, options table.Options) (*Log, error) {
	r := rows{users: *read.Column("user"), times: read.Column("time").Times}
	if amounts := read.Column("amount"); amounts != nil {
		r.amounts = amounts.Numbers
	}
	if kinds := read.Column("event"); kinds != nil {
		r.kinds = *kinds
		for i, kind := range kinds.Labels {
			kinds.Labels[i] = cmp.Or(norm.NFC.String(strings.TrimSpace(kind)), kind)
		}
	} else if read.Len() > 0 {
		r.kinds = table.Coded("event", []string{cmp.Or(s.Kind, s.DefaultKind, DefaultKind)}, make([]int32, read.Len()))
	}
	log, err := group(r, options.Location)
	if err != nil {
		return nil, &table.Error{File: read.Source, Problem: err.Error()}
	}
	log.Notes = read.Notes
	if first, second, found := lookalikes(log.Kinds); found {
		log.Notes = append(log.Notes, fmt.Sprintf("%s: %q and %q count as different kinds of event; if they are one, spell them alike", read.Source, first, second))
	}
	return log, nil
}

// lookalikes finds two kinds that differ only in case, in the width of letters or in a final stop.
func lookalikes(kinds []string) (first, second string, found bool) {
	spelling := map[string]string{}
	for _, kind := range kinds {
		key := strings.ToLower(strings.TrimSuffix(norm.NFKC.String(kind), "."))
		if first, found := spelling[key]; found && len(key) > 1 {
			return first, kind, true
		}
		spelling[key] = kind
	}
	return "", "", false
}
