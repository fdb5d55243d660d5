package report

import (
	"math"
	"strconv"
	"time"
	"unicode/utf8"
)

// Axis describes one direction of a chart. The zero value fits the data and picks round ticks.
type Axis struct {
	Label string
	Unit  Unit
	Log   bool // values that are not positive are left out
	// Include lists values that the axis must reach whatever the data, such as {0} or {0, 1}.
	// Giving every panel of a grid the same extremes puts them on one scale.
	Include []float64
	Ticks   []Tick // replace the automatic ticks; those outside the axis are left out
}

// Unit says how the values of an axis are written.
type Unit int

// The units of an axis.
const (
	Numbers  Unit = iota
	Integers      // no ticks between whole numbers
	Percents      // 0.45 is written 45%
	Dates         // values come from [Date]
)

// Tick is a labelled place on an axis.
type Tick struct {
	At    float64
	Label string
}

// Date returns the place of a time on an axis of [Dates], by its own zone's clock.
func Date(t time.Time) float64 {
	_, offset := t.Zone()
	return float64(t.Unix() + int64(offset))
}

// scale maps the values of an axis to the range 0 to 1.
type scale struct {
	Axis
	low, high float64 // after the logarithm, if any
}

// drawable bounds values so that differences between them stay finite.
const drawable = 1e100

func (a Axis) transform(value float64) float64 {
	switch {
	case math.Abs(value) > drawable || (a.Log && value < 1/drawable):
		return math.NaN()
	case a.Log:
		return math.Log10(value)
	}
	return value
}

// fit returns a scale that shows the values, with a margin on each side that Include does not set.
func (a Axis) fit(margin float64, values []float64) scale {
	pinnedLow, pinnedHigh := a.extent(a.Include)
	low, high := a.extent(values)
	low, high = min(low, pinnedLow), max(high, pinnedHigh)
	switch {
	case low > high:
		return scale{a, 0, 1}
	case high-low <= 1e-12*math.Abs(high)+1/drawable:
		room := max(1, math.Abs(high)/10)
		if a.Unit == Dates {
			room = day
		}
		if low == pinnedLow {
			return scale{a, low, high + room}
		}
		return scale{a, low - room, high + room}
	}
	room := margin * (high - low)
	if low != pinnedLow {
		low -= room
	}
	if high != pinnedHigh {
		high += room
	}
	return scale{a, low, high}
}

func (a Axis) extent(values []float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, value := range values {
		if at := a.transform(value); finite(at) {
			low, high = min(low, at), max(high, at)
		}
	}
	return low, high
}

// place returns where a value lies, or NaN if it cannot be drawn.
func (s scale) place(value float64) float64 { return (s.transform(value) - s.low) / (s.high - s.low) }

// value is the inverse of place.
func (s scale) value(place float64) float64 {
	value := s.low + place*(s.high-s.low)
	if s.Log {
		return math.Pow(10, value)
	}
	return value
}

type tickView struct {
	At    string
	Label string
	Zero  bool
	Spare bool // hidden when the chart is too narrow for every label
}

// narrowAxis is the number of characters that fit along a chart on a phone.
const narrowAxis = 40

// tickViews places the visible ticks, by percent of the axis; position turns a place into that.
func (s scale) tickViews(position func(place float64) string) []tickView {
	var views []tickView
	for _, tick := range s.ticks() {
		if place := s.place(tick.At); place > -1e-9 && place < 1+1e-9 {
			views = append(views, tickView{At: position(place), Label: tick.Label, Zero: tick.At == 0})
		}
	}
	if len(views)*(longestLabel(views)+1) > narrowAxis {
		for i := 1; i < len(views); i += 2 {
			views[i].Spare = true
		}
	}
	return views
}

func longestLabel(ticks []tickView) (characters int) {
	for _, tick := range ticks {
		characters = max(characters, utf8.RuneCountInString(tick.Label))
	}
	return characters
}

func (s scale) ticks() []Tick {
	switch {
	case s.Ticks != nil:
		return s.Ticks
	case s.Unit == Dates && max(-s.value(0), s.value(1)) < farthestDate:
		return dateTicks(s.value(0), s.value(1))
	case s.Log && s.high-s.low >= 1:
		return s.logTicks()
	}
	return s.roundTicks()
}

// mostIntervals bounds the gaps between automatic ticks.
const mostIntervals = 6

// roundTicks steps by 1, 2 or 5 times a power of ten.
func (s scale) roundTicks() []Tick {
	low, high := s.value(0), s.value(1)
	step := roundUp((high - low) / mostIntervals)
	if s.Unit == Integers {
		step = max(step, 1)
	}
	var ticks []Tick
	for i := range mostIntervals + 2 {
		at := (math.Floor(low/step) + float64(i)) * step
		ticks = append(ticks, Tick{at, s.label(at, step, max(-low, high))})
	}
	return ticks
}

func roundUp(step float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(step)))
	for _, multiple := range []float64{1, 2, 5} {
		if multiple*power >= step {
			return multiple * power
		}
	}
	return 10 * power
}

func (s scale) logTicks() []Tick {
	multiples := []float64{1}
	if s.high-s.low < 2.5 {
		multiples = []float64{1, 2, 5}
	}
	var ticks []Tick
	stride := math.Ceil((s.high - s.low) / mostIntervals)
	for exponent := math.Floor(s.low); exponent <= s.high; exponent += stride {
		for _, multiple := range multiples {
			at := multiple * math.Pow(10, exponent)
			ticks = append(ticks, Tick{at, s.label(at, at, at)})
		}
	}
	return ticks
}

// label writes a tick with just the digits that tell it from one a step away.
func (s scale) label(at, step, largest float64) string {
	unit, suffix := compactUnit(largest)
	switch {
	case s.Unit == Percents:
		unit, suffix = 0.01, "%"
	case at == 0:
		return "0"
	case step < max(1000, unit/10):
		unit, suffix = 1, ""
	}
	if !finite(step) || step < 1e-6 || largest >= 1e15 {
		return strconv.FormatFloat(at/unit, 'g', 6, 64) + suffix
	}
	return trimmed(at/unit, max(0, int(math.Ceil(-math.Log10(step/unit)-1e-9)))) + suffix
}
