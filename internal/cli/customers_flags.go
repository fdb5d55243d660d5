package cli

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/table"
)

// modelFlags are the flags that define a customer model.
type modelFlags struct {
	options              customers.Options
	until                dateFlag
	holidays, attributes string
}

// addWindowFlags adds the flags that define the state features.
func (m *modelFlags) addWindowFlags(flags *pflag.FlagSet) {
	flags.Func("stimuli", "the `EVENTS` that the firm sends, such as email,catalog; all others are responses", func(list string) error {
		for name := range strings.SplitSeq(list, ",") {
			if name = strings.TrimSpace(name); name != "" {
				m.options.Stimuli = append(m.options.Stimuli, name)
			}
		}
		return nil
	})
	flags.Func("merge", "count a customer's rows at one `TIME` as one response: time or day (default: none)", oneOf(&m.options.Merge,
		map[string]customers.Merge{"none": customers.MergeNone, "time": customers.MergeTime, "day": customers.MergeDay}))
	flags.Func("mapping", "the `FUNCTION` from window totals to features: bounded or log (default: bounded)", oneOf(&m.options.Mapping,
		map[string]customers.Mapping{"bounded": customers.Bounded, "log": customers.Logarithmic}))
	flags.Func("windows", "the `LENGTHS` of memory, such as 1d,1w,4w (default: from the log's span)", func(list string) error {
		for text := range strings.SplitSeq(list, ",") {
			var length durationFlag
			if err := length.Set(strings.TrimSpace(text)); err != nil {
				return err
			}
			m.options.Windows = append(m.options.Windows, time.Duration(length))
		}
		return nil
	})
}

func (m *modelFlags) add(command *cobra.Command) {
	flags := command.Flags()
	m.addWindowFlags(flags)
	flags.Var(&m.until, "until", "use only events before this day (default: all)")
	flags.Func("model", "the `KIND` of model: full, or plain for windows only (default: full)", oneOf(&m.options.Model,
		map[string]customers.ModelKind{"full": customers.Full, "plain": customers.Plain}))
	flags.StringVar(&m.holidays, "holidays", "", "offer special days, past and coming, from a `FILE` with the columns date and, optionally, name")
	flags.StringVar(&m.attributes, "attributes", "", "offer attributes of customers from a `FILE` with the column user and any others")
	flags.BoolVar(&m.options.Synergy, "synergy", false, "offer products of stimuli")
}

// read returns the options, with their side tables read.
func (m *modelFlags) read(j *job) (options customers.Options, err error) {
	options = m.options
	options.Until = m.until.in(j.reading.Clock())
	if m.attributes != "" {
		schema := table.Schema{Fields: []table.Field{{Name: "user", Type: table.Text}}, Others: true}
		if options.Attributes, err = j.readSideTable(m.attributes, schema); err != nil {
			return options, err
		}
	}
	if m.holidays == "" {
		return options, nil
	}
	days, err := j.readSideTable(m.holidays, table.Schema{Fields: []table.Field{
		{Name: "date", Type: table.Time}, {Name: "name", Type: table.Text, Optional: true, AllowEmpty: true},
	}})
	if err != nil {
		return options, err
	}
	for row, date := range days.Column("date").Times {
		holiday := customers.Holiday{Date: time.UnixMicro(date)}
		if names := days.Column("name"); names != nil {
			holiday.Name = names.Text(row)
		}
		options.Holidays = append(options.Holidays, holiday)
	}
	return options, nil
}

// readSideTable reads a second table. It tries the headers of --columns first, which were given for
// the main one, and then the usual headers.
func (j *job) readSideTable(path string, schema table.Schema) (*table.Table, error) {
	return readBeside(j, func(options table.Options) (*table.Table, error) {
		mapped := map[string]string{}
		for _, field := range schema.Fields {
			if header, given := options.Columns[field.Name]; given {
				mapped[field.Name] = header
			}
		}
		options.Columns = mapped
		return table.ReadFile(j.ctx, path, schema, options)
	})
}

func readBeside[T any](j *job, read func(table.Options) (T, error)) (T, error) {
	options := j.reading
	options.Sheet = ""
	result, err := read(options)
	if _, isInput := errors.AsType[*table.Error](err); isInput && options.Columns != nil {
		options.Columns = nil
		if usual, usualErr := read(options); usualErr == nil {
			return usual, nil
		}
	}
	return result, err
}

// readContacts reads the value of --contacts: nil if it is empty, and an empty log if it is "none".
func (j *job) readContacts(path string, stimuli []string) (*events.Parted, error) {
	switch path {
	case "":
		return nil, nil //nolint:nilnil // nil asks for the default
	case "none":
		return &events.Parted{}, nil
	}
	source := events.Source{Path: path, DefaultKind: "contact"}
	if len(stimuli) == 1 {
		source.DefaultKind = stimuli[0]
	}
	return readBeside(j, func(options table.Options) (*events.Parted, error) {
		return events.Open(j.ctx, []events.Source{source}, options)
	})
}
