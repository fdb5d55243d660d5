package shard

import (
	"path/filepath"
	"sync"
)

// Cache keeps shards from disk warm between passes. A pass reads every shard in turn, so dropping the
// oldest would drop each just before it is needed. Instead, shards stay once they are in, and room
// is made only by dropping sets that passes have left behind.
type Cache struct {
	memory int64
	mutex  sync.Mutex
	sets   map[string]*cachedSet
	size   int64
	clock  int64 // counts loads
}

type cachedSet struct {
	shards   map[int]any
	size     int64
	lastUsed int64
	// span is one more than the highest index asked for, and so about the loads that a pass takes.
	span int
}

// cacheShare of the memory is for the cache. The rest is for the fit's own state, shards in use and garbage.
const cacheShare = 0.2

// NewCache returns a cache for a process that may use so many bytes of memory.
func NewCache(memory int64) *Cache { return &Cache{memory: memory, sets: map[string]*cachedSet{}} }

func (c *Cache) get(folder string, index int, load func() (shard any, size int, _ error)) (any, error) {
	c.mutex.Lock()
	set := c.sets[folder]
	if set == nil {
		set = &cachedSet{shards: map[int]any{}}
		c.sets[folder] = set
	}
	c.clock++
	set.lastUsed, set.span = c.clock, max(set.span, index+1)
	shard, found := set.shards[index]
	c.mutex.Unlock()
	if found {
		return shard, nil
	}
	shard, size, err := load()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if _, raced := set.shards[index]; err == nil && !raced && c.sets[folder] == set && c.makeRoom(int64(size), set) {
		set.shards[index], set.size, c.size = shard, set.size+int64(size), c.size+int64(size)
	}
	return shard, err
}

func (c *Cache) makeRoom(size int64, wanting *cachedSet) bool {
	const idlePasses = 3
	fits := func() bool { return float64(c.size+size) <= cacheShare*float64(c.memory) }
	for folder, set := range c.sets {
		if !fits() && c.clock-set.lastUsed > idlePasses*int64(max(set.span, wanting.span)) {
			c.drop(folder)
		}
	}
	return fits()
}

func (c *Cache) drop(folder string) {
	c.size -= c.sets[folder].size
	delete(c.sets, folder)
}

// forget drops the sets of the store in a folder, or one set.
func (c *Cache) forget(dir string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for folder := range c.sets {
		if folder == dir || filepath.Dir(folder) == dir {
			c.drop(folder)
		}
	}
}
