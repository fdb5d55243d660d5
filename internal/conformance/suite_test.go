package conformance

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/table"
)

func isSlow() bool { return os.Getenv("HABITCAST_SLOW_TESTS") != "" }

func saved(m model) []byte {
	var file bytes.Buffer
	must(0, m.Save(&file))
	return file.Bytes()
}

func (s subject) reopen(file []byte) model { return must(s.load(bytes.NewReader(file))) }

func (s subject) answerText(ctx context.Context, m model) string {
	var text bytes.Buffer
	must(0, must(s.answer(ctx, m, testdata(s.questions))).Write(ctx, &text, table.CSV))
	return text.String()
}

// firstRows returns a table's header and so many rows.
func firstRows(name string, rows int) []byte {
	return bytes.Join(slices.Collect(bytes.Lines(testdata(name)))[:1+rows], nil)
}

// repeated gives each copy of a row a longer first cell, which is another id or a nearby number.
func repeated(name string, copies int) []byte {
	lines := slices.Collect(bytes.Lines(testdata(name)))
	rows := bytes.Clone(lines[0])
	for number := range copies {
		for _, line := range lines[1:] {
			first, rest, _ := bytes.Cut(line, []byte(","))
			rows = fmt.Appendf(rows, "%s%02d,%s", first, number, rest)
		}
	}
	return rows
}

func requireFinite(t *testing.T, answers *table.Table) {
	t.Helper()
	for _, column := range answers.Columns {
		if slices.ContainsFunc(column.Numbers, func(value float64) bool { return math.IsNaN(value - value) }) {
			t.Errorf("%s is %v", column.Name, column.Numbers)
		}
	}
}

func TestEmptyInput(t *testing.T) {
	forEachSubject(t, func(t *testing.T, s subject) {
		if _, err := s.fit(t.Context(), firstRows(s.training, 0)); err == nil {
			t.Error("a model was fitted to nothing")
		}
		if answers, err := s.answer(t.Context(), s.reopen(s.released()), firstRows(s.questions, 0)); err == nil && answers.Len() > 0 {
			t.Errorf("no questions got %d answers", answers.Len())
		}
	})
}

// A fit may refuse one row, but a model that it does give must work.
func TestOneRow(t *testing.T) {
	forEachSubject(t, func(t *testing.T, s subject) {
		models := []model{s.reopen(s.released())}
		if m, err := s.fit(t.Context(), firstRows(s.training, 1)); err == nil {
			models = append(models, s.reopen(saved(m)))
		} else {
			t.Log(err)
		}
		for _, m := range models {
			requireFinite(t, must(s.answer(t.Context(), m, lastRow(s.questions))))
		}
	})
}

func lastRow(name string) []byte {
	lines := slices.Collect(bytes.Lines(testdata(name)))
	return slices.Concat(lines[0], lines[len(lines)-1])
}

func TestTheSameBytesOnAnyThreadsAndAfterLoading(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	forEachSubject(t, func(t *testing.T, s subject) {
		rows := testdata(s.training)
		if isSlow() {
			rows = repeated(s.training, s.copies)
		}
		runtime.GOMAXPROCS(1)
		fitted := must(s.fit(t.Context(), rows))
		file, answers := saved(fitted), s.answerText(t.Context(), fitted)

		runtime.GOMAXPROCS(8)
		if !bytes.Equal(file, saved(must(s.fit(t.Context(), rows)))) {
			t.Error("8 threads fit another model than 1")
		}
		loaded := s.reopen(file)
		if !bytes.Equal(file, saved(loaded)) {
			t.Error("the loaded model is saved as other bytes")
		}
		var callers sync.WaitGroup
		for range 2 {
			callers.Go(func() {
				if got := s.answerText(t.Context(), loaded); got != answers {
					t.Errorf("the loaded model answers\n%.300s\nand the fitted one\n%.300s", got, answers)
				}
			})
		}
		callers.Wait()
	})
}

func TestCancellation(t *testing.T) {
	forEachSubject(t, func(t *testing.T, s subject) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		// The fit is cancelled from within, as it first reports progress, and then before it starts.
		_, during := s.fit(progress.With(ctx, func(string, int, int) { cancel() }), testdata(s.training))
		_, before := s.fit(ctx, testdata(s.training))
		_, answering := s.answer(ctx, s.reopen(s.released()), testdata(s.questions))
		for _, err := range []error{during, before, answering} {
			if !errors.Is(err, context.Canceled) {
				t.Fatalf("got %v, %v and %v", during, before, answering)
			}
		}
	})
}
