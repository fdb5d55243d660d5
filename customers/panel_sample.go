package customers

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

var errNoStep = errors.New("only a sample can be stepped, and only to the end of its campaign")

// hidden is what is true of a simulated customer for one response, and unknown to any policy.
type hidden struct {
	key                    uint64
	ownRate, level, leaves float64
}

// Sample returns a copy of some customers that can be stepped into the future. They respond as the
// world says, which is the panel's model or one drawn from its Causes, while Worth goes on judging
// them by the panel's model and by what they have been seen to do. Their luck depends on the
// campaign's seed, the path and their ids alone, so two policies can be told apart with few paths.
func (p *Panel) Sample(ctx context.Context, customers []int, world *Model, path int) (*Panel, error) {
	if err := p.judge(ctx); err != nil {
		return nil, err
	}
	s := &Panel{frame: p.frame, now: p.now, members: make([]panelist, len(customers)), world: new(p.outline), path: path}
	s.world.Responses = world.Responses
	return s, s.inShards(ctx, p.outline, func(f *forecaster, part shard.Range) {
		for i := part.From; i < part.To; i++ {
			m := p.members[customers[i]]
			f.turnTo(m.history, m.traits)
			f.deal(path)
			m.Records, m.traits, m.hidden = slices.Clip(m.Records), cloneTraits(m.traits), nil
			for response := range f.threads {
				t := &f.threads[response]
				m.hidden = append(m.hidden, hidden{f.key, t.ownRate, t.level, t.leaves})
			}
			s.members[i] = m
		}
	})
}

// Clone returns a sample that can be stepped without changing this one.
func (p *Panel) Clone() *Panel {
	clone := *p
	clone.members = slices.Clone(p.members)
	for i := range clone.members {
		m := &clone.members[i]
		m.Records, m.traits = slices.Clip(m.Records), cloneTraits(m.traits)
	}
	return &clone
}

// Step sends each customer of a sample the channel of that number, or none if it is negative, and
// lets a period pass. It returns the revenue that each was expected to bring on their path, which
// is far steadier than the amounts that were drawn.
func (p *Panel) Step(ctx context.Context, channels []int) ([]float64, error) {
	if !p.canStep() {
		return nil, errNoStep
	}
	for i, channel := range channels {
		if m := &p.members[i]; channel >= 0 {
			m.Records = append(m.Records, record{p.now, math.NaN(), p.channels[channel]})
		}
	}
	return p.pass(ctx)
}

// StepAsLately is Step with each customer's recent contacts repeated, as in a forecast by default.
func (p *Panel) StepAsLately(ctx context.Context) ([]float64, error) {
	if !p.canStep() {
		return nil, errNoStep
	}
	end := p.now + int64(p.Days)*day
	for i := range p.members {
		m := &p.members[i]
		for _, r := range m.Records {
			cycle := max(p.lately.cycleOf(r.Kind), day)
			if r.Time < p.known-cycle || r.Time >= p.known || p.outline.Space.Words.isResponse(r.Kind) || p.events[r.Kind] < 0 {
				continue
			}
			for r.Time += floorTo(p.now-r.Time+cycle-1, cycle); r.Time < end; r.Time += cycle {
				m.Records = append(m.Records, r)
			}
		}
		sortRecords(m.Records)
	}
	return p.pass(ctx)
}

func (p *Panel) canStep() bool { return p.world != nil && p.now+int64(p.Days)*day <= p.world.During.To }

func (p *Panel) pass(ctx context.Context) ([]float64, error) {
	during, revenues := period{p.now, p.now + int64(p.Days)*day}, make([]float64, p.Len())
	err := p.inShards(ctx, *p.world, func(f *forecaster, customers shard.Range) {
		for i := customers.From; i < customers.To; i++ {
			revenues[i] = p.live(f, &p.members[i], during)
		}
	})
	p.now = during.To
	return revenues, err
}

// live simulates one customer through a period, and returns their expected revenue.
func (p *Panel) live(f *forecaster, m *panelist, during period) (revenue float64) {
	f.future.sortOut(f.Space, m.history, during, f.Contacts)
	f.joinGroupsOf(m.User)
	f.begin(f.future.outside, f.future.own, m.Statics, during)
	from, to := f.days(during.From), f.days(during.To)
	var exposures [MaxEventTypes]float64
	for response, h := range m.hidden {
		// A new stream for each period brings two paths back into step after a contact has parted them.
		t := &f.threads[response]
		f.key = h.key + uint64(during.From)*0x9e3779b97f4a7c15
		f.reseed(response, p.path)
		t.ownRate, t.level, t.leaves, t.patience = h.ownRate*indicator(h.leaves > from), h.level, math.Inf(1), t.random.ExpFloat64()
		if h.leaves > from && h.leaves < to {
			t.leaves = h.leaves
		}
	}
	f.rewind()
	for response := range m.hidden {
		exposures[response] = f.boosts[response] * f.schedule.expected(response, f.schedule.locate(0, to), to)
	}
	f.run(from, to)
	for response, h := range m.hidden {
		t, model := &f.threads[response], &f.Responses[response]
		revenue += t.expected * model.RowsPerOccasion * p.rowValue(p.world, response, f.meanAmountBoost(response, h.level, to))
		if t.ownRate > 0 && h.leaves >= to {
			exposures[response] = t.expected / t.ownRate
		}
		m.learn(f, response, to-from, exposures[response])
	}
	m.record(f, during)
	return revenue
}

// meanAmountBoost averages exp(amount score) over the schedule, by the counts that it expects.
func (f *forecaster) meanAmountBoost(response int, level, end float64) float64 {
	sum, before := 0.0, 0.0
	for piece, next := range f.schedule.starts[1:] {
		soFar := f.schedule.expected(response, piece, min(next, end))
		sum, before = sum+(soFar-before)*vec.ExpOne(f.logAmount(response, piece, f.knownScores)+level), soFar
	}
	return sum / cmp.Or(before, 1)
}

// learn updates what can be known of a customer by Bayes' rule, from the occasions just drawn and
// the count that was expected at an own rate of 1.
func (m *panelist) learn(f *forecaster, response int, days, expected float64) {
	t, amounts, occasions := &m.traits[response], f.Responses[response].Amounts, 0.0
	for _, o := range f.drawn {
		if o.response != response {
			continue
		}
		occasions++
		if size := o.amount / float64(o.rows) / f.Space.Scales[response].Typical; amounts != nil && size > 0 {
			t.level = t.level.given(residuals{1, math.Log(size) - o.logAmount}, amounts.Spread)
		}
	}
	if f.Responses[response].Prior == nil {
		return
	}
	gone, active := 1-t.active(), 0.0
	for i := range t.prospects {
		p := &t.prospects[i]
		stays := vec.ExpOne(-p.hazard * days)
		gone += p.chance * (1 - stays)
		p.chance *= stays * vec.ExpOne(-p.rate.Shape*math.Log1p(expected/p.rate.Decay))
		for k := range int(occasions) { // negative binomial
			p.chance *= (p.rate.Shape + float64(k)) / (p.rate.Decay + expected) * expected / float64(k+1)
		}
		p.rate = rateBasis{p.rate.Shape + occasions, p.rate.Decay + expected}
		active += p.chance
	}
	total := active + gone*indicator(occasions == 0)
	for i := range t.prospects {
		if t.prospects[i].chance /= total; !(total > 0) { // no prospect explains so busy a period
			t.prospects[i].chance = 1 / float64(len(t.prospects))
		}
	}
}

// record adds the occasions just drawn to a customer's history.
func (m *panelist) record(f *forecaster, during period) {
	for _, o := range f.drawn {
		at := min(max(f.origin+int64(o.at*day), during.From), during.To-1)
		r := record{floorTo(at, f.Space.Tick), o.amount / float64(o.rows), uint16(o.response)}
		if f.Responses[o.response].Amounts == nil {
			r.Amount = math.NaN()
		}
		for range o.rows {
			m.Records = append(m.Records, r)
		}
	}
	sortRecords(m.Records)
}
