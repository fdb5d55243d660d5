package shard_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/habitcast/habitcast/internal/shard"
)

func TestResultsArriveInShardOrder(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	ranges := shard.Ranges(1000, 3)
	echo := shard.Func[shard.Range, shard.Range](func(_ context.Context, r shard.Range) (shard.Range, error) {
		for range r.From % 7 {
			runtime.Gosched()
		}
		return r, nil
	})
	got, err := shard.Collect(t.Context(), ranges, echo)
	if err != nil || !slices.Equal(got, ranges) || got[len(got)-1] != (shard.Range{From: 999, To: 1000}) {
		t.Fatalf("got %v, %v", got, err)
	}
}

func TestTheFirstFailingShardGivesTheError(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	err := shard.Each(t.Context(), shard.Ranges(500, 1), func(r shard.Range) error {
		if r.From >= 100 {
			return fmt.Errorf("shard %d", r.From)
		}
		return nil
	})
	if err == nil || err.Error() != "shard 100" {
		t.Fatalf("got %v", err)
	}
}

func TestCancellationStopsThePass(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := shard.Each(ctx, shard.Ranges(100000, 1), func(shard.Range) error { cancel(); return nil })
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
}
