// Package minqueue holds the priority queue of shortest-path searches.
package minqueue

// Queue is a binary heap of numbers by a key. container/heap would allocate on every push.
type Queue []queued

type queued struct {
	key   float64
	value int32
}

// Push adds a value.
func (q *Queue) Push(key float64, value int32) {
	*q = append(*q, queued{})
	q.raise(len(*q)-1, queued{key, value})
}

func (q *Queue) raise(hole int, item queued) {
	heap := *q
	for ; hole > 0 && item.key < heap[(hole-1)/2].key; hole = (hole - 1) / 2 {
		heap[hole] = heap[(hole-1)/2]
	}
	heap[hole] = item
}

// Pop removes the value with the least key.
// It moves the hole down to a leaf before it fills it, which halves the comparisons.
func (q *Queue) Pop() (key float64, value int32) {
	heap := *q
	top, last, hole := heap[0], len(heap)-1, 0
	for child := 1; child < last; child = 2*hole + 1 {
		right := 0
		if heap[child+1].key < heap[child].key {
			right = 1
		}
		heap[hole], hole = heap[child+right], child+right
	}
	q.raise(hole, heap[last])
	*q = heap[:last]
	return top.key, top.value
}
