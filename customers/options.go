package customers

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/habitcast/habitcast/table"
)

// Options are the settings of Fit. The zero value is the recommended setting.
type Options struct {
	// Stimuli names the events that the firm sends. All other events are responses.
	Stimuli []string
	// Until is a day; only events before its start are used. By default that is the day after the last event,
	// or after the last response if responses plainly end earlier.
	Until time.Time
	// Model is the kind of model. The default is Full.
	Model ModelKind
	// Mapping turns window totals into features. The default is Bounded.
	Mapping Mapping
	// Merge makes one response of several rows. By default each row counts.
	Merge Merge
	// Windows are the lengths of memory. By default they follow the log's span and resolution.
	Windows []time.Duration

	// The rest is offered to the Full model, which keeps each only if it helps on held-out data.

	// Holidays are special days, past and coming.
	Holidays []Holiday
	// Attributes has a Text column "user", and any number of Text and Number columns about each customer.
	Attributes *table.Table
	// Synergy offers products of the features of different stimuli.
	Synergy bool
}

// ModelKind is a kind of model.
type ModelKind string

// The kinds of model.
const (
	// Full adds own rates, spending levels, leaving, the calendar and groups to the windows.
	Full ModelKind = "full"
	// Plain has windows only: Takahashi (2014), sections 5.1 and 6.3.1.
	Plain ModelKind = "plain"
)

// Holiday is a special day. Days with the same name may share an effect beyond that of all holidays.
type Holiday struct {
	Date time.Time
	Name string
}

// Mapping is the function Φ that turns the total x in a window into a feature.
type Mapping string

// The mappings of Takahashi (2014), sections 6.3.1 and 5.2.4.
const (
	// Bounded is x/(1+x). No rate can grow without limit under it.
	Bounded Mapping = "bounded"
	// Logarithmic is log(1 + x/h), for a window of h days.
	Logarithmic Mapping = "log"
)

// Merge says which of a customer's rows of one response type count as one response. Their amounts add up.
type Merge string

// The ways of merging.
const (
	MergeNone Merge = "none"
	MergeTime Merge = "time" // rows at the same time, such as the lines of a receipt
	MergeDay  Merge = "day"  // rows on the same day
)

// Limits on input. They are far above what a customer log needs.
const (
	// MaxEventTypes bounds the number of responses and stimuli together.
	MaxEventTypes = 64
	// MaxWindows bounds Options.Windows.
	MaxWindows = 16
	// MaxHorizon bounds a forecast, and the length of a window.
	MaxHorizon = 530 * week * time.Second
	// mostColumns bounds the features of a model.
	mostColumns = 2500
	// maxSpan bounds the time from the first response to the end of the data.
	maxSpan = 60 * year
)

func (o Options) withDefaults() (Options, error) {
	o.Model, o.Mapping, o.Merge = cmp.Or(o.Model, Full), cmp.Or(o.Mapping, Bounded), cmp.Or(o.Merge, MergeNone)
	o.Stimuli = slices.Compact(slices.Sorted(slices.Values(o.Stimuli)))
	o.Windows = slices.Compact(slices.Sorted(slices.Values(o.Windows)))
	switch {
	case o.Model != Full && o.Model != Plain:
		return o, fmt.Errorf("unknown model %q: use %s or %s", o.Model, Full, Plain)
	case o.Model == Plain && (o.Holidays != nil || o.Attributes != nil || o.Synergy):
		return o, fmt.Errorf("the %s model has windows only: leave out holidays, attributes and synergy, or use the %s model", Plain, Full)
	case o.Mapping != Bounded && o.Mapping != Logarithmic:
		return o, fmt.Errorf("unknown mapping %q: use %s or %s", o.Mapping, Bounded, Logarithmic)
	case o.Merge != MergeNone && o.Merge != MergeTime && o.Merge != MergeDay:
		return o, fmt.Errorf("unknown way to merge %q: use %s, %s or %s", o.Merge, MergeNone, MergeTime, MergeDay)
	case len(o.Windows) > MaxWindows:
		return o, fmt.Errorf("%d windows are given, and the limit is %d", len(o.Windows), MaxWindows)
	}
	return o, nil
}
