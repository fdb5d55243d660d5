package table

import (
	"fmt"
	"slices"
)

// notes say each thing once, however many files it is true of.
type notes struct {
	texts   []string
	filesOf map[string][]string
}

func (n *notes) add(file, text string) {
	files, known := n.filesOf[text]
	if n.filesOf == nil {
		n.filesOf = map[string][]string{}
	}
	if !known {
		n.texts = append(n.texts, text)
	}
	if !known || files[len(files)-1] != file {
		n.filesOf[text] = append(files, file)
	}
}

func (n *notes) list() (list []string) {
	for _, text := range n.texts {
		files := n.filesOf[text]
		if len(files) > 1 {
			list = append(list, fmt.Sprintf("%s and %d more: %s", files[0], len(files)-1, text))
		} else {
			list = append(list, files[0]+": "+text)
		}
	}
	return list
}

func (a *assembly) shortRowsNote() []string {
	if a.shortRows == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s: rows with fewer cells than the header: %d, the first on %s; their last cells count as empty", a.source, a.shortRows, a.firstShort.seenFrom(a.source))}
}

// absentFieldNotes point out columns that may be an optional field under another name.
func (a *assembly) absentFieldNotes(t *Table) (list []string) {
	unused := slices.DeleteFunc(slices.Clone(a.unused), unnamed.MatchString)
	for _, field := range a.schema.Fields {
		if len(unused) > 0 && t.Column(field.Name) == nil {
			list = append(list, fmt.Sprintf("%s: there is no column %s; if it is among %s, name it with --columns %s=HEADER", a.source, quote(field.Name), quoteAll(unused), field.Name))
		}
	}
	return list
}
