package match_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/habitcast/habitcast/internal/shard/shardtest"
	"github.com/habitcast/habitcast/roads/match"
	"github.com/habitcast/habitcast/table"
)

// The rows come in the order of their times, in two files, and trips are numbered for each vehicle.
func TestRoutesAreTheSameFromDiskAndOnWorkers(t *testing.T) {
	_, gps := simulate(60, 2*time.Second, 5)
	var rows []string
	for i, trace := range gps.Traces {
		for _, fix := range trace.Fixes {
			rows = append(rows, fmt.Sprintf("%s,v%d,%d,%v,%v\n", time.UnixMicro(fix.Time).UTC().Format(time.RFC3339), i%7, i/7, fix.Lon, fix.Lat))
		}
	}
	slices.Sort(rows)
	paths := []string{filepath.Join(t.TempDir(), "a.csv"), filepath.Join(t.TempDir(), "b.csv")}
	for i, half := range [][]string{rows[:len(rows)/2], rows[len(rows)/2:]} {
		must(0, os.WriteFile(paths[i], []byte("time,vehicle,trip,lon,lat\n"+strings.Join(half, "")), 0o600))
	}
	read := func(ctx context.Context) (*match.GPS, error) { return match.ReadFiles(ctx, paths, table.Options{}) }
	output := func(ctx context.Context, gps *match.GPS) (*match.Result, string) {
		var text strings.Builder
		result := must(match.Match(ctx, streets, gps, match.Options{}))
		must(0, result.Pieces(ctx).Write(ctx, &text, table.CSV))
		return result, fmt.Sprint(text.String(), result.Totals, result.Noise)
	}
	inMemory, want := output(t.Context(), must(read(t.Context())))
	disk := shardtest.OnDisk(t)
	stored, fromDisk := output(disk, must(read(disk)))
	_, fromCrew := output(shardtest.OnCrew(t, read))
	if len(inMemory.Trips) != 60 || stored.Trips != nil || !strings.Contains(want, "v6/7,1,") {
		t.Fatalf("%d trips are in memory, and %d of those on disk", len(inMemory.Trips), len(stored.Trips))
	}
	if fromDisk != want || fromCrew != want {
		t.Error("the routes depend on where they were matched")
	}
}
