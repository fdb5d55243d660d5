package report

import "slices"

// Color is an entry of the palette. The zero value colours series by name, so that a name has one
// colour throughout its section.
type Color int

// The palette starts with the colours of Okabe and Ito, which stay distinct under colour blindness.
const (
	Automatic Color = iota
	Blue
	Orange
	Green
	Red
	Purple
	Sky
	Indigo
	Olive
	Wine
	Brown
	Grey // for baselines
	Ink  // for what really happened
)

// Nth returns the colour of the group with the given index from 0. Colours repeat after ten groups.
func Nth(index int) Color { return Blue + Color(index%int(Brown)) }

// palette hands out colours to names in order of first appearance.
type palette struct{ names []string }

func (p *palette) pick(chosen Color, name string) Color {
	if chosen != Automatic {
		return chosen
	}
	if name == "" {
		return Blue
	}
	if !slices.Contains(p.names, name) {
		p.names = append(p.names, name)
	}
	return Nth(slices.Index(p.names, name))
}

type legendEntry struct {
	Name  string
	Style string
	Color Color
}

// addToLegend appends the named entries that the legend lacks.
func addToLegend(legend []legendEntry, entries ...legendEntry) []legendEntry {
	for _, entry := range entries {
		if entry.Name != "" && !slices.Contains(legend, entry) {
			legend = append(legend, entry)
		}
	}
	return legend
}
