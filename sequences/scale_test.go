package sequences

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/habitcast/habitcast/internal/shard/shardtest"
	"github.com/habitcast/habitcast/internal/simulated/clicks"
	"github.com/habitcast/habitcast/table"
)

// largeInputs writes the same simulated users, who fill several shards, as lines and as a table whose
// rows go by time. It returns the two paths.
func largeInputs(t *testing.T) (lines, rows string) {
	t.Helper()
	drawn, _ := clicks.Random(5, 2, 0.3, 8).Draw(2500, 28, 1)
	var text, csv strings.Builder
	csv.WriteString("user,time,event\n")
	for step := range len(slices.MaxFunc(drawn, func(a, b []string) int { return len(a) - len(b) })) {
		for user, events := range drawn {
			if step == 0 {
				fmt.Fprintln(&text, strings.Join(events, " "))
			}
			if step < len(events) {
				fmt.Fprintf(&csv, "u%04d,2024-01-01 %02d:%02d,%s\n", user, step/60, step%60, events[step])
			}
		}
	}
	lines, rows = filepath.Join(t.TempDir(), "all.seq"), filepath.Join(t.TempDir(), "all.csv")
	for path, content := range map[string]string{lines: text.String(), rows: csv.String()} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return lines, rows
}

func TestTheModelIsTheSameInMemoryFromDiskAndOnACrew(t *testing.T) {
	lines, rows := largeInputs(t)
	inMemory := must(ReadFile(t.Context(), lines, ReadOptions{}))
	disk := shardtest.OnDisk(t)
	onDisk := must(ReadFile(disk, rows, ReadOptions{}))
	crew, onCrew := shardtest.OnCrew(t, func(ctx context.Context) (*Data, error) { return ReadFile(ctx, lines, ReadOptions{}) })
	if !onDisk.shards.OnDisk() || onDisk.shards.Len() < 3 {
		t.Fatalf("the data has %d shards, or is not on disk", onDisk.shards.Len())
	}
	for _, kind := range allKinds {
		options := Options{Model: kind, MaxPasses: 4}
		if kind != Individual && kind != Global {
			options.Components = 2
		}
		want := saved(must(Fit(t.Context(), inMemory, options)))
		if !bytes.Equal(saved(must(Fit(disk, onDisk, options))), want) {
			t.Errorf("%v differs from disk", kind)
		}
		if !bytes.Equal(saved(must(Fit(crew, onCrew, options))), want) {
			t.Errorf("%v differs on a crew", kind)
		}
	}
}

func rowsOf(t *testing.T, result *table.Table) string {
	t.Helper()
	var text strings.Builder
	if err := result.Write(t.Context(), &text, table.CSV); err != nil {
		t.Fatal(err)
	}
	_, rows, _ := strings.Cut(text.String(), "\n")
	return rows
}

func TestPartsGiveTheRowsOfTheWhole(t *testing.T) {
	lines, rows := largeInputs(t)
	for _, path := range []string{lines, rows} {
		whole := must(ReadFile(t.Context(), path, ReadOptions{}))
		model, got := must(Fit(t.Context(), whole, Options{Model: Individual, Smoothing: 1})), []string(nil)
		for part, err := range must(ReadFile(shardtest.OnDisk(t), path, ReadOptions{})).Parts(1) {
			got = append(got, rowsOf(t, must(model.Predict(t.Context(), must(part, err), 2)).Table()))
		}
		if len(got) < 3 || strings.Join(got, "") != rowsOf(t, must(model.Predict(t.Context(), whole, 2)).Table()) {
			t.Errorf("%s: the %d parts do not add up to the whole", path, len(got))
		}
	}
}
