package table

import (
	"math"
	"time"
)

const (
	microsPerSecond = 1_000_000
	secondsPerDay   = 86_400
	microsPerDay    = secondsPerDay * microsPerSecond

	// The days from 1970 to serial number 0, in a spreadsheet's two date systems.
	serialEpoch1900 = -25_569
	serialEpoch1904 = -24_107
)

// monthStarts holds the days from 1970 to the first of each month from MinYear on.
var monthStarts = func() (starts [12*(MaxYear-MinYear+1) + 1]int32) {
	for month := range starts {
		starts[month] = int32(time.Date(MinYear, time.Month(month+1), 1, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
	}
	return starts
}()

// dayStart returns the microseconds from 1970 to a date, if it exists and is within the limits.
func dayStart(year, month, day int) (int64, bool) {
	if !plausibleYear(year) || month < 1 || month > 12 || day < 1 {
		return 0, false
	}
	index := 12*(year-MinYear) + month - 1
	days := int64(monthStarts[index]) + int64(day) - 1
	return days * microsPerDay, days < int64(monthStarts[index+1])
}

func plausibleYear(year int) bool { return year >= MinYear && year <= MaxYear }

func plausibleTime(micros int64) bool {
	return micros >= int64(monthStarts[0])*microsPerDay && micros < int64(monthStarts[len(monthStarts)-1])*microsPerDay
}

// fullYear widens a year of two digits as POSIX does: 69 is 1969, and 68 is 2068.
func fullYear(year int) int {
	if year >= 69 {
		return 1900 + year
	}
	return 2000 + year
}

// wallClock turns readings of a location's clock into instants.
type wallClock struct {
	location *time.Location
	// Readings from steadyFrom up to steadyTo, in seconds, are known to have this offset.
	steadyFrom, steadyTo, offset int64
}

// instant takes a reading that occurs twice as the first, and one that the clock skips as if the
// clock had not yet been put forward. RFC 5545 has the same rule.
func (c *wallClock) instant(reading int64) int64 {
	seconds := reading / microsPerSecond
	if seconds >= c.steadyFrom && seconds < c.steadyTo {
		return reading - c.offset*microsPerSecond
	}
	// No offset is as long as a day, so this instant is before the one sought.
	earlier := time.Unix(seconds-secondsPerDay, 0).In(c.location)
	_, before := earlier.Zone()
	start, change := earlier.ZoneBounds()
	c.offset, c.steadyFrom, c.steadyTo = int64(before), start.Unix()+secondsPerDay, change.Unix()-secondsPerDay
	if change.IsZero() {
		c.steadyTo = math.MaxInt64
		return reading - c.offset*microsPerSecond
	}
	offset := before
	if _, after := change.Zone(); seconds-int64(max(before, after)) >= change.Unix() {
		offset = after
	}
	return reading - int64(offset)*microsPerSecond
}
