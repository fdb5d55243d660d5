package cli

import (
	"errors"
	"time"

	"github.com/habitcast/habitcast/internal/duration"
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

func (d *durationFlag) Type() string   { return "DURATION" }
func (d *durationFlag) String() string { return duration.Text(time.Duration(*d)) }

func (d *durationFlag) Set(text string) error {
	length, err := duration.Parse(text)
	*d = durationFlag(length)
	return err
}
