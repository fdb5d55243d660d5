package roadspage

import (
	"html/template"

	"github.com/habitcast/habitcast/internal/report"
	"github.com/habitcast/habitcast/roads"
	"github.com/habitcast/habitcast/roads/network"
)

// StreetMap is a map on which a script can tell where the reader points.
type StreetMap struct {
	Markup template.HTML
	// NorthWest and SouthEast are the corners of the drawing, in metres from Origin.
	Origin               network.Point
	NorthWest, SouthEast report.Place
}

// Streets draws the busiest streets of a network that has coordinates.
func Streets(m *roads.Model) StreetMap {
	g, streets := groundOf(m.Network()), streetsOf(m)
	drawn := StreetMap{Origin: g.origin}
	drawn.Markup, drawn.NorthWest, drawn.SouthEast = report.Map{Lines: g.lines(streets[:min(len(streets), report.MostMapLines)])}.Markup()
	return drawn
}
