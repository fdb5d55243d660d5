package mixture

// cacheValues is the room, 256 MB, for whole blocks, and once more for thinned blocks after them.
const cacheValues = 1 << 25

// cache keeps the blocks of a working set from its first pass on. Those that do not fit are read
// anew in each pass. What is kept depends on the data alone, since thinning changes the rounding.
type cache struct {
	entries     []cacheEntry
	wholeBlocks int // how many of the first blocks are kept in any case
}

type cacheEntry struct {
	block
	seen, kept bool
	memory     *buffer // of a whole block
}

func newCache(blocks, valuesPerBlock int) *cache {
	return &cache{make([]cacheEntry, blocks), cacheValues / valuesPerBlock}
}

// read may be called for different blocks at the same time.
func (c *cache) read(index int, scratch *buffer, load func(into *buffer) (block, error)) (block, error) {
	entry := &c.entries[index]
	if entry.kept {
		return entry.block, nil
	}
	b, err := load(scratch)
	if entry.seen || err != nil {
		return b, err
	}
	entry.seen = true
	hasRoom := index < c.wholeBlocks
	if thin, ok := b.thinned(); ok && (hasRoom || len(thin.values) <= cacheValues/len(c.entries)) {
		entry.block, entry.kept = thin, true
		return thin, nil
	}
	if hasRoom {
		entry.block, entry.kept = b, true
	}
	if hasRoom && !b.borrowed {
		entry.memory = borrowBuffer()
		*entry.memory, *scratch = *scratch, *entry.memory
	}
	return b, nil
}

// release hands the memory on to the next cache.
func (c *cache) release() {
	for _, entry := range c.entries {
		if entry.memory != nil {
			buffers.Put(entry.memory)
		}
	}
}
