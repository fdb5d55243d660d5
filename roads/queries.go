package roads

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

// ParsePoint reads "LON,LAT".
func ParsePoint(text string) (network.Point, error) {
	lon, lat, _ := strings.Cut(text, ",")
	x, lonErr := strconv.ParseFloat(strings.TrimSpace(lon), 64)
	y, latErr := strconv.ParseFloat(strings.TrimSpace(lat), 64)
	if lonErr != nil || latErr != nil {
		return network.Point{}, fmt.Errorf("%q is not a point; write it as LON,LAT, like -122.41,37.77", text)
	}
	return network.Point{Lon: x, Lat: y}, nil
}

// ParseStop reads "LON,LAT", or with the time at the stop "LON,LAT,10m".
func ParseStop(text string) (stop Stop, err error) {
	if parts := strings.Split(text, ","); len(parts) == 3 {
		if stop.Dwell, err = time.ParseDuration(strings.TrimSpace(parts[2])); err != nil {
			return stop, fmt.Errorf("%q is not a time at a stop; write it like 90s, 10m or 2h", parts[2])
		}
		text = parts[0] + "," + parts[1]
	}
	stop.Point, err = ParsePoint(text)
	return stop, err
}

// QuerySchema returns the columns from_lon, from_lat, to_lon and to_lat, and the optional query, depart,
// arrive_by, risk and via, which holds stops between semicolons.
func QuerySchema() table.Schema {
	var fields []table.Field
	for _, name := range []string{"from_lon", "from_lat", "to_lon", "to_lat"} {
		fields = append(fields, table.Field{Name: name, Type: table.Number, AllowEmpty: true})
	}
	for _, field := range []table.Field{
		{Name: "query", Type: table.Text}, {Name: "depart", Type: table.Time}, {Name: "arrive_by", Type: table.Time},
		{Name: "risk", Type: table.Text}, {Name: "via", Type: table.Text},
	} {
		field.Optional, field.AllowEmpty = true, true
		fields = append(fields, field)
	}
	return table.Schema{Fields: fields}
}

// Reply is the answer to a named query, or the reason why it has none.
type Reply struct {
	Name   string
	Answer *Answer
	Err    error
}

// RouteAll answers each row of a table with the columns of [QuerySchema]. What a row leaves empty is
// taken from the defaults. Rows without a name are numbered from 1.
func (m *Model) RouteAll(ctx context.Context, queries *table.Table, defaults Query) ([]Reply, error) {
	for _, field := range QuerySchema().Fields {
		if column := queries.Column(field.Name); !field.Optional && (column == nil || column.Type != field.Type) {
			return nil, missingColumn(queries, field.Name)
		}
	}
	task := progress.Start(ctx, "routing", queries.Len())
	replies := make([]Reply, 0, queries.Len())
	pass := shard.Func[shard.Range, Reply](func(ctx context.Context, row shard.Range) (Reply, error) {
		reply := Reply{Name: cmp.Or(textIn(queries, "query", row.From), strconv.Itoa(row.From+1))}
		query, err := queryAt(queries, row.From, defaults)
		if reply.Err = err; err == nil {
			reply.Answer, reply.Err = m.Route(ctx, query)
		}
		return reply, ctx.Err()
	})
	err := shard.Fold(ctx, shard.Ranges(queries.Len(), 1), pass, func(reply Reply) {
		replies = append(replies, reply)
		task.Advance(1)
	})
	return replies, err
}

func textIn(t *table.Table, name string, row int) string {
	if column := t.Column(name); column != nil {
		return column.Text(row)
	}
	return ""
}

func queryAt(t *table.Table, row int, q Query) (_ Query, err error) {
	number := func(name string) float64 { return t.Column(name).Numbers[row] }
	q.From, q.To = network.Point{Lon: number("from_lon"), Lat: number("from_lat")}, network.Point{Lon: number("to_lon"), Lat: number("to_lat")}
	if math.IsNaN(q.From.Lon + q.From.Lat + q.To.Lon + q.To.Lat) {
		return q, errors.New("a coordinate is missing")
	}
	q.Depart, q.ArriveBy = cmp.Or(timeIn(t.Column("depart"), row), q.Depart), cmp.Or(timeIn(t.Column("arrive_by"), row), q.ArriveBy)
	if via := textIn(t, "via", row); via != "" {
		q.Via = nil
		for text := range strings.SplitSeq(via, ";") {
			stop, err := ParseStop(text)
			if err != nil {
				return q, err
			}
			q.Via = append(q.Via, stop)
		}
	}
	if risk := textIn(t, "risk", row); risk != "" {
		q.Risk, err = ParseRisk(risk)
	}
	return q, err
}

// routeRow is a route of a reply, by its index, or the reply alone if it has none.
type routeRow struct {
	Reply
	index int
}

func (r routeRow) route() Route { return r.Answer.Routes[r.index] }
func (r routeRow) exact() bool  { return r.Answer.Exact && r.index == 0 }

func routeRows(replies []Reply) (rows []routeRow) {
	for _, reply := range replies {
		rows = append(rows, routeRow{reply, 0})
		for index := 1; reply.Err == nil && index < len(reply.Answer.Routes); index++ {
			rows = append(rows, routeRow{reply, index})
		}
	}
	return rows
}

// RouteTable returns a row for each route: query, route (1 is the best), depart, length_m, mean, p5 to
// p95, on_time if there are deadlines, risk, value, exact, links between spaces, and geometry as
// well-known text. Replies without an answer are treated as by [Model.Eta].
func (m *Model) RouteTable(replies []Reply) (*table.Table, error) {
	rows := routeRows(replies)
	hasDeadline := slices.ContainsFunc(replies, func(r Reply) bool { return r.Err == nil && !r.Answer.Query.ArriveBy.IsZero() })
	texts := func() []string { return make([]string, len(rows)) }
	names, risks, exact, links, lines, problems := texts(), texts(), texts(), texts(), texts(), texts()
	ranks, departs := slices.Repeat([]int64{table.NoWhole}, len(rows)), slices.Repeat([]int64{table.NoTime}, len(rows))
	arrivals, metres, values := newArrivalColumns(len(rows), nil), blanks(len(rows)), blanks(len(rows))
	for i, row := range rows {
		if names[i] = row.Name; row.Err != nil {
			problems[i] = row.Err.Error()
			continue
		}
		route, query := row.route(), row.Answer.Query
		ranks[i], departs[i], metres[i], values[i] = int64(row.index+1), route.Depart.UnixMicro(), math.Round(route.Metres*10)/10, rounded(route.Value)
		arrivals.set(i, route.Arrival, route.Depart, query.ArriveBy)
		risks[i], exact[i] = query.Risk.String(), strconv.FormatBool(row.exact())
		links[i], lines[i] = strings.Join(m.LinkIDs(route), " "), wellKnownText(m.Line(route))
	}
	columns := []table.Column{table.Texts("query", names), table.Wholes("route", ranks), table.Times("depart", departs, m.location), table.Numbers("length_m", metres)}
	if columns = append(columns, arrivals.columns()...); hasDeadline {
		columns = append(columns, table.Numbers("on_time", arrivals.onTime))
	}
	result := table.New(append(columns, table.Texts("risk", risks), table.Numbers("value", values), table.Texts("exact", exact),
		table.Texts("links", links), table.Texts("geometry", lines))...)
	return result, addProblems(result, "query", problems)
}

// LinkIDs returns the ids of a route's links. A link with a stop on it is named once.
func (m *Model) LinkIDs(route Route) (ids []string) {
	for i, portion := range route.Portions {
		if i == 0 || route.Portions[i-1].Link != portion.Link || route.Portions[i-1].To != portion.From {
			ids = append(ids, m.net.ID(portion.Link))
		}
	}
	return ids
}

func wellKnownText(line []network.Point) string {
	text := []byte("LINESTRING (")
	for _, point := range line {
		text = append(strconv.AppendFloat(text, degrees(point.Lon), 'f', -1, 64), ' ')
		text = append(strconv.AppendFloat(text, degrees(point.Lat), 'f', -1, 64), ", "...)
	}
	return string(text[:len(text)-2]) + ")"
}

// degrees rounds to about a centimetre.
func degrees(value float64) float64 { return math.Round(value*1e7) / 1e7 }
