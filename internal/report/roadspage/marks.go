package roadspage

import (
	"math"
	"strconv"

	"github.com/habitcast/habitcast/internal/report"
	"github.com/habitcast/habitcast/roads"
	"github.com/habitcast/habitcast/roads/network"
)

// marks are the letters of streets and the numbers of links on the map. Places so close that one pin
// would hide another share the first one's mark. Without coordinates the marks are empty.
type marks struct {
	streets, links []string
	pins           []report.Pin
}

func marksOf(net *network.Network, streets []roads.Street, links []network.Link) marks {
	m := marks{streets: make([]string, len(streets)), links: make([]string, len(links))}
	if !net.HasCoordinates() {
		return m
	}
	const pinsAcross = 40 // that fit along the map's diagonal
	low, high := net.Bounds()
	g, near := groundOf(net), low.Distance(high)/pinsAcross
	for i, s := range streets {
		m.streets[i] = m.pin(g.place(s.Middle), near, string(rune('A'+len(m.pins))))
	}
	lettered := len(m.pins)
	for i, link := range links {
		m.links[i] = m.pin(g.place(net.PointAt(link, net.Length(link)/2)), near, strconv.Itoa(len(m.pins)-lettered+1))
	}
	return m
}

// pin returns the text of a pin near a place, and adds one with the new text if there is none.
func (m *marks) pin(at report.Place, near float64, text string) string {
	for _, pin := range m.pins {
		if math.Hypot(pin.East-at.East, pin.North-at.North) < near {
			return pin.Text
		}
	}
	m.pins = append(m.pins, report.Pin{Place: at, Text: text})
	return text
}
