package cli

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/internal/report/roadspage"
	"github.com/habitcast/habitcast/roads"
)

func roadsEtaCommand() *cobra.Command {
	var options roads.EtaOptions
	var deadline string
	command := newCommand(&cobra.Command{
		Use:   "eta MODEL ROUTES",
		Short: "Give the distribution of each route's time",
		Long: `Give the distribution of each route's time, as trip,mean,p5,p25,p50,p75,p95 in seconds.

ROUTES has the columns trip,link,time, in driving order; only a trip's first time is read. Optional
columns are length_m (the part driven), piece (links need not meet where it changes) and deadline.
A deadline adds on_time, the chance of meeting it, and latest_departure, which meets it with --chance.
A broken route is left empty, and the column problem says why.`,
		Example: "  habitcast roads eta city.model routes.csv --arrive-by 2024-06-18T09:00",
	}, readsTables|writesTable|usesThreads, func(j *job) error { return j.estimateArrivals(options, deadline) })
	flags := command.Flags()
	flags.StringVar(&deadline, "arrive-by", "", "the deadline, a date and `TIME`, of trips without their own")
	flags.Float64Var(&options.Chance, "chance", roads.DefaultChance, "the `CHANCE` of being on time from the latest departure")
	flags.Float64SliceVar(&options.Quantiles, "quantiles", nil, "add the quantiles of these `CHANCES`")
	return command
}

func (j *job) estimateArrivals(options roads.EtaOptions, deadline string) error {
	if err := options.Check(); err != nil {
		return usageError{err}
	}
	model, err := j.roadsModel()
	if err != nil {
		return err
	}
	if options.Deadline, err = j.moment("arrive-by", deadline); err != nil {
		return err
	}
	routes, err := j.readRoadsTable(j.arg("ROUTES"), roads.RouteSchema())
	if err != nil {
		return err
	}
	arrivals, err := model.Eta(j.ctx, routes, options)
	if err != nil {
		return err
	}
	return j.emit(result{table: arrivals, notes: arrivals.Notes})
}

type routeFlags struct {
	query                    roads.Query
	depart, arriveBy, output string
}

func roadsRouteCommand() *cobra.Command {
	var f routeFlags
	command := newCommand(&cobra.Command{
		Use:   "route MODEL [QUERIES]",
		Short: "Find the route that is best by a measure of risk",
		Long: `Find the route that is best by a measure of risk, obeying directions and turn restrictions.

Give --from and --to, or a table QUERIES with the columns from_lon,from_lat,to_lon,to_lat and, in place
of the flags, any of query (a name), depart, arrive_by, risk and via (stops between semicolons).
With only --arrive-by, the route leaves at the latest time that meets it with --chance.

  --risk              search        the route with the least
  mean                exact         mean time (default with --depart)
  quantile:0.95, p95  approximate   time that suffices so often (default with --arrive-by)
  on-time             approximate   chance of being late (default with both)
  tail:0.95           approximate   mean time beyond that quantile
  iterated-tail:0.8   exact         sum of the links' tail means
  entropic:1          exact         entropic risk, at this aversion per minute

Times are in seconds. Route 1 is the best; any others trade time for reliability. Links and geometry
are left out on a terminal: use a pipe, -o or --json.`,
		Example: `  habitcast roads route city.model --from 7.42,43.73 --to 7.44,43.75 --arrive-by 09:00
  habitcast roads route city.model queries.csv --risk p90 -o routes.geojson`,
	}, readsTables|printsJSON|writesReport|usesThreads, func(j *job) error { return j.findRoutes(f) })
	addGeoOutput(command, &f.output)
	flags, q := command.Flags(), &f.query
	flags.Func("from", "start at `LON,LAT`", parsed(&q.From, roads.ParsePoint))
	flags.Func("to", "end at `LON,LAT`", parsed(&q.To, roads.ParsePoint))
	flags.Func("via", "stop at `LON,LAT[,DWELL]`, such as 7.43,43.74,10m (repeatable, in order)", func(text string) error {
		stop, err := roads.ParseStop(text)
		q.Via = append(q.Via, stop)
		return err
	})
	flags.StringVar(&f.depart, "depart", "", "leave at this `TIME`: "+timeForms)
	flags.StringVar(&f.arriveBy, "arrive-by", "", "the deadline, a `TIME` in the same forms")
	flags.Func("risk", "the `MEASURE` to be best by", parsed(&q.Risk, roads.ParseRisk))
	flags.Float64Var(&q.Chance, "chance", roads.DefaultChance, "the `CHANCE` of being on time from the latest departure")
	flags.BoolVar(&q.Alternatives, "alternatives", false, "also give the routes that trade time for reliability (default: for one query, not for a table)")
	return command
}

func parsed[T any](target *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*target, err = parse(text)
		return err
	}
}

func (j *job) findRoutes(f routeFlags) error {
	given, single := j.command.Flags().Changed, j.arg("QUERIES") == ""
	switch {
	case single != given("from") || single != given("to"):
		return usagef("give either --from and --to, or a table of queries")
	case single && f.depart == "" && f.arriveBy == "":
		return usagef("give --depart TIME, --arrive-by TIME or both")
	case single && !given("alternatives"):
		f.query.Alternatives = true
	}
	if err := j.takeOutput(f.output, !isGeoJSON(f.output)); err != nil {
		return err
	}
	model, err := j.roadsModel()
	if err != nil {
		return err
	}
	replies, err := j.answerQueries(model, f)
	if err != nil {
		return err
	}
	rows, err := model.RouteTable(replies)
	if err != nil {
		return err
	}
	r := result{table: rows, notes: rows.Notes, report: func(w io.Writer) error {
		return roadspage.Routes(model, filepath.Base(j.arg("MODEL")), replies).Write(w)
	}}
	if single {
		r.notes = append(r.notes, "route 1 "+roadspage.Verdict(replies[0].Answer))
	}
	if j.json {
		r.summary = map[string]any{"routes": model.RouteRecords(replies, rows)}
	}
	if isGeoJSON(f.output) {
		r.table, err = nil, j.writeOutput(func(w io.Writer) error { return model.WriteRoutesGeoJSON(j.ctx, w, replies, rows) })
	} else {
		r.table = j.narrowed(rows)
	}
	if err != nil {
		return err
	}
	return j.emit(r)
}

func (j *job) answerQueries(model *roads.Model, f routeFlags) (_ []roads.Reply, err error) {
	var departErr, deadlineErr error
	f.query.Depart, departErr = j.timeOfWeek(model, "depart", f.depart)
	f.query.ArriveBy, deadlineErr = j.timeOfWeek(model, "arrive-by", f.arriveBy)
	if sameDay, isClock := clockOn(f.query.Depart.In(model.Location()), f.arriveBy); isClock && f.depart != "" {
		f.query.ArriveBy = sameDay
	}
	if err := cmp.Or(departErr, deadlineErr); err != nil {
		return nil, err
	}
	if path := j.arg("QUERIES"); path != "" {
		queries, err := j.readRoadsTable(path, roads.QuerySchema())
		if err != nil {
			return nil, err
		}
		if queries.Len() == 0 {
			return nil, fmt.Errorf("%s has no queries", path)
		}
		return model.RouteAll(j.ctx, queries, f.query)
	}
	if err := f.query.Check(); err != nil {
		return nil, usageError{err}
	}
	answer, err := model.Route(j.ctx, f.query)
	return []roads.Reply{{Name: "1", Answer: answer}}, err
}
