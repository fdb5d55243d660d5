package browser

import (
	"fmt"
	"math"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestReports(t *testing.T) {
	b := newTab(t)
	var drawn []string
	for _, line := range reportLines {
		name := commandOf(line)
		drawn = append(drawn, name)
		b.open((&url.URL{Scheme: "file", Path: filepath.Join(folder, name+".html")}).String())
		if faults := b.inspect(name); faults != "" || !run(b, chromedp.Evaluate[bool](`document.querySelector("section figure, section table") !== null`)) {
			t.Errorf("the report of %s is empty, or: %s", name, faults)
		}
	}
	for _, domain := range []string{"customers", "sequences", "points", "roads"} {
		for _, match := range regexp.MustCompile(`(?m)^(\w+)\t`).FindAllStringSubmatch(output(habitcast("__complete", domain, "")), -1) {
			if name := domain + " " + match[1]; strings.Contains(output(habitcast(domain, match[1], "--help")), "--report FILE") != slices.Contains(drawn, name) {
				t.Errorf("add %s to reportLines", name)
			}
		}
	}
}

// boxOf selects a form with its map and its reply.
func boxOf(model, command string) string {
	return fmt.Sprintf(`.try:has([data-model="%s"][data-path$="%s"]) `, model, command)
}

// reply waits for the text under a form.
func (b *tab) reply(box string) string {
	return run(b, chromedp.Poll[string](fmt.Sprintf(`document.querySelector(%q).textContent`, box+".reply"), chromedp.WithPollingMutation()))
}

func (b *tab) submit(box string) string {
	run(b, chromedp.Click(chromedp.CSS(box+"button")))
	return b.reply(box)
}

func (b *tab) fill(box, field, text string) {
	run(b, chromedp.SetValue(chromedp.CSS(box+`[name$="`+field+`"]`), text))
}

func (b *tab) expect(text, part string) {
	if b.t.Helper(); !strings.Contains(text, part) {
		b.t.Errorf("%q is not in %q", part, text)
	}
}

func TestTheFrontPage(t *testing.T) {
	b := newTab(t)
	b.open(serve(t, "", "shop.model", "quarter.plan", "clicks.model", "clusters.model", "density.model", "roads.model"))
	if faults := b.inspect("front"); faults != "" {
		t.Error(faults)
	}
	for box, part := range map[string]string{
		boxOf("shop.model", "forecast"): "lifetime_value", boxOf("quarter.plan", "assign"): "of the plan's", boxOf("clicks.model", "predict"): "<marquee>search",
		boxOf("clusters.model", "score"): "log_density", boxOf("density.model", "score"): "_p95", boxOf("roads.model", "eta"): "p95",
	} {
		b.expect(b.submit(box), part)
	}
	b.routeByClicks(boxOf("roads.model", "route"))
	if run(b, chromedp.Evaluate[bool](fmt.Sprintf(`document.querySelector(%q).hasChildNodes()`, boxOf("roads.model", "eta")+".reply"))) {
		t.Error("an old arrival time stands beside the links of the new route")
	}
	if faults := b.inspect("answers"); faults != "" {
		t.Error(faults)
	}
	box := boxOf("shop.model", "forecast")
	b.fill(box, "horizon", "soon")
	b.expect(b.submit(box), `horizon is "soon"`)
}

// routeByClicks clicks two opposite corners of the sample's grid of streets, where they are drawn.
func (b *tab) routeByClicks(box string) {
	run(b, chromedp.ScrollIntoView(chromedp.CSS(box+".ground")))
	streets := run(b, chromedp.Evaluate[struct{ Left, Top, Right, Bottom float64 }](fmt.Sprintf(`{
		const all = [...document.querySelectorAll(%q)].map(path => path.getBoundingClientRect()), of = (pick, side) => pick(...all.map(r => r[side]));
		({Left: of(Math.min, "left"), Top: of(Math.min, "top"), Right: of(Math.max, "right"), Bottom: of(Math.max, "bottom")})
	}`, box+".layer path")))
	run(b, chromedp.MouseClickXY(streets.Left, streets.Bottom))
	run(b, chromedp.MouseClickXY(streets.Right, streets.Top))
	b.expect(b.reply(box), "length_m")
	for field, want := range map[string][2]float64{"from": {13.4, 52.5}, "to": {13.406, 52.504}} {
		var lon, lat float64
		text := run(b, chromedp.Value(chromedp.CSS(box+`[name$=":`+field+`"]`)))
		if _, err := fmt.Sscanf(text, "%f,%f", &lon, &lat); err != nil || math.Hypot(lon-want[0], lat-want[1]) > 1e-4 {
			b.t.Errorf("the click for %s gave %s; want %v", field, text, want)
		}
	}
	if !run(b, chromedp.Evaluate[bool](fmt.Sprintf(`document.querySelector(%q).getBoundingClientRect().width > %f`, box+".track", 0.9*(streets.Right-streets.Left)))) {
		b.t.Error("no route is drawn across the map")
	}
}

func TestTheFrontPageAsksForTheToken(t *testing.T) {
	const token = "0123456789abcdef"
	b := newTab(t)
	b.open(serve(t, token, "clicks.model"))
	b.fill("", "token", "wrong")
	b.expect(b.submit(""), "not this server's token")
	// The browser reports each refusal.
	if faults := regexp.MustCompile(`.*status of 401.*\n?`).ReplaceAllString(b.inspect("locked"), ""); faults != "" {
		t.Error(faults)
	}
	b.fill("", "token", token)
	run(b, chromedp.Click(chromedp.CSS("button")))
	if reply := b.submit(boxOf("clicks.model", "predict")); !strings.Contains(reply, "probability") || strings.Contains(reply, token) {
		t.Errorf("got %s", reply)
	}
	if faults := b.inspect("unlocked"); faults != "" {
		t.Error(faults)
	}
}
