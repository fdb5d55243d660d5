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
	stringOrNaN = regexp.MustCompile(`("(?:[^"\\]|\\.)*")|NaN`)
)

func isJSON(head []byte) bool { return objectStart.Match(head[:min(len(head), 1024)]) }

// parseObject also takes the bare NaN that Python's json module writes for a missing number.
func parseObject(text string) (*jsonlite.Value, bool) {
	if strings.Contains(text, "NaN") {
		text = stringOrNaN.ReplaceAllStringFunc(text, func(match string) string {
			if match == "NaN" {
				return "null"
			}
			return match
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
	err := eachObject(block{text: head, line: 1}, func(key string, _ int) (int, error) { return keys.add(key), nil }, func(cells [][]byte, line int) error {
		if len(sample) < sampleRows {
			sample = append(sample, record{slices.Clone(cells), line})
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

// eachObject gives the values of each line's object, as text, to use.
func eachObject(b block, placeOf func(key string, line int) (int, error), use func(cells [][]byte, line int) error) error {
	var cells [][]byte
	line := b.line - 1
	for text := range strings.Lines(string(b.text)) {
		line++
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		object, ok := parseObject(text)
		if !ok {
			return &Error{Line: line, Value: text, Problem: "is not a JSON object", Mend: "write one whole object on each line; jq -c '.[]' does that for an array"}
		}
		clear(cells)
		for key, value := range object.Object {
			place, err := placeOf(key, line)
			if err != nil {
				return err
			}
			for len(cells) <= place {
				cells = append(cells, nil)
			}
			if place >= 0 {
				cells[place] = jsonCell(value)
			}
		}
		if err := use(cells, line); err != nil {
			return err
		}
	}
	return nil
}

func jsonCell(value *jsonlite.Value) []byte {
	switch value.Kind() {
	case jsonlite.Null:
		return nil
	case jsonlite.String:
		return []byte(value.String())
	default:
		return bytes.TrimSpace([]byte(value.JSON()))
	}
}
