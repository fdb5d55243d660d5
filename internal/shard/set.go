package shard

import (
	"context"
	"fmt"
	"reflect"
	"sync"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/wire"
)

// Set is a data set that may be in memory, on disk, or derived from others as it is loaded. One that
// rests on disk alone is a plain value, which another process can load too. Passes must not change
// the shards that they are given.
type Set[S any] struct{ recipe }

// recipe says how to get the shards of a set. Which fields are set says what kind it is.
type recipe struct {
	count int
	// local loads a shard from this process's memory.
	local func(ctx context.Context, index int) (any, error)
	// folder holds a file for each shard, within the store.
	folder string
	store  *Store `wire:"-"`
	// A set is derived from one input by a step or a stride, or from two by pairing them.
	inputs []recipe
	step   any
	stride int
}

// SetOf returns the set of a source in this process.
func SetOf[S any](source Source[S]) Set[S] {
	if set, isSet := source.(Set[S]); isSet {
		return set
	}
	return Set[S]{recipe{count: source.Len(), local: func(_ context.Context, index int) (any, error) { return source.Load(index) }}}
}

// Len returns the number of shards.
func (s Set[S]) Len() int { return s.count }

// Load returns one shard.
func (s Set[S]) Load(index int) (S, error) { return s.loadTyped(context.Background(), index, nil) }

// OnDisk reports whether the set rests on files alone, as data too large for memory does.
func (s Set[S]) OnDisk() bool { return s.home() != nil }

func (s Set[S]) loadTyped(ctx context.Context, index int, lent *loan) (S, error) {
	loaded, err := s.load(ctx, index, reflect.TypeFor[S](), lent)
	shard, _ := loaded.(S)
	return shard, err
}

// home returns the store that all of a set's data is in, or nil if some is in memory.
func (r recipe) home() (store *Store) {
	store = r.store
	for _, input := range r.inputs {
		if store = input.home(); store == nil {
			return nil
		}
	}
	return store
}

func (r recipe) load(ctx context.Context, index int, t reflect.Type, lent *loan) (any, error) {
	switch {
	case r.local != nil:
		return r.local(ctx, index)
	case r.folder != "":
		return r.store.load(r.folder, index, t, lent)
	case r.step != nil:
		return r.inputs[0].apply(ctx, r.step, index, lent)
	case r.stride > 0:
		return r.inputs[0].load(ctx, index*r.stride, t, lent)
	}
	pair := reflect.New(t).Elem()
	for i, input := range r.inputs {
		part, err := input.load(ctx, index, t.Field(i).Type, lent)
		if err != nil {
			return nil, err
		}
		pair.Field(i).Set(reflect.ValueOf(part))
	}
	return pair.Interface(), nil
}

// apply runs a registered pass on one shard.
func (r recipe) apply(ctx context.Context, pass any, index int, lent *loan) (any, error) {
	known, found := passes.Load(reflect.TypeOf(pass))
	if !found {
		return nil, fmt.Errorf("the pass %T is not registered", pass)
	}
	runner := known.(runner)
	shard, err := r.load(ctx, index, runner.input, lent)
	if err != nil {
		return nil, err
	}
	return runner.run(ctx, pass, shard)
}

// runner runs passes of one type where that type is not known to the compiler.
type runner struct {
	input reflect.Type
	run   func(ctx context.Context, pass, shard any) (any, error)
}

var passes sync.Map // of runner, by the pass's reflect.Type

// Register lets passes of the example's type be steps of a Map, and run in other processes. Call it
// from the init function of the package that defines the pass.
func Register[S, R any](example Pass[S, R]) {
	wire.Register(example)
	passes.Store(reflect.TypeOf(example), runner{reflect.TypeFor[S](), func(ctx context.Context, pass, shard any) (any, error) {
		return pass.(Pass[S, R]).Run(ctx, shard.(S))
	}})
}

// Map returns the set that runs a pass on the shards of another each time that they are loaded. If
// the pass is a Func, the set counts as being in this process.
func Map[S, T any](source Source[S], pass Pass[S, T]) Set[T] {
	from := SetOf(source)
	if _, isLocal := pass.(Func[S, T]); isLocal {
		return Set[T]{recipe{count: from.count, local: func(ctx context.Context, index int) (any, error) { return runOne(ctx, from, pass, index) }}}
	}
	return Set[T]{recipe{count: from.count, inputs: []recipe{from.recipe}, step: pass}}
}

// MapFunc is Map for a plain function.
func MapFunc[S, T any](source Source[S], convert func(S) T) Set[T] {
	return Map(source, Func[S, T](func(_ context.Context, shard S) (T, error) { return convert(shard), nil }))
}

// Every returns the set of every stride-th shard of another.
func Every[S any](source Source[S], stride int) Set[S] {
	return Set[S]{recipe{count: (source.Len() + stride - 1) / stride, inputs: []recipe{SetOf(source).recipe}, stride: stride}}
}

// Pair is two shards with the same index.
type Pair[A, B any] struct {
	First  A
	Second B
}

// Zip pairs the shards of two sets of the same length.
func Zip[A, B any](first Source[A], second Source[B]) Set[Pair[A, B]] {
	return Set[Pair[A, B]]{recipe{count: first.Len(), inputs: []recipe{SetOf(first).recipe, SetOf(second).recipe}}}
}

// Keep runs a pass once, and returns its results as a set. They are on disk if the source is.
func Keep[S, T any](ctx context.Context, source Source[S], pass Pass[S, T]) (Set[T], error) {
	return keep(ctx, source, pass, func() {})
}

// KeepAs is Keep as a task whose progress is shown.
func KeepAs[S, T any](ctx context.Context, name string, source Source[S], pass Pass[S, T]) (Set[T], error) {
	task := progress.Start(ctx, name, source.Len())
	return keep(ctx, source, pass, func() { task.Advance(1) })
}

func keep[S, T any](ctx context.Context, source Source[S], pass Pass[S, T], advance func()) (Set[T], error) {
	store := SetOf(source).home()
	if store == nil {
		kept := make(Slice[T], 0, source.Len())
		err := Fold(ctx, source, pass, func(result T) {
			kept = append(kept, result)
			advance()
		})
		return SetOf(kept), err
	}
	results := Map(source, pass)
	if store.crew != nil && results.OnDisk() {
		placed, err := store.delegate(ctx, order{Results: results.recipe, Keep: true})
		return Set[T]{recipe{count: results.count, folder: placed.keptFolder(), store: store}}, err
	}
	folder := store.newFolder()
	err := Fold(ctx, Ranges(results.count, 1), Func[Range, struct{}](func(ctx context.Context, one Range) (none struct{}, _ error) {
		var lent loan
		defer lent.repay()
		result, err := results.loadTyped(ctx, one.From, &lent)
		if err != nil {
			return none, err
		}
		return none, store.save(folder, one.From, &result)
	}), func(struct{}) { advance() })
	return Set[T]{recipe{count: results.count, folder: folder, store: store}}, err
}
