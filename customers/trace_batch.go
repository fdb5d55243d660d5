package customers

import (
	"context"
	"slices"
	"sync"

	"github.com/habitcast/habitcast/internal/lasso"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// traceBatch follows up to vec.Lanes courses through the same blocks, with one sweep of the kernels.
type traceBatch struct {
	*lasso.Batch
	tracers []*tracer
	rates   vec.Matrix
	room    *traceRoom
}

// traceRoom is the working memory of a batch. A fit makes thousands of batches, so it is reused.
type traceRoom struct {
	scores []float64
	rows   [vec.Lanes]rowSums
}

var traceRooms = sync.Pool{New: func() any { return new(traceRoom) }}

// release ends the use of batches and their tracers.
func release(batches ...*traceBatch) {
	for _, b := range batches {
		b.room.scores = b.Scratch
		traceRooms.Put(b.room)
	}
}

func newTraceBatches(courses []course, during period) (batches []*traceBatch) {
	for group := range slices.Chunk(courses, vec.Lanes) {
		batch, weights := &traceBatch{room: traceRooms.Get().(*traceRoom)}, make([][]float64, len(group))
		for lane, c := range group {
			weights[lane], batch.tracers = c.Weights, append(batch.tracers, newTracer(c, during, &batch.room.rows[lane]))
		}
		batch.Batch = lasso.NewBatch(weights)
		batch.Scratch = batch.room.scores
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

// listen loads a block into batches that hold every response, in order. If any of them listens, the
// block that is loaded and returned is a copy that knows what each response's silence says about leaving.
func listen(block *block, batches []*traceBatch, responses int) *block {
	listens := anyListens(batches)
	if listens {
		block = block.with(make([][fates]float32, len(block.Stays)*responses))
	}
	for _, batch := range batches {
		batch.load(block)
	}
	for response := 0; listens && response < responses; response++ {
		t := tracerOf(batches, response)
		for stay := 0; stay < len(block.Stays) && t.posterior != nil; stay++ {
			t.traceSince(stay, true)
			for fate, likelihood := range t.posterior.silence(t.evidence) {
				block.silences[stay*responses+response][fate] = float32(likelihood)
			}
		}
	}
	return block
}

// listenPass returns the silences of each block.
type listenPass struct {
	During  period
	Courses []course
}

// Run implements shard.Pass.
func (p listenPass) Run(_ context.Context, blocks []*block) (silences [][][fates]float32, _ error) {
	batches := newTraceBatches(p.Courses, p.During)
	defer release(batches...)
	for _, block := range blocks {
		silences = append(silences, listen(block, batches, len(p.Courses)).silences)
	}
	return silences, nil
}

type withSilences struct{}

// Run implements shard.Pass.
func (withSilences) Run(_ context.Context, pair shard.Pair[[]*block, [][][fates]float32]) ([]*block, error) {
	blocks := make([]*block, len(pair.First))
	for i, block := range pair.First {
		blocks[i] = block.with(pair.Second[i])
	}
	return blocks, nil
}

// listen gives the design's shards the silences under some courses, if any of those listens.
func (d *design) listen(ctx context.Context, courses []course) error {
	if !slices.ContainsFunc(courses, func(c course) bool { return c.Listens }) {
		return nil
	}
	silences, err := shard.Keep(ctx, d.blocks, listenPass{d.period, courses})
	d.shards = shard.Map(shard.Zip(d.blocks, silences), withSilences{})
	return err
}

func anyListens(batches []*traceBatch) bool {
	return slices.ContainsFunc(batches, func(b *traceBatch) bool {
		return slices.ContainsFunc(b.tracers, func(t *tracer) bool { return t.Listens })
	})
}

// traceAll traces every customer under every course. visit is given the index of each.
func traceAll(blocks []*block, courses []course, during period, visit func(course int, t *tracer)) {
	batches := newTraceBatches(courses, during)
	defer release(batches...)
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
