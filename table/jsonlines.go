package table

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/parquet-go/jsonlite"
)

var (
	objectStart = regexp.MustCompile(`(?m)^\s*(\[\s*)?\{\s*"[^"]*"\s*:`)
	stringOrNaN = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)
)

func isJSON(head []byte) bool { return objectStart.Match(head[:min(len(head), 1024)]) }

// parseObject also takes the bare NaN and Infinity that Python's json module writes.
func parseObject(text string, mayBeBare bool) (*jsonlite.Value, bool) {
	if mayBeBare {
		text = stringOrNaN.ReplaceAllStringFunc(text, func(match string) string {
			switch match[0] {
			case '"':
				return match
			case 'N':
				return "null"
			}
			return `"` + match + `"`
		})
	}
	object, err := jsonlite.ParseMaxDepth(text, 1)
	return object, err == nil && object.Kind() == jsonlite.Object
}

// jsonKeys gives each key a place in a row.
type jsonKeys struct {
	names   []string
	placeOf map[string]int
}

func (k *jsonKeys) add(name string) int {
	place, known := k.placeOf[name]
	if !known {
		place = len(k.names)
		k.placeOf[name], k.names = place, append(k.names, name)
	}
	return place
}

// readJSONLines takes the keys of the first objects as the header. Optional fields may first appear
// anywhere, as an amount does in a log that starts with mailings.
func (r *reader) readJSONLines(ctx context.Context, stream *blockStream, head []byte) error {
	keys := &jsonKeys{placeOf: map[string]int{}}
	var sample []record
	err := eachObject(block{text: head, line: 1}, func(key string, _ int) (int, error) { return keys.add(key), nil }, func(row record) error {
		if len(sample) < sampleRows {
			kept := record{line: row.line}
			for _, cell := range row.cells {
				kept.cells = append(kept.cells, bytes.Clone(cell))
			}
			sample = append(sample, kept)
		}
		return nil
	})
	if err != nil {
		return err
	}
	seen := len(keys.names)
	for _, field := range r.schema.Fields {
		if field.Optional && field.AllowEmpty && len(r.find(field, r.withPartitions(keys.names))) == 0 {
			keys.add(r.wantedHeader(field))
		}
	}
	if err := r.selectColumns(keys.names, 1, sample); err != nil {
		return err
	}
	for i := range r.selected {
		r.selected[i].unseen = r.selected[i].index >= seen && r.selected[i].index != absent
	}
	if err := r.join(); err != nil {
		return err
	}
	stream.rowsEnd = linesEnd
	return r.parseBlocks(ctx, stream, func(b block, rows *batch) error {
		return eachObject(b, r.placeOfKey(keys), rows.addRow)
	})
}

// placeOfKey returns a function that finds the place of a key, or -1 for one that is not needed.
func (r *reader) placeOfKey(keys *jsonKeys) func(key string, line int) (int, error) {
	late := map[string]int{}
	return func(key string, line int) (int, error) {
		if place, known := keys.placeOf[key]; known {
			return place, nil
		}
		if place, known := late[key]; known {
			return place, nil
		}
		late[key] = -1
		if at := slices.IndexFunc(r.selected, func(s selection) bool { return s.index != absent && len(matching(s.header, []string{key})) > 0 }); at >= 0 {
			late[key] = r.selected[at].index
		} else if r.schema.Others || slices.ContainsFunc(r.schema.Fields, func(f Field) bool { return len(r.find(f, []string{key})) > 0 }) {
			return 0, &Error{Line: line, Column: key, Problem: "the first objects do not have this key", Mend: "add it to the first object, with the value null"}
		}
		return late[key], nil
	}
}

// eachObject gives the values of each line's object, as text, to use. They are valid during the call.
func eachObject(b block, placeOf func(key string, line int) (int, error), use func(record) error) error {
	row := objectRow{line: b.line - 1, placeOf: placeOf}
	for text := range strings.Lines(string(b.text)) {
		row.line++
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		object, ok := parseObject(text, strings.Contains(text, "NaN") || strings.Contains(text, "Infinity"))
		if !ok {
			return &Error{Line: row.line, Value: text, Problem: "is not a JSON object", Mend: "write one whole object on each line; jq -c '.[]' does that for an array"}
		}
		if err := row.fill(object); err != nil {
			return err
		}
		if err := use(row.record); err != nil {
			return err
		}
	}
	return nil
}

type objectRow struct {
	record
	placeOf func(key string, line int) (int, error)
	// keys and places are those of the earlier objects, in their order, which most objects share.
	keys   []string
	places []int
	text   []byte
}

func (r *objectRow) fill(object *jsonlite.Value) (err error) {
	clear(r.cells)
	clear(r.stored)
	r.text = r.text[:0]
	member := 0
	for key, value := range object.Object {
		if member == len(r.keys) || r.keys[member] != key {
			r.keys, r.places = append(r.keys[:member], key), append(r.places[:member], 0)
			if r.places[member], err = r.placeOf(key, r.line); err != nil {
				return err
			}
		}
		if place := r.places[member]; place >= 0 {
			r.set(place, value)
		}
		member++
	}
	return nil
}

func (r *objectRow) set(place int, value *jsonlite.Value) {
	for len(r.cells) <= place {
		r.cells, r.stored = append(r.cells, nil), append(r.stored, false)
	}
	start := len(r.text)
	switch value.Kind() {
	case jsonlite.Null:
	case jsonlite.String:
		r.text = append(r.text, value.String()...)
	default:
		r.text = append(r.text, strings.TrimSpace(value.JSON())...)
	}
	r.cells[place], r.stored[place] = r.text[start:], value.Kind() == jsonlite.Number
}
