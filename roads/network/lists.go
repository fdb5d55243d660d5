package network

import (
	"hash/maphash"
	"math/bits"
)

// lists packs many short lists into two slices.
type lists[T ~int32] struct {
	starts []int32
	values []T
}

func newLists[T ~int32](count, values int) lists[T] {
	return lists[T]{make([]int32, 1, count+1), make([]T, 0, values)}
}

func (l *lists[T]) at(i int) []T { return l.values[l.starts[i]:l.starts[i+1]:l.starts[i+1]] }

// endList makes a list of the values that were appended since the last call.
func (l *lists[T]) endList() { l.starts = append(l.starts, int32(len(l.values))) }

// groupBy lists, for each key, the positions at which it occurs.
func groupBy[T, K ~int32](keys []K, count int) lists[T] {
	starts := make([]int32, count+2)
	for _, key := range keys {
		starts[key+2]++
	}
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	values := make([]T, len(keys))
	for i, key := range keys {
		values[starts[key+1]] = T(i)
		starts[key+1]++
	}
	return lists[T]{starts[:count+1], values}
}

// transposed turns the lists of a graph's successors into those of its predecessors.
func (l *lists[T]) transposed() lists[T] {
	count := len(l.starts) - 1
	owners := make([]T, 0, len(l.values))
	for i := range count {
		for range l.at(i) {
			owners = append(owners, T(i))
		}
	}
	result := groupBy[T](l.values, count)
	for i, position := range result.values {
		result.values[i] = owners[position]
	}
	return result
}

// idIndex is an open-addressed hash table of links, which takes a quarter of the memory of a map.
type idIndex struct {
	ids   []string
	seed  maphash.Seed
	slots []Link // the link plus one, or 0 if free
	// repeated is about the first id that two links have.
	repeated error
}

func (n *Network) indexIDs() *idIndex {
	ids := n.spec.IDs
	index := &idIndex{ids: ids, seed: maphash.MakeSeed(), slots: make([]Link, 2<<bits.Len(uint(len(ids))))}
	for i, id := range ids {
		slot := index.slot(id)
		if *slot != 0 {
			index.repeated = &LinkError{Link(i), id, "link", "is the id of an earlier link too", "give each direction of each link its own id"}
			break
		}
		*slot = Link(i) + 1
	}
	return index
}

// slot returns the slot that holds the id, or the free one where it belongs.
func (x *idIndex) slot(id string) *Link {
	for hash := maphash.String(x.seed, id); ; hash++ {
		slot := &x.slots[hash&uint64(len(x.slots)-1)]
		if *slot == 0 || x.ids[*slot-1] == id {
			return slot
		}
	}
}
