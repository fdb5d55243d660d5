package server

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/internal/report"
	"github.com/habitcast/habitcast/internal/report/roadspage"
	"github.com/habitcast/habitcast/sequences"
)

// panel is a model's part of the front page.
type panel struct {
	Text    string
	Figures []report.Figure
	Forms   []form
}

// form tries one operation, and comes filled in with a request that works.
type form struct {
	Command, Button string
	Map             *roadspage.StreetMap
	Fields          []field
}

// field is one of a request. An empty one is not sent.
type field struct {
	Name, Hint, Value string
	Kind              fieldKind
}

// fieldKind tells page.js how to turn a field into JSON.
type fieldKind string

const (
	textField   fieldKind = "text"
	numberField fieldKind = "number"
	cellField   fieldKind = "cell" // a number in the object row
	linesField  fieldKind = "lines"
	csvField    fieldKind = "csv"
	jsonField   fieldKind = "json"
)

// Tall reports whether the field takes several lines.
func (f field) Tall() bool { return f.Kind == linesField || f.Kind == csvField || f.Kind == jsonField }

// counted takes the first plural of the label back for a count of one.
func counted(count int, label string) report.Figure {
	if count == 1 {
		label = strings.TrimSpace(strings.Replace(label+" ", "s ", " ", 1))
	}
	return report.Figure{Value: report.Count(count), Label: label}
}

// exampleEvents makes up one customer's history, up to a day.
func exampleEvents(about customers.Summary, until string) field {
	end, _ := time.Parse(time.DateOnly, until)
	response := about.Responses[max(0, slices.IndexFunc(about.Responses, func(r customers.ResponseSummary) bool { return r.Amount != nil }))]
	rows := [][]string{{"user", "time", "event", "amount"}}
	for i, daysAgo := range []int{150, 80, 35, 9} {
		amount := ""
		if response.Amount != nil {
			amount = strconv.Itoa(30 + 15*i)
		}
		rows = append(rows, []string{"ann", end.AddDate(0, 0, -daysAgo).Format(time.DateOnly), response.Event, amount})
	}
	if len(about.Stimuli) > 0 {
		rows = append(rows, []string{"ann", end.AddDate(0, 0, -3).Format(time.DateOnly), about.Stimuli[0], ""})
	}
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll(rows) // A Builder cannot fail.
	return field{"events", "as CSV, or pasted from a spreadsheet", strings.TrimSpace(text.String()), csvField}
}

func (m *customerModel) panel() panel {
	a, events := m.about, 0
	for _, count := range a.Data.Events {
		events += count
	}
	text := "Forecasts " + report.List(each(a.Responses, func(r customers.ResponseSummary) string { return r.Event })) + " from a customer's history"
	if len(a.Stimuli) > 0 {
		text += ", with the effects of " + report.List(a.Stimuli)
	}
	return panel{
		text + ".",
		[]report.Figure{counted(a.Data.Customers, "customers"), {Value: report.Count(events), Label: "events", Detail: "up to " + a.Data.Last}, counted(a.Features, "features")},
		[]form{{Command: forecastOperation.command, Button: "Forecast", Fields: []field{
			exampleEvents(a, a.Until), {"from", "the first day", a.Until, textField}, {"horizon", "such as 90d or 26w", "13w", textField},
		}}},
	}
}

func (p *contactPlan) panel() panel {
	s := p.Summary()
	var channels []string
	for _, channel := range s.Channels {
		channels = append(channels, channel.Name)
	}
	return panel{
		"A plan that says whom to contact in each period, by " + report.List(channels) + ".",
		[]report.Figure{
			counted(s.Customers, "customers"), {Value: report.Count(s.Periods), Label: "periods of " + s.Period, Detail: "from " + string(s.Start)},
			{Value: report.Number(s.Spend), Label: "to spend"},
		},
		[]form{{Command: assignOperation.command, Button: "Assign contacts", Fields: []field{
			exampleEvents(p.Model().Summary(), string(s.Start)), {"on", "the period's first day", string(s.Start), textField},
		}}},
	}
}

func (m *sequenceModel) panel() panel {
	const named = 12
	s, history := m.Summary(), m.symbols[:min(1, len(m.symbols))]
	if drawn, err := m.Simulate(context.Background(), sequences.SimulateOptions{Users: 1, Length: 4, Seed: 1}); err == nil {
		history = drawn.Events(0)
	}
	kinds := slices.Clone(m.symbols[:min(named, len(m.symbols))])
	if len(m.symbols) > named {
		kinds = append(kinds, report.Count(len(m.symbols)-named)+" more")
	}
	return panel{
		"Predicts what a user does next, among " + report.List(kinds) + ".",
		[]report.Figure{counted(s.Users, "users"), counted(s.Events, "events"), counted(s.Symbols, "kinds of event"), counted(s.Components, "ways of behaving")},
		[]form{{Command: predictOperation.command, Button: "Predict", Fields: []field{
			{"history", "an event on each line, the oldest first", strings.Join(history, "\n"), linesField},
			{"top", "how many events", "", numberField}, {"goal", "or an event to reach", "", textField}, {"within", "steps to the goal", "", numberField},
		}}},
	}
}

func (m *pointModel) panel() panel {
	const mostFields = 24
	s, centre := m.density.Summary(), m.density.Centre()
	p := panel{Text: "Gives a row its log density, which is low if the row is unusual.", Figures: []report.Figure{counted(s.Rows, "rows"), counted(len(centre.Names), "columns")}}
	if m.clusters != nil {
		p.Text, p.Figures = "Puts a row in its likeliest cluster, and says how usual it is.", append(p.Figures, counted(len(m.clusters.Summary().Sizes), "clusters"))
	} else if p.Figures = append(p.Figures, counted(len(s.Estimates), "estimates blended")); len(s.Given) > 0 {
		p.Text = fmt.Sprintf("Gives the distribution of %s, given %s.", report.List(s.Columns), report.List(s.Given))
	}
	var fields []field
	row := map[string]json.Number{}
	for i, name := range centre.Names {
		row[name] = json.Number(strconv.FormatFloat(centre.Values[i], 'g', 6, 64))
		fields = append(fields, field{Name: name, Value: row[name].String(), Kind: cellField})
	}
	if len(fields) > mostFields {
		text, _ := json.Marshal(row) // The numbers are finite.
		fields = []field{{"row", "as JSON", string(text), jsonField}}
	}
	p.Forms = []form{{Command: pointScoreOperation.command, Button: "Score", Fields: fields}}
	return p
}

func (m *roadModel) panel() panel {
	s, net := m.Summary(), m.Network()
	depart := field{"depart", "a date and time", m.BusiestTime().Format("2006-01-02T15:04"), textField}
	deadline := field{"arrive_by", "a deadline", "", textField}
	p := panel{
		"Gives the distribution of a trip's time. Times are on the clock of " + s.Zone + ", and answers in seconds.",
		[]report.Figure{{Value: report.Count(s.Links), Label: "links", Detail: report.Count(s.ObservedLinks) + " with samples"}, counted(s.Trips, "trips"), counted(s.Samples, "samples")},
		[]form{{Command: etaOperation.command, Button: "Estimate the time", Fields: []field{
			{"links", "one on each line, in driving order", net.ID(0), linesField}, depart, deadline,
		}}},
	}
	if net.HasCoordinates() {
		p.Forms = slices.Insert(p.Forms, 0, form{routeOperation.command, "Find routes", new(roadspage.Streets(m.Model)), []field{
			{"from", "LON,LAT", "", textField}, {"to", "LON,LAT", "", textField}, depart, deadline, {"risk", "such as mean or p95", "", textField},
		}})
	}
	return p
}
