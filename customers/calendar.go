package customers

import (
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// calendar is the factor that each day puts on everybody's rate. The zero value is flat.
type calendar struct {
	Terms     []term
	Weights   []float64
	Intercept float64
	// Seen is the period that was fitted, beyond which a trend fades.
	Seen     period
	Holidays holidays
	known    knownFactors `wire:"-"`
}

// term is a group of calendar features.
type term string

const (
	weekdayTerm     term = "weekday"
	holidayTerm     term = "holidays"
	trendTerm       term = "trend"
	seasonTerm      term = "season"
	sharpSeasonTerm term = "sharp season"
)

func (c *calendar) hasSeason() bool {
	return slices.Contains(c.Terms, seasonTerm) || slices.Contains(c.Terms, sharpSeasonTerm)
}

// holidays lists special days, each with the number of its name.
type holidays struct {
	Days  []int64 // starts of days, rising
	Kinds []int
	Names int
}

// appendFeatures appends the term's features for the day that starts at a time.
func (c *calendar) appendFeatures(features []float64, t term, date int64) []float64 {
	switch t {
	case weekdayTerm:
		for weekday := range int64(7) {
			features = append(features, indicator(date-floorTo(date, week) == weekday*day))
		}
	case holidayTerm:
		at, found := slices.BinarySearch(c.Holidays.Days, date)
		features = append(features, indicator(found))
		for name := range c.Holidays.Names {
			features = append(features, indicator(found && c.Holidays.Kinds[at] == name))
		}
	case trendTerm:
		// Beyond the data, a trend goes on for a quarter of the data's span in all.
		const reach = 0.25
		place := max(-1, float64(date-c.Seen.To)/float64(max(c.Seen.To-c.Seen.From, day)))
		if place > 0 {
			place = -reach * math.Expm1(-place/reach)
		}
		features = append(features, place)
	case seasonTerm:
		features = appendHarmonics(features, date, 1, 2)
	case sharpSeasonTerm:
		features = appendHarmonics(features, date, 3, 8)
	}
	return features
}

func appendHarmonics(features []float64, date int64, lowest, highest int) []float64 {
	const solarYear = 365.2425 * day
	for harmonic := lowest; harmonic <= highest; harmonic++ {
		sin, cos := math.Sincos(2 * math.Pi * float64(harmonic) * float64(date) / solarYear)
		features = append(features, sin, cos)
	}
	return features
}

// features returns a row for each day of a period.
func (c *calendar) features(during period) vec.Matrix {
	var values []float64
	days := during.days()
	for d := range int64(days) {
		for _, t := range c.Terms {
			values = c.appendFeatures(values, t, during.origin()+d*day)
		}
		if d == 0 {
			values = slices.Grow(values, (days-1)*len(values))
		}
	}
	return vec.View(days, len(values)/max(days, 1), values)
}

// factors returns the factor of each day of a period.
func (c *calendar) factors(during period) []float64 {
	if factors := c.known.during(during); factors != nil {
		return factors
	}
	factors, features := make([]float64, during.days()), c.features(during)
	for d := range factors {
		factors[d] = math.Exp(c.Intercept + vec.Dot(features.Row(d), c.Weights))
	}
	return factors
}

func (c *calendar) warp(during period) *warp { return newWarp(c.factors(during)) }
