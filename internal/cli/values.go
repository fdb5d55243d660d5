package cli

import (
	"errors"
	"regexp"
	"strconv"
	"time"

	"github.com/habitcast/habitcast/table"
)

// dateFlag is the value of a flag such as --until. It keeps the text, since --timezone may follow.
type dateFlag struct{ text string }

func (d *dateFlag) Type() string   { return "DATE" }
func (d *dateFlag) String() string { return d.text }

func (d *dateFlag) Set(text string) error {
	if _, err := table.ParseTime(text, table.Options{}); err != nil {
		return errors.New("write it like 2024-12-31")
	}
	d.text = text
	return nil
}

// in returns the start of the day on the location's clock, or the zero time if the flag is not set.
func (d *dateFlag) in(location *time.Location) time.Time {
	at, _ := table.ParseTime(d.text, table.Options{Location: location}) // Set refused all else that fails.
	return at
}

// durationFlag is the value of a flag such as --horizon: (*durationFlag)(&options.Horizon).
type durationFlag time.Duration

var (
	durationPattern = regexp.MustCompile(`^(\d+(?:\.\d+)?)([smhdw])$`)
	durationUnits   = map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour, "w": 7 * 24 * time.Hour}
)

func (d *durationFlag) Type() string { return "DURATION" }

func (d *durationFlag) String() string {
	if *d == 0 {
		return "0"
	}
	for _, name := range []string{"w", "d", "h", "m"} {
		if unit := durationFlag(durationUnits[name]); *d%unit == 0 {
			return strconv.FormatInt(int64(*d/unit), 10) + name
		}
	}
	return strconv.FormatFloat(time.Duration(*d).Seconds(), 'f', -1, 64) + "s"
}

func (d *durationFlag) Set(text string) error {
	const longest = 100 * 365.25 * 24 * float64(time.Hour)
	parts := durationPattern.FindStringSubmatch(text)
	if parts == nil {
		return errors.New("write it like 90m, 36h, 14d or 26w")
	}
	count, err := strconv.ParseFloat(parts[1], 64)
	length := count * float64(durationUnits[parts[2]])
	if err != nil || length < 1 || length > longest {
		return errors.New("use a length above zero and up to 100 years")
	}
	*d = durationFlag(length)
	return nil
}
