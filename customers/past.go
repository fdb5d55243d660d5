package customers

import (
	"context"
	"fmt"
	"time"

	"github.com/habitcast/habitcast/events"
)

// past is the rows of a log before a day.
type past struct {
	excerpt
	seen  contents
	notes []string
}

// dayAfter returns the start of the day after a log's last event.
func dayAfter(log *events.Parted) int64 { return floorTo(wallClock(log.Last, log.Location), day) + day }

// pastOf looks at a log before the start of a day. By default that is the day after the last event.
// But logs also hold scheduled contacts and mistyped years, and the time up to those would pass for
// everybody's silence. So where responses plainly end earlier, the default is the day after them.
func pastOf(ctx context.Context, log *events.Parted, words vocabulary, date time.Time) (p past, err error) {
	p.excerpt = excerpt{log, selection{period: period{-never, dayAfter(log)}, words: words}}
	if !date.IsZero() {
		p.To = dayStart(date, log.Location)
	}
	if p.seen, err = p.inspect(ctx); err != nil {
		return p, err
	}
	end, plain := p.seen.endOfResponses(p.To, len(words.Responses))
	switch before := p.seen; {
	case end == p.To:
	case plain && date.IsZero():
		p.To = end
		p.seen, err = p.inspect(ctx)
		p.notes = []string{fmt.Sprintf("responses end on %s, so the %d rows from then to %s were taken for scheduled contacts or wrong dates, and left out; "+
			"if that time was really silent, give --until or --from", dateText(end-day), before.kept-p.seen.kept, dateText(dayAfter(log)-day))}
	default:
		p.notes = []string{fmt.Sprintf("responses all but stop on %s, and the time from then to %s counts as silence, which lowers every forecast; "+
			"if the log does not cover that time, give --until or --from %s", dateText(end-day), dateText(p.To), dateText(end))}
	}
	return p, err
}

// endOfResponses returns the day after responses all but stop, or the end of the excerpt if they go on
// to near it. It is plain that they stop if the silence is where dozens were due.
func (c contents) endOfResponses(to int64, responses int) (end int64, plain bool) {
	const strayOneIn, mostStrays, mostWitnesses, leastWitnesses = 100, 20, 30, 4
	if c.responders < leastWitnesses { // the silence of so few says nothing of the log
		return to, false
	}
	strays, witnesses := min(max(c.responders/strayOneIn, 1), mostStrays), min(max(c.responders/4, leastWitnesses), mostWitnesses)
	if len(c.lasts) > strays+witnesses {
		const leastDue = 24 // and two more for each witness, since rates swing
		span, silence := c.lasts[strays]-c.lasts[strays+witnesses], to-c.lasts[strays]
		plain = int64(witnesses)*silence >= int64(leastDue+2*witnesses)*span
	}
	if !plain && c.responders <= mostWitnesses {
		strays = 0 // among so few, a lone late response is nothing odd
	}
	last := c.lasts[strays]
	for ; strays > 0 && c.lasts[strays-1]-last <= week; strays-- {
		last = c.lasts[strays-1]
	}
	end = floorTo(last, day) + day
	if silence := to - last; silence > 2*week || plain && silence > week+day {
		return end, plain
	}
	// A shorter silence may be a weekend, or the wait for a weekly billing run.
	if c.recent != nil && end < to && c.recent[:responses].wereDue(int((to-end)/day)) {
		return end, true
	}
	return to, false
}

// Today returns the day on which forecasts of a log start by default; see [Options].Until.
func (m *Model) Today(ctx context.Context, data events.Data) (time.Time, error) {
	log, err := partsOf(data)
	if err != nil {
		return time.Time{}, err
	}
	known, err := pastOf(ctx, log, m.Space.Words, time.Time{})
	return instant(known.To, log.Location), err
}
