package cli

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/habitcast/habitcast/internal/report/roadspage"
	"github.com/habitcast/habitcast/internal/simulated/city"
	"github.com/habitcast/habitcast/roads"
	"github.com/habitcast/habitcast/roads/match"
	"github.com/habitcast/habitcast/roads/network"
)

func roadsDemo(j *job, folder string) error {
	file := func(name string) string { return filepath.Join(folder, name) }
	net, samples, err := j.simulateCity(file("network.csv"), file("gps.csv.gz"), file("samples.csv.gz"))
	if err != nil {
		return err
	}
	training, test := samples.Split()
	e, err := roads.Evaluate(j.ctx, training, test, string(roads.LogNormalMixture), roads.SeparateHoursMethod, roads.NadarayaWatson, roads.NearestNeighbours)
	if err != nil {
		return err
	}
	model := e.Model
	from, to := net.Position(0), net.Position(network.Node(net.Spec().Nodes-1))
	answer, err := model.Route(j.ctx, roads.Query{From: from, To: to, ArriveBy: model.TimeAt(false, 9), Alternatives: true})
	if err != nil {
		return err
	}
	page, err := roadspage.Model(j.ctx, model, "A simulated city", roadspage.View{At: model.TimeAt(false, 8.5)})
	if err != nil {
		return err
	}
	page.FinePrint = []string{"The city and its traffic are simulated."}
	page.Sections = append(append(page.Sections, roadspage.EvaluationSections(e)...), roadspage.RouteSection(model, "Across town by nine: a fast route and a safe one", answer))
	if err := cmp.Or(j.writeFile(file("roads.model"), model.Save), j.writeFile(file("roads.html"), page.Write)); err != nil {
		return err
	}
	out := j.stdout()
	fmt.Fprintf(out, "Simulated the GPS of %d trips in a city of %d links, matched it to the streets, and held out %d trips.\n", samples.Trips(), net.Links(), e.TestTrips)
	fmt.Fprintf(out, "The 90%% interval of the arrival time held %.0f%% of them.\n\n", 100*e.Arrivals[0].Interval(0.9).Covered)
	fmt.Fprintf(out, "Open the report:  %s\nAsk again:        habitcast roads route %s --from=%v --to=%v --arrive-by %s\n\n",
		file("roads.html"), file("roads.model"), from, to, answer.Query.ArriveBy.Format("2006-01-02T15:04"))
	fmt.Fprintln(out, "To be across town by 09:00, 95 times in 100:")
	for i, name := range roadspage.RouteNames(answer) {
		route := answer.Routes[i]
		_, err = fmt.Fprintf(out, "  %-8s leave at %s; %4.1f km, usually %4.1f min\n", name, route.Depart.Format("15:04"), route.Metres/1000, route.Arrival.Quantile(0.5)/60)
	}
	return err
}

// simulateCity writes a network, GPS traces on it, and what matching finds in them.
func (j *job) simulateCity(networkPath, gpsPath, samplesPath string) (*network.Network, *roads.Samples, error) {
	const blocks, trips = 15, 2000
	net, err := city.Streets(blocks, j.seed)
	if err != nil {
		return nil, nil, err
	}
	gps, err := j.simulateGPS(net, trips)
	if err != nil {
		return nil, nil, err
	}
	matched, err := match.Match(j.ctx, net, gps, match.Options{})
	if err != nil {
		return nil, nil, err
	}
	rows := matched.Table()
	if err := cmp.Or(net.Table().WriteFile(j.ctx, networkPath), gps.Table().WriteFile(j.ctx, gpsPath), rows.WriteFile(j.ctx, samplesPath)); err != nil {
		return nil, nil, err
	}
	samples, err := roads.NewSamples(j.ctx, net, rows)
	return net, samples, err
}
