package shard

import (
	"context"
	"os"
	"path/filepath"

	"github.com/habitcast/habitcast/internal/wire"
)

// Builder makes a set from shards that come one by one. They stay in memory unless the context has
// a store, and either they outgrow their share of its memory or the run has already gone to disk.
type Builder[S any] struct {
	store  *Store
	held   Slice[S]
	size   int64
	folder string
	count  int
}

// heldShare of the memory may be taken by data that is not put on disk. A fit needs several times as much.
const heldShare = 0.05

// NewBuilder returns an empty builder.
func NewBuilder[S any](ctx context.Context) *Builder[S] { return &Builder[S]{store: storeOf(ctx)} }

// Add appends a shard, which must not be changed afterwards.
func (b *Builder[S]) Add(shard S) error {
	b.held, b.count = append(b.held, shard), b.count+1
	if b.store == nil {
		return nil
	}
	if !b.store.used.Load() {
		size, err := wire.Size(&shard)
		if b.size += int64(size); err != nil || float64(b.size) <= heldShare*float64(b.store.memory) {
			return err
		}
	}
	return b.spill()
}

// AddToDisk is Add for data that is known to be large. The context must have a store.
func (b *Builder[S]) AddToDisk(shard S) error {
	b.store.used.Store(true)
	return b.Add(shard)
}

func (b *Builder[S]) spill() error {
	if b.folder == "" {
		b.folder = b.store.newFolder()
	}
	for i := range b.held {
		if err := b.store.save(b.folder, b.count-len(b.held)+i, &b.held[i]); err != nil {
			return err
		}
	}
	b.held = nil
	return nil
}

// Set returns the shards that were added.
func (b *Builder[S]) Set() (Set[S], error) {
	if b.store == nil || !b.store.used.Load() {
		return SetOf(b.held), nil
	}
	err := b.spill()
	return Set[S]{recipe{count: b.count, folder: b.folder, store: b.store}}, err
}

// Take returns a shard without keeping it warm, and deletes its file if it has one of its own. It is
// for data that is read just once, while a run's input is prepared.
func (s Set[S]) Take(index int) (shard S, err error) {
	if s.folder == "" {
		return s.Load(index)
	}
	if err := s.store.Read(fileOf(s.folder, index), &shard); err != nil {
		return shard, err
	}
	return shard, os.Remove(filepath.Join(s.store.dir, fileOf(s.folder, index)))
}
