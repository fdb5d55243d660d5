package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/table"
)

const marketStimuli = "email,catalog,call"

// marketLog returns the path of the history of tools/market.py.
func (b *bench) marketLog(ctx context.Context) (string, error) {
	path := filepath.Join(b.work, "market.csv")
	_, err := os.Stat(path)
	if err != nil {
		_, err = b.script(ctx, "tools/market.py", "history", filepath.Join(b.shared, "tools", "market.json"), path)
	}
	return path, err
}

// medianUsage runs the command several times and returns the run of median time.
func (b *bench) medianUsage(ctx context.Context, runs int, args ...any) (usage, error) {
	all := make([]usage, runs)
	for i := range all {
		var err error
		if all[i], err = b.habitcast(ctx, args...); err != nil {
			return usage{}, err
		}
	}
	slices.SortFunc(all, func(a, b usage) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return all[runs/2], nil
}

func (b *bench) customersModel() string { return filepath.Join(b.work, "customers.model") }

// timeFits times the whole commands, first for the plain model and then for the default.
func (b *bench) timeFits(ctx context.Context, runs int, log, stimuli string) (plain, full usage, err error) {
	args := []any{"customers", "fit", log, "--stimuli", stimuli, "-o", b.customersModel()}
	if plain, err = b.medianUsage(ctx, runs, append(args, "--model", "plain")...); err == nil {
		full, err = b.medianUsage(ctx, runs, args...)
	}
	return plain, full, err
}

// customersSuite times the commands on the simulated market, beside glum, and on the public logs.
func customersSuite(ctx context.Context, b *bench) error {
	log, err := b.marketLog(ctx)
	if err != nil {
		return err
	}
	glum, err := b.glumOnDailyDesign(ctx, log)
	if err != nil {
		return err
	}
	results := newResults(fmt.Sprintf("Whole commands; one glum fit of the market's ready-made design takes %.3g s", glum),
		"log", "plain fit (s)", "glum/plain", "default fit (s)", "default/plain", "26-week forecast (s)")
	for _, l := range append([]customerLog{{name: "market", stimuli: marketStimuli}}, customerLogs...) {
		path := b.customerData(l)
		if l.name == "market" {
			path = log
		}
		plain, full, err := b.timeFits(ctx, 3, path, l.stimuli)
		if err != nil {
			return err
		}
		forecast, err := b.habitcast(ctx, "customers", "forecast", b.customersModel(), path, "--horizon", "26w", "-o", os.DevNull)
		if err != nil {
			return err
		}
		var ratio any = ""
		if l.name == "market" {
			ratio = glum / plain.Seconds
		}
		results.row(l.name, plain.Seconds, ratio, full.Seconds, full.Seconds/plain.Seconds, forecast.Seconds)
	}
	return results.print()
}

// glumOnDailyDesign times glum, at its default tolerance, on a row for each customer and day.
func (b *bench) glumOnDailyDesign(ctx context.Context, path string) (float64, error) {
	log, err := events.ReadFile(ctx, path, table.Options{})
	if err != nil {
		return 0, err
	}
	features, counts := dailyDesign(log)
	var paths []any
	for i, values := range [][]float64{features, counts, slices.Repeat([]float64{1}, len(counts))} {
		path := filepath.Join(b.work, fmt.Sprint("daily", i, ".f64"))
		defer os.Remove(path)
		if err := writeFloats(path, values); err != nil {
			return 0, err
		}
		paths = append(paths, path)
	}
	lines, err := runPeer[lassoLine](ctx, b, "peers/glum.py", append(paths, benchPenalty, "one")...)
	if err != nil {
		return 0, err
	}
	return lines[0].Seconds, nil
}

func dailyDesign(log *events.Log) (features, purchases []float64) {
	const day = 86_400_000_000
	windows, first := []int{1, 2, 4, 7, 14, 28, 56, 112}, slices.Min(log.Times)/day
	days, purchase := int(slices.Max(log.Times)/day-first+1), slices.Index(log.Kinds, "purchase")
	features = make([]float64, 0, len(log.Users)*days*len(log.Kinds)*len(windows))
	for user := range log.Users {
		soFar := make([][]float64, len(log.Kinds)) // by kind: the events before each day
		for kind := range soFar {
			soFar[kind] = make([]float64, days+1)
		}
		for row := log.Offsets[user]; row < log.Offsets[user+1]; row++ {
			for d := int(log.Times[row]/day-first) + 1; d <= days; d++ {
				soFar[log.KindOf[row]][d]++
			}
		}
		for d := range days {
			purchases = append(purchases, soFar[purchase][d+1]-soFar[purchase][d])
			for kind := range soFar {
				known := d + 1 // a day's contacts precede its purchases
				if kind == purchase {
					known = d
				}
				for _, window := range windows {
					count := soFar[kind][known] - soFar[kind][max(0, known-window)]
					features = append(features, count/(1+count))
				}
			}
		}
	}
	return features, purchases
}

// customersSizeSuite fits a simulated log of the size in Takahashi (2014), and one ten times that.
func customersSizeSuite(ctx context.Context, b *bench) error {
	results := newResults("Fits of 15 event types over two years", "customers", "events", "plain (s)", "peak (GB)", "default (s)", "peak (GB)")
	for _, customers := range []int{30_000, 300_000} {
		path := filepath.Join(b.work, "retailer.csv")
		rows, stimuli := simulateRetailer(customers)
		if err := rows.WriteFile(ctx, path); err != nil {
			return err
		}
		plain, full, err := b.timeFits(ctx, 1, path, strings.Join(stimuli, ","))
		if err = cmp.Or(err, os.Remove(path)); err != nil {
			return err
		}
		results.row(customers, rows.Len(), plain.Seconds, float64(plain.PeakBytes)/1e9, full.Seconds, float64(full.PeakBytes)/1e9)
	}
	return results.print()
}

// simulateRetailer returns dated purchases, 9 kinds of visit and 5 of mailing, about 67 for each
// customer. Each event may set off a visit or a purchase some days later.
func simulateRetailer(customers int) (_ *table.Table, stimuli []string) {
	const days, mailings, spontaneous = 730, 34, 19.5
	kinds := []string{"purchase"}
	for i := range 14 {
		kinds = append(kinds, fmt.Sprint([]string{"visit", "mail"}[i/9], i%9+1))
	}
	random, origin := rand.New(rand.NewPCG(1, 1)), time.Date(2009, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
	var users, kindOf []int32
	var times []int64
	var amounts []float64
	var add func(user int, day float64, kind int)
	add = func(user int, day float64, kind int) {
		if day >= days {
			return
		}
		users, kindOf, times = append(users, int32(user)), append(kindOf, int32(kind)), append(times, origin+int64(day)*86_400_000_000)
		if amounts = append(amounts, math.NaN()); kind == 0 {
			amounts[len(amounts)-1] = math.Round(4000*math.Exp(0.6*random.NormFloat64())) / 100
		}
		if random.Float64() < []float64{0.3, 0.1}[kind/10] {
			add(user, day+1+6*random.ExpFloat64(), max(0, random.IntN(11)-1))
		}
	}
	names := make([]string, customers)
	for user := range names {
		names[user] = fmt.Sprint("c", user)
		for range mailings {
			add(user, days*random.Float64(), 10+random.IntN(5))
		}
		for range int(math.Round(spontaneous * random.ExpFloat64())) {
			add(user, days*random.Float64(), 1+random.IntN(9))
		}
	}
	return table.New(table.Coded("user", names, users), table.Times("time", times, nil), table.Coded("event", kinds, kindOf), table.Numbers("amount", amounts)), kinds[10:]
}
