package customers

import (
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/lasso"
	"github.com/habitcast/habitcast/internal/vec"
)

// intensity is the part of a model that says how often one response happens:
//
//	occasions a day = own rate × active × calendar × exp(Intercept + Weights·features).
type intensity struct {
	Weights   []float64
	Intercept float64
	Prior     *prior // nil if all customers are alike and nobody leaves
	// RowsPerOccasion is the mean number of rows that one occasion leaves in the log.
	RowsPerOccasion float64
}

// course is an intensity set against a design: it knows its response, and the calendar of the design's days.
type course struct {
	intensity
	Response int
	Calendar *warp
}

// tracer follows the customers of a block under one course, and weighs their histories.
type tracer struct {
	course
	end       int32 // of the design, like the starts of rows
	posterior *posterior
	filter    *filter
	base      float64

	block *block
	rates vec.Matrix // exp(w·x) of each row, in one of its lanes
	lane  int

	// The rest describes the customer last traced.
	stay        int
	first, last int       // rows
	before      []float64 // the expected count before each of those rows
	evidence    evidence
	fateRows    [fates]int
	fateEnds    [fates]float64 // seconds
}

func newTracer(c course, during period) *tracer {
	t := &tracer{course: c, end: int32(during.To - during.origin()), base: math.Exp(c.Intercept)}
	if c.Prior != nil {
		t.posterior = newPosterior(c.Prior)
	}
	return t
}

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

func (t *tracer) rate(row int) float64 { return t.base * t.rates.Data[row*t.rates.Cols+t.lane] }

func (t *tracer) rowEnd(row int) int32 {
	if row == t.last {
		return t.end
	}
	return t.block.Starts[row+1]
}

// lastDay returns the day in which a row ends, which is the day of its responses.
func (t *tracer) lastDay(row int) int { return int(t.rowEnd(row)-1) / day }

// trace gathers the evidence of one stay of the block.
func (t *tracer) trace(stay int) {
	t.stay, t.first, t.last = stay, int(t.block.before(stay).Rows), int(t.block.Stays[stay].Rows)-1
	starts := t.block.Starts[t.first : t.last+1]
	t.before = slices.Grow(t.before[:0], len(starts))[:len(starts)]
	before, rates, width := t.before, t.rates.Data[t.first*t.rates.Cols+t.lane:], t.rates.Cols
	total, warped := 0.0, t.Calendar.atSecond(starts[0])
	before[0] = 0
	for i := 1; i < len(starts); i++ {
		next := t.Calendar.atSecond(starts[i])
		total += t.base * rates[(i-1)*width] * (next - warped)
		before[i], warped = total, next
	}

	rows, row, silentFrom := 0, t.first, starts[0]
	for _, r := range t.block.responses(stay) {
		if int(r.Kind) == t.Response {
			rows, row = rows+1, int(r.Row)
		}
	}
	if rows > 0 {
		silentFrom = t.rowEnd(row)
	}
	silence := float64(t.end - silentFrom)
	t.evidence = evidence{Count: float64(rows) / t.RowsPerOccasion, Tenure: float64(silentFrom-starts[0]) / day, Silence: silence / day}
	for fate, share := range &fateTimes {
		end := float64(silentFrom) + share*silence
		for row < t.last && float64(t.block.Starts[row+1]) <= end {
			row++
		}
		t.fateRows[fate], t.fateEnds[fate] = row, end
		t.evidence.Expected[fate] = before[row-t.first] + t.rate(row)*(t.Calendar.at(end/day)-t.Calendar.atSecond(t.block.Starts[row]))
	}
}

// believe weighs the evidence of the customer last traced.
func (t *tracer) believe() belief {
	if t.posterior == nil {
		return certain(t.evidence)
	}
	return t.posterior.weigh(t.evidence)
}

// storeSuffixSums replaces the customer's rates by the counts that are expected, in the light of the
// belief, from each row on. It adds later, which is that sum for the block's later customers, and
// returns the sum from the customer's first row.
func (t *tracer) storeSuffixSums(b belief, later float64) float64 {
	// From a row on, the expected count is Σ rate × (Expected − before) over the fates that outlast its start.
	rate, sum, row := 0.0, later, t.last
	for fate := staying; fate >= 0; fate-- {
		rate, sum = rate+b.rates[fate], sum+b.rates[fate]*t.evidence.Expected[fate]
		stop := t.first - 1
		if fate > 0 {
			stop = t.fateRows[fate-1]
		}
		for ; row > stop; row-- {
			t.rates.Data[row*t.rates.Cols+t.lane] = sum - rate*t.before[row-t.first]
		}
	}
	return sum
}

// eachPiece visits the customer's stay in pieces of constant rate, in the light of the belief.
// Times are in days, and the rate is of rows a day, without the calendar.
func (t *tracer) eachPiece(b belief, visit func(row int, from, to, rate float64)) {
	own, row, from := vec.Sum(b.rates[:])*t.RowsPerOccasion, t.first, float64(t.block.Starts[t.first])/day
	for fate, lastRow := range &t.fateRows {
		for ; row < lastRow; row++ {
			to := float64(t.block.Starts[row+1]) / day
			visit(row, from, to, own*t.rate(row))
			from = to
		}
		visit(row, from, t.fateEnds[fate]/day, own*t.rate(row))
		from, own = t.fateEnds[fate]/day, max(0, own-b.rates[fate]*t.RowsPerOccasion)
	}
}

// eachResponse visits the responses of the course in the stay last traced.
func (t *tracer) eachResponse(visit func(row, day int)) {
	for _, r := range t.block.responses(t.stay) {
		if int(r.Kind) == t.Response {
			visit(int(r.Row), t.lastDay(int(r.Row)))
		}
	}
}

func tracerOf(batches []*traceBatch, course int) *tracer {
	return batches[course/vec.Lanes].tracers[course%vec.Lanes]
}

func (t *tracer) user() string { return t.block.Stays[t.stay].User }
