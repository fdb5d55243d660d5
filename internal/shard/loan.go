package shard

import (
	"context"
	"math/bits"
	"sync"

	"github.com/habitcast/habitcast/internal/wire"
)

// loan is the buffers that one shard was read into. Fresh ones would cost more in page faults and
// collections than the arithmetic of most passes. A nil loan allocates.
type loan struct{ buffers []*[]byte }

// idleBuffers are by the bit length of the size that they were made for.
var idleBuffers [bits.UintSize]sync.Pool

func (l *loan) buffer(size int) []byte {
	if l == nil {
		return make([]byte, size)
	}
	buffer, _ := idleBuffers[bits.Len(uint(size))].Get().(*[]byte)
	if buffer == nil || cap(*buffer) < size {
		buffer = new(make([]byte, size+size/8)) // The shards of a set are of about one size.
	}
	*buffer = (*buffer)[:size]
	l.buffers = append(l.buffers, buffer)
	return *buffer
}

// repay must wait until nothing points into the shard.
func (l *loan) repay() {
	for _, buffer := range l.buffers {
		idleBuffers[bits.Len(uint(len(*buffer)))].Put(buffer)
	}
	l.buffers = nil
}

// runOnLoan runs a registered pass. Its result may point into the shard, so it is copied, as if it came from a worker.
func runOnLoan[S, R any](ctx context.Context, set Set[S], pass Pass[S, R], index int) (copied R, _ error) {
	var lent loan
	defer lent.repay()
	result, err := Map(set, pass).loadTyped(ctx, index, &lent)
	if err != nil || lent.buffers == nil {
		return result, err
	}
	data, err := wire.Marshal(&result)
	if err == nil {
		err = wire.Unmarshal(data, &copied, set.home())
	}
	return copied, err
}
