package customers

import (
	"slices"

	"github.com/habitcast/habitcast/internal/lasso"
	"github.com/habitcast/habitcast/internal/vec"
)

// traceBatch follows up to vec.Lanes courses through the same blocks, with one sweep of the kernels.
type traceBatch struct {
	*lasso.Batch
	tracers []*tracer
	rates   vec.Matrix
}

func newTraceBatches(courses []course, during period) (batches []*traceBatch) {
	for group := range slices.Chunk(courses, vec.Lanes) {
		batch, weights := &traceBatch{}, make([][]float64, len(group))
		for lane, c := range group {
			weights[lane], batch.tracers = c.Weights, append(batch.tracers, newTracer(c, during))
		}
		batch.Batch = lasso.NewBatch(weights)
		batches = append(batches, batch)
	}
	return batches
}

func (b *traceBatch) load(block *block) {
	b.rates = b.Rates(&block.Steps)
	for lane, t := range b.tracers {
		t.block, t.rates, t.lane = block, b.rates, lane
	}
}

// listen loads a block into batches that hold every response, in order. If any of them listens, it
// records in the block what each response's silence says about leaving.
func listen(block *block, batches []*traceBatch, responses int) {
	for _, batch := range batches {
		batch.load(block)
	}
	if !anyListens(batches) {
		return
	}
	if block.silences == nil {
		block.silences = make([][fates]float32, len(block.Stays)*responses)
	}
	for response := range responses {
		t := tracerOf(batches, response)
		for stay := 0; stay < len(block.Stays) && t.posterior != nil; stay++ {
			t.traceSince(stay, true)
			for fate, likelihood := range t.posterior.silence(t.evidence) {
				block.silences[stay*responses+response][fate] = float32(likelihood)
			}
		}
	}
}

func anyListens(batches []*traceBatch) bool {
	return slices.ContainsFunc(batches, func(b *traceBatch) bool {
		return slices.ContainsFunc(b.tracers, func(t *tracer) bool { return t.Listens })
	})
}

// traceAll traces every customer under every course. visit is given the index of each.
func traceAll(blocks []*block, courses []course, during period, visit func(course int, t *tracer)) {
	batches := newTraceBatches(courses, during)
	for _, block := range blocks {
		for i, batch := range batches {
			batch.load(block)
			for lane, t := range batch.tracers {
				for stay := range block.Stays {
					t.trace(stay)
					visit(i*vec.Lanes+lane, t)
				}
			}
		}
	}
}

func tracerOf(batches []*traceBatch, course int) *tracer {
	return batches[course/vec.Lanes].tracers[course%vec.Lanes]
}
