package points

import (
	"slices"
	"sync"
)

// remembered keeps what a model prepared for the last few sets of observed columns. Preparing costs
// far more than one row does, and a service asks about one row at a time.
type remembered[T any] struct {
	mutex   sync.Mutex
	entries []rememberedEntry[T]
}

type rememberedEntry[T any] struct {
	observed []int
	value    func() T
}

func (r *remembered[T]) get(observed []int, prepare func() T) T {
	const most = 4
	r.mutex.Lock()
	at := slices.IndexFunc(r.entries, func(e rememberedEntry[T]) bool { return slices.Equal(e.observed, observed) })
	if at < 0 {
		at, r.entries = 0, slices.Insert(r.entries[:min(len(r.entries), most-1)], 0, rememberedEntry[T]{observed, sync.OnceValue(prepare)})
	}
	value := r.entries[at].value
	r.mutex.Unlock()
	return value()
}
