// Package shard holds the one loop that runs a pass over the pieces of a data set.
//
// A fit is a series of passes. Each pass turns every shard into a small result, and the results
// are combined in shard order. Since shards depend on the data alone, the outcome has the same
// bits at any number of threads, which is GOMAXPROCS, and whether the shards are in memory, in a
// [Store] on disk, or worked on by a [Crew] of other processes.
package shard

import (
	"context"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
)

// Source hands out the shards of a data set. Load must be safe for concurrent use.
type Source[S any] interface {
	Len() int
	Load(index int) (S, error)
}

// Slice is a source whose shards are in memory.
type Slice[S any] []S

// Len returns the number of shards.
func (s Slice[S]) Len() int { return len(s) }

// Load returns one shard.
func (s Slice[S]) Load(index int) (S, error) { return s[index], nil }

// Range is the rows from From up to, but not including, To.
type Range struct{ From, To int }

// Ranges cuts rows into consecutive ranges of at most size rows.
func Ranges(rows, size int) Slice[Range] {
	ranges := make(Slice[Range], 0, (rows+size-1)/size)
	for from := 0; from < rows; from += size {
		ranges = append(ranges, Range{from, min(from+size, rows)})
	}
	return ranges
}

// Pass is the work done on each shard. A fit's passes are registered structs of plain values, and
// their results are plain too, which lets both travel to another process; see package wire.
type Pass[S, R any] interface {
	Run(ctx context.Context, shard S) (R, error)
}

// Func is a pass that only ever runs in this process.
type Func[S, R any] func(ctx context.Context, shard S) (R, error)

// Run calls f.
func (f Func[S, R]) Run(ctx context.Context, shard S) (R, error) { return f(ctx, shard) }

// lookahead bounds, per thread, the results that wait for an earlier shard to finish.
const lookahead = 8

// Fold runs the pass on every shard in parallel and gives the results to add, one at a time and in
// shard order. If shards fail, it returns the error of the first of them.
func Fold[S, R any](ctx context.Context, source Source[S], pass Pass[S, R], add func(R)) error {
	if set, isSet := source.(Set[S]); isSet && set.OnDisk() && set.home().crew != nil {
		if results := Map(set, pass); results.OnDisk() {
			return foldByCrew(ctx, set.home(), results, add)
		}
	}
	shards := source.Len()
	threads := max(1, min(runtime.GOMAXPROCS(0), shards))
	queue := newOrderedQueue(threads*lookahead, add)
	var taken atomic.Int64
	work := func() {
		for {
			index := int(taken.Add(1)) - 1
			if index >= shards || !queue.waitForRoom(index) {
				return
			}
			result, err := runOne(ctx, source, pass, index)
			queue.put(index, result, err)
		}
	}
	var workers sync.WaitGroup
	for range threads - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
	return queue.err
}

// Collect runs the pass on every shard and returns the results in shard order.
func Collect[S, R any](ctx context.Context, source Source[S], pass Pass[S, R]) (Slice[R], error) {
	results := make(Slice[R], 0, source.Len())
	err := Fold(ctx, source, pass, func(result R) { results = append(results, result) })
	return results, err
}

// Each calls do on every shard in parallel, for work that writes to its own part of the output.
func Each[S any](ctx context.Context, source Source[S], do func(S) error) error {
	pass := Func[S, struct{}](func(_ context.Context, shard S) (struct{}, error) { return struct{}{}, do(shard) })
	return Fold(ctx, source, pass, func(struct{}) {})
}

func runOne[S, R any](ctx context.Context, source Source[S], pass Pass[S, R], index int) (none R, err error) {
	if err := ctx.Err(); err != nil {
		return none, err
	}
	var shard S
	if set, isSet := source.(Set[S]); !isSet {
		shard, err = source.Load(index)
	} else if _, registered := passes.Load(reflect.TypeOf(pass)); registered && set.OnDisk() {
		return runOnLoan(ctx, set, pass, index)
	} else {
		shard, err = set.loadTyped(ctx, index, nil)
	}
	if err != nil {
		return none, err
	}
	return pass.Run(ctx, shard)
}
