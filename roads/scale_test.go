package roads

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/habitcast/habitcast/internal/shard/shardtest"
	"github.com/habitcast/habitcast/internal/simulated/city"
	"github.com/habitcast/habitcast/table"
)

func TestTheModelIsTheSameFromDiskAndOnWorkers(t *testing.T) {
	if os.Getenv("HABITCAST_SLOW_TESTS") == "" {
		t.Skip("slow: set HABITCAST_SLOW_TESTS=1")
	}
	net, path := must(city.Streets(3, 1)), filepath.Join(t.TempDir(), "samples.csv")
	// The first case fills several shards. The second is a shard for each hour.
	for options, trips := range map[Options]int{{}: 4500, {Method: Dissertation, Basis: LogNormal}: 400} {
		must(0, drivesOn(net, trips, 1).WriteFile(background, path))
		read := func(ctx context.Context) (*Samples, error) { return ReadSamples(ctx, net, path, table.Options{}) }
		want := bytesOf(must(Fit(background, must(read(background)), options)))
		disk := shardtest.OnDisk(t)
		stored := must(read(disk))
		if !stored.shards.OnDisk() || options.Method == "" && stored.shards.Len() < 2 {
			t.Fatalf("the samples are %d shards, on disk: %v", stored.shards.Len(), stored.shards.OnDisk())
		}
		crew, sent := shardtest.OnCrew(t, read)
		if !bytes.Equal(want, bytesOf(must(Fit(disk, stored, options)))) || !bytes.Equal(want, bytesOf(must(Fit(crew, sent, options)))) {
			t.Errorf("%v: the model depends on where it was fitted", options)
		}
	}
}

func TestSplitNumbersItsTripsAnew(t *testing.T) {
	training, test := samplesOn(town(), 9000, 1).Split()
	_, validation := training.Split()
	for want, part := range map[int]*Samples{7200: training, 1800: test, 1440: validation} {
		passed := 0
		must(0, eachShard(background, part.shards, func(trips tripShard) {
			if trips.First != passed {
				t.Errorf("a shard starts at trip %d, want %d", trips.First, passed)
			}
			passed += len(trips.Trips)
		}))
		if part.Trips() != want || part.shards.Len() < 2 {
			t.Errorf("got %d trips in %d shards, want %d in several", part.Trips(), part.shards.Len(), want)
		}
	}
}
