package customers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// EvaluateOptions are the settings of Evaluate. The zero value holds out the last quarter of the log.
type EvaluateOptions struct {
	// Options are those of the model under test. Their Until is where the held-out time ends.
	Options
	// Split is the day on which the held-out time starts.
	Split time.Time
	// Horizon, if set, ends the held-out time sooner, and bounds each backtest.
	Horizon time.Duration
	// UnknownContacts hides the held-out contacts from the forecasts, which then take them to go on as lately.
	UnknownContacts bool
	// Backtests is the number of origins, evenly spread from the split on. The default is DefaultBacktests.
	Backtests int
	Seed      uint64
}

// The default and the limit of EvaluateOptions.Backtests.
const (
	DefaultBacktests = 3
	MaxBacktests     = 52
)

// Evaluate fits a model and its baselines on the events before a day, and scores them on the rest.
func Evaluate(ctx context.Context, data events.Data, options EvaluateOptions) (*Evaluation, error) {
	log, err := partsOf(data)
	if err != nil {
		return nil, err
	}
	if options.Backtests = cmp.Or(options.Backtests, DefaultBacktests); options.Backtests < 1 || options.Backtests > MaxBacktests {
		return nil, fmt.Errorf("the number of backtests must be from 1 to %d", MaxBacktests)
	}
	e := &evaluator{EvaluateOptions: options, log: log}
	notes, err := e.choosePeriod(ctx)
	if err != nil {
		return nil, err
	}
	e.result = &Evaluation{
		Split: instant(e.held.From, log.Location), End: instant(e.held.To, log.Location),
		Groups: []GroupGain{}, Backtests: []Backtest{}, Notes: append([]string{}, notes...),
	}
	for _, step := range []func(context.Context) error{e.fitAll, e.rankAll, e.forecastAll, e.roll} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return e.result, nil
}

type evaluator struct {
	EvaluateOptions
	log     *events.Parted
	held    period
	dataEnd int64
	result  *Evaluation

	models    []*Model // the one under test comes first
	names     []ModelKind
	groupings [][]*groupModel // by response, as in result.Groups
}

func (e *evaluator) choosePeriod(ctx context.Context) (notes []string, _ error) {
	if e.Horizon < 0 || e.Horizon > MaxHorizon {
		return nil, fmt.Errorf("the horizon must be above 0 and at most %s", DurationText(MaxHorizon))
	}
	known, err := pastOf(ctx, e.log, wordsOf(e.log.Kinds, e.Stimuli), e.Until)
	if err != nil {
		return nil, err
	}
	if e.dataEnd = min(known.To, dayAfter(e.log)); e.Until.IsZero() {
		notes = known.notes
	}
	arrivals := map[int64]int{}
	err = shard.Fold(ctx, e.log.Parts, arrivalPass{}, func(days []int64) {
		for _, d := range days {
			arrivals[d]++
		}
	})
	if err != nil {
		return nil, err
	}
	horizon := cmp.Or(floorTo(int64(e.Horizon/time.Second)+day-1, day), int64(MaxHorizon/time.Second))
	split := e.dataEnd - min(horizon, defaultHoldOut(arrivals, e.dataEnd))
	if !e.Split.IsZero() {
		split = dayStart(e.Split, e.log.Location)
	}
	if first := dayStart(time.UnixMicro(e.log.First), e.log.Location); split <= first || split >= e.dataEnd {
		return nil, fmt.Errorf("there is no time to hold out at %s: the events run from %s to %s, and the split must be after the first day and no later than the last",
			dateText(split), dateText(first), dateText(e.dataEnd-day))
	}
	e.held = period{split, min(e.dataEnd, split+horizon)}
	return notes, nil
}

type arrivalPass struct{}

// Run implements shard.Pass. It returns the day of each customer's first event.
func (arrivalPass) Run(_ context.Context, part *events.Log) (days []int64, _ error) {
	for _, row := range part.Offsets[:len(part.Users)] {
		days = append(days, floorTo(wallClock(part.Times[row], part.Location), day))
	}
	return days, nil
}

// defaultHoldOut is a quarter of the time before end, in whole weeks if it can be, given the customers
// who arrived on each day. The earliest hundredth of them does not count, so that a stray date cannot set it.
func defaultHoldOut(arrivals map[int64]int, end int64) int64 {
	days, customers := slices.Sorted(maps.Keys(arrivals)), 0
	for _, count := range arrivals {
		customers += count
	}
	for skipped := arrivals[days[0]]; skipped <= customers/100; skipped += arrivals[days[0]] {
		days = days[1:]
	}
	quarter := (end - days[0]) / 4
	if quarter >= week {
		return floorTo(quarter, week)
	}
	return max(day, floorTo(quarter, day))
}

func (e *evaluator) optionsUntil(until int64) Options {
	options := e.Options
	options.Until = instant(until, e.log.Location)
	return options
}

func (e *evaluator) fitAll(ctx context.Context) error {
	options := e.optionsUntil(e.held.From)
	t, err := prepare(ctx, e.log, options)
	if err != nil {
		return err
	}
	plain := t
	if t.options.Model == Full {
		options.Model, options.Holidays, options.Attributes, options.Synergy = Plain, nil, nil, false
		if plain, err = prepare(ctx, e.log, options); err != nil {
			return err
		}
	}
	if e.models, err = plain.fitPlain(ctx, noEvents, ownEvents, ownAndStimuli, allEvents); err != nil {
		return err
	}
	e.names = []ModelKind{ConstantRate, PlainOwn, PlainOwnAndStimuli, Plain}
	if t.options.Model == Full {
		model, whole, err := t.fitFull(ctx)
		if err != nil {
			return err
		}
		e.models, e.names = append(e.models, model), append(e.names, Full)
		if err := e.fitGroupings(ctx, t, model, whole); err != nil {
			return err
		}
	}
	slices.Reverse(e.models)
	slices.Reverse(e.names)
	e.result.Model, e.result.Notes = e.models[0], append(e.result.Notes, e.models[0].Notes...)
	return nil
}

func (e *evaluator) fitGroupings(ctx context.Context, t *training, model *Model, whole *design) error {
	e.groupings = make([][]*groupModel, len(model.Responses))
	for response := range model.Responses {
		g := t.newGrouper(whole, model.Responses, response)
		for _, count := range []int{1, 16, mostGroups} {
			if possible, err := g.reach(ctx, count); err != nil {
				return err
			} else if !possible || g.cut == 0 || g.cut == whole.days() {
				break
			}
			groups, err := g.fit(ctx)
			if err != nil {
				return err
			}
			e.groupings[response] = append(e.groupings[response], groups)
		}
	}
	return nil
}

// rankAll scores every model on the time after the split.
func (e *evaluator) rankAll(ctx context.Context) error {
	names := e.models[0].Space.Words.Responses
	e.result.Scores = make([]Score, len(names)*len(e.models))
	var designs []*design
	for i, model := range e.models {
		if i == 0 || model.Space != e.models[i-1].Space {
			source, seen, err := model.historiesUntil(ctx, e.log, e.held.To)
			if err == nil {
				designs, err = buildDesigns(ctx, source, model.Space, model.past(e.held.To))
			}
			if err != nil {
				return err
			} else if i == 0 {
				e.result.Notes = append(e.result.Notes, seen.notes("of types that first appear after the split")...)
			}
		}
		for response, name := range names {
			groupings := []*groupModel{model.Responses[response].Groups}
			if model.Kind == Full && e.groupings[response] != nil {
				groupings = slices.Concat(groupings, []*groupModel{nil}, e.groupings[response])
			}
			rankings, err := designs[0].rank(ctx, e.held.From, model.Responses, response, groupings)
			if err != nil {
				return err
			}
			days := max(vec.Sum(rankings[0].Days), 1e-9)
			curve, area := rankings[0].curve()
			e.result.Scores[response*len(e.models)+i] = Score{name, e.names[i], area, rankings[0].LogLikelihood / days, curve, nil}
			for g := 2; g < len(rankings); g++ {
				gain := (rankings[g].LogLikelihood - rankings[1].LogLikelihood) / days
				e.result.Groups = append(e.result.Groups, GroupGain{name, groupings[g].Count, gain})
			}
		}
	}
	return nil
}

// evaluationEffort gives counts nearly as precise as a forecast's; it is the amounts' quantiles that need more.
var evaluationEffort = effort{Least: 12, Most: 64, Steps: 500}

func (e *evaluator) project(ctx context.Context, model *Model, during period) (projection, error) {
	contacts := contactPlan{Given: true, Until: never}
	if e.UnknownContacts {
		known, err := pastOf(ctx, e.log, model.Space.Words, instant(during.From, e.log.Location))
		if err != nil {
			return projection{}, err
		}
		contacts = asLately(known.seen, during.From)
	}
	source, _, err := model.historiesUntil(ctx, e.log, during.To)
	if err != nil {
		return projection{}, err
	}
	cohorts := model.withPast(source, during.From)
	plan, err := model.outline(ctx, cohorts, during, contacts, e.Seed)
	if err != nil {
		return projection{}, err
	}
	return forecastPass{outline: plan, Effort: evaluationEffort.forFew(model.Seen.Customers), Step: week}.project(ctx, cohorts)
}

func (e *evaluator) forecastAll(ctx context.Context) error {
	for i, model := range e.models {
		result, err := e.project(ctx, model, e.held)
		if errors.Is(err, ErrRunaway) {
			e.result.Notes = append(e.result.Notes, fmt.Sprintf("%s has no forecast, since it would run away in simulation", e.names[i]))
			continue
		} else if err != nil {
			return err
		}
		for response := range model.Responses {
			e.result.Scores[response*len(e.models)+i].Forecast = new(result.accuracy(response))
		}
		if i == 0 {
			e.addBacktests(model, result, e.held)
		}
		e.result.NewCustomers = result.NewCustomers
		e.result.Customers = len(result.Users) - e.result.NewCustomers
	}
	return nil
}

func (e *evaluator) addBacktests(model *Model, result projection, during period) {
	for response, t := range result.Totals {
		total := t.total(model.Space.Words.Responses[response], model.Responses[response].Shocks, during, e.log.Location)
		b := Backtest{Total: total, Accuracy: result.accuracy(response), Actual: t.ActualCounts}
		for i, week := range b.Weeks {
			b.Covered += int(indicator(b.Actual[i] >= week.CountLow && b.Actual[i] <= week.CountHigh))
		}
		e.result.Backtests = append(e.result.Backtests, b)
	}
}

// roll refits the model at each later origin, a whole number of weeks after the split.
func (e *evaluator) roll(ctx context.Context) error {
	spacing := max(week, floorTo((e.dataEnd-e.held.From)/int64(e.Backtests), week))
	for i := int64(1); i < int64(e.Backtests) && e.held.From+i*spacing < e.dataEnd; i++ {
		during := period{e.held.From + i*spacing, min(e.dataEnd, e.held.To+i*spacing)}
		model, err := Fit(ctx, e.log, e.optionsUntil(during.From))
		if err != nil {
			return err
		}
		result, err := e.project(ctx, model, during)
		if err == nil {
			e.addBacktests(model, result, during)
		} else if !errors.Is(err, ErrRunaway) {
			return err
		}
	}
	return nil
}
