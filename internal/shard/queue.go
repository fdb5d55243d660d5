package shard

import "sync"

// orderedQueue takes results in any order and passes them on in shard order.
type orderedQueue[R any] struct {
	mutex    sync.Mutex
	advanced sync.Cond
	waiting  []outcome[R] // a ring, indexed by shard
	next     int
	add      func(R)
	err      error
}

type outcome[R any] struct {
	result R
	err    error
	ready  bool
}

func newOrderedQueue[R any](capacity int, add func(R)) *orderedQueue[R] {
	q := &orderedQueue[R]{waiting: make([]outcome[R], capacity), add: add}
	q.advanced.L = &q.mutex
	return q
}

// waitForRoom blocks until the ring has a place for the shard, and reports whether to go on.
func (q *orderedQueue[R]) waitForRoom(index int) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for q.err == nil && index >= q.next+len(q.waiting) {
		q.advanced.Wait()
	}
	return q.err == nil
}

func (q *orderedQueue[R]) put(index int, result R, err error) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	defer q.advanced.Broadcast()
	q.waiting[index%len(q.waiting)] = outcome[R]{result, err, true}
	for q.err == nil {
		first := &q.waiting[q.next%len(q.waiting)]
		if !first.ready {
			return
		}
		if q.err = first.err; q.err == nil {
			q.add(first.result)
		}
		*first = outcome[R]{}
		q.next++
	}
}
