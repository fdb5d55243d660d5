package roadspage

import (
	"context"
	"strings"
	"testing"

	"github.com/habitcast/habitcast/internal/report"
	"github.com/habitcast/habitcast/internal/simulated/city"
	"github.com/habitcast/habitcast/roads"
	"github.com/habitcast/habitcast/roads/network"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestPagesShowTheirFindings(t *testing.T) {
	ctx, net := context.Background(), must(city.Streets(5, 1))
	drives := must(city.Drives(ctx, net, city.Options{Trips: 300, Metres: 900}))
	training, test := must(roads.NewSamples(ctx, net, city.Samples(net, drives))).Split()
	e := must(roads.Evaluate(ctx, training, test, roads.NearestNeighbours))
	answer := must(e.Model.Route(ctx, roads.Query{From: net.Position(0), To: net.Position(35), ArriveBy: e.Model.TimeAt(false, 9), Alternatives: true}))
	for _, c := range []struct {
		page report.Page
		want []string
	}{
		{must(Model(ctx, e.Model, "city", View{})), []string{"Unreliability", " on the map)", "240 trips"}},
		{Evaluation(e, "city"), []string{"Nearest neighbours", report.Fixed(e.Methods[0].Type2, 3), "if links were independent"}},
		{Routes(e.Model, "city", []roads.Reply{{Answer: answer}}), []string{answer.Routes[0].Depart.Format("15:04"), "several searches"}},
	} {
		var html strings.Builder
		must(0, c.page.Write(&html))
		for _, want := range c.want {
			if !strings.Contains(html.String(), want) {
				t.Errorf("%q lacks %q", c.page.Title, want)
			}
		}
		for _, flaw := range []string{"NaN", "ZgotmplZ", "Nothing to show"} {
			if strings.Contains(html.String(), flaw) {
				t.Errorf("%q has %q", c.page.Title, flaw)
			}
		}
	}
}

func TestNoPinHidesAnother(t *testing.T) {
	net := must(city.Streets(5, 1))
	middle := net.PointAt(0, net.Length(0)/2)
	m := marksOf(net, []roads.Street{{Middle: middle}, {Middle: middle.Moved(5, 5)}}, []network.Link{0, network.Link(net.Links() - 1)})
	if got := strings.Join(append(m.streets, m.links...), ""); got != "AAA1" || len(m.pins) != 2 {
		t.Errorf("the marks are %s, on %d pins", got, len(m.pins))
	}
}
