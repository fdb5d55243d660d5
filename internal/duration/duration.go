// Package duration reads and writes lengths of time as users give them: 90m, 36h, 14d or 26w.
package duration

import (
	"errors"
	"regexp"
	"strconv"
	"time"
)

var (
	pattern = regexp.MustCompile(`^(\d+(?:\.\d+)?)([smhdw])$`)
	units   = map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour, "w": 7 * 24 * time.Hour}
)

// Parse reads a length above zero.
func Parse(text string) (time.Duration, error) {
	const longest = 100 * 365.25 * 24 * float64(time.Hour)
	parts := pattern.FindStringSubmatch(text)
	if parts == nil {
		return 0, errors.New("write it like 90m, 36h, 14d or 26w")
	}
	count, err := strconv.ParseFloat(parts[1], 64)
	length := count * float64(units[parts[2]])
	if err != nil || length < 1 || length > longest {
		return 0, errors.New("use a length above zero and up to 100 years")
	}
	return time.Duration(length), nil
}

// Text writes a length in the largest unit that divides it.
func Text(length time.Duration) string {
	if length == 0 {
		return "0"
	}
	for _, name := range []string{"w", "d", "h", "m"} {
		if unit := units[name]; length%unit == 0 {
			return strconv.FormatInt(int64(length/unit), 10) + name
		}
	}
	return strconv.FormatFloat(length.Seconds(), 'f', -1, 64) + "s"
}
