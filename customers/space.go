package customers

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// space defines the state of a customer: for each event type and window, the number of such events
// in the window, and their total amount.
//
// Time moves in ticks. Within a tick, stimuli come first and responses second. So a stimulus enters
// the state at its own tick and a response at the next one, and no response predicts itself or its twins.
type space struct {
	Words   vocabulary
	Scales  []amountScale // for each event type
	Windows []int64       // rising
	Tick    int64
	Mapping Mapping
	Merge   Merge
	// Opening is when the watching of responses starts: the tick after the log's first response.
	Opening int64
	// Episodes takes responses without amounts, such as page views, to come in episodes: within a week,
	// that there was one says nearly as much as how many there were.
	Episodes bool
	// Receipts marks the responses whose rows minutes apart are the lines of one order. It may be nil.
	Receipts []bool
	// Singles marks the responses that come at most once in a tick, as bills do in a log of dates. It may be nil.
	Singles []bool
	// BurstLimits are by response; see withoutBursts. Nil means none.
	BurstLimits []int
	// Statics names the features that never change for a customer.
	Statics []string
	// Synergy adds products of the features of different stimuli.
	Synergy bool
}

// amountScale makes a type's amounts free of their currency and of outliers.
type amountScale struct {
	// Typical is the geometric mean of the amounts that have the commoner sign, with that sign.
	// It is 0 for a type without amounts.
	Typical         float64
	Lowest, Highest float64
}

func (a amountScale) clip(amount float64) float64 { return min(max(amount, a.Lowest), a.Highest) }

// size returns an amount as a multiple of the typical one.
func (a amountScale) size(amount float64) float32 {
	if math.IsNaN(amount) || a.Typical == 0 {
		return 1
	}
	return onGrid(a.clip(amount) / a.Typical)
}

// onGrid rounds a size so that adding and removing sizes in any order is exact.
func onGrid(size float64) float32 {
	const grid, largest = 1 << 24, 1 << 20
	return float32(math.RoundToEven(min(max(size, -largest), largest)*grid) / grid)
}

// Two more event types stand for the unknown past. Their windows say that a window of that length
// reaches back beyond the customer's first event, or beyond the start of the log.
var boundaryNames = []string{"arrival", "log_start"}

func (s *space) arrivalKind() uint16 { return uint16(len(s.Scales)) }
func (s *space) openingKind() uint16 { return uint16(len(s.Scales) + 1) }
func (s *space) kinds() int          { return len(s.Scales) + len(boundaryNames) }

// unit returns the total that a column's mapping takes as 1, or 0 for a column that is not mapped.
func (s *space) unit(c column) float64 {
	switch {
	case c.role == staticRole || c.role == productRole:
		return 0
	case s.Mapping == Logarithmic:
		return float64(s.Windows[c.window]) / day
	case s.Episodes && s.isOwn(c) && s.Scales[c.kind].Typical == 0 && s.Windows[c.window] <= week:
		return episodeUnit
	}
	return 1
}

// episodeUnit makes the first event in a window count for nine tenths of what any number can.
const episodeUnit = 0.1

// feature applies the mapping to a total.
func (s *space) feature(total, unit float64) float64 {
	switch {
	case unit == 0:
		return total
	case total <= 0: // refunds may exceed sales
		return 0
	case s.Mapping == Logarithmic:
		return roundFeature(math.Log1p(total / unit))
	}
	return roundFeature(total / (unit + total))
}

// roundFeature rounds to a multiple of 2⁻¹⁹, so that differences of features are exact in 32 bits
// and sum back to exactly the feature. Adding the constant pushes the lower bits out.
func roundFeature(value float64) float64 {
	const shifter = 3 << (51 - 19)
	return float64(value+shifter) - shifter
}

// Windows about double. Those under a day are used only where the log is too short for enough others.
var (
	longWindows  = []int64{day, 2 * day, 4 * day, week, 2 * week, 4 * week, 8 * week, 16 * week, 32 * week, 64 * week, 128 * week}
	shortWindows = []int64{12 * hour, 6 * hour, 3 * hour, hour, 30 * minute, 15 * minute, 5 * minute, minute}
)

const leastWindows = 6

// chooseWindows returns windows up to half the span, so that the later half of a log has them whole.
func chooseWindows(span, tick int64) []int64 {
	var windows []int64
	for i, length := range slices.Concat(longWindows, shortWindows) {
		if 2*length <= span && length%tick == 0 && (i < len(longWindows) || len(windows) < leastWindows) {
			windows = append(windows, length)
		}
	}
	if windows == nil {
		return []int64{tick}
	}
	slices.Sort(windows)
	return windows
}

func givenWindows(lengths []time.Duration, tick int64) ([]int64, error) {
	windows := make([]int64, len(lengths))
	for i, length := range lengths {
		if length <= 0 || length > MaxHorizon || length%duration(tick) != 0 {
			return nil, fmt.Errorf("the window %s must be a multiple of the log's resolution, %s, and at most %s",
				DurationText(length), DurationText(duration(tick)), DurationText(MaxHorizon))
		}
		windows[i] = int64(length / time.Second)
	}
	return windows, nil
}

// event is a record as the state sees it.
type event struct {
	At   int64 // when it enters the state
	Size float32
	Kind uint16
	// Priced says that Size comes from an amount, and is not the stand-in for a missing one.
	Priced bool
}

// appendEvents appends a history's events in order of entry, with the two that mark the unknown past.
func (s *space) appendEvents(events []event, records []record) []event {
	first, opened := len(events), false
	for i, r := range s.withoutBursts(records) {
		e := event{r.Time, s.Scales[r.Kind].size(r.Amount), r.Kind, !math.IsNaN(r.Amount)}
		if s.Words.isResponse(r.Kind) {
			e.At += s.Tick
		}
		if !opened && e.At > s.Opening {
			events, opened = append(events, event{At: s.Opening, Kind: s.openingKind()}), true
		}
		events = append(events, e)
		if i == 0 {
			events = append(events, event{At: e.At, Kind: s.arrivalKind()})
		}
	}
	if !opened && len(events) > first {
		events = append(events, event{At: s.Opening, Kind: s.openingKind()})
	}
	return events
}

// arrival returns when a customer comes under observation: as soon as their first event is known.
// If that event is a response, it is their arrival and is not itself predicted.
func (s *space) arrival(h history) int64 {
	first := h.Records[0]
	if s.Words.isResponse(first.Kind) {
		return max(first.Time+s.Tick, s.Opening)
	}
	return max(first.Time, s.Opening)
}
