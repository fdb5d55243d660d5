package cli

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/roads"
	"github.com/habitcast/habitcast/table"
)

type linkFlags struct {
	at                 string
	quantiles, seconds []float64
	draws              int
}

func roadsLinkCommand() *cobra.Command {
	var f linkFlags
	command := newCommand(&cobra.Command{
		Use:   "link MODEL LINK...",
		Short: "Give a link's quantiles, density and CDF at a time, or random draws",
		Long: `Give a link's quantiles, density and CDF at a time, or random draws.

The table has the columns link,seconds,cdf,density, with a row for each of --quantiles, --seconds and
--draws. With none of them it has the quantiles 0.05, 0.25, 0.5, 0.75 and 0.95.`,
		Example: "  habitcast roads link city.model L17 --at 08:30 --seconds 20,60 --report link.html",
	}, readsTables|writesTable|writesReport|usesSeed, func(j *job) error { return j.describeLinks(f) })
	flags := command.Flags()
	flags.StringVar(&f.at, "at", "", atHelp+" (default: the hour with most samples)")
	flags.Float64SliceVar(&f.quantiles, "quantiles", nil, "give the seconds that suffice with these `CHANCES`")
	flags.Float64SliceVar(&f.seconds, "seconds", nil, "give the CDF and density at these `SECONDS`")
	flags.IntVar(&f.draws, "draws", 0, "draw `N` random times")
	return command
}

func (j *job) describeLinks(f linkFlags) error {
	const mostDraws = 10_000_000
	switch err := (roads.EtaOptions{Quantiles: f.quantiles}).Check(); {
	case err != nil:
		return usageError{err}
	case f.draws < 0 || f.draws > mostDraws/len(j.args["LINK"]):
		return usagef("ask for 1 to %d draws in all", mostDraws)
	case slices.ContainsFunc(f.seconds, func(seconds float64) bool { return math.IsNaN(0 * seconds) }):
		return usagef("--seconds must be finite numbers")
	case f.quantiles == nil && f.seconds == nil && f.draws == 0:
		f.quantiles = []float64{0.05, 0.25, 0.5, 0.75, 0.95}
	}
	model, err := j.roadsModel()
	if err != nil {
		return err
	}
	view, err := roadsView{j.args["LINK"], f.at}.of(j, model)
	if err != nil {
		return err
	}
	var ids []string
	var seconds, cdfs, densities []float64
	random := rand.New(rand.NewPCG(j.seed, 0))
	for _, link := range view.Links {
		d, first := model.Link(link, view.At), len(seconds)
		for _, chance := range f.quantiles {
			seconds = append(seconds, d.Quantile(chance))
		}
		seconds = append(seconds, f.seconds...)
		for range f.draws {
			seconds = append(seconds, d.Draw(random))
		}
		for _, value := range seconds[first:] {
			ids, cdfs, densities = append(ids, model.Network().ID(link)), append(cdfs, d.CDF(value)), append(densities, d.Density(value))
		}
	}
	rows := table.New(table.Texts("link", ids), table.Numbers("seconds", seconds), table.Numbers("cdf", cdfs), table.Numbers("density", densities))
	return j.emit(result{table: rows, notes: busiestNote(f.at, view.At), report: j.modelReport(model, j.arg("MODEL"), view)})
}
