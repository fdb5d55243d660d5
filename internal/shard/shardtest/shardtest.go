// Package shardtest runs a fit from disk and on a crew within one process, for tests.
package shardtest

import (
	"context"
	"errors"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/habitcast/habitcast/internal/shard"
)

// memory is so little that any test's data is read in several pieces.
const memory = 1 << 20

// OnDisk returns a context in which data goes to disk.
func OnDisk(t *testing.T) context.Context {
	t.Helper()
	store := shard.NewStore(filepath.Join(t.TempDir(), "run"), memory)
	store.Share()
	return shard.WithStore(t.Context(), store)
}

// OnCrew reads the input as a client would, and returns it as the leader of a run gets it, with the
// leader's context. Passes then go to workers that share nothing with it but files. The test fails if none does.
func OnCrew[Input any](t *testing.T, read func(context.Context) (Input, error)) (context.Context, Input) {
	t.Helper()
	workers := &crew{dir: filepath.Join(t.TempDir(), "run")}
	client, leader := shard.NewStore(workers.dir, memory), shard.Join(workers.dir, shard.NewCache(memory), workers)
	client.Share()
	var received Input
	input, err := read(shard.WithStore(t.Context(), client))
	if err := errors.Join(err, client.Write("input", &input), leader.Read("input", &received)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if workers.orders.Load() == 0 {
			t.Error("no pass was handed to the workers")
		}
	})
	return shard.WithStore(t.Context(), leader), received
}

type crew struct {
	dir    string
	orders atomic.Int64
}

func (c *crew) Do(ctx context.Context, order shard.Order) (err error) {
	const workers = 3
	c.orders.Add(1)
	for worker := range workers {
		store := shard.Join(c.dir, shard.NewCache(memory), nil)
		err = errors.Join(err, store.Work(ctx, order, func(chunk int) bool { return chunk%workers == worker }))
	}
	return err
}
