package match

import "math"

// queue is a binary heap of labels. It is written out because container/heap allocates on every push.
// An entry has the priority in its upper half, so that choosing a child takes no branch.
type queue []uint64

// push takes a priority of at least 0, whose bits then sort as it does.
func (q *queue) push(priority float32, label int32) {
	entry := uint64(math.Float32bits(priority))<<32 | uint64(label)
	*q = append(*q, entry)
	q.raise(len(*q)-1, entry)
}

func (q queue) raise(at int, entry uint64) {
	for ; at > 0 && q[(at-1)/2] > entry; at = (at - 1) / 2 {
		q[at] = q[(at-1)/2]
	}
	q[at] = entry
}

// pop moves the gap at the top down to a leaf, and then fills it with the last entry.
func (q *queue) pop() (priority float32, label int32) {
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
