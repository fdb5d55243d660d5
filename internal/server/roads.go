package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/habitcast/habitcast/roads"
	"github.com/habitcast/habitcast/table"
)

var etaOperation = newOperation[etaRow](
	"roads eta", "road model", "Give the distribution of each route's time, in seconds", (*roadModel).eta,
)

var routeOperation = newOperation[routeRow](
	"roads route", "road model", "Find the route that is best by a measure of risk", (*roadModel).route,
)

// ArrivalColumns are seconds, or null in a row with a problem. It is exported so that huma sees its fields.
type ArrivalColumns struct {
	Mean    *float64 `json:"mean"`
	P5      *float64 `json:"p5"`
	P25     *float64 `json:"p25"`
	P50     *float64 `json:"p50"`
	P75     *float64 `json:"p75"`
	P95     *float64 `json:"p95"`
	OnTime  *float64 `json:"on_time,omitempty" nullable:"true" doc:"The chance of meeting the deadline."`
	Problem *string  `json:"problem,omitempty" nullable:"true" doc:"Why a row of a batch has no answer."`
}

type etaRow struct {
	_    struct{} `additionalProperties:"true"`
	Trip string   `json:"trip"`
	ArrivalColumns
	LatestDeparture *string `json:"latest_departure,omitempty" nullable:"true"`
}

type routeRow struct {
	Query  string   `json:"query"`
	Route  *int     `json:"route" doc:"1 is the best."`
	Depart *string  `json:"depart"`
	Metres *float64 `json:"length_m"`
	ArrivalColumns
	Risk     *string  `json:"risk"`
	Value    *float64 `json:"value" doc:"That of the risk measure."`
	Exact    *bool    `json:"exact" doc:"No route has a better value."`
	Links    []string `json:"links"`
	Geometry any      `json:"geometry" doc:"A GeoJSON LineString."`
}

type roadModel struct{ *roads.Model }

func newRoadModel(m *roads.Model) served { return &roadModel{m} }

func (m *roadModel) summary() any { return m.Summary() }

type etaRequest struct {
	ModelChoice
	Links     []cell      `json:"links,omitempty" doc:"One route, in driving order. Its trip is named 1."`
	Depart    string      `json:"depart,omitempty" example:"2024-06-18T08:30" doc:"When that route starts."`
	Routes    []routeStep `json:"routes,omitempty" doc:"The links of many trips, in driving order."`
	ArriveBy  string      `json:"arrive_by,omitempty" doc:"The deadline of trips without their own."`
	Chance    float64     `json:"chance,omitempty" doc:"That of being on time from the latest departure. The default is 0.95."`
	Quantiles []float64   `json:"quantiles,omitempty" doc:"Chances to give besides the usual five."`
}

type routeStep struct {
	Trip     cell     `json:"trip"`
	Link     cell     `json:"link"`
	Time     cell     `json:"time,omitempty" doc:"Only a trip's first is read."`
	Piece    cell     `json:"piece,omitempty" doc:"Links need not meet where it changes."`
	Metres   *float64 `json:"length_m,omitempty" nullable:"true" doc:"The part driven."`
	Deadline cell     `json:"deadline,omitempty"`
}

func (r *etaRequest) steps(limits Limits) ([]routeStep, error) {
	switch err := cmp.Or(exactlyOne("links and routes", len(r.Links) > 0, len(r.Routes) > 0), atMost(limits.Rows, len(r.Links), "links")); {
	case err != nil:
		return nil, err
	case (len(r.Links) > 0) != (r.Depart != ""):
		return nil, errors.New("links go with depart, and routes have a time in each trip's first row")
	case len(r.Links) > 0:
		steps := each(r.Links, func(link cell) routeStep { return routeStep{Trip: "1", Link: link} })
		steps[0].Time = cell(r.Depart)
		return steps, nil
	}
	if row := slices.IndexFunc(r.Routes, func(s routeStep) bool { return s.Trip == "" || s.Link == "" }); row >= 0 {
		return nil, fmt.Errorf("routes, row %d: give it a trip and a link", row+1)
	}
	return r.Routes, nil
}

func (m *roadModel) eta(ctx context.Context, r *etaRequest, limits Limits) (answer, error) {
	steps, err := r.steps(limits)
	if err != nil {
		return answer{}, err
	}
	c := clock{location: m.Location()}
	c.moment("depart", r.Depart) // A fault is then named after the field, and not after the table made of it.
	routes := table.New(
		textColumn("trip", steps, func(s routeStep) cell { return s.Trip }),
		textColumn("link", steps, func(s routeStep) cell { return s.Link }),
		textColumn("piece", steps, func(s routeStep) cell { return s.Piece }),
		timeColumn(&c, "routes", "time", steps, func(s routeStep) cell { return s.Time }),
		numberColumn("length_m", steps, func(s routeStep) *float64 { return s.Metres }),
	)
	if slices.ContainsFunc(steps, func(s routeStep) bool { return s.Deadline != "" }) {
		routes.Columns = append(routes.Columns, timeColumn(&c, "routes", "deadline", steps, func(s routeStep) cell { return s.Deadline }))
	}
	options := roads.EtaOptions{Quantiles: r.Quantiles, Deadline: c.moment("arrive_by", r.ArriveBy), Chance: r.Chance}
	if err := cmp.Or(c.err, atMost(limits.Batch, len(routes.Column("trip").Labels), "trips"), atMost(mostQuantiles, len(r.Quantiles), "quantiles")); err != nil {
		return answer{}, err
	}
	arrivals, err := m.Eta(ctx, routes, options)
	if err != nil {
		return answer{}, err
	}
	return answer{table: arrivals, notes: arrivals.Notes}, nil
}

type routeRequest struct {
	ModelChoice
	From         place        `json:"from,omitempty" doc:"The start of one query: longitude and latitude."`
	To           place        `json:"to,omitempty"`
	Queries      []routeQuery `json:"queries,omitempty" doc:"Many queries. What one leaves out is taken from the fields here."`
	Via          []place      `json:"via,omitempty" doc:"Stops in order. As text they may have a time at the stop: 7.43,43.74,10m."`
	Depart       string       `json:"depart,omitempty" example:"2024-06-18T08:30"`
	ArriveBy     string       `json:"arrive_by,omitempty"`
	Risk         string       `json:"risk,omitempty" doc:"mean, quantile:0.95 or p95, on-time, tail:0.95, iterated-tail:0.8 or entropic:1."`
	Chance       float64      `json:"chance,omitempty" doc:"That of being on time from the latest departure. The default is 0.95."`
	Alternatives *bool        `json:"alternatives,omitempty" doc:"Also give routes that trade time for reliability. The default is true for one query."`
}

type routeQuery struct {
	Query    cell     `json:"query,omitempty" doc:"A name. The default is its number."`
	FromLon  *float64 `json:"from_lon"`
	FromLat  *float64 `json:"from_lat"`
	ToLon    *float64 `json:"to_lon"`
	ToLat    *float64 `json:"to_lat"`
	Depart   cell     `json:"depart,omitempty"`
	ArriveBy cell     `json:"arrive_by,omitempty"`
	Risk     string   `json:"risk,omitempty"`
	Via      string   `json:"via,omitempty" doc:"Stops between semicolons."`
}

func (m *roadModel) route(ctx context.Context, r *routeRequest, limits Limits) (answer, error) {
	single := len(r.Queries) == 0
	if single != (r.From != "") || single != (r.To != "") {
		return answer{}, errors.New("give either from and to, or queries")
	}
	c := clock{location: m.Location()}
	query, err := r.query(&c, single)
	if err = cmp.Or(err, atMost(limits.routeBatch(), len(r.Queries), "queries")); err != nil {
		return answer{}, err
	}
	replies := []roads.Reply{{Name: "1"}}
	if single {
		replies[0].Answer, err = m.Route(ctx, query)
	} else if queries := queryTable(&c, r.Queries); c.err == nil {
		replies, err = m.RouteAll(ctx, queries, query)
	}
	if err = cmp.Or(c.err, err); err != nil {
		return answer{}, err
	}
	rows, err := m.RouteTable(replies)
	if err != nil {
		return answer{}, err
	}
	return answer{records: m.RouteRecords(replies, rows), notes: rows.Notes}, nil
}

// query returns the one query, or the defaults of many.
func (r *routeRequest) query(c *clock, single bool) (q roads.Query, err error) {
	q = roads.Query{
		Depart: c.moment("depart", r.Depart), ArriveBy: c.moment("arrive_by", r.ArriveBy),
		Chance: r.Chance, Alternatives: *cmp.Or(r.Alternatives, &single),
	}
	if err := atMost(roads.MaxStops, len(r.Via), "stops"); err != nil {
		return q, err
	}
	for _, text := range r.Via {
		stop, err := roads.ParseStop(string(text))
		if err != nil {
			return q, fmt.Errorf("via: %w", err)
		}
		q.Via = append(q.Via, stop)
	}
	var fromErr, toErr, riskErr error
	if single {
		q.From, fromErr = roads.ParsePoint(string(r.From))
		q.To, toErr = roads.ParsePoint(string(r.To))
	}
	if r.Risk != "" {
		q.Risk, riskErr = roads.ParseRisk(r.Risk)
	}
	return q, cmp.Or(c.err, fromErr, toErr, riskErr)
}

func queryTable(c *clock, queries []routeQuery) *table.Table {
	return table.New(
		textColumn("query", queries, func(q routeQuery) cell { return q.Query }),
		numberColumn("from_lon", queries, func(q routeQuery) *float64 { return q.FromLon }),
		numberColumn("from_lat", queries, func(q routeQuery) *float64 { return q.FromLat }),
		numberColumn("to_lon", queries, func(q routeQuery) *float64 { return q.ToLon }),
		numberColumn("to_lat", queries, func(q routeQuery) *float64 { return q.ToLat }),
		timeColumn(c, "queries", "depart", queries, func(q routeQuery) cell { return q.Depart }),
		timeColumn(c, "queries", "arrive_by", queries, func(q routeQuery) cell { return q.ArriveBy }),
		textColumn("risk", queries, func(q routeQuery) string { return q.Risk }),
		textColumn("via", queries, func(q routeQuery) string { return q.Via }),
	)
}
