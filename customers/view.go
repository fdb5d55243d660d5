package customers

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/shard"
)

// view is a log as a model sees it at the start of a period, with the contacts expected in that period.
type view struct {
	source   shard.Source[[]history]
	during   period
	contacts contactPlan
	notes    []string
}

// view checks a request to look ahead. planned may be nil, for contacts that go on as lately.
func (p *parameters) view(log *events.Log, from time.Time, horizon time.Duration, planned *events.Log) (v view, err error) {
	switch {
	case horizon < time.Minute:
		return v, errors.New("give a horizon of at least a minute, such as 26w")
	case horizon > MaxHorizon:
		return v, fmt.Errorf("the horizon is %s, and the limit is %s", DurationText(horizon), DurationText(MaxHorizon))
	case log.Len() == 0:
		return v, errEmpty
	}
	now := dayOrEnd(from, log)
	if now-p.Space.Opening > maxSpan {
		return v, fmt.Errorf("%s is more than %d years after the start of the model's data", dateText(now), maxSpan/year)
	}
	v.during = period{now, now + int64(horizon/time.Second)}
	past := newExcerpt(log, -never, now, p.Space.Words.types(), 0)
	seen := past.inspect()
	if seen.kept == 0 {
		return v, fmt.Errorf("before %s the log has none of the model's events, which are %s", dateText(now), listed(p.Space.Words.types()))
	}
	v.notes = slices.Concat(seen.notes("of types that the model does not know"), past.silenceNotes(p.Space.Words), p.settingNotes(log, seen.first, v.during))
	excerpts := []excerpt{past}
	if v.contacts = asLately(seen.first, now); planned == nil && len(p.Space.Words.Stimuli) > 0 {
		v.notes = append(v.notes, fmt.Sprintf("contacts are taken to go on as lately: each customer's last %s repeat", DurationText(duration(v.contacts.Cycle))))
	} else if planned != nil && planned.Len() == 0 {
		v.contacts = contactPlan{}
	} else if planned != nil {
		future, err := v.plan(p.Space.Words, planned)
		if err != nil {
			return v, err
		}
		excerpts = append(excerpts, future)
	}
	v.source = p.histories(excerpts...)
	return v, nil
}

func (p *parameters) histories(excerpts ...excerpt) shard.Source[[]history] {
	return withStatics(newLogSource(p.Space.Words, p.Space.Merge, p.Space.Tick, excerpts...), p.Space, p.Attributes)
}

func (p *parameters) settingNotes(log *events.Log, first int64, during period) (notes []string) {
	now, span := during.From, p.Until-p.Space.Opening
	if first-p.Space.Opening > max(2*week, span/4) {
		notes = append(notes, fmt.Sprintf("this log starts on %s, and the model's on %s; customers count as new from their first event here, so give their whole history",
			dateText(first), dateText(p.Space.Opening)))
	}
	if during.To-now > 2*span {
		notes = append(notes, fmt.Sprintf("the horizon is over twice the %d days that the model has seen, so the results are rougher than their intervals say", span/day+1))
	}
	if now < p.Until && dayOrEnd(time.Time{}, log) > now {
		notes = append(notes, fmt.Sprintf("the model was fitted on events up to %s, so looking ahead from %s is no fair test of it; fit until that day, or evaluate",
			dateText(p.Until), dateText(now)))
	}
	if zone := log.Location.String(); zone != p.Timezone {
		notes = append(notes, fmt.Sprintf("the model was fitted in the time zone %s, and this log is read in %s", p.Timezone, zone))
	}
	return notes
}

// plan takes the period's contacts from a log, which may hold responses and other periods too.
func (v *view) plan(words vocabulary, planned *events.Log) (excerpt, error) {
	future := newExcerpt(planned, v.during.From, v.during.To, words.Stimuli, len(words.Responses))
	unknown := newExcerpt(planned, v.during.From, v.during.To, words.types(), 0).inspect()
	if unknown.left > 0 && future.inspect().kept == 0 {
		return future, fmt.Errorf("the contacts have the event %q, and the model's stimuli are: %s", unknown.firstLeft.Kind, listed(words.Stimuli))
	}
	v.contacts.Given, v.contacts.Until = true, v.during.To
	v.notes = append(v.notes, unknown.notes("among the contacts are of types that the model does not know, and")...)
	if future.inspect().kept == 0 {
		v.notes = append(v.notes, fmt.Sprintf("none of the contacts given is a stimulus between %s and %s", dateText(v.during.From), dateText(v.during.To)))
	}
	return future, nil
}

// contents describes the rows in an excerpt's time: those it keeps, and those it leaves out.
type contents struct {
	kept, left int
	first      int64
	firstLeft  events.Event
}

func (e excerpt) inspect() contents {
	c, first := contents{}, int64(never)
	for user := range e.log.Users {
		rows := e.rows(user)
		for row := rows.From; row < rows.To; row++ {
			if e.kinds[e.log.KindOf[row]] >= 0 {
				c.kept, first = c.kept+1, min(first, e.log.Times[row])
			} else if c.left++; c.left == 1 {
				c.firstLeft = e.log.Event(user, row)
			}
		}
	}
	c.first = wallClock(first, e.log.Location)
	return c
}

// silenceNotes warns if responses stop well before the excerpt's end, as they do when the log holds
// scheduled contacts or a mistyped year. The time between would pass for everybody's silence.
func (e excerpt) silenceNotes(words vocabulary) []string {
	var lasts []int64
	for user := range e.log.Users {
		rows := e.rows(user)
		for row := rows.To - 1; row >= rows.From; row-- {
			if kind := e.kinds[e.log.KindOf[row]]; kind >= 0 && kind < len(words.Responses) {
				lasts = append(lasts, e.log.Times[row])
				break
			}
		}
	}
	const strayOneIn, mostStrays = 100, 20
	if slices.Sort(lasts); lasts == nil {
		return nil
	}
	strays := min(len(lasts)/strayOneIn, mostStrays)
	last := wallClock(lasts[len(lasts)-1-strays], e.log.Location)
	if e.to-last <= 2*week {
		return nil
	}
	return []string{fmt.Sprintf("responses all but stop on %s, and the time from then to %s counts as silence, which lowers every forecast; "+
		"if later rows are scheduled contacts or wrong dates, give --until or --from %s", dateText(last), dateText(e.to), dateText(last+day))}
}

func (c contents) notes(why string) []string {
	if c.left == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d rows %s were left out, the first being %q of customer %q on %s",
		c.left, why, c.firstLeft.Kind, c.firstLeft.User, c.firstLeft.Time.Format(time.DateOnly))}
}
