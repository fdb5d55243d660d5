// Package events holds a log of what users did and what was sent to them, grouped by user.
package events

import (
	"fmt"
	"math"
	"time"

	"github.com/habitcast/habitcast/table"
)

// MaxKinds bounds the number of kinds of event in a log.
const MaxKinds = math.MaxUint16

// NoAmount is the amount of an event that has none. It is NaN, so test for it with math.IsNaN.
var NoAmount = math.NaN()

// Event is one row of a log.
type Event struct {
	User string
	Time time.Time
	Kind string
	// Amount is 0 for an amount of zero, and NoAmount for none.
	Amount float64
}

// Log is a set of events in columns, ordered by user and then by time.
type Log struct {
	// Users and Kinds are sorted and distinct.
	Users []string
	Kinds []string
	// Offsets gives user u the rows Offsets[u]:Offsets[u+1], by time, with ties in input order.
	Offsets []int
	// Times are Unix microseconds.
	Times []int64
	// KindOf indexes Kinds.
	KindOf []uint16
	// Amounts is NaN where an event has no amount, and nil if none has.
	Amounts []float64
	// Location is the clock on which days start. It is never nil.
	Location *time.Location
	// Notes say what the reader skipped or assumed.
	Notes []string
}

// New returns the log of events given in any order. A nil location is UTC.
func New(list []Event, location *time.Location) (*Log, error) {
	users, kinds := make([]string, len(list)), make([]string, len(list))
	times, amounts := make([]int64, len(list)), make([]float64, len(list))
	for i, event := range list {
		if err := event.check(); err != nil {
			return nil, fmt.Errorf("event %d %w", i+1, err)
		}
		users[i], kinds[i], times[i], amounts[i] = event.User, event.Kind, event.Time.UnixMicro(), event.Amount
	}
	return group(rows{table.Texts("user", users), table.Texts("event", kinds), times, amounts}, location)
}

func (e Event) check() error {
	switch year := e.Time.Year(); {
	case e.User == "" || e.Kind == "":
		return fmt.Errorf("has user %q and kind %q; give it both", e.User, e.Kind)
	case year < table.MinYear || year > table.MaxYear:
		return fmt.Errorf("is in the year %d; give it a time from %d to %d", year, table.MinYear, table.MaxYear)
	case math.IsInf(e.Amount, 0):
		return fmt.Errorf("has the amount %v; give it a finite amount or NoAmount", e.Amount)
	}
	return nil
}

// Len returns the number of events.
func (l *Log) Len() int { return len(l.Times) }

// Event returns a row of the given user.
func (l *Log) Event(user, row int) Event {
	event := Event{l.Users[user], time.UnixMicro(l.Times[row]).In(l.Location), l.Kinds[l.KindOf[row]], NoAmount}
	if l.Amounts != nil {
		event.Amount = l.Amounts[row]
	}
	return event
}

// Table returns the columns user, time, event and, if the log has amounts, amount.
func (l *Log) Table() *table.Table {
	users, kinds := make([]int32, l.Len()), make([]int32, l.Len())
	for user := range l.Users {
		for row := l.Offsets[user]; row < l.Offsets[user+1]; row++ {
			users[row], kinds[row] = int32(user), int32(l.KindOf[row])
		}
	}
	result := table.New(table.Coded("user", l.Users, users), table.Times("time", l.Times, l.Location), table.Coded("event", l.Kinds, kinds))
	if l.Amounts != nil {
		result.Columns = append(result.Columns, table.Numbers("amount", l.Amounts))
	}
	return result
}
