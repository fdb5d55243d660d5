package conformance

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"sync"
	"testing"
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

type model interface{ Save(io.Writer) error }

// subject is one kind of model. Its functions take their tables as CSV.
type subject struct {
	// name is that of its files in a release's folder.
	name string
	// training and questions are files in testdata.
	training, questions string
	// copies of the training rows are enough for several shards.
	copies int
	fit    func(ctx context.Context, rows []byte) (model, error)
	load   func(io.Reader) (model, error)
	answer func(ctx context.Context, m model, rows []byte) (*table.Table, error)
	// explore makes the other uses of a model.
	explore func(ctx context.Context, m model) error
	// tolerance is how far answers may lie from a release's, as a share of their column's largest.
	tolerance float64
}

func subjects() []subject {
	list := []subject{
		customersSubject("full", customers.Options{}),
		customersSubject("plain", customers.Options{Model: customers.Plain}),
		customersSubject("extras", customers.Options{Synergy: true}),
		planSubject("customer"), planSubject("segment"),
		clustersSubject(), densitySubject("density"), densitySubject("conditional", "x"),
		roadsSubject(roads.Pooled), roadsSubject(roads.Dissertation),
	}
	for _, kind := range []sequences.Kind{sequences.Blend, sequences.Individual, sequences.Global} {
		list = append(list, sequencesSubject(sequences.Options{Model: kind}))
	}
	for _, kind := range []sequences.Kind{sequences.Simplicial, sequences.SimplicialMAP, sequences.Mixture} {
		list = append(list, sequencesSubject(sequences.Options{Model: kind, Components: 2}))
	}
	return list
}

func forEachSubject(t *testing.T, test func(*testing.T, subject)) {
	t.Helper()
	for _, s := range subjects() {
		t.Run(s.name, func(t *testing.T) { test(t, s) })
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func testdata(name string) []byte { return must(os.ReadFile("testdata/" + name)) }

func (s subject) released() []byte { return testdata("release1/" + s.name + ".model") }

func loader[M model](load func(io.Reader) (M, error)) func(io.Reader) (model, error) {
	return func(r io.Reader) (model, error) { return load(r) }
}

func tableOf[R interface{ Table() *table.Table }](result R, err error) (*table.Table, error) {
	if err != nil {
		return nil, err
	}
	return result.Table(), nil
}

// The readers take no context, so that a cancelled one reaches the model.

func logOf(rows []byte) *events.Log {
	return must(events.Read(context.Background(), bytes.NewReader(rows), "events", table.Options{}))
}

func rowsOf(rows []byte, schema table.Schema) *table.Table {
	return must(table.Read(context.Background(), bytes.NewReader(rows), "rows", schema, table.Options{}))
}

func pointsOf(rows []byte) points.Data {
	matrix := must(table.ReadMatrix(context.Background(), bytes.NewReader(rows), "points", table.Options{}))
	return points.Data{Names: matrix.Names, Values: matrix.Values}
}

func visitsOf(rows []byte, gap time.Duration) (*sequences.Data, error) {
	return sequences.Read(context.Background(), bytes.NewReader(rows), "visits.csv", sequences.ReadOptions{Gap: gap})
}

const (
	week = 7 * 24 * time.Hour
	// exact leaves room for another set of kernels, rounded for a last printed digit, and simulated
	// for other random draws.
	exact, rounded, simulated = 1e-9, 1e-4, 0.1
)

var shop = sync.OnceValue(func() *events.Log { return logOf(testdata("events.csv")) })

func customersSubject(name string, options customers.Options) subject {
	return subject{
		name: name, training: "events.csv", questions: "events.csv", copies: 12, load: loader(customers.Load), tolerance: simulated,
		fit: func(ctx context.Context, rows []byte) (model, error) {
			log := logOf(rows)
			options.Stimuli = slices.DeleteFunc(slices.Clone(log.Kinds), func(kind string) bool { return kind == "purchase" })
			return customers.Fit(ctx, log, options)
		},
		answer: func(ctx context.Context, m model, rows []byte) (*table.Table, error) {
			return tableOf(m.(*customers.Model).Forecast(ctx, logOf(rows), customers.ForecastOptions{Horizon: 2 * week, Seed: 1}))
		},
		explore: func(ctx context.Context, fitted model) error {
			m := fitted.(*customers.Model)
			_, _, _, _ = m.Summary().Table(), m.Groups(), m.Memory(), m.Options()
			return errorOf(m.Effects(ctx, shop(), customers.EffectsOptions{Horizon: week / 7}))
		},
	}
}

func planSubject(planner string) subject {
	return subject{
		name: planner, training: "events.csv", questions: "events.csv", copies: 6, load: loader(plan.Load), tolerance: exact,
		fit: func(ctx context.Context, rows []byte) (model, error) {
			response := must(customers.Load(bytes.NewReader(testdata("release1/full.model"))))
			scenario := must(plan.ReadScenario(bytes.NewReader(testdata(planner+".yaml")), planner))
			return plan.Make(ctx, response, logOf(rows), scenario, plan.Options{Seed: 1})
		},
		answer: func(ctx context.Context, m model, rows []byte) (*table.Table, error) {
			return tableOf(m.(*plan.Plan).Assign(ctx, logOf(rows), plan.AssignOptions{}))
		},
		explore: func(ctx context.Context, m model) error {
			p, second := m.(*plan.Plan), time.Date(2024, time.April, 29, 0, 0, 0, 0, time.UTC)
			_, _ = p.Summary(), p.Table()
			later := logOf(append(testdata("events.csv"), "007,2024-04-28T12:00:00,purchase,5\n"...))
			return cmp.Or(errorOf(p.Control(later)), errorOf(p.Assign(ctx, later, plan.AssignOptions{On: second})), errorOf(p.Lift(ctx, later, second)))
		},
	}
}

func sequencesSubject(options sequences.Options) subject {
	return subject{
		name: options.Model.String(), training: "visits.csv", questions: "visits.csv", copies: 12, load: loader(sequences.Load), tolerance: exact,
		fit: func(ctx context.Context, rows []byte) (model, error) {
			data, err := visitsOf(rows, 30*time.Minute)
			if err != nil {
				return nil, err
			}
			return sequences.Fit(ctx, data, options)
		},
		answer: func(ctx context.Context, fitted model, rows []byte) (*table.Table, error) {
			m := fitted.(*sequences.Model)
			data, err := visitsOf(rows, m.Gap())
			if err != nil {
				return nil, err
			}
			return tableOf(m.Predict(ctx, data, 2))
		},
		explore: func(ctx context.Context, fitted model) error {
			m, data := fitted.(*sequences.Model), must(sequences.New([][]string{{"home", "unseen", "cart", "help", "cart"}}))
			_, _ = m.Summary(), m.Bases(2).Table()
			return cmp.Or(errorOf(tableOf(m.Score(ctx, data))), errorOf(tableOf(m.Profile(ctx, data))),
				errorOf(m.Reach(ctx, data, sequences.Goal{Events: []string{"checkout"}, Within: 2})),
				errorOf(m.Simulate(ctx, sequences.SimulateOptions{Users: 2, Length: 20})))
		},
	}
}

func clustersSubject() subject {
	return subject{
		name: "clusters", training: "points.csv", questions: "points.csv", copies: 20, load: loader(points.Load), tolerance: exact,
		fit: func(ctx context.Context, rows []byte) (model, error) {
			clustering, err := points.Cluster(ctx, pointsOf(rows), points.ClusterOptions{})
			if err != nil {
				return nil, err
			}
			return clustering.Model, nil
		},
		answer: func(ctx context.Context, m model, rows []byte) (*table.Table, error) {
			return m.(*points.Model).ScoreTable(ctx, pointsOf(rows))
		},
		explore: func(ctx context.Context, m model) error {
			_ = m.(*points.Model).Summary().Guarantee()
			return errorOf(m.(*points.Model).Density().Sample(ctx, 5, 1))
		},
	}
}

func densitySubject(name string, given ...string) subject {
	return subject{
		name: name, training: "points.csv", questions: "points.csv", copies: 2, load: loader(points.LoadDensity), tolerance: 1e-6,
		fit: func(ctx context.Context, rows []byte) (model, error) {
			return points.Fit(ctx, pointsOf(rows), points.DensityOptions{Given: given})
		},
		answer: func(ctx context.Context, m model, rows []byte) (*table.Table, error) {
			if given == nil {
				return m.(*points.Density).ScoreTable(ctx, pointsOf(rows))
			}
			return m.(*points.Density).ScoreTable(ctx, pointsOf(rows), 5, 25, 50, 75, 95)
		},
		explore: func(ctx context.Context, m model) error {
			density := m.(*points.Density)
			_ = density.Summary()
			return cmp.Or(errorOf(density.SampleGiven(ctx, density.Centre(), 5, 1)), errorOf(density.Sample(ctx, 5, 1)))
		},
	}
}

var rushHour = time.Date(2024, time.June, 18, 8, 0, 0, 0, time.UTC)

func roadsSubject(method roads.Method) subject {
	return subject{
		name: string(method), training: "samples.csv", questions: "routes.csv", copies: 8, load: loader(roads.Load), tolerance: rounded,
		fit: func(ctx context.Context, rows []byte) (model, error) {
			net := must(network.FromTable(rowsOf(testdata("network.csv"), network.Schema())))
			samples, err := roads.NewSamples(context.Background(), net, rowsOf(rows, roads.SampleSchema()))
			if err != nil {
				return nil, err
			}
			return roads.Fit(ctx, samples, roads.Options{Method: method})
		},
		answer: func(ctx context.Context, m model, rows []byte) (*table.Table, error) {
			return m.(*roads.Model).Eta(ctx, rowsOf(rows, roads.RouteSchema()), roads.EtaOptions{})
		},
		explore: func(ctx context.Context, fitted model) error {
			m := fitted.(*roads.Model)
			_, _ = m.Summary(), m.BusiestTime()
			query := roads.Query{From: network.Point{Lon: 13.4, Lat: 52.5}, To: network.Point{Lon: 13.406, Lat: 52.504}, Depart: rushHour, Alternatives: true}
			return cmp.Or(errorOf(m.Export(ctx, roads.ExportOptions{Times: []time.Time{rushHour}})), errorOf(m.Route(ctx, query)))
		},
	}
}
