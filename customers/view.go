package customers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/shard"
)

// view is a log as a model sees it at the start of a period, with the contacts expected in that period.
type view struct {
	log    *events.Parted
	source shard.Set[[]history]
	during period
	// contacts are those expected, and lately those that would go on by default.
	contacts, lately contactPlan
	notes            []string
}

// view checks a request to look ahead. planned may be nil, for contacts that go on as lately.
func (p *parameters) view(ctx context.Context, data events.Data, from time.Time, horizon time.Duration, planned *events.Parted) (v view, err error) {
	switch {
	case horizon < time.Minute:
		return v, errors.New("give a horizon of at least a minute, such as 26w")
	case horizon > MaxHorizon:
		return v, fmt.Errorf("the horizon is %s, and the limit is %s", DurationText(horizon), DurationText(MaxHorizon))
	}
	if v.log, err = partsOf(data); err != nil {
		return v, err
	}
	known, err := pastOf(ctx, v.log, p.Space.Words, from)
	if err != nil {
		return v, err
	}
	now, seen := known.To, known.seen
	if now-p.Space.Opening > maxSpan {
		return v, fmt.Errorf("%s is more than %d years after the start of the model's data", dateText(now), maxSpan/year)
	}
	v.during = period{now, now + int64(horizon/time.Second)}
	if seen.kept == 0 {
		return v, fmt.Errorf("before %s the log has none of the model's events, which are %s", dateText(now), listed(p.Space.Words.types()))
	}
	v.notes = slices.Concat(seen.notes("of types that the model does not know"), known.notes, p.settingNotes(v.log, seen.first, v.during))
	future, contacts := excerpt{}, 0
	v.lately = asLately(seen, now)
	if v.contacts = v.lately; planned == nil && len(p.Space.Words.Stimuli) > 0 {
		v.notes = append(v.notes, v.lately.note(p.Space.Words))
	} else if planned != nil && planned.Events == 0 {
		v.contacts = contactPlan{}
	} else if planned != nil {
		if future, contacts, err = v.plan(ctx, p.Space.Words, planned); err != nil {
			return v, err
		}
	}
	v.source, err = p.histories(ctx, seen.kept+contacts, known.excerpt, future)
	return v, err
}

// noContacts is the plan to send nothing.
var noContacts = &events.Parted{}

func (p *parameters) histories(ctx context.Context, rows int, known, planned excerpt) (shard.Set[[]history], error) {
	source, err := p.Space.arrangement().histories(ctx, rows, known, planned)
	return withStatics(source, p.Space, p.Attributes), err
}

// historiesUntil returns a log up to a time as the model sees it, and what it holds.
func (p *parameters) historiesUntil(ctx context.Context, log *events.Parted, end int64) (shard.Set[[]history], contents, error) {
	known := excerpt{log, selection{period: period{-never, end}, words: p.Space.Words}}
	seen, err := known.inspect(ctx)
	if err != nil {
		return shard.Set[[]history]{}, seen, err
	}
	source, err := p.histories(ctx, seen.kept, known, excerpt{})
	return source, seen, err
}

func (p *parameters) settingNotes(log *events.Parted, first int64, during period) (notes []string) {
	now, span := during.From, p.Until-p.Space.Opening
	if first-p.Space.Opening > max(2*week, span/4) {
		notes = append(notes, fmt.Sprintf("this log starts on %s, and the model's on %s; customers count as new from their first event here, so give their whole history",
			dateText(first), dateText(p.Space.Opening)))
	}
	if during.To-now > 2*span {
		notes = append(notes, fmt.Sprintf("the horizon is over twice the %d days that the model has seen, so the results are rougher than their intervals say", span/day+1))
	}
	if now < p.Until && dayAfter(log) > now {
		notes = append(notes, fmt.Sprintf("the model was fitted on events up to %s, so looking ahead from %s is no fair test of it; fit until that day, or evaluate",
			dateText(p.Until), dateText(now)))
	}
	if zone := log.Location.String(); zone != p.Timezone {
		notes = append(notes, fmt.Sprintf("the model was fitted in the time zone %s, and this log is read in %s", p.Timezone, zone))
	}
	return notes
}

// plan takes the period's contacts from a log, which may hold responses and other periods too, and counts them.
func (v *view) plan(ctx context.Context, words vocabulary, planned *events.Parted) (future excerpt, contacts int, _ error) {
	future = excerpt{planned, selection{period: v.during, words: words}}
	seen, err := future.inspect(ctx)
	for _, rows := range seen.byType[len(words.Responses):] {
		contacts += rows
	}
	if err == nil && seen.left > 0 && contacts == 0 {
		err = fmt.Errorf("the contacts have the event %q, and the model's stimuli are: %s", seen.firstLeft.Kind, listed(words.Stimuli))
	}
	future.onlyStimuli, v.contacts.Given, v.contacts.Until = true, true, v.during.To
	v.notes = append(v.notes, seen.notes("among the contacts are of types that the model does not know, and")...)
	if contacts == 0 {
		v.notes = append(v.notes, fmt.Sprintf("none of the contacts given is a stimulus between %s and %s", dateText(v.during.From), dateText(v.during.To)))
	}
	return future, contacts, err
}
