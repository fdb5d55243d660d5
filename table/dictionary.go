package table

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"strings"
)

// dictionary numbers labels in order of first appearance. It is the one step of reading that cannot
// run in parallel. Unlike a map, it looks up a whole batch at once, so that the misses of the cache
// overlap, and it never has to follow a pointer to a short label.
type dictionary struct {
	labels []string
	keys   []labelKey
	// slots is an open-addressed table of codes, with NoCode where it is free.
	slots []int32
	// texts is the allocation that new labels are cut from.
	texts strings.Builder
}

// labelKey holds a short label itself, with its length in the last byte. For a longer one it holds
// a hash, and the length with the top bit set.
type labelKey struct{ low, high uint64 }

const (
	shortLabel = 15
	longMark   = 1 << 63
)

// The seeds keep any input from being slow. The codes do not depend on them.
var (
	labelSeed = maphash.MakeSeed()
	slotSeeds = [2]uint64{rand.Uint64(), rand.Uint64()}
)

// keyOf loads a short cell as two words that may overlap.
func keyOf(cell []byte) labelKey {
	length, words := len(cell), binary.LittleEndian
	key := labelKey{high: uint64(length) << 56}
	switch {
	case length > shortLabel:
		return labelKey{maphash.Bytes(labelSeed, cell), longMark | uint64(length)}
	case length >= 8:
		key.low, key.high = words.Uint64(cell), key.high|words.Uint64(cell[length-8:])>>(8*(16-length))
	case length >= 4:
		key.low = uint64(words.Uint32(cell)) | uint64(words.Uint32(cell[length-4:]))<<(8*(length-4))
	default:
		for i, letter := range cell {
			key.low |= uint64(letter) << (8 * i)
		}
	}
	return key
}

func (k labelKey) hash() int {
	high, low := bits.Mul64(k.low^slotSeeds[0], k.high^slotSeeds[1])
	high, low = bits.Mul64(high^low, 0x9e3779b97f4a7c15)
	return int(high ^ low)
}

// encode sets the code of each key. The long cells are given end to end.
func (d *dictionary) encode(keys []labelKey, long []byte, codes []int32) {
	if d.slots == nil {
		d.grow()
	}
	slots := d.slots
	for i, key := range keys {
		codes[i] = slots[key.hash()&(len(slots)-1)]
	}
	for i, key := range keys {
		switch guess := codes[i]; {
		case key.high >= longMark:
			length := key.high - longMark
			codes[i], long = d.code(key, long[:length]), long[length:]
		case key.high == 0:
			codes[i] = NoCode
		case guess == NoCode || d.keys[guess] != key:
			codes[i] = d.code(key, nil)
		}
	}
}

// code adds the label if it is new. The cell is nil if the key holds it.
func (d *dictionary) code(key labelKey, cell []byte) int32 {
	last := len(d.slots) - 1
	slot := key.hash() & last
	for ; d.slots[slot] != NoCode; slot = (slot + 1) & last {
		if code := d.slots[slot]; d.keys[code] == key && (cell == nil || d.labels[code] == string(cell)) {
			return code
		}
	}
	if cell == nil {
		var words [shortLabel + 1]byte
		cell = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(words[:0], key.low), key.high)[:key.high>>56]
	}
	code := int32(len(d.labels))
	d.slots[slot], d.keys, d.labels = code, append(reserve(d.keys, 1, 2*len(d.keys)), key), append(reserve(d.labels, 1, 2*len(d.keys)), d.keep(cell))
	if 3*len(d.labels) > len(d.slots) {
		d.grow()
	}
	return code
}

func (d *dictionary) keep(cell []byte) string {
	if d.texts.Cap()-d.texts.Len() < len(cell) {
		size := max(len(cell), min(2*d.texts.Cap(), 4<<10))
		d.texts.Reset()
		d.texts.Grow(size)
	}
	d.texts.Write(cell)
	return d.texts.String()[d.texts.Len()-len(cell):]
}

func (d *dictionary) grow() {
	d.slots = make([]int32, max(64, 2*len(d.slots)))
	d.freeSlots()
	last := len(d.slots) - 1
	for code, key := range d.keys {
		slot := key.hash() & last
		for d.slots[slot] != NoCode {
			slot = (slot + 1) & last
		}
		d.slots[slot] = int32(code)
	}
}

func (d *dictionary) freeSlots() {
	for slot := range d.slots {
		d.slots[slot] = NoCode
	}
}

// restart gives the labels away, and keeps the room for those of the next piece.
func (d *dictionary) restart() {
	d.labels, d.keys = nil, d.keys[:0]
	d.freeSlots()
}
