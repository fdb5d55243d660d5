// Package minqueue holds the priority queue of shortest-path searches.
package minqueue

import "math"

// Queue is a binary heap of numbers by a key. container/heap would allocate on every push.
// An entry has the key in its upper half, so that choosing a child takes no branch.
type Queue []uint64

// Push takes a key and a value of at least 0, whose bits then sort as they do.
func (q *Queue) Push(key float32, value int32) {
	entry := uint64(math.Float32bits(key))<<32 | uint64(value)
	*q = append(*q, entry)
	q.raise(len(*q)-1, entry)
}

func (q Queue) raise(at int, entry uint64) {
	for ; at > 0 && q[(at-1)/2] > entry; at = (at - 1) / 2 {
		q[at] = q[(at-1)/2]
	}
	q[at] = entry
}

// Pop removes the value with the least key. It moves the gap down to a leaf before it fills it,
// which halves the comparisons.
func (q *Queue) Pop() (key float32, value int32) {
	heap, size := *q, len(*q)-1
	top, last, at := heap[0], heap[size], 0
	heap[size] = math.MaxUint64
	for child := 1; child < size; at, child = child, 2*child+1 {
		right := 0
		if heap[child+1] < heap[child] {
			right = 1
		}
		child += right
		heap[at] = heap[child]
	}
	heap.raise(at, last)
	*q = heap[:size]
	return math.Float32frombits(uint32(top >> 32)), int32(uint32(top))
}
