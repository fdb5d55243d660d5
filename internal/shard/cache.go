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

// capacity leaves the rest of the memory to the fit's own state, shards in use and garbage. The first
// two hardly grow with the data, so a large memory can spare more.
func (c *Cache) capacity() int64 {
	const small = 1 << 30
	return c.memory/5 + max(0, c.memory-small)*2/5
}

// NewCache returns a cache for a process that may use so many bytes of memory.
func NewCache(memory int64) *Cache { return &Cache{memory: memory, sets: map[string]*cachedSet{}} }

func (c *Cache) get(folder string, index int) (shard any, found bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	set := c.sets[folder]
	if set == nil {
		set = &cachedSet{shards: map[int]any{}}
		c.sets[folder] = set
	}
	c.clock++
	set.lastUsed, set.span = c.clock, max(set.span, index+1)
	shard, found = set.shards[index]
	return shard, found
}

// hasRoom reports whether a shard that get did not find would stay, and makes room for it if it can.
func (c *Cache) hasRoom(folder string, size int) bool {
	const idlePasses = 3
	c.mutex.Lock()
	defer c.mutex.Unlock()
	wanting := c.sets[folder]
	if wanting == nil {
		return false
	}
	for other, set := range c.sets {
		if !c.fits(size) && other != folder && c.clock-set.lastUsed > idlePasses*int64(max(set.span, wanting.span)) {
			c.drop(other)
		}
	}
	return c.fits(size)
}

func (c *Cache) fits(size int) bool { return c.size+int64(size) <= c.capacity() }

func (c *Cache) put(folder string, index int, shard any, size int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if set := c.sets[folder]; set != nil && set.shards[index] == nil && c.fits(size) {
		set.shards[index], set.size, c.size = shard, set.size+int64(size), c.size+int64(size)
	}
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
