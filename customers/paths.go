package customers

import (
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/habitcast/habitcast/internal/vec"
)

// marks is the number of equal steps at which a customer's quiet path is recorded.
const marks = 16

// quietPath is the count of occasions that is expected by each mark, at an own rate of 1, for as
// long as the customer does nothing. Its mean over own rates and leaving times is known exactly,
// which leaves to the simulation only how much the customer's responses change it.
type quietPath struct {
	start, step float64
	expected    [marks + 1]float64
}

// at returns the expected count at a time, and the count at the next mark, which bounds it.
func (q *quietPath) at(t float64) (count, bound float64) {
	place := (t - q.start) / q.step
	if place >= marks {
		return q.expected[marks], q.expected[marks]
	}
	mark := int(place)
	return q.expected[mark] + (place-float64(mark))*(q.expected[mark+1]-q.expected[mark]), q.expected[mark+1]
}

// mean returns the count that is expected of a customer with the given prospects. With a daily
// discount above zero it is discounted, and goes on for ever at the rate of the path's later half.
func (q *quietPath) mean(prospects []prospect, discount float64) (count float64) {
	hazard, surviving := math.NaN(), 0.0
	for _, p := range prospects {
		if p.hazard != hazard {
			hazard, surviving = p.hazard, 0
			for mark, weight := range markWeights((hazard+discount)*q.step, discount > 0) {
				surviving += weight * (q.expected[mark+1] - q.expected[mark])
			}
		}
		count += p.chance * p.meanRate() * surviving
	}
	return count
}

// markWeights returns the mean of exp(−decay × t) over each step, for t in steps. If forever is
// set, the later half of the steps also share the integral beyond the last.
func markWeights(decay float64, forever bool) (weights [marks]float64) {
	weight, kept, beyond := 1.0, math.Exp(-decay), 0.0
	if decay > 0 {
		weight = -math.Expm1(-decay) / decay
	}
	if forever {
		beyond = math.Exp(-decay*marks) / decay / (marks / 2)
	}
	for mark := range weights {
		if weights[mark], weight = weight, weight*kept; mark >= marks/2 {
			weights[mark] += beyond
		}
	}
	return weights
}

// sampler draws paths of one customer at a time, with what is unknown about the customer drawn anew
// for each path. A path depends on the seed, the customer's id and its own number alone.
type sampler struct {
	*simulator
	seed   uint64
	key    uint64 // of the customer
	lines  []line // by response
	traits []traits
	// doubts holds, by response, the deviation of the log rate that comes from outside the customer.
	doubts   []float64
	markEnds [marks]float64
}

// line is what a sampler holds of one response.
type line struct {
	quiet  quietPath
	shifts [3]float64 // of the even sequences
	// These describe the current path.
	quietCount    float64 // what the quiet path expects of it
	firstPatience float64
}

func newSampler(s *simulator, seed uint64) *sampler {
	return &sampler{simulator: s, seed: seed, lines: make([]line, len(s.threads)), doubts: make([]float64, len(s.threads))}
}

// prepare records the quiet path of the customer that the simulator has begun.
func (s *sampler) prepare(user string, traits []traits) {
	hash := fnv.New64a()
	hash.Write([]byte(user))
	s.key, s.traits = hash.Sum64(), traits
	for response := range s.threads {
		t, l := &s.threads[response], &s.lines[response]
		s.reseed(response, -1)
		if l.shifts = [3]float64{t.random.Float64(), t.random.Float64(), t.random.Float64()}; response > 0 {
			// Customers leave all responses at once, so these draws are shared.
			l.shifts[prospectDraw], l.shifts[leavingDraw] = s.lines[0].shifts[prospectDraw], s.lines[0].shifts[leavingDraw]
		}
		l.quiet.start, l.quiet.step = s.start, (s.end-s.start)/marks
		t.ownRate, t.leaves, t.patience = 1, math.Inf(1), math.Inf(1)
	}
	s.rewind()
	for mark := range s.markEnds {
		s.markEnds[mark] = s.end - float64(marks-1-mark)*s.lines[0].quiet.step
	}
	s.runInSteps(s.markEnds[:], func(mark int) {
		for response := range s.lines {
			expected := &s.lines[response].quiet.expected
			expected[mark+1] = expected[mark] + s.threads[response].expected
		}
	})
}

func (s *sampler) reseed(response, path int) {
	// Scrambled by a generator, since PCG streams from near seeds start out alike.
	var scrambler rand.PCG
	scrambler.Seed(s.key^0x9e3779b97f4a7c15*(s.seed+1), 0xbf58476d1ce4e5b9*uint64(path*MaxEventTypes+response+MaxEventTypes+1))
	s.threads[response].source.Seed(scrambler.Uint64(), scrambler.Uint64())
}

// The draws that matter most come from multiples of evenSteps, modulo 1, which cover the unit cube
// evenly however many are taken.
const (
	prospectDraw = iota
	patienceDraw
	leavingDraw
)

var evenSteps = [3]float64{0.8191725133961645, 0.6710436067037893, 0.5497004779019703}

func (l *line) even(which, path int) float64 {
	value := l.shifts[which] + float64(path)*evenSteps[which]
	return value - math.Floor(value)
}

// deal draws what is unknown of the customer for one path. It reports whether anything can happen
// on the path; if not, there is no need to run it.
func (s *sampler) deal(path int) (eventful bool) {
	s.drawn = s.drawn[:0]
	for response := range s.threads {
		t, l, traits := &s.threads[response], &s.lines[response], &s.traits[response]
		t.ownRate, t.leaves, t.expected, l.quietCount = 0, math.Inf(1), 0, 0
		t.patience = math.Inf(1)
		p, active := pick(traits.prospects, l.even(prospectDraw, path), func(p prospect) float64 { return p.chance })
		if !active {
			continue
		}
		s.reseed(response, path)
		l.firstPatience = -math.Log(1 - l.even(patienceDraw, path))
		t.patience = l.firstPatience
		if t.ownRate = 1; !math.IsInf(p.rate.Shape, 1) {
			t.ownRate = distuv.Gamma{Alpha: p.rate.Shape, Beta: p.rate.Decay, Src: &t.source}.Rand()
		}
		if doubt := s.doubts[response]; doubt > 0 {
			t.ownRate *= vec.ExpOne(doubt * (t.random.NormFloat64() - doubt/2))
		}
		if p.hazard > 0 {
			t.leaves = s.start - math.Log(1-l.even(leavingDraw, path))/p.hazard
		}
		t.level = traits.level.draw(t.random)
		count, bound := l.quiet.at(t.leaves)
		l.quietCount, t.expected = t.ownRate*count, t.ownRate*count
		eventful = eventful || t.ownRate*bound > t.patience
	}
	return eventful
}

// draw simulates one path.
func (s *sampler) draw(path int) {
	if s.steps++; s.deal(path) {
		s.rewind()
		s.run(s.start, s.end)
	}
}

// drawInSteps simulates one path up to each of the ends in turn. After each step, every thread's
// expected count is that of the step alone.
func (s *sampler) drawInSteps(path int, ends []float64, visit func(step int)) {
	s.deal(path)
	if !slices.ContainsFunc(s.threads, func(t thread) bool { return t.ownRate > 0 }) {
		return
	}
	s.rewind()
	s.runInSteps(ends, visit)
}

func (s *sampler) runInSteps(ends []float64, visit func(step int)) {
	now := s.start
	for step, end := range ends {
		for response := range s.threads {
			s.threads[response].expected = 0
		}
		s.run(now, end)
		visit(step)
		now = end
	}
}

// pick returns the item on which a uniform draw falls, or false if it falls beyond their chances.
func pick[T any](items []T, uniform float64, chance func(T) float64) (picked T, found bool) {
	at := slices.IndexFunc(items, func(item T) bool {
		uniform -= chance(item)
		return uniform < 0
	})
	if at < 0 {
		return picked, false
	}
	return items[at], true
}
