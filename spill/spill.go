// Package spill lets data that is larger than memory be read and fitted.
//
// Under a context from [Within], the readers that say so put large data on disk, in shards, and fits
// stream their passes over it. The results have the same bytes as in memory.
package spill

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"

	"github.com/habitcast/habitcast/internal/shard"
)

// Within returns a context whose work aims to use at most so many bytes of memory, and a function
// that removes its files, after which the data read under it is gone. The files go in a new folder
// within dir, or if that is empty within the system's folder for temporary files.
//
// Garbage counts too, so a program should also give the bound to runtime/debug.SetMemoryLimit.
func Within(ctx context.Context, memory int64, dir string) (_ context.Context, remove func() error) {
	store := shard.NewStore(filepath.Join(cmp.Or(dir, os.TempDir()), "habitcast-"+rand.Text()), memory)
	return shard.WithStore(ctx, store), store.Remove
}
