package roadspage

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/habitcast/habitcast/internal/report"
	"github.com/habitcast/habitcast/roads"
)

// Routes returns the page of the first few replies that have an answer. There must be one.
func Routes(m *roads.Model, source string, replies []roads.Reply) report.Page {
	const most = 5
	page := report.Page{Title: "Routes", Subtitle: source + " · times in " + m.Summary().Zone}
	answered := slices.DeleteFunc(slices.Clone(replies), func(r roads.Reply) bool { return r.Err != nil })
	for _, reply := range answered[:min(len(answered), most)] {
		heading := "The way, and when it ends"
		if len(replies) > 1 {
			heading = "Query " + reply.Name
		}
		page.Sections = append(page.Sections, RouteSection(m, heading, reply.Answer))
	}
	if len(replies) > 1 {
		page.Lead = fmt.Sprintf("%s of %s queries have a route. The first %d are shown.", report.Count(len(answered)), report.Count(len(replies)), len(page.Sections))
	} else {
		page.Lead, page.Sections[0].Text = page.Sections[0].Text, ""
	}
	return page
}

// RouteSection shows an answer's routes on the map, with their arrival curves.
func RouteSection(m *roads.Model, heading string, answer *roads.Answer) report.Section {
	g, q := groundOf(m.Network()), answer.Query
	drawn := report.Map{Title: "On the map", Lines: g.lines(streetsOf(m)), Pins: []report.Pin{{Place: g.place(q.From), Text: "A"}, {Place: g.place(q.To), Text: "B"}}}
	for i, stop := range q.Via {
		drawn.Pins = append(drawn.Pins, report.Pin{Place: g.place(stop.Point), Text: strconv.Itoa(i + 1)})
	}
	curves := report.Chart{
		Title: "The chance of having arrived", Tall: true, Guides: []report.Guide{{At: q.Chance, Label: report.Percent(q.Chance)}},
		X: report.Axis{Label: "minutes after leaving"}, Y: report.Axis{Unit: report.Percents, Include: []float64{0, 1}},
	}
	rows := report.Table{Columns: append([]report.Column{{Name: "Route"}}, numeric("Leave", "km", "Median, min", report.Percent(q.Chance)+" by, min")...)}
	if !q.ArriveBy.IsZero() {
		rows.Columns = append(rows.Columns, numeric("On time")...)
		if !q.Depart.IsZero() {
			curves.Guides = append(curves.Guides, report.Guide{Direction: report.Vertical, At: q.ArriveBy.Sub(q.Depart).Minutes(), Label: "deadline"})
		}
	}
	longest := 0.0 // The curves end soon after the last of them reaches the chance.
	for _, route := range answer.Routes {
		longest = max(longest, 1.2*route.Arrival.Quantile(max(q.Chance, 0.9)))
	}
	for i, name := range RouteNames(answer) {
		route, color := answer.Routes[i], report.Nth(i)
		drawn.Tracks = append(drawn.Tracks, report.Track{Name: name, Line: g.line(m.Line(route)), Color: color})
		curve := report.Series{Name: name, Color: color}
		for percent := 1.0; percent < 100 && route.Arrival.Quantile(percent/100) <= longest; percent++ {
			curve.X, curve.Y = append(curve.X, route.Arrival.Quantile(percent/100)/60), append(curve.Y, percent/100)
		}
		cells := []string{
			name, route.Depart.Format("15:04"), report.Fixed(route.Metres/1000, 1),
			minutes(route.Arrival.Quantile(0.5)), minutes(route.Arrival.Quantile(q.Chance)),
		}
		if !q.ArriveBy.IsZero() {
			cells = append(cells, report.Percent(route.Arrival.CDF(q.ArriveBy.Sub(route.Depart).Seconds())))
		}
		curves.Series, rows.Rows = append(curves.Series, curve), append(rows.Rows, report.Row{Cells: cells, Color: color, Strong: i == 0})
	}
	search := "It is the best that several searches found."
	if answer.Exact {
		search = "No route is better by that measure."
	}
	return report.Section{
		Heading: heading, Charts: []report.Graphic{drawn, curves}, Tables: []report.Table{rows},
		Text:      "The chosen route " + Verdict(answer) + ".",
		FinePrint: []string{fmt.Sprintf("The first route was chosen by the measure %q. %s", q.Risk, search)},
	}
}

// Verdict says when the best route leaves and arrives, as the rest of a sentence about it.
func Verdict(answer *roads.Answer) string {
	best, chance := answer.Routes[0], answer.Query.Chance
	usual, safe := best.Arrival.Quantile(0.5), best.Arrival.Quantile(chance)
	after := func(seconds float64) time.Time { return best.Depart.Add(time.Duration(seconds) * time.Second) }
	return fmt.Sprintf("leaves at %s, usually arrives at %s (%s), and with a chance of %s by %s (%s)",
		Clock(best.Depart), after(usual).Round(time.Minute).Format("15:04"), duration(usual),
		report.Percent(chance), after(safe+59).Format("15:04"), duration(safe))
}

// RouteNames numbers the routes, but calls the fastest and the safest so if they differ.
func RouteNames(answer *roads.Answer) []string {
	names, fastest, safest := make([]string, len(answer.Routes)), 0, 0
	for i, route := range answer.Routes {
		names[i] = "Route " + strconv.Itoa(i+1)
		if route.Arrival.Quantile(0.5) < answer.Routes[fastest].Arrival.Quantile(0.5) {
			fastest = i
		}
		if chance := answer.Query.Chance; route.Arrival.Quantile(chance) < answer.Routes[safest].Arrival.Quantile(chance) {
			safest = i
		}
	}
	if fastest != safest {
		names[fastest], names[safest] = "Fastest", "Safest"
	}
	return names
}
