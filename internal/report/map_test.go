package report

import (
	"math"
	"strings"
	"testing"
)

func drawnMap(m Map) string { return string(m.draw(&palette{}).Diagram) }

func TestMapColoursLinesByRange(t *testing.T) {
	html := drawnMap(Map{
		Lines:  [][]Place{{{0, 0}, {1000, 0}}, {{0, 1000}, {0, 0}}, {{0, 0}, {1000, 1000}}},
		Layers: []Layer{{Name: "<b>", Values: []float64{0.5, 9, math.NaN()}, Missing: "none", Breaks: [4]float64{1, 2, 3, 4}, Label: Number}},
		Pins:   []Pin{{Place{0, 0}, "</script>"}},
	})
	// The window is 1,060 m on 2,400 units, with north up.
	for _, want := range []string{
		`color="` + mapRamp[0] + `" d="M68 2332l2264 0"`, `color="` + mapRamp[4] + `" d="M68 68l0 2264"`, `color="` + mapPale + `" d="M68 2332l2264-2264"`,
		"under 1<", "4 or more<", "200 m<", "&lt;/script&gt;",
	} {
		if !strings.Contains(html, want) {
			t.Errorf("the map lacks %s", want)
		}
	}
}

func TestMapOfAWholeCountryStaysSmall(t *testing.T) {
	var m Map
	for i := range 10 * MostMapLines {
		at := Place{float64(i % 500 * 100), float64(i / 500 * 100)}
		m.Lines = append(m.Lines, []Place{at, {at.East + 30, at.North + 5}, {at.East + 100, at.North}})
	}
	if size := len(drawnMap(m)); size > 600_000 {
		t.Errorf("the map has %d bytes", size)
	}
}
