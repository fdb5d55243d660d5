package roads

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Method is a way to estimate the links' distributions.
type Method string

// The methods.
const (
	// Pooled shrinks each link's samples toward those of nearby hours, nearby links and similar links,
	// by as much as predicts left-out trips best.
	Pooled Method = "pooled"
	// Dissertation is the estimator of Takahashi (2014), chapter 4. It overfits links with few samples.
	Dissertation Method = "dissertation"
)

// Basis is the form of the dissertation's basis densities (section 4.2).
type Basis string

// The bases.
const (
	LogNormalMixture Basis = "lognormal-mixture"
	GammaMixture     Basis = "gamma-mixture"
	LogNormal        Basis = "lognormal"
	Gamma            Basis = "gamma"
)

func (b Basis) isGamma() bool { return b == Gamma || b == GammaMixture }
func (b Basis) isMixed() bool { return b == LogNormalMixture || b == GammaMixture }

// Hours is how the dissertation's estimator treats the time of day.
type Hours string

// The treatments of time.
const (
	// SmoothHours fits each hour of weekdays and of weekends, and interpolates them (section 4.5).
	SmoothHours Hours = "smooth"
	// SeparateHours uses only the fit of the hour in question.
	SeparateHours Hours = "separate"
	// NoHours makes one fit of all samples.
	NoHours Hours = "none"
)

// Objective says how samples are weighted in a mean log density (section 4.4.1).
type Objective int

// The objectives.
const (
	// Type1 counts all samples alike.
	Type1 Objective = 1
	// Type2 counts all links alike.
	Type2 Objective = 2
)

// weight returns that of one among so many samples of a link.
func (o Objective) weight(samples int) float64 {
	if o == Type2 {
		return 1 / float64(samples)
	}
	return 1
}

// Options are the settings of [Fit]. The zero value is the recommended setting.
type Options struct {
	// Method is Pooled by default.
	Method Method `json:"method"`
	// The other settings are for the method Dissertation. Their defaults are the first of their constants.
	Basis     Basis     `json:"basis,omitempty"`
	Hours     Hours     `json:"hours,omitempty"`
	Objective Objective `json:"type,omitempty"`
}

// Check reports a setting that is unknown, or that does not go with the method.
func (o Options) Check() error {
	if o.Method != Dissertation && (o != Options{Method: o.Method}) {
		return errors.New("the basis, hours and type are settings of the dissertation's estimator; choose it with --model dissertation")
	}
	return cmp.Or(
		checkChoice("model", o.Method, Pooled, Dissertation),
		checkChoice("basis", o.Basis, LogNormalMixture, GammaMixture, LogNormal, Gamma),
		checkChoice("treatment of hours", o.Hours, SmoothHours, SeparateHours, NoHours),
		checkChoice("type", o.Objective, Type1, Type2))
}

// checkChoice accepts the zero value too.
func checkChoice[T comparable](name string, value T, choices ...T) error {
	var unset T
	if value != unset && !slices.Contains(choices, value) {
		return fmt.Errorf("there is no %s \"%v\"; use one of %v", name, value, choices)
	}
	return nil
}

func (o Options) withDefaults() Options {
	if o.Method != Dissertation {
		return Options{Method: Pooled}
	}
	return Options{Dissertation, cmp.Or(o.Basis, LogNormalMixture), cmp.Or(o.Hours, SmoothHours), cmp.Or(o.Objective, Type1)}
}
