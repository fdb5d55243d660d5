package conformance

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/habitcast/habitcast/internal/modelfile"
	"github.com/habitcast/habitcast/roads"
	"github.com/habitcast/habitcast/table"
)

func TestReleasedModelsGiveTheReleasedAnswers(t *testing.T) {
	forEachSubject(t, func(t *testing.T, s subject) {
		m := s.reopen(s.released())
		compare(t, must(s.answer(t.Context(), m, testdata(s.questions))), s.name+".csv", s.tolerance)
		if travel, isRoads := m.(*roads.Model); isRoads {
			compare(t, must(travel.Export(t.Context(), roads.ExportOptions{Times: []time.Time{rushHour}})), s.name+"-links.csv", s.tolerance)
		}
	})
}

// compare lets today's table have more columns than the release's.
func compare(t *testing.T, got *table.Table, name string, tolerance float64) {
	t.Helper()
	var text bytes.Buffer
	must(0, got.Write(t.Context(), &text, table.CSV))
	got = rowsOf(text.Bytes(), table.Schema{})
	for _, want := range rowsOf(testdata("release1/"+name), table.Schema{}).Columns {
		column := got.Column(want.Name)
		if column == nil || column.Len() != want.Len() || column.Type != want.Type {
			t.Fatalf("%s is not as in %s:\n%.400s", want.Name, name, &text)
		}
		for row := range want.Len() {
			if want.Type != table.Number {
				if column.Text(row) != want.Text(row) {
					t.Fatalf("%s in row %d is %s, and was %s", want.Name, row+1, column.Text(row), want.Text(row))
				}
			} else if largest := max(slices.Max(want.Numbers), -slices.Min(want.Numbers)); !(math.Abs(column.Numbers[row]-want.Numbers[row]) <= tolerance*largest) {
				t.Fatalf("%s in row %d is %v, and was %v", want.Name, row+1, column.Numbers[row], want.Numbers[row])
			}
		}
	}
}

// open returns a file's payload as maps, lists and plain values.
func open(file []byte) (info modelfile.Info, payload any) {
	info = must(modelfile.ReadInfo(bytes.NewReader(file)))
	must(0, modelfile.Read(bytes.NewReader(file), info.Kind, info.Version, &payload))
	return info, payload
}

// Fields are stored by name, so one that is renamed or dropped would be lost without a word.
func TestNoFieldOfAReleasedModelIsLost(t *testing.T) {
	forEachSubject(t, func(t *testing.T, s subject) {
		_, then := open(s.released())
		_, now := open(saved(s.reopen(s.released())))
		for _, place := range lost(then, now, "") {
			t.Error(place)
		}
	})
}

func lost(then, now any, place string) (places []string) {
	switch then := then.(type) {
	case map[any]any:
		fields, _ := now.(map[any]any)
		for name, value := range then {
			places = append(places, lost(value, fields[name], fmt.Sprint(place, ".", name))...)
		}
		return places
	case []any:
		if items, _ := now.([]any); len(items) == len(then) {
			for i, item := range then {
				places = append(places, lost(item, items[i], fmt.Sprint(place, ".", i))...)
			}
			return places
		}
	case []byte:
		// A plan holds its model as a file.
		if inner, _ := now.([]byte); errorOf(modelfile.ReadInfo(bytes.NewReader(inner))) == nil {
			_, before := open(then)
			_, after := open(inner)
			return lost(before, after, place)
		}
	}
	if fmt.Sprint(then) == fmt.Sprint(now) || now == nil && reflect.ValueOf(then).IsZero() {
		return nil
	}
	return []string{fmt.Sprintf("%s was %.80s, and is %.80s", place, fmt.Sprint(then), fmt.Sprint(now))}
}

func sealed(info modelfile.Info, payload any) []byte {
	var file bytes.Buffer
	must(0, modelfile.Write(&file, info.Kind, info.Version, payload))
	return file.Bytes()
}

func TestEachFaultOfAFileIsNamed(t *testing.T) {
	forEachSubject(t, func(t *testing.T, s subject) {
		file := s.released()
		info, payload := open(file)
		altered := bytes.Clone(file)
		altered[len(file)/2] ^= 1
		for want, faulty := range map[error][]byte{
			modelfile.ErrNotModel:  testdata(s.training),
			modelfile.ErrTruncated: file[:len(file)/2],
			modelfile.ErrAltered:   altered,
			modelfile.ErrNewer:     sealed(modelfile.Info{Kind: info.Kind, Version: 1000}, payload),
			modelfile.ErrWrongKind: sealed(modelfile.Info{Kind: "other", Version: 1}, payload),
		} {
			if _, err := s.load(bytes.NewReader(faulty)); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		}
	})
}
