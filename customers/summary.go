package customers

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/habitcast/habitcast/table"
)

// Summary describes a fitted model.
type Summary struct {
	Model   ModelKind `json:"model"`
	Mapping Mapping   `json:"mapping"`
	Merge   Merge     `json:"merge"`
	Stimuli []string  `json:"stimuli"`
	// Resolution is the log's unit of time, and Windows are the lengths of memory.
	Resolution string   `json:"resolution"`
	Windows    []string `json:"windows"`
	Features   int      `json:"features"`
	Timezone   string   `json:"timezone"`
	// Until is the first day that the model has not seen.
	Until     string            `json:"until"`
	Data      Data              `json:"data"`
	Responses []ResponseSummary `json:"responses"`
	Notes     []string          `json:"notes"`
}

// Data describes the events that a model was fitted to.
type Data struct {
	Customers int            `json:"customers"`
	Events    map[string]int `json:"events"`
	First     string         `json:"first"`
	Last      string         `json:"last"`
}

// ResponseSummary describes the model of one response.
type ResponseSummary struct {
	Event string `json:"event"`
	// Rate and Amount report on the two regressions. Amount is nil for a response without amounts.
	Rate   Convergence  `json:"rate"`
	Amount *Convergence `json:"amount,omitempty"`
	// GridGap certifies the mixture over own rates and leaving; see package mixture.
	GridGap float64 `json:"grid_gap"`
	// Extras names what was kept of shared leaving, the calendar's terms, attributes and synergy.
	Extras       []string     `json:"extras"`
	Groups       int          `json:"groups"`
	Independence Independence `json:"independence"`
}

// Summary describes the model.
func (m *Model) Summary() Summary {
	columns := m.Space.columns()
	s := Summary{
		Model: m.Kind, Mapping: m.Space.Mapping, Merge: m.Space.Merge, Stimuli: append([]string{}, m.Space.Words.Stimuli...),
		Resolution: DurationText(duration(m.Space.Tick)), Features: len(columns), Timezone: m.Timezone,
		Until: dateText(m.Until), Data: m.Seen, Notes: append([]string{}, m.Notes...),
	}
	s.Data.Events = maps.Clone(s.Data.Events)
	for _, window := range m.Space.Windows {
		s.Windows = append(s.Windows, DurationText(duration(window)))
	}
	for response, model := range m.Responses {
		r := ResponseSummary{Event: m.Space.Words.Responses[response], Rate: model.Fit, GridGap: model.GridGap, Independence: model.Independence}
		if r.Extras = model.extras(columns); model.Amounts != nil {
			r.Amount = new(model.Amounts.Fit)
		}
		if model.Groups != nil {
			r.Groups = model.Groups.Count
		}
		s.Responses = append(s.Responses, r)
	}
	return s
}

func (m *responseModel) extras(columns []column) []string {
	extras := []string{}
	if m.Listens {
		extras = append(extras, "shared leaving")
	}
	for _, t := range m.Calendar.Terms {
		extras = append(extras, string(t))
	}
	for i, c := range columns {
		if m.Weights[i] != 0 && c.isAttribute() {
			extras = append(extras, "attributes")
		} else if m.Weights[i] != 0 && c.isProduct() {
			extras = append(extras, "synergy")
		}
	}
	return slices.Compact(extras)
}

// Table returns a row for each response.
func (s Summary) Table() *table.Table {
	return table.New(
		textColumn("event", s.Responses, func(r ResponseSummary) string { return r.Event }),
		numberColumn("rows", s.Responses, func(r ResponseSummary) float64 { return float64(s.Data.Events[r.Event]) }),
		numberColumn("weights", s.Responses, func(r ResponseSummary) float64 { return float64(r.Rate.Weights) }),
		numberColumn("penalty", s.Responses, func(r ResponseSummary) float64 { return r.Rate.Penalty }),
		numberColumn("violation", s.Responses, func(r ResponseSummary) float64 { return r.Rate.Violation }),
		textColumn("converged", s.Responses, func(r ResponseSummary) string { return strconv.FormatBool(r.Rate.Converged) }),
		numberColumn("groups", s.Responses, func(r ResponseSummary) float64 { return float64(r.Groups) }),
		textColumn("extras", s.Responses, func(r ResponseSummary) string { return strings.Join(r.Extras, " + ") }),
	)
}

// Options returns settings that fit a model like this one, without its side tables and given windows.
func (m *Model) Options() Options {
	return Options{Stimuli: slices.Clone(m.Space.Words.Stimuli), Model: m.Kind, Mapping: m.Space.Mapping, Merge: m.Space.Merge, Synergy: m.Space.Synergy}
}

// LongestWindow returns how long the model remembers an event.
func (m *Model) LongestWindow() time.Duration { return duration(slices.Max(m.Space.Windows)) }

// MemoryCurve is how one event of typical amount changes the rate of a response over time, for a
// customer with no other such event in memory (Takahashi 2014, figure 5.8).
type MemoryCurve struct {
	Event, Response string
	// Factors[i] multiplies the rate until Ends[i] after the event. After the last end it is forgotten.
	Ends    []time.Duration
	Factors []float64
}

// Memory returns the curve of each event type for each response.
func (m *Model) Memory() (curves []MemoryCurve) {
	columns := m.Space.columns()
	for response, model := range m.Responses {
		for kind, name := range m.Space.Words.types() {
			curve := MemoryCurve{Event: name, Response: m.Space.Words.Responses[response]}
			for window, length := range m.Space.Windows {
				score := 0.0
				for i, c := range columns {
					if int(c.kind) == kind && c.window >= window && !c.isProduct() {
						score += model.Weights[i] * m.Space.feature(1, m.Space.unit(c))
					}
				}
				curve.Ends, curve.Factors = append(curve.Ends, duration(length)), append(curve.Factors, math.Exp(score))
			}
			curves = append(curves, curve)
		}
	}
	return curves
}

// GroupTrend is the weekly totals of one group, beside what its members' own histories explain
// (Takahashi 2014, figure 5.5).
type GroupTrend struct {
	Response string
	// Members is empty for a single group of everybody.
	Members            []string
	From               time.Time // of the first week, in UTC
	Observed, Expected []float64
}

// Groups returns the groups that the model uses, for each response that has any.
func (m *Model) Groups() (trends []GroupTrend) {
	for response, model := range m.Responses {
		if model.Groups == nil {
			continue
		}
		first := len(trends)
		for _, g := range model.Groups.Groups {
			from := instant(m.Until-int64(len(g.Observed))*week, time.UTC)
			trends = append(trends, GroupTrend{m.Space.Words.Responses[response], nil, from, slices.Clone(g.Observed), slices.Clone(g.Expected)})
		}
		for i, user := range model.Groups.Users {
			trend := &trends[first+int(model.Groups.Members[i])]
			trend.Members = append(trend.Members, user)
		}
	}
	return trends
}
