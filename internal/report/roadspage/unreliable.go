package roadspage

import (
	"cmp"
	"fmt"
	"time"

	"github.com/habitcast/habitcast/internal/report"
	"github.com/habitcast/habitcast/roads"
)

// mostStreets is how many of the least reliable a page shows.
const mostStreets = 8

func unreliableSection(m *roads.Model, at time.Time, streets []roads.Street, letters []string) report.Section {
	net := m.Network()
	rows := report.Table{Columns: append([]report.Column{{Name: "Street"}}, numeric("Usual", "Bad day", "Buffer")...)}
	for i, s := range streets {
		name := cmp.Or(s.Name, "Link "+net.ID(net.RoadLinks(s.Road)[0]))
		if net.HasCoordinates() {
			name = fmt.Sprintf("%s · %s, going %s", letters[i], name, s.Heading)
		}
		name += ", " + report.Fixed(net.RoadLength(s.Road), 0) + " m"
		rows.Rows = append(rows.Rows, report.Row{Cells: []string{name, duration(s.P50), duration(s.P95), report.Percent(s.BufferIndex())}})
	}
	return report.Section{
		Heading: "The least reliable streets", Tables: []report.Table{rows},
		Text: fmt.Sprintf("At %s, the first of these usually takes %s, but over %s on one day in twenty.", Clock(at), duration(streets[0].P50), duration(streets[0].P95)),
		FinePrint: []string{"A street runs from one junction to the next. Those of 50 m or more are ranked by buffer index, " +
			"leaving out the quietest, which together have a tenth of the samples."},
	}
}
