package report

import (
	"flag"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/habitcast/habitcast/internal/property"
)

var galleryPath = flag.String("gallery", "", "write a page with every kind of chart to this file, to look at")

func render(t rapid.TB, page Page) string {
	var html strings.Builder
	if err := page.Write(&html); err != nil {
		t.Fatal(err)
	}
	return html.String()
}

func pageOf(charts ...Graphic) Page { return Page{Sections: []Section{{Charts: charts}}} }

func TestGalleryIsSelfContained(t *testing.T) {
	html := render(t, gallery("orders"))
	if found := regexp.MustCompile(`<script|src=|href=|url\(|@import|ZgotmplZ`).FindString(html); found != "" {
		t.Errorf("the page contains %q", found)
	}
	if len(html) > 64<<10 {
		t.Errorf("the page has %d bytes", len(html))
	}
	if *galleryPath != "" {
		if err := os.WriteFile(*galleryPath, []byte(html), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	const plain, markup = "orders", `"></script><b>=1+1`
	want, html := strings.Count(render(t, gallery(plain)), plain), render(t, gallery(markup))
	got := strings.Count(html, "&#34;&gt;&lt;/script&gt;&lt;b&gt;=1&#43;1")
	if got != want || got == 0 || strings.Contains(html, "<b>") {
		t.Errorf("the text is escaped in %d of %d places", got, want)
	}
}

func TestValuesLandWhereTheAxesSay(t *testing.T) {
	y := Axis{Include: []float64{0, 10}}
	for want, chart := range map[string]Chart{
		"M0 4000 2000 2000 4000 0":          {X: Axis{Log: true}, Series: []Series{{X: []float64{1, 10, 100}, Y: []float64{0, 5, 10}}}},
		"M0 0 1000 0 1000 2000 4000 2000":   {Series: []Series{{Kind: Steps, X: []float64{0, 1, 4}, Y: []float64{10, 5}}}},
		"M0 0 1000 0M3000 2000 4000 2000":   {Series: []Series{{X: []float64{0, 1, 2, 3, 4}, Y: []float64{10, 10, math.NaN(), 5, 5}}}},
		"M4000 2000 0 4000 0 2000 4000 0z":  {Series: []Series{{X: []float64{0, 1}, Low: []float64{0, 5}, High: []float64{5, 10}}}},
		"M3680 4000 320 4000 320 0 3680 0z": {Series: []Series{{Kind: Bars, X: []float64{7}, Y: []float64{10}}}},
		"M2000 3200h1":                      {Series: []Series{{Kind: Dots, X: []float64{7}, Y: []float64{2}}}},
	} {
		chart.Y = y
		if got := chart.draw(new(palette)).Plot.Shapes[0].Path; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTickLabels(t *testing.T) {
	date := func(month time.Month, day int) float64 {
		return Date(time.Date(2024, month, day, 0, 0, 0, 0, time.UTC))
	}
	for want, axis := range map[string]Axis{
		"0|5k|10k|15k|20k":                    {Include: []float64{0, 22000}},
		"2,020|2,021|2,022":                   {Unit: Integers, Include: []float64{2020, 2022}},
		"−0.2|−0.1|0|0.1|0.2":                 {Include: []float64{-0.25, 0.25}},
		"0%|20%|40%|60%|80%|100%":             {Unit: Percents, Include: []float64{0, 1}},
		"0.1|1|10|100|1k":                     {Log: true, Include: []float64{0.1, 1000}},
		"1 Jan|8 Jan|15 Jan|22 Jan":           {Unit: Dates, Include: []float64{date(1, 1), date(1, 25)}},
		"Apr 2024|Jul 2024|Oct 2024|Jan 2025": {Unit: Dates, Include: []float64{date(2, 1), date(15, 1)}},
	} {
		var labels []string
		for _, tick := range axis.fit(0, nil).tickViews(fromLeft) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNumbersInProse(t *testing.T) {
	got := []string{
		Count(1234567), Counted(1, "row"), Counted(2, "row"), Fixed(-0.001, 2), Fixed(-1234.5, 2), Number(0.012345), Number(100), Number(12345.6),
		Compact(12345), Compact(999600), Compact(-987), Percent(0.4512), Percent(0.997), Percent(1e-5), Percent(math.NaN()), List([]string{"a", "b", "c"}),
	}
	want := []string{
		"1,234,567", "1 row", "2 rows", "0.00", "−1,234.50", "0.0123", "100", "12,346",
		"12.3k", "1M", "−987", "45%", "99.7%", "<0.1%", "–", "a, b and c",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

var notFinite = regexp.MustCompile(`(NaN|Inf).{0,40}`)

func TestAnyNumbersDrawCleanly(t *testing.T) {
	value := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1, math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, 5e-324}))
	values := rapid.SliceOfN(value, 0, 4)
	axis := rapid.Custom(func(t *rapid.T) Axis {
		return Axis{Label: "axis", Unit: Unit(rapid.IntRange(0, 3).Draw(t, "unit")), Log: rapid.Bool().Draw(t, "log")}
	})
	property.Check(t, func(t *rapid.T) {
		chart := Chart{
			X: axis.Draw(t, "x axis"), Y: axis.Draw(t, "y axis"),
			Series: []Series{{
				Kind: rapid.SampledFrom([]Kind{Line, Steps, Dots, Scatter, Bars}).Draw(t, "kind"),
				X:    values.Draw(t, "x"), Y: values.Draw(t, "y"), Low: values.Draw(t, "low"), High: values.Draw(t, "high"),
			}},
			Guides: []Guide{{Direction(rapid.IntRange(0, 2).Draw(t, "direction")), value.Draw(t, "at"), "guide"}},
		}
		list := BarList{Axis: chart.X, Items: []Item{{Value: value.Draw(t, "value"), Low: value.Draw(t, "from"), High: value.Draw(t, "to")}}}
		if found := notFinite.FindString(render(t, pageOf(chart, list))); found != "" {
			t.Fatal(found)
		}
	})
}
