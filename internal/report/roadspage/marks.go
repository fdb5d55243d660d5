package roadspage

import (
	"strconv"

	"github.com/habitcast/habitcast/internal/report"
	"github.com/habitcast/habitcast/roads"
	"github.com/habitcast/habitcast/roads/network"
)

// marks are the letters of streets and the numbers of links on the map. Whatever lies on a street that
// has a letter shares it, as one pin would hide another. Without coordinates the marks are empty.
type marks struct {
	streets, links []string
	pins           []report.Pin
}

func marksOf(net *network.Network, streets []roads.Street, links []network.Link) marks {
	m := marks{streets: make([]string, len(streets)), links: make([]string, len(links))}
	if !net.HasCoordinates() {
		return m
	}
	g, letters := groundOf(net), map[network.Road]string{}
	for i, s := range streets {
		if letters[s.Road] == "" {
			letter := string(rune('A' + len(m.pins)))
			letters[s.Road], letters[net.Reverse(s.Road)] = letter, letter
			m.pins = append(m.pins, report.Pin{Place: g.place(s.Middle), Text: letter})
		}
		m.streets[i] = letters[s.Road]
	}
	lettered := len(m.pins)
	for i, link := range links {
		road, _ := net.OnRoad(link)
		if m.links[i] = letters[road]; m.links[i] == "" {
			m.links[i] = strconv.Itoa(len(m.pins) - lettered + 1)
			m.pins = append(m.pins, report.Pin{Place: g.place(net.PointAt(link, net.Length(link)/2)), Text: m.links[i]})
		}
	}
	return m
}
