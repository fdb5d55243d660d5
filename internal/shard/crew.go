package shard

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/habitcast/habitcast/internal/wire"
)

// Crew is other processes that see the same store.
type Crew interface {
	// Do returns once Store.Work has been called, somewhere, with every chunk of the order.
	Do(ctx context.Context, order Order) error
}

// Order refers to a pass in a store. It holds no data.
type Order struct {
	// Name is a hash of the pass and its source. A fit that starts again thus finds its earlier results.
	Name string
	// Chunks counts the runs of shards that have a file of results each.
	Chunks int
}

// order is what an Order refers to.
type order struct {
	Results recipe
	// Keep makes the results a stored set. Otherwise they go in the chunks' files.
	Keep bool
}

// chunk is the outcome of a pass on a run of shards: their encoded results, or the first one's error.
type chunk struct {
	Results [][]byte
	Failure string
}

const passesFolder = "passes"

func (o Order) file() string { return filepath.Join(passesFolder, o.Name) }

func (o Order) chunkFile(index int) string { return fmt.Sprint(o.file(), "-", index) }

func (o Order) keptFolder() string { return "kept-" + o.Name }

// chunksOf cuts shards into enough chunks to share out evenly, and few enough that their files cost little.
func chunksOf(shards int) Slice[Range] {
	const wanted, mostShards = 48, 64
	return Ranges(shards, min(max(shards/wanted, 1), mostShards))
}

// ErrBadData says that a pass failed, and would fail again. The cause is in the store, as it may quote the data.
var ErrBadData = errors.New("a pass failed on its data")

// delegate has the crew do whatever is not yet done of an order.
func (s *Store) delegate(ctx context.Context, o order) (Order, error) {
	data, err := wire.Marshal(&o)
	if err != nil {
		return Order{}, err
	}
	hash := sha256.Sum256(data)
	placed := Order{hex.EncodeToString(hash[:16]), len(chunksOf(o.Results.count))}
	if !s.isDone(placed) {
		if err := s.Write(placed.file(), &o); err != nil {
			return placed, err
		}
		if err = s.crew.Do(ctx, placed); err != nil && !errors.Is(err, ErrBadData) {
			return placed, s.troubled(err)
		}
	}
	if err == nil && !o.Keep {
		return placed, nil // The chunks are about to be read.
	}
	return placed, s.failure(placed, err)
}

func (s *Store) isDone(o Order) bool {
	for index := range o.Chunks {
		if !s.Has(o.chunkFile(index)) {
			return false
		}
	}
	return true
}

// failure returns the first error that the chunks of an order hold.
func (s *Store) failure(o Order, otherwise error) error {
	for index := range o.Chunks {
		var done chunk
		if !s.Has(o.chunkFile(index)) {
			continue
		}
		if err := s.Read(o.chunkFile(index), &done); err != nil {
			return err
		} else if done.Failure != "" {
			return errors.New(done.Failure)
		}
	}
	return otherwise
}

// foldByCrew is Fold for results that the crew works out.
func foldByCrew[R any](ctx context.Context, store *Store, results Set[R], add func(R)) error {
	placed, err := store.delegate(ctx, order{Results: results.recipe})
	for index := 0; err == nil && index < placed.Chunks; index++ {
		var done chunk
		if err = store.Read(placed.chunkFile(index), &done); done.Failure != "" {
			return errors.New(done.Failure)
		}
		for _, data := range done.Results {
			var result R
			if err := wire.Unmarshal(data, &result, store); err != nil {
				return err
			}
			add(result)
		}
		err = errors.Join(err, ctx.Err())
	}
	return err
}

// Work does those chunks of an order that the function selects and that are not yet done.
func (s *Store) Work(ctx context.Context, placed Order, selects func(chunk int) bool) error {
	var o order
	if err := s.Read(placed.file(), &o); err != nil {
		return err
	}
	var tasks Slice[task]
	for index, shards := range chunksOf(o.Results.count) {
		if selects(index) && !s.Has(placed.chunkFile(index)) {
			for shard := shards.From; shard < shards.To; shard++ {
				tasks = append(tasks, task{shard, index, shard == shards.To-1})
			}
		}
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var open chunk
	next := 0
	err := Fold(ctx, tasks, Func[task, []byte](func(ctx context.Context, t task) ([]byte, error) { return s.workOn(ctx, placed, o, t.shard) }), func(result []byte) {
		if open.Results = append(open.Results, result); tasks[next].endsChunk {
			if err := s.Write(placed.chunkFile(tasks[next].chunk), &open); err != nil {
				stop(err)
			}
			open.Results = slices.Delete(open.Results, 0, len(open.Results))
		}
		next++
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err == nil || s.Trouble() != nil {
		return err
	}
	if err := s.Write(placed.chunkFile(tasks[next].chunk), &chunk{Failure: err.Error()}); err != nil {
		return err
	}
	return ErrBadData
}

type task struct {
	shard, chunk int
	endsChunk    bool
}

func (s *Store) workOn(ctx context.Context, placed Order, o order, shard int) ([]byte, error) {
	var lent loan
	defer lent.repay()
	result, err := o.Results.load(ctx, shard, nil, &lent)
	if err != nil {
		return nil, err
	}
	pointer := reflect.New(reflect.TypeOf(result))
	if pointer.Elem().Set(reflect.ValueOf(result)); o.Keep {
		return nil, s.save(placed.keptFolder(), shard, pointer.Interface())
	}
	return wire.Marshal(pointer.Interface())
}
