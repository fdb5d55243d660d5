package customers

import (
	"math"

	"github.com/habitcast/habitcast/internal/vec"
)

// intensity is the part of a model that says how often one response happens:
//
//	occasions a day = own rate × active × calendar × exp(Intercept + Weights·features).
type intensity struct {
	Weights   []float64
	Intercept float64
	Prior     *prior // nil if all customers are alike and nobody leaves
	// Listens says that customers leave this response together with all others. One who has stopped
	// visiting too is then far likelier to have left than one who has only stopped buying.
	Listens bool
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
	first, last int // rows
	*rowSums
	evidence evidence
	fateRows [fates]int
	fateEnds [fates]float64 // seconds
}

// rowSums has an entry for each row of a customer.
type rowSums struct {
	warped []float64 // its start, on the calendar
	before []float64 // the count expected before it
}

func newTracer(c course, during period, room *rowSums) *tracer {
	t := &tracer{course: c, rowSums: room, end: int32(during.To - during.origin()), base: math.Exp(c.Intercept)}
	if c.Prior != nil {
		t.posterior = newPosterior(c.Prior)
	}
	return t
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
	t.traceSince(stay, t.Listens)
	if !t.Listens {
		return
	}
	responses := len(t.block.silences) / len(t.block.Stays)
	for response, silence := range t.block.silences[stay*responses:][:responses] {
		for fate := 0; fate < fates && response != t.Response; fate++ {
			t.evidence.Others[fate] += float64(silence[fate])
		}
	}
}

// traceSince takes the silence to start at the last response of any type, or else of the course's.
func (t *tracer) traceSince(stay int, anyType bool) {
	t.stay, t.first, t.last = stay, int(t.block.before(stay).Rows), int(t.block.Stays[stay].Rows)-1
	starts := t.block.Starts[t.first : t.last+1]
	t.accumulate(starts)
	rows, row, silentFrom := 0, t.first, starts[0]
	for _, r := range t.block.responses(stay) {
		if int(r.Kind) == t.Response {
			rows++
		} else if !anyType {
			continue
		}
		row, silentFrom = int(r.Row), t.rowEnd(int(r.Row))
	}
	silence := float64(t.end - silentFrom)
	e, place := &t.evidence, row-t.first
	e.Count, e.Tenure, e.Silence, e.Others = float64(rows)/t.RowsPerOccasion, float64(silentFrom-starts[0])*perDay, silence*perDay, [fates]float64{}
	for fate, share := range &fateTimes {
		end := float64(silentFrom) + share*silence
		for second := int32(end); place+1 < len(starts) && starts[place+1] <= second; {
			place++
		}
		t.fateRows[fate], t.fateEnds[fate] = t.first+place, end
		e.Expected[fate] = t.before[place] + t.rate(t.first+place)*(t.Calendar.at(end*perDay)-t.warped[place])
	}
}

// accumulate fills warped and before, given the starts of the customer's rows.
func (t *tracer) accumulate(starts []int32) {
	if len(t.before) < len(starts) {
		t.before, t.warped = make([]float64, 2*len(starts)), make([]float64, 2*len(starts))
	}
	before, warped, calendar := t.before[:len(starts)], t.warped[:len(starts)], *t.Calendar
	rates, width, base := t.rates.Data, t.rates.Cols, t.base
	total, rate, previous, cell := 0.0, 0.0, 0.0, t.first*width+t.lane
	for i, start := range starts {
		now := calendar.atSecond(start)
		total += rate * (now - previous)
		before[i], warped[i] = total, now
		rate, previous, cell = base*rates[cell], now, cell+width
	}
}

// believe weighs the evidence of the customer last traced.
func (t *tracer) believe() belief {
	if t.posterior == nil {
		return certain(t.evidence)
	}
	return t.posterior.weigh(&t.evidence)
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

func (t *tracer) user() string { return t.block.Stays[t.stay].User }
