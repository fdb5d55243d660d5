package match_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/habitcast/habitcast/internal/property"
	"github.com/habitcast/habitcast/internal/simulated/city"
	"github.com/habitcast/habitcast/roads/match"
	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var streets = must(city.Streets(20, 1))

func simulate(trips int, every time.Duration, noise float64) ([]city.Drive, *match.GPS) {
	drives := must(city.Drives(context.Background(), streets, city.Options{Trips: trips, Metres: 2000, Seed: 1}))
	return drives, city.Receiver{Every: every, Noise: noise}.Record(streets, drives)
}

// checked matches with the defaults, and checks what holds of every result.
func checked(t interface{ Fatalf(string, ...any) }, net *network.Network, gps *match.GPS) *match.Result {
	result, err := match.Match(context.Background(), net, gps, match.Options{})
	if err != nil {
		t.Fatalf("%v", err)
	}
	if err := faultIn(net, result); err != nil {
		t.Fatalf("%v", err)
	}
	return result
}

func faultIn(net *network.Network, result *match.Result) error {
	if result.Matched() < 2*len(result.Trips) || len(result.Trips) == 0 && result.Matched() != 0 {
		return fmt.Errorf("%d fixes matched in %d trips", result.Matched(), len(result.Trips))
	}
	for _, trip := range result.Trips {
		for _, piece := range trip.Pieces {
			for i, now := range piece {
				if !(now.Seconds > 0 && now.Length >= 0 && now.Length <= net.Length(now.Link)+0.01) {
					return fmt.Errorf("impossible traversal %v", now)
				}
				if before := piece[max(i-1, 0)]; i > 0 && (!net.Meet(before.Link, now.Link) || before.Time+int64(math.Round(before.Seconds*1e6)) != now.Time) {
					return fmt.Errorf("%v does not follow %v", now, before)
				}
			}
		}
	}
	return nil
}

func TestRoutesAndNoiseAreRecovered(t *testing.T) {
	for _, c := range []struct {
		every     time.Duration
		noise, f1 float64
	}{{time.Second, 5, 0.995}, {time.Second, 20, 0.98}, {15 * time.Second, 10, 0.98}, {time.Minute, 10, 0.88}} {
		drives, gps := simulate(100, c.every, c.noise)
		result := checked(t, streets, gps)
		pieces, _ := result.Size()
		if f1 := city.F1(streets, drives, result.Trips); f1 < c.f1 || math.Abs(result.Noise/c.noise-1) > 0.25 || pieces > 102 {
			t.Errorf("%v: F1 %.4f, noise %.1f, %d pieces", c, f1, result.Noise, pieces)
		}
	}
}

func TestLinkTimesAreRecovered(t *testing.T) {
	drives, gps := simulate(50, time.Second, 5)
	var errors []float64
	for i, trip := range checked(t, streets, gps).Trips {
		for _, truth := range drives[i].Traversals {
			if at := slices.IndexFunc(trip.Pieces[0], func(got match.Traversal) bool { return got.Link == truth.Link }); at >= 0 {
				errors = append(errors, math.Abs(trip.Pieces[0][at].Seconds-truth.Seconds))
			}
		}
	}
	slices.Sort(errors)
	if median, high := errors[len(errors)/2], errors[len(errors)*95/100]; median > 0.6 || high > 2.5 {
		t.Errorf("the median error is %.2f s, and the 95th percentile %.2f s", median, high)
	}
}

func TestThreadsAndRowOrderChangeNothing(t *testing.T) {
	_, gps := simulate(200, 5*time.Second, 8)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := checked(t, streets, gps)
	runtime.GOMAXPROCS(5)
	slices.Reverse(gps.Traces)
	for _, trace := range gps.Traces {
		rand.New(rand.NewPCG(1, 1)).Shuffle(len(trace.Fixes), reflect.Swapper(trace.Fixes))
	}
	got := checked(t, streets, gps)
	if slices.Reverse(got.Trips); !reflect.DeepEqual(got.Trips, want.Trips) {
		t.Error("the trips differ")
	}
}

func TestBadTracesDoNotStopTheOthers(t *testing.T) {
	drives, gps := simulate(3, 10*time.Second, 5)
	swapped := slices.Clone(gps.Traces[0].Fixes)
	for i := range swapped {
		swapped[i].Point = swapped[i].Swapped()
	}
	gps.Traces = append(gps.Traces,
		match.Trace{ID: "swapped", Fixes: swapped}, match.Trace{ID: "empty"}, match.Trace{ID: "one", Fixes: gps.Traces[0].Fixes[:1]},
		match.Trace{ID: "blank", Fixes: []match.Fix{{Lon: math.NaN()}}},
		match.Trace{ID: "far", Fixes: []match.Fix{{Time: 0}, {Time: 5e6, Lat: 0.001}}})
	result := checked(t, streets, gps)
	if f1 := city.F1(streets, drives, result.Trips); f1 < 0.97 || !slices.Equal(result.Unrouted, []string{"swapped", "empty", "one", "blank", "far"}) {
		t.Errorf("F1 %v, unrouted %v", f1, result.Unrouted)
	}
	for reason, want := range map[match.Reason]int{match.Swapped: len(swapped), match.Alone: 1, match.Unusable: 1, match.OffMap: 2} {
		if got := result.Omitted[reason].Fixes; got != want {
			t.Errorf("%v: got %d, want %d", reason, got, want)
		}
	}
}

func TestFixesThatMissTheMapAreExplained(t *testing.T) {
	for want, move := range map[string]func(network.Point) network.Point{
		"are swapped":           network.Point.Swapped,
		"no fix is near a road": func(p network.Point) network.Point { return p.Moved(1e5, 0) },
		"WGS 84":                func(p network.Point) network.Point { return network.Point{Lon: p.Lon * 1e5, Lat: p.Lat * 1e5} },
	} {
		_, gps := simulate(3, 10*time.Second, 5)
		gps.Traces[0].Fixes = gps.Traces[0].Fixes[:1]
		for _, trace := range gps.Traces {
			for i, fix := range trace.Fixes {
				trace.Fixes[i].Point = move(fix.Point)
			}
		}
		if _, err := match.Match(t.Context(), streets, gps, match.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCancellingStopsTheWork(t *testing.T) {
	_, gps := simulate(3, time.Second, 5)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := match.Match(ctx, streets, gps, match.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAnyFixesGiveConnectedPieces(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		_, gps := simulate(1, 20*time.Second, 5)
		fixes, at := []match.Fix{}, match.Fix{Point: city.Centre}
		for range rapid.IntRange(1, 60).Draw(t, "fixes") {
			step := rapid.SampledFrom([]float64{0, 5, 40, 150, 2000}).Draw(t, "step")
			at.Time += rapid.SampledFrom([]int64{0, 1, 1e6, 1e7, 6e7, 1e9}).Draw(t, "interval")
			at.Point = at.Moved(step*rapid.Float64Range(-1, 1).Draw(t, "east"), step*rapid.Float64Range(-1, 1).Draw(t, "north"))
			fixes = append(fixes, at)
		}
		gps.Traces = append(gps.Traces, match.Trace{ID: "erratic", Fixes: fixes})
		checked(t, streets, gps)
	})
}

func BenchmarkMatch(b *testing.B) {
	for _, every := range []time.Duration{time.Second, 15 * time.Second, time.Minute} {
		_, gps := simulate(500, every, 10)
		b.Run(every.String(), func(b *testing.B) {
			for b.Loop() {
				must(match.Match(b.Context(), streets, gps, match.Options{}))
			}
			b.ReportMetric(float64(b.N*gps.Fixes())/b.Elapsed().Seconds(), "fixes/s")
		})
	}
}

func TestATableGivesTheTracesOfItsFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gps.csv")
	const fixes = "vehicle,trip,time,lon,lat\nvan,1,2024-06-03T08:00:00Z,2.1,48\nbus,1,2024-06-03T08:00:05Z,2.2,48\nvan,1,2024-06-03T08:00:10Z,2.3,48\n"
	if err := os.WriteFile(path, []byte(fixes), 0o666); err != nil {
		t.Fatal(err)
	}
	got := must(match.FromTable(must(table.ReadFile(t.Context(), path, match.Schema(), table.Options{})))).Traces
	want := must(match.ReadFiles(t.Context(), []string{path}, table.Options{})).Traces
	if len(got) != 2 || got[0].ID != "van/1" || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, and from the file %v", got, want)
	}
}
