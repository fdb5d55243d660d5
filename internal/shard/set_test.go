package shard_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/shard/shardtest"
)

type scale struct{ by int }

var scaled atomic.Int64

func (p scale) Run(_ context.Context, values []int) ([]int, error) {
	if scaled.Add(1); p.by == 0 && values[0] >= 70 {
		return nil, fmt.Errorf("bad value %d", values[0])
	}
	return []int{values[0] * p.by}, nil
}

type sum struct{}

func (sum) Run(_ context.Context, pair shard.Pair[[]int, []int]) (int, error) {
	return pair.First[0] + pair.Second[0], nil
}

type same struct{}

func (same) Run(_ context.Context, values []int) ([]int, error) { return values, nil }

func init() {
	shard.Register(same{})
	shard.Register(scale{})
	shard.Register(sum{})
}

func numbers(ctx context.Context) (shard.Set[[]int], error) {
	builder := shard.NewBuilder[[]int](ctx)
	for i := range 200 {
		if err := builder.Add([]int{i}); err != nil {
			return shard.Set[[]int]{}, err
		}
	}
	return builder.Set()
}

func TestSetsGiveTheSameResultsAndErrorsEverywhere(t *testing.T) {
	check := func(ctx context.Context, set shard.Set[[]int], onDisk bool) {
		doubled, keepErr := shard.Keep(ctx, set, scale{2})
		got, err := shard.Collect(ctx, shard.Every(shard.Zip(doubled, shard.Map(set, scale{10})), 50), sum{})
		if err = errors.Join(keepErr, err); err != nil || !slices.Equal(got, []int{0, 600, 1200, 1800}) || doubled.OnDisk() != onDisk {
			t.Errorf("got %v, %v", got, err)
		}
		_, keepErr = shard.Keep(ctx, set, scale{0})
		_, err = shard.Collect(ctx, set, scale{0})
		if fmt.Sprint(keepErr) != "bad value 70" || fmt.Sprint(err) != fmt.Sprint(keepErr) {
			t.Errorf("got %v and %v", keepErr, err)
		}
	}
	for ctx, onDisk := range map[context.Context]bool{t.Context(): false, shardtest.OnDisk(t): true} {
		set, err := numbers(ctx)
		if err != nil {
			t.Fatal(err)
		}
		check(ctx, set, onDisk)
	}
	ctx, set := shardtest.OnCrew(t, numbers)
	check(ctx, set, true)
}

func TestResultsOutliveTheBuffersOfTheirShards(t *testing.T) {
	const tooLittleToCache = 1
	set, err := numbers(shard.WithStore(t.Context(), shard.NewStore(t.TempDir(), tooLittleToCache)))
	got, passErr := shard.Collect(t.Context(), set, same{})
	if err = errors.Join(err, passErr); err != nil || len(got) != 200 {
		t.Fatal(len(got), err)
	}
	for i, values := range got {
		if values[0] != i {
			t.Fatalf("shard %d now holds %v", i, values)
		}
	}
}

func TestACrewDoesNoPassTwice(t *testing.T) {
	ctx, set := shardtest.OnCrew(t, numbers)
	before := scaled.Load()
	for range 2 {
		if got, err := shard.Collect(ctx, set, scale{3}); err != nil || got[199][0] != 597 {
			t.Fatalf("got %v, %v", got, err)
		}
	}
	if runs := scaled.Load() - before; runs != 200 {
		t.Errorf("the pass ran on %d shards", runs)
	}
}

func TestOnlyLargeDataGoesToDiskAndItStaysWarm(t *testing.T) {
	for memory, onDisk := range map[int64]bool{1 << 20: false, 1 << 16: true} {
		dir := filepath.Join(t.TempDir(), "run")
		set, err := numbers(shard.WithStore(t.Context(), shard.NewStore(dir, memory)))
		if _, missing := os.Stat(dir); err != nil || set.OnDisk() != onDisk || (missing == nil) != onDisk {
			t.Fatalf("with %d bytes: %v, %v", memory, missing, err)
		}
		for range 2 { // The second time there are no files.
			if got, err := shard.Collect(t.Context(), set, scale{1}); errors.Join(err, os.RemoveAll(dir)) != nil || got[199][0] != 199 {
				t.Fatalf("got %v, %v", got, err)
			}
		}
	}
}
