package customers

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// ranking holds held-out time and responses in narrow bins of the rate that was predicted for them.
type ranking struct {
	Days, Responses []float64 // by bin, rising
	LogLikelihood   float64
}

// A bin is the top bits of a rate: 64 bins to each doubling, from 2⁻⁴⁰ to 2²⁴ a day.
const (
	binShift  = 52 - 6
	lowestBin = (1023 - 40) << 6
	bins      = 64 << 6
)

func binOf(rate float64) int {
	return min(max(int(math.Float64bits(rate)>>binShift)-lowestBin, 0), bins-1)
}

func newRanking() ranking {
	return ranking{Days: make([]float64, bins), Responses: make([]float64, bins)}
}

func (r *ranking) add(other ranking) {
	vec.Axpy(r.Days, 1, other.Days)
	vec.Axpy(r.Responses, 1, other.Responses)
	r.LogLikelihood += other.LogLikelihood
}

// Curve is a CTROC curve (Takahashi 2014, section 5.3.2): the customer time with the highest predicted
// rates, taken up to a share Time[i] of all, holds a share Responses[i] of the responses.
type Curve struct{ Time, Responses []float64 }

// curve returns the CTROC curve and the area under it, or nil without any responses.
func (r ranking) curve() (curve Curve, area *float64) {
	allDays, allResponses := vec.Sum(r.Days), vec.Sum(r.Responses)
	if allDays == 0 || allResponses == 0 {
		return curve, nil
	}
	const leastMove = 0.004 // between the points that are kept
	curve, area = Curve{[]float64{0}, []float64{0}}, new(0.0)
	x, y, keptAt := 0.0, 0.0, 0.0
	for bin, days := range slices.Backward(r.Days) {
		dx, dy := days/allDays, r.Responses[bin]/allResponses
		*area += dx * (y + dy/2)
		if x, y = x+dx, y+dy; x+y > keptAt+leastMove {
			curve.Time, curve.Responses, keptAt = append(curve.Time, x), append(curve.Responses, y), x+y
		}
	}
	return Curve{append(curve.Time, 1), append(curve.Responses, 1)}, area
}

// contender is a course to be scored, with any groups and their calendars.
type contender struct {
	course
	Groups    *groupModel
	Calendars []*warp
}

// rankingPass scores predictions of the next moment, each made from everything before it.
type rankingPass struct {
	During     period
	FirstDay   int // of the held-out time
	Contenders []contender
}

// Run implements shard.Pass.
func (p rankingPass) Run(_ context.Context, blocks []*block) ([]ranking, error) {
	rankings, courses := make([]ranking, len(p.Contenders)), make([]course, len(p.Contenders))
	deviations := make([]deviationScorer, len(p.Contenders))
	for i, c := range p.Contenders {
		if rankings[i], courses[i] = newRanking(), c.course; c.Groups != nil {
			deviations[i].groups = c.Groups.Groups
		}
	}
	traceAll(blocks, courses, p.During, func(i int, t *tracer) {
		r, calendar, group := &rankings[i], t.Calendar, noGroup
		if c := &p.Contenders[i]; c.Groups != nil {
			if group = c.Groups.of(t.user()); group != noGroup {
				calendar = c.Calendars[group]
			}
		}
		boost := deviations[i].boosts(t, group)
		t.predict(func(row int, from, to, rate float64) {
			if from = max(from, float64(p.FirstDay)); from < to {
				r.addTime(calendar, from, to, rate*boost(row))
			}
		}, func(row, day int, rate float64) {
			if rate *= boost(row) * calendar.Factors[day]; day >= p.FirstDay {
				r.Responses[binOf(rate)]++
				r.LogLikelihood += math.Log(rate)
			}
		})
	})
	return rankings, nil
}

func (r *ranking) addTime(calendar *warp, from, to, rate float64) {
	for from < to {
		first := int(from)
		next := first + 1
		for float64(next) < to && calendar.Factors[next] == calendar.Factors[first] {
			next++
		}
		end, rateThen := min(to, float64(next)), rate*calendar.Factors[first]
		r.Days[binOf(rateThen)] += end - from
		r.LogLikelihood -= rateThen * (end - from)
		from = end
	}
}

// contend sets a response's model, with the given groups, against a design.
func (d *design) contend(ctx context.Context, responses []responseModel, response int, groups *groupModel) (contender, error) {
	c := contender{course: courses(responses, d.period)[response], Groups: groups}
	if groups == nil {
		return c, nil
	}
	calendar := responses[response].Calendar.factors(d.period)
	ledgers, err := d.groupLedgers(ctx, c.course, &groups.membership, nil, calendar)
	if err != nil {
		return c, err
	}
	c.Calendars = withCalendar(calendar, groups.factors(moodsByDay(ledgers)))
	return c, nil
}

// rank scores the model of a response from a time on, with each of some groupings. A nil one is no groups.
func (d *design) rank(ctx context.Context, from int64, responses []responseModel, response int, groupings []*groupModel) (_ []ranking, err error) {
	contenders, rankings := make([]contender, len(groupings)), make([]ranking, len(groupings))
	for i, groups := range groupings {
		if contenders[i], err = d.contend(ctx, responses, response, groups); err != nil {
			return nil, err
		}
		rankings[i] = newRanking()
	}
	err = shard.Fold(ctx, d.shards, rankingPass{d.period, int((from - d.origin()) / day), contenders}, func(parts []ranking) {
		for i, part := range parts {
			rankings[i].add(part)
		}
	})
	return rankings, err
}
