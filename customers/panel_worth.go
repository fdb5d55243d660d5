package customers

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// Worth is the discounted revenue that is expected of a customer.
type Worth struct {
	// Base is what comes without a contact now.
	Base float64
	// Gains is what one contact now adds to it, for each channel.
	Gains []float64
}

// Worth prices every customer's next contact over some periods. It needs no simulation: it follows
// the rates along the customer's quiet path, and values each response with the responses that it
// goes on to cause.
//
// With goingOn, later periods bring each customer contacts at their recent pace; without, none. That
// matters where contacts tire or saturate: one more adds little to the fatigue of many.
func (p *Panel) Worth(ctx context.Context, periods int, goingOn bool) ([]Worth, error) {
	if err := p.judge(ctx); err != nil {
		return nil, err
	}
	worth, gains := make([]Worth, p.Len()), make([]float64, p.Len()*len(p.channels))
	end := min(p.now+int64(periods*p.Days)*day, p.outline.During.To)
	err := p.inShards(ctx, p.outline, func(f *forecaster, customers shard.Range) {
		a := newAppraiser(p.frame, f, period{p.now, end})
		a.goingOn = goingOn
		for i := customers.From; i < customers.To; i++ {
			worth[i].Gains = gains[i*len(p.channels):][:len(p.channels):len(p.channels)]
			a.appraise(&p.members[i], &worth[i])
		}
	})
	return worth, err
}

// appraiser cuts the future into spans, within which a contact made now stays in the same windows,
// and takes each span's rates from the state at its middle.
type appraiser struct {
	frame *frame
	*forecaster
	during  period
	spans   []span
	goingOn bool
	paces   []float64 // by channel: the contacts a second that are expected after this period
	// factors has a row for each span. It holds the scores, then their change by a contact in each
	// channel, then by each response; and in the end exp of all these.
	factors  vec.Matrix
	counts   vec.Matrix // of occasions, discounted, by response and span
	survival map[float64][]float64
	echoes   vec.Matrix // the occasions of each response (column) that one occasion of each (row) causes
	direct   []float64  // by response: the revenue of an occasion
	followOn []float64  // and that of the occasions that it causes
	changes  []change
}

type span struct {
	from, to int64 // since now
	discount float64
}

func newAppraiser(frame *frame, f *forecaster, during period) *appraiser {
	a := &appraiser{frame: frame, forecaster: f, during: during, survival: map[float64][]float64{}}
	length, responses := during.To-during.From, len(f.Responses)
	ends := append(slices.Clone(f.Space.Windows), length)
	for end := int64(2 * week); end < length; end *= 2 {
		ends = append(ends, end, end+end/2)
	}
	slices.Sort(ends)
	from := int64(0)
	for _, to := range slices.Compact(ends) {
		if to <= length {
			periodsAhead := max(0, float64(from+to)/2/float64(frame.Days*day)-0.5)
			a.spans, from = append(a.spans, span{from, to, math.Pow(cmp.Or(frame.Discount, 1), periodsAhead)}), to
		}
	}
	a.factors = vec.NewMatrix(len(a.spans), (1+len(frame.channels)+responses)*2*responses)
	a.counts, a.echoes = vec.NewMatrix(responses, len(a.spans)), vec.NewMatrix(responses, responses)
	a.direct, a.followOn = make([]float64, responses), make([]float64, responses)
	return a
}

// part returns the scores of a span: 0 for the state's own, then one for each channel and each response.
func (a *appraiser) part(span, index int) scores {
	return a.factors.Row(span)[index*len(a.intercepts):][:len(a.intercepts)]
}

func (a *appraiser) appraise(m *panelist, into *Worth) {
	a.future.sortOut(a.Space, m.history, a.during, contactPlan{})
	a.joinGroupsOf(m.User)
	a.score(m)
	vec.Exp(a.factors.Data, a.factors.Data)
	for response := range a.Responses {
		a.keepUnderCeiling(response)
		a.expect(response, &m.traits[response])
	}
	a.followEchoes()
	for response, model := range a.Responses {
		level, amount := m.traits[response].level.meanFactor(), len(a.Responses)+response
		for i, count := range a.counts.Row(response) {
			boost := level * a.part(i, 0)[amount]
			plain := model.RowsPerOccasion*a.frame.rowValue(&a.outline, response, boost) + a.followOn[response]
			into.Base += count * plain
			for channel := range into.Gains {
				change := a.part(i, 1+channel)
				value := model.RowsPerOccasion*a.frame.rowValue(&a.outline, response, boost*change[amount]) + a.followOn[response]
				into.Gains[channel] += count * (change[response]*value - plain)
			}
		}
	}
}

// score fills factors with logs.
func (a *appraiser) score(m *panelist) {
	clear(a.factors.Data)
	a.outside.forget()
	a.outside.start(a.future.outside, m.Statics, a.during.From)
	a.known.forget()
	a.known.start(a.future.own, nil, a.during.From)
	copy(a.scores, a.intercepts)
	a.scores.add(a.weights, a.known.changes())
	// A further response meets windows about as full as they are now, not the quiet path's empty ones.
	for response := range a.Responses {
		for i, s := range a.spans {
			a.try(a.known, uint16(response), s, a.part(i, 1+len(a.frame.channels)+response))
		}
	}
	a.measurePaces()
	for i, s := range a.spans {
		age := (s.from + s.to) / 2
		a.outside.advance(a.during.From + age)
		a.known.advance(a.during.From + age)
		a.expectContacts(age, 1)
		a.scores.add(a.weights, a.outside.changes())
		a.scores.add(a.weights, a.known.changes())
		copy(a.part(i, 0), a.scores)
		for channel, kind := range a.frame.channels {
			a.try(a.outside, kind, s, a.part(i, 1+channel))
		}
		a.expectContacts(age, -1)
	}
}

// paceMemory is the stretch of the past whose contacts set the pace of those to come.
const paceMemory = 8 * week

func (a *appraiser) measurePaces() {
	a.paces = append(a.paces[:0], make([]float64, len(a.frame.channels))...)
	for _, e := range slices.Backward(a.future.outside) {
		if !a.goingOn || e.At < a.during.From-paceMemory {
			break
		}
		if channel := slices.Index(a.frame.channels, e.Kind); channel >= 0 {
			a.paces[channel] += 1.0 / paceMemory
		}
	}
}

// expectContacts adds to the windows, or takes out again, the fractions of later contacts that they hold at an age.
func (a *appraiser) expectContacts(age int64, sign float64) {
	length := int64(a.frame.Days) * day
	for channel, pace := range a.paces {
		for i := 0; i < len(a.outside.windows) && pace > 0 && age > length; i++ {
			w := &a.outside.windows[i]
			a.outside.count(w, &event{Size: 1, Kind: a.frame.channels[channel]}, sign*pace*float64(min(age-length/2, w.length)))
		}
	}
}

// try adds to scores what one more event of typical size, made now, would change within a span.
func (a *appraiser) try(s *state, kind uint16, within span, into scores) {
	a.changes = a.changes[:0]
	for i := len(s.windows) - 1; i >= 0 && s.windows[i].length >= within.to; i-- {
		w := &s.windows[i]
		for _, column := range [...]int{int(w.slots[kind].count), int(w.slots[kind].amount)} {
			if column == noColumn {
				continue
			}
			delta := a.Space.feature(s.totals[column]+1, s.units[column]) - s.features[column]
			a.changes = append(a.changes, change{column, delta})
			for _, p := range s.products {
				if p.left == column || p.right == column {
					a.changes = append(a.changes, change{p.column, delta * s.features[p.left+p.right-column]})
				}
			}
		}
	}
	into.add(a.weights, a.changes)
}

// keepUnderCeiling bounds a response's rates, before and after each change, as the simulator does.
func (a *appraiser) keepUnderCeiling(response int) {
	ceiling := a.Responses[response].Ceiling
	for i := range a.spans {
		rate := a.part(i, 0)[response]
		bounded := min(rate, ceiling)
		a.part(i, 0)[response] = bounded
		for cause := range len(a.frame.channels) + len(a.Responses) {
			if change := &a.part(i, 1+cause)[response]; rate > ceiling || rate**change > ceiling {
				*change = min(rate**change, ceiling) / bounded
			}
		}
	}
}

// expect sets a response's counts, the revenue of one occasion, and how its count answers other responses.
func (a *appraiser) expect(response int, t *traits) {
	counts, calendar := a.counts.Row(response), a.schedule.calendars[response]
	clear(counts)
	mean, square := 0.0, 0.0
	for _, p := range t.prospects {
		rate := p.meanRate()
		vec.Axpy(counts, p.chance*rate, a.surviving(p.hazard))
		mean, square = mean+p.chance*rate, square+p.chance*rate*rate*(1+1/p.rate.Shape)
	}
	for i, s := range a.spans {
		exposure := calendar.at(a.days(a.during.From+s.to)) - calendar.at(a.days(a.during.From+s.from))
		counts[i] *= exposure * s.discount * a.part(i, 0)[response]
	}
	boost := t.level.meanFactor() * a.part(0, 0)[len(a.Responses)+response]
	a.direct[response] = a.Responses[response].RowsPerOccasion * a.frame.rowValue(&a.outline, response, boost)
	for cause := range a.Responses {
		echo := 0.0
		for i, count := range counts {
			echo += count * (a.part(i, 1+len(a.frame.channels)+cause)[response] - 1)
		}
		if cause == response && mean > 0 {
			echo *= square / mean / mean // an occasion is more likely to be a busy customer's
		}
		a.echoes.Row(cause)[response] = echo
	}
}

// surviving returns the chance of not having left by the middle of each span.
func (a *appraiser) surviving(hazard float64) []float64 {
	chances, known := a.survival[hazard]
	if !known {
		for _, s := range a.spans {
			chances = append(chances, math.Exp(-hazard*float64(s.from+s.to)/2/day))
		}
		a.survival[hazard] = chances
	}
	return chances
}

// followEchoes values what an occasion causes. A response's echo on itself is bounded, since the
// windows fill up, and chains through other responses are followed for two steps.
func (a *appraiser) followEchoes() {
	const mostEcho = 0.5
	clear(a.followOn)
	for range 2 {
		for cause := range a.followOn {
			own, others := max(-1, min(a.echoes.Row(cause)[cause], mostEcho)), 0.0
			for response, echo := range a.echoes.Row(cause) {
				if response != cause {
					others += echo * (a.direct[response] + a.followOn[response])
				}
			}
			a.followOn[cause] = (a.direct[cause]+others)/(1-own) - a.direct[cause]
		}
	}
}
