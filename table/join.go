package table

import (
	"fmt"
	"math"
	"slices"
)

// absent is the index of a selection that the file has no cells for.
const absent = math.MaxInt

// join ties the file's selections to the columns of the whole table. A column that only some files
// have is empty in the others.
func (r *reader) join() error {
	waiting := map[string][]*assembled{}
	for _, column := range r.columns {
		waiting[column.Name] = append(waiting[column.Name], column)
	}
	earlier := slices.Clone(r.columns)
	for i := range r.selected {
		selected := &r.selected[i]
		if namesakes := waiting[selected.Name]; len(namesakes) > 0 {
			selected.column, waiting[selected.Name] = namesakes[0], namesakes[1:]
			selected.storage = selected.column.storage
			selected.column.unseen = selected.column.unseen && selected.unseen
		} else if err := r.addColumn(selected); err != nil {
			return err
		}
	}
	for _, column := range earlier {
		if slices.Contains(waiting[column.Name], column) {
			if err := r.allowGap(column, r.in.name); err != nil {
				return err
			}
			r.selected = append(r.selected, selection{Field: column.Field, header: column.header, index: absent, storage: column.storage, column: column})
		}
	}
	if r.firstFile == "" {
		r.firstFile = r.in.name
	} else if len(r.columns) > len(earlier) {
		slices.SortStableFunc(r.columns, func(a, b *assembled) int { return r.rank(a.Name) - r.rank(b.Name) })
	}
	return nil
}

// rank puts the fields first, in the order of the schema.
func (a *assembly) rank(name string) int {
	if at := slices.IndexFunc(a.schema.Fields, func(f Field) bool { return f.Name == name }); at >= 0 {
		return at
	}
	return len(a.schema.Fields)
}

func (r *reader) addColumn(selected *selection) error {
	column := &assembled{selection: *selected, collector: r.newCollector(*selected), file: r.in.name}
	selected.column, r.columns = column, append(r.columns, column)
	if r.firstFile == "" {
		return nil
	}
	gap := r.newCollector(*selected)
	for range r.rows {
		_ = gap.add(nil, 0) // It reports that the cell is missing.
	}
	column.absorb(gap, 0)
	return r.allowGap(column, r.firstFile)
}

func (a *assembly) allowGap(column *assembled, file string) error {
	problem := fmt.Sprintf("there is no column %s, which %s has", quote(column.header), column.file)
	if !column.AllowEmpty {
		return &Error{File: file, Problem: problem, Mend: "add it, or read the files apart"}
	}
	if !column.unseen {
		a.notes.add(file, problem+"; its cells count as empty")
	}
	return nil
}
