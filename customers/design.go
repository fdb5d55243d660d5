package customers

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/lasso"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// designShard is the rows of one shard of customers.
type designShard struct {
	Blocks   []*block
	Observed []lasso.Observed // by response
	// Occasions estimates, by response, how many separate occasions its rows came on.
	Occasions []float64
	Exposure  float64 // customer days
	Customers int
}

// blockRows is the size at which a block is closed: eight lanes of it fit the first-level cache.
const blockRows = 384

// designPass computes the rows of a shard, in each of several periods.
type designPass struct {
	Space   *space
	Periods []period
	Keep    []bool // the columns to compute; nil for all
}

// Run implements shard.Pass.
func (p designPass) Run(_ context.Context, histories []history) ([]designShard, error) {
	return p.build(histories), nil
}

func (p designPass) build(histories []history) []designShard {
	builders := make([]*designBuilder, len(p.Periods))
	for i, during := range p.Periods {
		builders[i] = newDesignBuilder(p.Space, during, p.Keep)
	}
	var events []event
	for customer, h := range histories {
		events = p.Space.appendEvents(events[:0], h.Records)
		for _, builder := range builders {
			builder.addCustomer(customer, h, events)
		}
	}
	shards := make([]designShard, len(builders))
	for i, builder := range builders {
		builder.closeBlock()
		shards[i] = builder.done
	}
	return shards
}

type designBuilder struct {
	state  *state
	during period
	open   block
	done   designShard
}

func newDesignBuilder(space *space, during period, keep []bool) *designBuilder {
	b := &designBuilder{state: newState(space, keep), during: during}
	for range space.Words.Responses {
		b.done.Observed = append(b.done.Observed, lasso.Observed{Features: make([]float64, len(b.state.features))})
	}
	b.done.Occasions = make([]float64, len(b.done.Observed))
	return b
}

func (b *designBuilder) addCustomer(customer int, h history, events []event) {
	arrival := b.state.space.arrival(h)
	start, open := max(arrival, b.during.From), &b.open
	if start > b.during.To {
		return
	}
	b.state.start(events, h.Statics, start)
	if start == arrival {
		open.Firsts = b.appendResponses(open.Firsts, b.state.events[:b.state.entered])
	}
	if start == b.during.To {
		b.addRow(start, start, nil) // nothing to predict yet, but the first amounts tell of the customer
	}
	b.done.Customers++
	b.done.Exposure += float64(b.during.To-start) / day
	earlier := len(open.Responses)
	b.state.intervals(start, b.during.To, b.addRow)
	b.countOccasions(open.Responses[earlier:], (b.during.To-start)/b.state.space.Tick)
	open.Stays = append(open.Stays, stay{
		h.User, int32(customer), int32(len(open.Starts)), int32(len(open.Columns)), int32(len(open.Responses)), int32(len(open.Firsts)),
	})
	if len(open.Starts) >= blockRows {
		b.closeBlock()
	}
}

func (b *designBuilder) addRow(from, to int64, entering []event) {
	open, changes := &b.open, b.state.changes()
	if len(changes) == 0 {
		changes = append(changes, change{}) // a row needs a step to mark its end
	}
	for _, c := range changes {
		open.Columns, open.Deltas = append(open.Columns, uint16(c.column)), append(open.Deltas, float32(c.delta))
	}
	open.Columns[len(open.Columns)-1] += vec.RowEnd
	if earlier := len(open.Responses); len(entering) > 0 {
		open.Responses = b.appendResponses(open.Responses, entering)
		for _, r := range open.Responses[earlier:] {
			b.done.Observed[r.Kind].Add(lasso.Observed{Count: 1, Features: b.state.features})
		}
	}
	open.Starts = append(open.Starts, int32(from-b.during.origin()))
	open.Exposures = append(open.Exposures, float32(to-from)/day)
}

// appendResponses appends the responses among the events, as belonging to the coming row.
func (b *designBuilder) appendResponses(responses []response, events []event) []response {
	for _, e := range events {
		if int(e.Kind) < len(b.done.Observed) {
			responses = append(responses, response{int32(len(b.open.Starts)), e.Size, e.Kind, e.Priced})
		}
	}
	return responses
}

// countOccasions allows for occasions that share a tick by chance: n of them, spread at random over
// T ticks, fill T(1 − exp(−n/T)) of them.
func (b *designBuilder) countOccasions(responses []response, ticks int64) {
	var filled [MaxEventTypes]int32
	for i, r := range responses {
		if i == 0 || r.Row != responses[i-1].Row || r.Kind != responses[i-1].Kind {
			filled[r.Kind]++
		}
	}
	for kind, count := range filled[:len(b.done.Occasions)] {
		if room := float64(ticks + 1); count > 0 {
			b.done.Occasions[kind] -= room * math.Log1p(-float64(count)/room)
		}
	}
}

// closeBlock stores the open block at its exact size, and keeps its buffers for the next.
func (b *designBuilder) closeBlock() {
	open := &b.open
	if len(open.Starts) == 0 {
		return
	}
	b.done.Blocks = append(b.done.Blocks, &block{
		lasso.Steps{Columns: drain(&open.Columns), Deltas: drain(&open.Deltas), Exposures: drain(&open.Exposures)},
		drain(&open.Starts), drain(&open.Responses), drain(&open.Firsts), drain(&open.Stays), nil,
	})
	b.state.forget()
}

// drain empties a buffer and returns a copy of what it held.
func drain[T any](buffer *[]T) []T {
	held := slices.Clone(*buffer)
	*buffer = (*buffer)[:0]
	return held
}

// design is the rows of all customers in one period.
type design struct {
	period
	// all is every period that was built together with this one, which has the given index.
	all   shard.Set[[]designShard]
	index int
	// shards are the blocks, with any silences.
	blocks, shards shard.Set[[]*block]
	observed       []lasso.Observed
	occasions      []float64
	exposure       float64
	customers      int
}

func buildDesigns(ctx context.Context, source shard.Source[[]history], space *space, periods ...period) ([]*design, error) {
	all, err := shard.KeepAs(ctx, "computing states", source, designPass{Space: space, Periods: periods})
	if err != nil {
		return nil, err
	}
	designs := make([]*design, len(periods))
	for i, during := range periods {
		empty, blocks := newDesignBuilder(space, during, nil).done, shard.Map(all, periodBlocks{i})
		designs[i] = &design{period: during, all: all, index: i, blocks: blocks, shards: blocks, observed: empty.Observed, occasions: empty.Occasions}
	}
	return designs, shard.Fold(ctx, all, designTotals{}, func(parts []designShard) {
		for i, part := range parts {
			designs[i].customers += part.Customers
			designs[i].exposure += part.Exposure
			vec.Axpy(designs[i].occasions, 1, part.Occasions)
			for kind, observed := range part.Observed {
				designs[i].observed[kind].Add(observed)
			}
		}
	})
}

// every returns the design of every stride-th shard. Its totals are still those of all.
func (d *design) every(stride int) *design {
	if stride == 1 {
		return d
	}
	some := *d
	some.all, some.blocks, some.shards = shard.Every(d.all, stride), shard.Every(d.blocks, stride), shard.Every(d.shards, stride)
	return &some
}

type designTotals struct{}

// Run implements shard.Pass. It leaves out the blocks.
func (designTotals) Run(_ context.Context, parts []designShard) ([]designShard, error) {
	parts = slices.Clone(parts)
	for i := range parts {
		parts[i].Blocks = nil
	}
	return parts, nil
}

type periodBlocks struct{ Period int }

// Run implements shard.Pass.
func (p periodBlocks) Run(_ context.Context, parts []designShard) ([]*block, error) {
	return parts[p.Period].Blocks, nil
}

type regressionBlocks struct{ Periods []int }

// Run implements shard.Pass.
func (p regressionBlocks) Run(_ context.Context, parts []designShard) (blocks []lasso.Block, _ error) {
	for _, index := range p.Periods {
		for _, b := range parts[index].Blocks {
			blocks = append(blocks, &b.Steps)
		}
	}
	return blocks, nil
}

// rowsPerOccasion is above 1 where a response comes in bunches, as the lines of a receipt do.
func rowsPerOccasion(response int, designs ...*design) float64 {
	rows, occasions := 0.0, 0.0
	for _, d := range designs {
		rows, occasions = rows+d.observed[response].Count, occasions+d.occasions[response]
	}
	if rows <= occasions {
		return 1
	}
	return rows / occasions
}

// sample returns designs that were built together as one sample for the regression.
func sample(designs ...*design) lasso.Sample {
	var pass regressionBlocks
	observed := make([]lasso.Observed, len(designs[0].observed))
	for _, d := range designs {
		pass.Periods = append(pass.Periods, d.index)
		for kind := range observed {
			observed[kind].Add(d.observed[kind])
		}
	}
	return lasso.Sample{Shards: shard.Map(designs[0].all, pass), Observed: observed}
}
