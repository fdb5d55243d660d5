package shard

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"sync/atomic"

	"github.com/habitcast/habitcast/internal/wire"
)

// Store is a folder for the data of one run that does not fit in memory, or that several processes
// share. Its files are written whole or not at all, and the same name always gets the same contents,
// so any work can be done twice.
type Store struct {
	dir    string
	memory int64
	cache  *Cache
	crew   Crew
	// Folders are numbered in the order in which they are made, after a prefix for who makes them.
	prefix  string
	folders atomic.Int64
	used    atomic.Bool
	cooling atomic.Int32
	trouble atomic.Pointer[error]
}

// NewStore returns a store for a run that may use so many bytes of memory. The folder is made when
// it is first needed.
func NewStore(dir string, memory int64) *Store {
	return &Store{dir: dir, memory: memory, cache: NewCache(memory), prefix: "input"}
}

// Share makes all data go to disk, however small, so that other processes can read it.
func (s *Store) Share() { s.used.Store(true) }

// Join returns the store in a folder that another process has filled. With a crew, passes are handed to it.
func Join(dir string, cache *Cache, crew Crew) *Store {
	s := &Store{dir: dir, memory: cache.memory, cache: cache, crew: crew, prefix: "derived"}
	s.Share()
	return s
}

// Remove deletes the folder.
func (s *Store) Remove() error {
	s.cache.forget(s.dir)
	// Once it has another name, no straggler can add to it.
	doomed := s.dir + "-removed"
	if err := os.Rename(s.dir, doomed); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		doomed = s.dir
	}
	return os.RemoveAll(doomed)
}

// RemovePasses deletes what is of no use once a run has its result.
func (s *Store) RemovePasses() error {
	s.cache.forget(s.dir)
	return os.RemoveAll(filepath.Join(s.dir, passesFolder))
}

// Trouble returns the first failure of the disk or the crew. Unlike bad data, that may pass.
func (s *Store) Trouble() error {
	if first := s.trouble.Load(); first != nil {
		return *first
	}
	return nil
}

func (s *Store) troubled(err error) error {
	s.trouble.CompareAndSwap(nil, &err)
	return err
}

type storeKey struct{}

// WithStore returns a context in which large data goes to the store.
func WithStore(ctx context.Context, store *Store) context.Context {
	return context.WithValue(ctx, storeKey{}, store)
}

func storeOf(ctx context.Context) *Store {
	store, _ := ctx.Value(storeKey{}).(*Store)
	return store
}

// Memory returns the bytes that the context's run may use, or 0 if there is no bound. It may decide
// where data is kept and how much is read at once, but never where shards end.
func Memory(ctx context.Context) int64 {
	if store := storeOf(ctx); store != nil {
		return store.memory
	}
	return 0
}

// Spilling reports whether the context's run keeps its data on disk.
func Spilling(ctx context.Context) bool { return storeOf(ctx) != nil && storeOf(ctx).used.Load() }

// Cool keeps no shards warm until rewarm is called, for work that makes few passes and needs the memory itself.
func Cool(ctx context.Context) (rewarm func()) {
	store := storeOf(ctx)
	if store == nil {
		return func() {}
	}
	store.cooling.Add(1)
	store.cache.forget(store.dir)
	return func() { store.cooling.Add(-1) }
}

func (s *Store) newFolder() string {
	s.used.Store(true)
	return s.prefix + strconv.FormatInt(s.folders.Add(1), 10)
}

func fileOf(folder string, index int) string { return filepath.Join(folder, strconv.Itoa(index)) }

func (s *Store) save(folder string, index int, pointer any) error {
	return s.Write(fileOf(folder, index), pointer)
}

func (s *Store) load(folder string, index int, t reflect.Type, lent *loan) (any, error) {
	set := filepath.Join(s.dir, folder)
	if shard, warm := s.cache.get(set, index); warm {
		return shard, nil
	}
	pointer, size, stays := reflect.New(t), 0, false
	err := s.read(fileOf(folder, index), pointer.Interface(), func(bytes int) []byte {
		if size, stays = bytes, s.cooling.Load() == 0 && s.cache.hasRoom(set, bytes); stays {
			return make([]byte, size)
		}
		return lent.buffer(size)
	})
	shard := pointer.Elem().Interface()
	if err == nil && stays {
		s.cache.put(set, index, shard, size)
	}
	return shard, err
}

// Write saves what a pointer points to under a name.
func (s *Store) Write(name string, pointer any) error {
	data, err := wire.Marshal(pointer)
	if err != nil {
		return err
	}
	// Unlike a user's file, a work file is not worth waiting for the disk.
	path := filepath.Join(s.dir, name)
	temporary := path + "." + rand.Text()
	if err = os.WriteFile(temporary, data, 0o666); errors.Is(err, fs.ErrNotExist) {
		if err = s.makeFolder(filepath.Dir(path)); err == nil {
			err = os.WriteFile(temporary, data, 0o666)
		}
	}
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		return s.troubled(errors.Join(fmt.Errorf("cannot write a work file: %w", err), os.RemoveAll(temporary)))
	}
	return nil
}

// makeFolder never brings back the folder of a joined run, which is gone only if the run has ended.
func (s *Store) makeFolder(path string) error {
	if s.prefix == "input" {
		if err := os.MkdirAll(s.dir, s.permissions()); err != nil {
			return err
		}
	}
	if err := os.Mkdir(path, s.permissions()); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// permissions are those of the folder around the store. Where everybody may write, as in the
// system's folder for temporary files, the data stays private.
func (s *Store) permissions() fs.FileMode {
	if around, err := os.Stat(filepath.Dir(s.dir)); err == nil && around.Mode()&fs.ModeSticky == 0 {
		return around.Mode().Perm()
	}
	return 0o700
}

// Read sets the zero value that a pointer points to from the file of that name.
func (s *Store) Read(name string, pointer any) error {
	return s.read(name, pointer, (*loan)(nil).buffer)
}

func (s *Store) read(name string, pointer any, buffer func(size int) []byte) error {
	path := filepath.Join(s.dir, name)
	data, err := readInto(path, buffer)
	if err != nil {
		return s.troubled(fmt.Errorf("cannot read a work file: %w", err))
	}
	if err := wire.Unmarshal(data, pointer, s); err != nil {
		return fmt.Errorf("the work file %s: %w; run the command again", path, err)
	}
	return nil
}

func readInto(path string, buffer func(size int) []byte) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	data := buffer(int(info.Size()))
	_, err = io.ReadFull(file, data)
	return data, err
}

// Has reports whether a file of that name has been written.
func (s *Store) Has(name string) bool {
	_, err := os.Stat(filepath.Join(s.dir, name))
	return err == nil
}
