package roads

import (
	"bytes"
	"context"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/habitcast/habitcast/internal/simulated/city"
	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

var background = context.Background()

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v within %v", what, got, want, tolerance)
	}
}

// wednesday returns an hour of a weekday on which the simulated city was driven.
func wednesday(hour float64) time.Time {
	return time.Date(2024, time.June, 5, 0, 0, int(3600*hour), 0, time.UTC)
}

func drivesOn(net *network.Network, trips int, seed uint64) *table.Table {
	return city.Samples(net, must(city.Drives(background, net, city.Options{Trips: trips, Metres: 1000, Wander: true, Seed: seed})))
}

func samplesOn(net *network.Network, trips int, seed uint64) *Samples {
	return must(NewSamples(background, net, drivesOn(net, trips, seed)))
}

var (
	town      = sync.OnceValue(func() *network.Network { return must(city.Streets(6, 1)) })
	townModel = sync.OnceValue(func() *Model { return must(Fit(background, samplesOn(town(), 1500, 1), Options{})) })
)

func read(schema table.Schema, text string) *table.Table {
	return must(table.Read(background, strings.NewReader(text), "input.csv", schema, table.Options{}))
}

func bytesOf(m *Model) []byte {
	var file bytes.Buffer
	must(0, m.Save(&file))
	return file.Bytes()
}

// integral is the trapezoid rule over log time, which is very accurate for smooth densities.
func integral(from, to float64, f func(x float64) float64) float64 {
	const steps = 4000
	step, sum := (to-from)/steps, (f(from)+f(to))/2
	for i := 1; i < steps; i++ {
		sum += f(from + step*float64(i))
	}
	return sum * step
}
