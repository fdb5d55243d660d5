package report

import (
	"strings"
	"testing"
)

func TestDiagramsKeepLabelsAsText(t *testing.T) {
	names := []string{"</svg>", "/a/very/long/path/to/a/page"}
	page := Page{Sections: []Section{{Charts: []Graphic{
		HeatMap{Names: names, Shares: [][]float64{{0, 1}, {0.5, 0.5}}}, HeatMap{},
		Graph{Arrows: []Arrow{{From: names[0], To: names[1], Weight: 1, Tip: names[0]}, {From: names[0], To: names[0], Weight: 2}}}, Graph{},
	}}}}
	var html strings.Builder
	if err := page.Write(&html); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]int{"</svg>": 4, "<circle cx": 2, "<rect x=": 3, "/a/ver…a/page": 2, "NaN": 0, "ZgotmplZ": 0} {
		if got := strings.Count(html.String(), text); got != want {
			t.Errorf("%q occurs %d times, want %d", text, got, want)
		}
	}
}
