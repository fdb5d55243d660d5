package table_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/habitcast/habitcast/internal/shard/shardtest"
	"github.com/habitcast/habitcast/table"
)

func TestSortedPartsHoldWholeKeysAndKnowTheirLines(t *testing.T) {
	const rowsPerFile = 30_000
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"a", "b"} {
		var text bytes.Buffer
		text.WriteString("user,line,file\n")
		for row := range rowsPerFile {
			fmt.Fprintf(&text, "u%d,%d,%s\n", random.IntN(5000), row+2, name)
		}
		if err := os.WriteFile(filepath.Join(dir, name+".csv"), text.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	schema := table.Schema{Fields: []table.Field{{Name: "user", Type: table.Text}, {Name: "line", Type: table.Whole}, {Name: "file", Type: table.Text}}}
	parts, rows, lastKey := 0, 0, ""
	_, err := table.ReadSorted(shardtest.OnDisk(t), dir, schema, table.Options{}, "user", func(part *table.Table) error {
		users, earlier := part.Column("user").Labels, ""
		if slices.Min(users) <= lastKey || len(slices.Compact(slices.Sorted(slices.Values(users)))) != len(users) {
			t.Fatalf("a key is split or repeated, from %s on", slices.Min(users))
		}
		for row := range part.Len() {
			place := fmt.Sprintf("%s.csv:%09d", part.Column("file").Text(row), part.Column("line").Wholes[row])
			if got := fmt.Sprintf("%s:%09d", filepath.Base(part.File(row)), part.Line(row)); got != place || place <= earlier {
				t.Fatalf("the row from %s, after %s, is said to be from %s", place, earlier, got)
			}
			earlier = place
		}
		parts, rows, lastKey = parts+1, rows+part.Len(), slices.Max(users)
		return nil
	})
	if err != nil || rows != 2*rowsPerFile || parts < 5 {
		t.Errorf("got %d rows in %d parts: %v", rows, parts, err)
	}
}

func TestPiecesAreWrittenAsOneTable(t *testing.T) {
	const rows, pieceRows = 300_000, 70_000
	numbers, names := make([]float64, rows), make([]string, rows)
	for i := range numbers {
		numbers[i], names[i] = float64(i), fmt.Sprint("n", i%1000)
	}
	pieces := table.Pieces(func(yield func(*table.Table, error) bool) {
		for from := 0; from < rows; from += pieceRows {
			if to := min(from+pieceRows, rows); !yield(table.New(table.Texts("name", names[from:to]), table.Numbers("number", numbers[from:to])), nil) {
				return
			}
		}
	})
	for _, format := range []table.Format{table.CSV, table.Parquet} {
		var file bytes.Buffer
		if err := pieces.Write(t.Context(), &file, format); err != nil {
			t.Fatal(err)
		}
		got, err := table.Read(t.Context(), &file, "in", table.Schema{}, table.Options{})
		if err != nil || !slices.Equal(got.Column("number").Numbers, numbers) || got.Column("name").Text(rows-1) != names[rows-1] {
			t.Errorf("format %d: %v", format, err)
		}
	}
	failing := table.Pieces(func(yield func(*table.Table, error) bool) { yield(nil, os.ErrClosed) })
	if err := failing.WriteFile(t.Context(), filepath.Join(t.TempDir(), "out.csv")); err == nil || !strings.Contains(err.Error(), os.ErrClosed.Error()) {
		t.Errorf("got %v", err)
	}
}
