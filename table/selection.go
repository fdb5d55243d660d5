package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// selection ties a field to a column of the file.
type selection struct {
	Field
	header string
	index  int
	// constant is the cell of every row, if the index is absent.
	constant []byte
	column   *assembled
	// storage is the type that the cells are collected as.
	storage Type
	// unseen marks an optional key that the first JSON objects lack. Without a value, it is dropped.
	unseen bool
}

// headerKey is a header without its case, spaces and punctuation.
func headerKey(header string) string {
	return strings.Map(func(letter rune) rune {
		if unicode.IsLetter(letter) || unicode.IsDigit(letter) {
			return unicode.ToLower(letter)
		}
		return -1
	}, norm.NFKC.String(header))
}

var (
	unitInBrackets = regexp.MustCompile(`\s*[(\[][^()\[\]]*[)\]]\s*$`)
	// unnamed matches an empty header, and those that pandas gives to its index.
	unnamed = regexp.MustCompile(`^(|Unnamed: \d+|__index_level_\d+__)$`)
)

// matching returns the places of the headers that match the name most closely.
func matching(name string, headers []string) (places []int) {
	key := headerKey(name)
	for _, matches := range []func(string) bool{
		func(header string) bool { return header == name },
		func(header string) bool { return key != "" && headerKey(header) == key },
		func(header string) bool {
			return key != "" && headerKey(unitInBrackets.ReplaceAllString(header, "")) == key
		},
	} {
		for i, header := range headers {
			if matches(header) {
				places = append(places, i)
			}
		}
		if len(places) > 0 {
			break
		}
	}
	return places
}

func (r *reader) wantedHeader(field Field) string {
	return cmp.Or(r.options.Columns[field.Name], field.Name)
}

func (r *reader) find(field Field, headers []string) []int {
	places := matching(r.wantedHeader(field), headers)
	if len(places) == 0 && r.schema.Shared {
		return matching(field.Name, headers)
	}
	return places
}

// selectColumns finds the schema's columns among the headers, which are on the given line. The
// sample of rows settles how inferred columns are collected.
func (r *reader) selectColumns(headers []string, line int, sample []record) error {
	if len(headers) > MaxColumns {
		return &Error{Line: line, Problem: fmt.Sprintf("the table has more than the limit of %d columns", MaxColumns), Mend: "check that rows are on separate lines"}
	}
	own := len(headers)
	headers = r.withPartitions(headers)
	taken := make([]bool, len(headers))
	for _, field := range r.schema.Fields {
		places := r.find(field, headers)
		switch mapped := r.wantedHeader(field) != field.Name; {
		case len(places) == 1:
			taken[places[0]] = true
			r.choose(field, headers[places[0]], places[0], sample)
		case len(places) > 1:
			return &Error{Line: line, Problem: fmt.Sprintf("columns %d and %d are both named %s", places[0]+1, places[1]+1, quote(r.wantedHeader(field))), Mend: "rename or delete one"}
		case !field.Optional || mapped && !r.schema.Shared:
			return &Error{
				Line: line, Problem: fmt.Sprintf("there is no column %s among %s", quote(r.wantedHeader(field)), quoteAll(headers)),
				Mend: fmt.Sprintf("add it, or name the one to use with --columns %s=HEADER", field.Name),
			}
		}
	}
	for i, header := range headers {
		switch {
		case taken[i]:
		case !r.schema.Others:
			if r.firstFile == "" {
				r.unused = append(r.unused, header)
			}
		case !unnamed.MatchString(header):
			r.choose(Field{Name: header, AllowEmpty: true}, header, i, sample)
		case !isBlank(sampleColumn(sample, i)):
			r.note(fmt.Sprintf("column %d has no name, and is skipped", i+1))
		}
	}
	for i := range r.selected {
		if selected := &r.selected[i]; selected.index >= own {
			at := slices.IndexFunc(r.partitions, func(p partition) bool { return p.header == selected.header })
			selected.index, selected.constant = absent, []byte(r.partitions[at].value)
		}
	}
	return nil
}

// withPartitions adds the columns that only the file's folders have.
func (r *reader) withPartitions(headers []string) []string {
	for _, p := range r.partitions {
		if len(matching(p.header, headers)) == 0 {
			headers = append(slices.Clip(headers), p.header)
		}
	}
	return headers
}

// choose collects an inferred column of measurements as numbers, so that a stray word is an error.
func (r *reader) choose(field Field, header string, index int, sample []record) {
	storage := field.Type
	if storage == Inferred {
		field.AllowInfinite = true
		if counts := countCells(sampleColumn(sample, index)); counts.fractions > counts.words {
			storage = Number
		}
	}
	r.selected = append(r.selected, selection{Field: field, header: header, index: index, storage: storage})
}

func sampleColumn(sample []record, index int) (cells [][]byte) {
	for _, row := range sample {
		if index < len(row.cells) {
			cells = append(cells, row.cells[index])
		}
	}
	return cells
}

func quoteAll(names []string) string {
	const most = 12
	quoted := make([]string, 0, most+1)
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}
