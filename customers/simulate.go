package customers

import (
	"math"
	"math/rand/v2"

	"github.com/habitcast/habitcast/internal/vec"
)

// simulator draws one customer's future responses, exactly: between changes of the state every rate
// is known, so each response's next occasion comes when its expected count has used up an
// exponential draw. Each response has its own random stream, which makes two runs that differ in a
// contact differ only by that contact's consequences.
type simulator struct {
	space      *space
	responses  []responseModel
	origin     int64 // times in days count from here
	end        float64
	weights    vec.Matrix // a row for each column of the state, laid out as scores
	intercepts scores

	outside  *state // contacts and the unknown past
	known    *state // the customer's own responses, at the start
	live     *state // and as a path goes on
	schedule schedule
	start    float64

	knownScores, scores scores
	boosts              []float64 // exp of the log rates in scores
	ceilings            []float64 // on those log rates
	// nearLimit says that in some piece of the schedule a boost would take a rate past its limit.
	nearLimit bool
	threads   []thread
	drawn     []occasion // on the current path
	steps     int        // of work, on the current customer
}

// thread is the progress of one response along a path.
type thread struct {
	source rand.PCG
	random *rand.Rand
	// These are set before a path is run.
	ownRate, level float64
	leaves         float64 // when the customer leaves
	patience       float64 // the expected count that is left until the next occasion

	// haste is how much faster than the expected count the patience runs out, which is 0 before restsUntil.
	haste, restsUntil float64

	limit, reached, ahead float64 // the schedule's expected count: on leaving, now, and at the next stop
	expected              float64 // occasions, summed along the path
}

// occasion is a simulated response, with all its rows.
type occasion struct {
	at       float64
	response int
	rows     int
	amount   float64
	// logAmount is the score of its amounts, without the customer's level.
	logAmount float64
}

// begin turns to a customer. outside holds their contacts, past and planned, and own their responses so far.
func (s *simulator) begin(outside, own []event, static []float64, during period) {
	s.start, s.steps = s.days(during.From), 0
	s.outside.forget()
	s.outside.start(outside, static, during.From)
	s.schedule.build(s.outside, s.weights, s.intercepts, s.origin, during)
	for response, model := range s.responses {
		s.ceilings[response] = math.Log(model.Ceiling) - s.schedule.lowest[response]
	}
	for len(own) > 0 && own[0].At+s.space.Windows[len(s.space.Windows)-1] <= during.From {
		own = own[1:] // forgotten for good, so not worth copying for each path
	}
	s.known.forget()
	s.known.start(own, nil, during.From)
	clear(s.knownScores)
	s.knownScores.add(s.weights, s.known.changes())
}

func (s *simulator) days(t int64) float64 { return float64(t-s.origin) / day }

// rewind starts a path, whose threads have their own rates, leaving times and first patience set.
func (s *simulator) rewind() {
	s.live.copyFrom(s.known)
	copy(s.scores, s.knownScores)
	s.updateBoosts()
	s.drawn = s.drawn[:0]
	for response := range s.threads {
		t := &s.threads[response]
		t.reached, t.expected, t.limit, t.haste, t.restsUntil = 0, 0, math.Inf(1), 1, math.Inf(-1)
		if t.leaves < s.end {
			t.limit = s.schedule.expected(response, s.schedule.locate(0, t.leaves), t.leaves)
		}
	}
}

func (s *simulator) updateBoosts() {
	s.nearLimit = false
	for response, ceiling := range s.ceilings {
		if score := s.scores[response]; score < ceiling {
			s.boosts[response] = vec.ExpOne(score)
		} else {
			s.boosts[response] = vec.ExpOne(ceiling)
		}
		if s.boosts[response]*s.schedule.highest[response] > s.schedule.limits[response] {
			s.nearLimit = true
		}
	}
}

// limitBoosts keeps the rates within one piece of the schedule to their limits.
func (s *simulator) limitBoosts(piece int) {
	s.updateBoosts()
	for response, limit := range s.schedule.limits {
		s.boosts[response] = min(s.boosts[response], limit/s.schedule.rates[piece*len(s.boosts)+response])
	}
}

// run continues the path from one time to another.
func (s *simulator) run(now, until float64) {
	piece := s.schedule.locate(0, now)
	for now < until {
		s.steps++
		nextChange := s.live.next()
		changes := s.days(nextChange)
		stop := min(changes, until)
		if s.nearLimit {
			s.limitBoosts(piece)
			stop = min(stop, s.schedule.starts[piece+1])
		}
		lastPiece := s.schedule.locate(piece, stop)
		first := -1
		for response := range s.threads {
			t := &s.threads[response]
			t.ahead = min(s.schedule.expected(response, lastPiece, stop), t.limit)
			rate := t.ownRate * s.boosts[response]
			if s.space.Singles != nil && s.space.Singles[response] && stop > now {
				t.hasten(now, rate*(t.ahead-t.reached)/(stop-now)*float64(s.space.Tick)/day)
			}
			if rate *= t.haste; rate*(t.ahead-t.reached) > t.patience {
				at := s.schedule.reach(response, piece, lastPiece, now, t.reached+t.patience/rate)
				first, stop = response, min(max(at, now), stop)
				lastPiece = s.schedule.locate(piece, stop)
			}
		}
		s.pass(stop, lastPiece, first >= 0)
		now, piece = stop, lastPiece
		if first >= 0 {
			s.respond(first, now, piece)
		} else if stop == changes {
			s.live.advance(nextChange)
			s.scores.add(s.weights, s.live.changes())
			s.updateBoosts()
		}
	}
}

// hasten keeps a single response to one in a tick, with the same mean: it comes at the hazard −log(1 − mean), and
// then rests. Otherwise a bill that is due on one of two days would often come twice.
func (t *thread) hasten(now, meanInTick float64) {
	const slight, nearlySure = 0.02, 0.98
	switch mean := min(meanInTick, nearlySure); {
	case now < t.restsUntil:
		t.haste = 0
	case mean < slight:
		t.haste = 1 + mean/2
	default:
		t.haste = -math.Log(1-mean) / mean
	}
}

// pass lets time go on to a stop, which is earlier than the threads looked ahead to if it was moved.
func (s *simulator) pass(stop float64, piece int, moved bool) {
	for response := range s.threads {
		t := &s.threads[response]
		if moved {
			t.ahead = min(s.schedule.expected(response, piece, stop), t.limit)
		}
		gain := t.ownRate * s.boosts[response] * (t.ahead - t.reached)
		t.reached, t.expected, t.patience = t.ahead, t.expected+gain, t.patience-gain*t.haste
	}
}

// respond draws an occasion's rows and amounts. They enter the state at the next tick.
func (s *simulator) respond(response int, now float64, piece int) {
	t, model, scale := &s.threads[response], &s.responses[response], s.space.Scales[response]
	t.patience = t.random.ExpFloat64()
	o := occasion{at: now, response: response, rows: 1}
	if mean := model.RowsPerOccasion; mean > 1 {
		o.rows += int(t.random.ExpFloat64() / math.Log(mean/(mean-1))) // geometric
	}
	o.logAmount = s.logAmount(response, piece, s.scores)
	enters := s.origin + floorTo(int64(now*day), s.space.Tick) + s.space.Tick
	enters = max(enters, s.live.latest()) // rounding must not put it before the one it follows
	t.restsUntil = s.days(enters)
	for range o.rows {
		size := 1.0
		if model.Amounts != nil {
			size = model.Amounts.draw(t.random, o.logAmount+t.level)
			o.amount += size * scale.Typical
		}
		s.live.push(event{At: enters, Size: onGrid(size), Kind: uint16(response)})
	}
	s.drawn = append(s.drawn, o)
}

func (s *simulator) logAmount(response, piece int, own scores) float64 {
	return s.schedule.logAmounts[piece*len(s.threads)+response] + own[len(s.threads)+response]
}

// outsideMargin is how far contacts may lift a rate above its ceiling, since a plan may hold more than the log did.
const outsideMargin = 10

// newSimulator returns a simulator for a period that starts on a day.
func newSimulator(space *space, responses []responseModel, during period) *simulator {
	count, columns := len(responses), space.columns()
	s := &simulator{
		space: space, responses: responses, origin: during.From,
		weights: vec.NewMatrix(len(columns), 2*count), intercepts: make(scores, 2*count),
		knownScores: make(scores, 2*count), scores: make(scores, 2*count),
		boosts: make([]float64, count), ceilings: make([]float64, count), threads: make([]thread, count),
	}
	s.end, s.schedule.calendars = s.days(during.To), make([]*warp, count)
	for response, model := range responses {
		s.threads[response].random = rand.New(&s.threads[response].source)
		s.schedule.limits = append(s.schedule.limits, outsideMargin*model.Ceiling)
		if model.Amounts != nil {
			s.setWeights(count+response, model.Amounts.Weights, model.Amounts.Intercept)
		}
	}
	own, outside := usedColumns(responses), usedColumns(responses)
	for i, c := range columns {
		if space.isOwn(c) {
			outside[i] = false
		} else {
			own[i] = false
		}
	}
	s.outside, s.known, s.live = newState(space, outside), newState(space, own), newState(space, own)
	return s
}

func (s *simulator) setWeights(score int, weights []float64, intercept float64) {
	s.intercepts[score] = intercept
	for column, weight := range weights {
		s.weights.Row(column)[score] = weight
	}
}

// usedColumns marks the columns of the state that have a weight anywhere.
func usedColumns(responses []responseModel) []bool {
	used := make([]bool, len(responses[0].Weights))
	mark := func(weights []float64) {
		for i, weight := range weights {
			used[i] = used[i] || weight != 0
		}
	}
	for _, model := range responses {
		mark(model.Weights)
		if model.Amounts != nil {
			mark(model.Amounts.Weights)
		}
		if model.Groups != nil {
			for _, group := range model.Groups.Groups {
				mark(group.Deviations)
			}
		}
	}
	return used
}
