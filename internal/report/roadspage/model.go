// Package roadspage describes travel times, their evaluation and routes as report pages.
package roadspage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/habitcast/habitcast/internal/report"
	"github.com/habitcast/habitcast/roads"
	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

// View says what the page of a model looks at. The zero value is the busiest time and link.
type View struct {
	At    time.Time
	Links []network.Link
}

// Model returns the page of a fitted model.
func Model(ctx context.Context, m *roads.Model, source string, view View) (report.Page, error) {
	at, s := cmp.Or(view.At, m.BusiestTime()).In(m.Location()), m.Summary()
	busy := busiestLinks(m)
	if len(view.Links) == 0 {
		view.Links = busy[:1]
	}
	observed, err := m.Export(ctx, roads.ExportOptions{Links: everyNth(busy, 1+len(busy)/5000), Times: []time.Time{at}})
	if err != nil {
		return report.Page{}, err
	}
	speed, buffer := median(observed, "speed_kmh"), median(observed, "buffer_index")
	page := report.Page{
		Title:    "Travel times",
		Subtitle: fmt.Sprintf("%s · %s · %s to %s · %s", source, report.Counted(s.Trips, "trip"), s.First[:len(time.DateOnly)], s.Last[:len(time.DateOnly)], s.Zone),
		Lead: fmt.Sprintf("At %s, the typical link with samples runs at %s km/h. To be on time 19 days in 20 on that link alone, allow %s more than its mean time.",
			Clock(at), report.Fixed(speed, 0), report.Percent(buffer)),
		Figures: []report.Figure{
			{Value: report.Compact(float64(s.Samples)), Label: "times on a link", Detail: "from " + report.Counted(s.Trips, "trip")},
			{Value: report.Percent(float64(s.ObservedLinks) / float64(s.Links)), Label: "of links have samples", Detail: report.Count(s.ObservedLinks) + " of " + report.Count(s.Links)},
			{Value: report.Fixed(speed, 0) + " km/h", Label: "typical speed", Detail: Clock(at)},
		},
		FinePrint: append([]string{"Every link has a distribution at every time. Where samples are few, it leans on nearby hours, nearby links and similar links."}, s.Notes...),
	}
	unreliable, err := m.UnreliableStreets(ctx, at, 0)
	if err != nil {
		return page, err
	}
	unreliable = unreliable[:min(len(unreliable), mostStreets)]
	marked := marksOf(m.Network(), unreliable, view.Links)
	if m.Network().HasCoordinates() {
		section, err := networkSection(ctx, m, at, marked.pins)
		if err != nil {
			return page, err
		}
		page.Sections = append(page.Sections, section)
	}
	if len(unreliable) > 0 {
		page.Sections = append(page.Sections, unreliableSection(m, at, unreliable, marked.streets))
	}
	for i, link := range view.Links {
		page.Sections = append(page.Sections, linkSection(m, link, at, marked.links[i]))
	}
	special, err := specialSection(ctx, m, at, busy)
	page.Sections = append(page.Sections, special, samplesSection(s))
	return page, err
}

// busiestLinks returns the links with samples, from the one with most.
func busiestLinks(m *roads.Model) (links []network.Link) {
	for link := range network.Link(m.Network().Links()) {
		if m.SampleCount(link) > 0 {
			links = append(links, link)
		}
	}
	slices.SortStableFunc(links, func(a, b network.Link) int { return cmp.Compare(m.SampleCount(b), m.SampleCount(a)) })
	return links
}

func everyNth(links []network.Link, n int) (kept []network.Link) {
	for run := range slices.Chunk(links, n) {
		kept = append(kept, run[0])
	}
	return kept
}

func median(t *table.Table, column string) float64 {
	return slices.Sorted(slices.Values(t.Column(column).Numbers))[t.Len()/2]
}

func isWeekend(t time.Time) bool { return t.Weekday() == time.Saturday || t.Weekday() == time.Sunday }

// Clock names a time of the week, as in "08:30 on a weekday".
func Clock(t time.Time) string {
	if isWeekend(t) {
		return t.Format("15:04") + " at the weekend"
	}
	return t.Format("15:04") + " on a weekday"
}

var hourAxis = report.Axis{
	Label: "hour of the day", Include: []float64{0, 24},
	Ticks: []report.Tick{{At: 0, Label: "0"}, {At: 6, Label: "6"}, {At: 12, Label: "12"}, {At: 18, Label: "18"}, {At: 24, Label: "24"}},
}

func linkSection(m *roads.Model, link network.Link, at time.Time, mark string) report.Section {
	net, now := m.Network(), m.Link(link, at)
	day := report.Chart{
		Title: "Through the day", X: hourAxis, Y: report.Axis{Label: "seconds", Include: []float64{0}},
		Caption: "Lines are medians. The band holds 9 in 10 weekday drives.",
		Guides:  []report.Guide{{At: net.FreeFlowSeconds(link)}},
	}
	weekday, weekend := report.Series{Name: "weekday"}, report.Series{Name: "weekend", Dashed: true}
	for hour := 0.5; hour < 24; hour++ {
		d := m.Link(link, m.TimeAt(false, hour))
		weekday.X, weekday.Y = append(weekday.X, hour), append(weekday.Y, d.Quantile(0.5))
		weekday.Low, weekday.High = append(weekday.Low, d.Quantile(0.05)), append(weekday.High, d.Quantile(0.95))
		weekend.X, weekend.Y = weekday.X, append(weekend.Y, m.Link(link, m.TimeAt(true, hour)).Quantile(0.5))
	}
	day.Series, day.Caption = []report.Series{weekday, weekend}, day.Caption+" The level line is the time at "+report.Number(net.Speed(link))+" km/h."
	quickest := m.TimeAt(false, weekday.X[slices.Index(weekday.Y, slices.Min(weekday.Y))])
	shapes := densityChart("The whole distribution", m, link, at, quickest)
	heading := linkTitle(net, link)
	if mark != "" {
		heading += " (" + mark + " on the map)"
	}
	return report.Section{
		Heading: heading, Charts: []report.Graphic{day, shapes},
		Text: fmt.Sprintf("It is %s m long and has %s. At %s, half of all drives take under %s s, and 1 in 20 takes over %s s.",
			report.Number(net.Length(link)), report.Counted(m.SampleCount(link), "sample"), Clock(at), report.Number(now.Quantile(0.5)), report.Number(now.Quantile(0.95))),
	}
}

func linkTitle(net *network.Network, link network.Link) string {
	if name := net.Name(link); name != "" {
		return name + ", link " + net.ID(link)
	}
	return "Link " + net.ID(link)
}

// densityChart draws densities of log time, on which a slow mode is as plain as a fast one.
func densityChart(title string, m *roads.Model, link network.Link, times ...time.Time) report.Chart {
	chart := report.Chart{Title: title, X: report.Axis{Label: "seconds", Log: true}, Y: report.Axis{Label: "density of log time", Include: []float64{0}}}
	for _, at := range slices.CompactFunc(times, time.Time.Equal) {
		d, series := m.Link(link, at), report.Series{Name: Clock(at)}
		for seconds, last := d.Quantile(0.003), d.Quantile(0.995); seconds < last; seconds *= 1.015 {
			series.X, series.Y = append(series.X, seconds), append(series.Y, seconds*d.Density(seconds))
		}
		chart.Series = append(chart.Series, series)
	}
	return chart
}

func specialSection(ctx context.Context, m *roads.Model, at time.Time, busy []network.Link) (report.Section, error) {
	const shown, considered = 3, 1000
	least := m.SampleCount(busy[min(len(busy)/4, considered)])
	ranked, err := m.SpecialLinks(ctx, at, least)
	section := report.Section{
		Heading: "Links that a mean and a spread describe worst", SmallMultiples: true,
		Text:      "These have two modes or a heavy tail, as at a signal or a road that jams. Here a small change in caution can change the best route.",
		FinePrint: []string{"Ranked by Cauchy-Schwarz divergence from a single distribution (Takahashi 2014), among links with at least " + report.Counted(least, "sample") + "."},
	}
	for _, special := range ranked[:min(len(ranked), shown)] {
		section.Charts = append(section.Charts, densityChart(linkTitle(m.Network(), special.Link), m, special.Link, at))
	}
	return section, err
}

func samplesSection(s roads.Summary) report.Section {
	chart := report.Chart{X: hourAxis, Y: report.Axis{Label: "samples", Unit: report.Integers, Include: []float64{0}}}
	for i, counts := range [][24]int{s.WeekdaySamples, s.WeekendSamples} {
		series := report.Series{Kind: report.Steps, Name: []string{"weekdays", "weekends"}[i], X: []float64{0}}
		for hour, count := range counts {
			series.X, series.Y = append(series.X, float64(hour+1)), append(series.Y, float64(count))
		}
		chart.Series = append(chart.Series, series)
	}
	return report.Section{Heading: "When the samples were taken", Text: "Hours with few samples lean on the rest of the day.", Charts: []report.Graphic{chart}, Collapsed: true}
}
