package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/customers/plan"
	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/points"
	"github.com/habitcast/habitcast/roads"
	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/sequences"
	"github.com/habitcast/habitcast/table"
)

// servedCall is a request, and the library call that does its work on input that is already in memory.
type servedCall struct {
	command, about string
	body           []byte
	library        func() error
}

func (c servedCall) path() string { return "/v1/" + strings.ReplaceAll(c.command, " ", "/") }

// callList collects calls, and keeps the first error in making them.
type callList struct {
	ctx   context.Context
	b     *bench
	calls []servedCall
	err   error
}

type object = map[string]any

func (l *callList) add(command, about string, request object, library func() error) {
	body, err := json.Marshal(request)
	l.calls, l.err = append(l.calls, servedCall{command, about, body, library}), cmp.Or(l.err, err)
}

func (l *callList) rowsOf(t *table.Table) json.RawMessage {
	var lines bytes.Buffer
	l.err = cmp.Or(l.err, t.Write(l.ctx, &lines, table.JSONLines))
	return json.RawMessage("[" + strings.ReplaceAll(strings.TrimSpace(lines.String()), "\n", ",") + "]")
}

func loadDemo[M any](l *callList, name string, load func(io.Reader) (M, error)) M {
	file, readErr := os.ReadFile(l.b.demoFile(name))
	model, err := load(bytes.NewReader(file))
	l.err = cmp.Or(l.err, readErr, err)
	return model
}

func errorOf[T any](_ T, err error) error { return err }

func (b *bench) servedCalls(ctx context.Context) ([]servedCall, error) {
	l := &callList{ctx: ctx, b: b}
	err := cmp.Or(l.addCustomers(), l.addSequences(), l.addPoints(), l.addRoads())
	return l.calls, cmp.Or(err, l.err)
}

func (l *callList) addCustomers() error {
	model, quarter := loadDemo(l, "shop.model", customers.Load), loadDemo(l, "quarter.plan", plan.Load)
	all, err := events.ReadFile(l.ctx, l.b.demoFile("events.csv"), table.Options{})
	if err = cmp.Or(l.err, err); err != nil {
		return err
	}
	from := quarter.Summary().Start
	for _, count := range []int{1, len(all.Users) / 10, len(all.Users)} {
		var list []events.Event
		for user := range count {
			for row := all.Offsets[user]; row < all.Offsets[user+1]; row++ {
				list = append(list, all.Event(user, row))
			}
		}
		log, err := events.New(list, nil)
		if err != nil {
			return err
		}
		about, rows := fmt.Sprintf("%d, with %d events", count, log.Len()), l.rowsOf(log.Table())
		l.add("customers forecast", about, object{"events": rows, "from": from, "horizon": "13w"}, func() error {
			return errorOf(model.Forecast(l.ctx, log, customers.ForecastOptions{From: from.Time(time.UTC), Horizon: 13 * 7 * 24 * time.Hour, Seed: 1}))
		})
		l.add("customers assign", about, object{"events": rows, "on": from}, func() error {
			return errorOf(quarter.Assign(l.ctx, log, plan.AssignOptions{On: from.Time(time.UTC)}))
		})
	}
	return nil
}

func (l *callList) addSequences() error {
	model := loadDemo(l, "clicks.model", sequences.Load)
	all, err := sequences.ReadFile(l.ctx, l.b.demoFile("clicks.csv"), sequences.ReadOptions{})
	if err != nil {
		return err
	}
	for _, count := range []int{1, 1000, 10_000} {
		var histories [][]string
		for user := range count {
			histories = append(histories, all.Events(user%all.Len()))
		}
		data, err := sequences.New(histories)
		if err != nil {
			return err
		}
		request := object{"histories": histories}
		if count == 1 {
			request = object{"history": histories[0]}
		}
		l.add("sequences predict", fmt.Sprint(count), request, func() error { return errorOf(model.Predict(l.ctx, data, 5)) })
		// Goals take far longer than next events.
		some := histories[:max(count/10, 1)]
		few, err := sequences.New(some)
		if err != nil {
			return err
		}
		l.add("sequences predict", fmt.Sprint(len(some), ", a goal within 5"), object{"histories": some, "goal": "checkout", "within": 5}, func() error {
			return errorOf(model.Reach(l.ctx, few, sequences.Goal{Events: []string{"checkout"}, Within: 5}))
		})
		l.add("sequences score", fmt.Sprint(count), object{"histories": histories}, func() error { return errorOf(model.Score(l.ctx, data)) })
	}
	return nil
}

func (l *callList) addPoints() error {
	clusters, density := loadDemo(l, "clusters.model", points.Load), loadDemo(l, "density.model", points.LoadDensity)
	if l.err != nil {
		return l.err
	}
	for _, count := range []int{1, 1000, 10_000} {
		data, err := clusters.Density().Sample(l.ctx, count, 1)
		if err != nil {
			return err
		}
		rows := make([]object, count)
		for row := range rows {
			rows[row] = object{}
			for j, name := range data.Names {
				rows[row][name] = data.Row(row)[j]
			}
		}
		l.add("points score", fmt.Sprint(count, ", clusters"), object{"model": "clusters.model", "rows": rows}, func() error { return errorOf(clusters.ScoreTable(l.ctx, data)) })
		// Quantiles take far longer than clusters.
		count = max(count/10, 1)
		few := points.Data{Names: data.Names, Values: data.Values[:count*len(data.Names)]}
		l.add("points score", fmt.Sprint(count, ", conditional density"), object{"model": "density.model", "rows": rows[:count]}, func() error { return errorOf(density.ScoreTable(l.ctx, few)) })
	}
	return nil
}

func (l *callList) addRoads() error {
	model := loadDemo(l, "roads.model", roads.Load)
	if l.err != nil {
		return l.err
	}
	net, depart := model.Network(), model.BusiestTime()
	for _, count := range []int{1, 100, 1000} {
		random, places := rand.New(rand.NewPCG(1, 1)), make([][]float64, 4)
		for i := range 2 * count {
			point := net.Position(network.Node(random.IntN(net.Spec().Nodes)))
			places[i%2*2], places[i%2*2+1] = append(places[i%2*2], point.Lon), append(places[i%2*2+1], point.Lat)
		}
		queries := table.New(table.Numbers("from_lon", places[0]), table.Numbers("from_lat", places[1]), table.Numbers("to_lon", places[2]), table.Numbers("to_lat", places[3]))
		route := func() ([]roads.Reply, error) { return model.RouteAll(l.ctx, queries, roads.Query{Depart: depart}) }
		l.add("roads route", fmt.Sprint(count), object{"queries": l.rowsOf(queries), "depart": depart}, func() error { return errorOf(route()) })
		replies, err := route()
		if err != nil {
			return err
		}
		var trips, links []string
		for _, reply := range slices.DeleteFunc(replies, func(r roads.Reply) bool { return r.Err != nil }) {
			for _, link := range model.LinkIDs(reply.Answer.Routes[0]) {
				trips, links = append(trips, reply.Name), append(links, link)
			}
		}
		routes := table.New(table.Texts("trip", trips), table.Texts("link", links), table.Times("time", slices.Repeat([]int64{depart.UnixMicro()}, len(links)), nil))
		l.add("roads eta", fmt.Sprint(count), object{"routes": l.rowsOf(routes)}, func() error { return errorOf(model.Eta(l.ctx, routes, roads.EtaOptions{})) })
	}
	return nil
}

// timeCalls sends one request at a time, and so includes the client's work and the trip over loopback.
func timeCalls(url string, calls []servedCall) error {
	timed := newResults("Median ms of one request beside its library call", "operation", "customers, users, rows or trips", "request kB", "library", "HTTP", "added")
	slices.SortStableFunc(calls, func(a, b servedCall) int { return cmp.Compare(a.command, b.command) })
	empty := servedCall{"(empty handler)", "", nil, func() error { return nil }}
	for i, call := range append([]servedCall{empty}, calls...) {
		path := call.path()
		if i == 0 {
			path = "/empty"
		}
		library, served, err := alternate(call.library, func() error {
			status, answer, err := post(http.DefaultClient, url+path, call.body)
			if err == nil && status != http.StatusOK {
				err = fmt.Errorf("%s: %s", path, answer)
			}
			return err
		})
		if err != nil {
			return err
		}
		timed.row(call.command, call.about, float64(len(call.body))/1000, fmt.Sprintf("%.3f", library), fmt.Sprintf("%.3f", served), fmt.Sprintf("%.3f", served-library))
	}
	return timed.print()
}

// alternate returns the median milliseconds of two pieces of work, over a third of a second or three runs.
func alternate(first, second func() error) (firstMs, secondMs float64, err error) {
	var times [2][]float64
	for start := time.Now(); len(times[0]) < 3 || time.Since(start) < time.Second/3; {
		for i, work := range []func() error{first, second} {
			before := time.Now()
			if err := work(); err != nil {
				return 0, 0, err
			}
			times[i] = append(times[i], 1000*time.Since(before).Seconds())
		}
	}
	return median(times[0]), median(times[1]), nil
}
