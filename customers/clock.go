package customers

import (
	"fmt"
	"math"
	"time"
)

// Inside this package a time is whole seconds on the log's wall clock, so every day is equally long.
const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
	week   = 7 * day
	year   = 365 * day

	// never is later than any event, with room to add a window.
	never = math.MaxInt64 / 2
)

// wallClock converts Unix microseconds to seconds on the clock of a location.
func wallClock(microseconds int64, location *time.Location) int64 {
	seconds := floorTo(microseconds, 1e6) / 1e6
	if location != time.UTC {
		_, offset := time.Unix(seconds, 0).In(location).Zone()
		seconds += int64(offset)
	}
	return seconds
}

// instant is the inverse of wallClock.
func instant(seconds int64, location *time.Location) time.Time {
	t := time.Unix(seconds, 0).UTC()
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, location)
}

// dayStart returns the start of the day that holds t.
func dayStart(t time.Time, location *time.Location) int64 {
	return floorTo(wallClock(t.UnixMicro(), location), day)
}

func dateText(seconds int64) string { return time.Unix(seconds, 0).UTC().Format(time.DateOnly) }

// floorTo rounds down to a multiple of step, before 1970 too.
func floorTo(value, step int64) int64 {
	remainder := value % step
	if remainder < 0 {
		remainder += step
	}
	return value - remainder
}

func greatestCommonDivisor(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}

func duration(seconds int64) time.Duration { return time.Duration(seconds) * time.Second }

// DurationText writes a duration in the largest unit that divides it, as in 90m, 36h, 4d or 26w.
func DurationText(d time.Duration) string {
	for _, unit := range []struct {
		seconds int64
		letter  string
	}{{week, "w"}, {day, "d"}, {hour, "h"}, {minute, "m"}} {
		if length := duration(unit.seconds); d >= length && d%length == 0 {
			return fmt.Sprint(int64(d/length), unit.letter)
		}
	}
	return d.String()
}

// period is the time from From up to, but not including, To.
type period struct{ From, To int64 }

// origin is the start of the period's first day.
func (p period) origin() int64 { return floorTo(p.From, day) }

// days counts the days that the period touches.
func (p period) days() int { return int((p.To - p.origin() + day - 1) / day) }
