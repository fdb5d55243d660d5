package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/habitcast/habitcast/internal/simulated/city"
	"github.com/habitcast/habitcast/internal/simulated/clicks"
	"github.com/habitcast/habitcast/internal/simulated/market"
	"github.com/habitcast/habitcast/internal/simulated/planted"
)

// workload is a domain's commands, in which @ stands for the folder of the files.
type workload struct {
	usual int
	unit  string
	write func(ctx context.Context, folder string, size int) error
	lines []string
}

var workloads = []workload{
	{10_000, "customers", writeShop, []string{
		"customers fit @/events.csv " + shopStimuli + " -o @/model",
		"customers forecast @/model @/events.csv --horizon 13w -o @/out.csv",
		"customers effects @/model @/events.csv --horizon 8w -o @/out.csv",
		"customers evaluate @/events.csv " + shopStimuli + " -o @/out.csv --report @/out.html",
		"customers features @/events.csv -o @/out.csv",
		"customers plan @/model @/events.csv @/quarter.yaml -o @/plan",
		"customers assign @/plan @/events.csv -o @/out.csv",
	}},
	{20_000, "users", writeClicks, []string{
		"sequences fit @/clicks.seq -o @/model",
		"sequences predict @/model @/clicks.seq -o @/out.csv",
		"sequences score @/model @/clicks.seq -o @/out.csv",
		"sequences profile @/model @/clicks.seq -o @/out.csv --report @/out.html",
	}},
	{2_000, "trips", writeTraces, []string{
		"roads match @/network.csv @/gps.csv -o @/samples.csv",
		"roads fit @/network.csv @/samples.csv -o @/model",
		"roads score @/model @/samples.csv -o @/out.csv",
		"roads eta @/model @/samples.csv -o @/out.csv",
	}},
	{20_000, "rows", writePoints, []string{
		"points cluster @/points.csv -o @/out.csv --report @/out.html",
		"points fit @/points.csv -o @/model",
		"points score @/model @/points.csv -o @/out.csv",
	}},
}

// commandsSuite times whole commands, from start-up to the last file, on simulated inputs of three sizes.
func commandsSuite(ctx context.Context, b *bench) error {
	if _, err := b.habitcast(ctx, "--version"); err != nil {
		return err
	}
	start, err := b.habitcast(ctx, "--version")
	if err != nil {
		return err
	}
	fmt.Printf("\nStart-up: %.0f ms, %d MB\n", 1000*start.Seconds, start.PeakBytes/1e6)
	for _, w := range workloads {
		sizes := []int{w.usual / 50, w.usual, 10 * w.usual}
		used := make([][]usage, len(w.lines))
		for _, size := range sizes {
			folder := filepath.Join(b.work, fmt.Sprint(w.unit, size))
			if err := cmp.Or(os.MkdirAll(folder, 0o755), w.write(ctx, folder, size)); err != nil {
				return err
			}
			for i, line := range w.lines {
				var args []any
				for word := range strings.FieldsSeq(line) {
					args = append(args, strings.Replace(word, "@", folder, 1))
				}
				run, err := b.habitcast(ctx, args...)
				if used[i] = append(used[i], run); err != nil {
					return err
				}
			}
		}
		out := newResults(fmt.Sprintf("Seconds for %v %s", sizes, w.unit), "command", "tiny", "usual", "tenfold", "tenfold, peak MB")
		for i, line := range w.lines {
			name, _, _ := strings.Cut(line, " @")
			out.row(name, used[i][0].Seconds, used[i][1].Seconds, used[i][2].Seconds, used[i][2].PeakBytes/1e6)
		}
		if err := out.print(); err != nil {
			return err
		}
	}
	return nil
}

const commandsSeed = 77 // Nothing was developed on it.

func writeShop(ctx context.Context, folder string, customers int) error {
	world := market.Shop(commandsSeed, customers)
	log, err := market.After(world, 52).Log()
	if err != nil {
		return err
	}
	return cmp.Or(log.Table().WriteFile(ctx, filepath.Join(folder, "events.csv")), os.WriteFile(filepath.Join(folder, "quarter.yaml"), []byte(shopScenario(world, 13)), 0o644))
}

func writeClicks(_ context.Context, folder string, users int) error {
	drawn, _ := clicks.Random(40, 6, 0.3, commandsSeed).Draw(users, 25, commandsSeed)
	var text []byte
	for _, sequence := range drawn {
		text = fmt.Appendln(text, strings.Join(sequence, " "))
	}
	return os.WriteFile(filepath.Join(folder, "clicks.seq"), text, 0o644)
}

func writeTraces(ctx context.Context, folder string, trips int) error {
	net, err := city.Streets(30, commandsSeed)
	if err != nil {
		return err
	}
	drives, err := city.Drives(ctx, net, city.Options{Trips: trips, Seed: commandsSeed})
	if err != nil {
		return err
	}
	gps := city.Receiver{Every: 5 * time.Second, Noise: 5, Seed: commandsSeed}.Record(net, drives)
	return cmp.Or(net.Table().WriteFile(ctx, filepath.Join(folder, "network.csv")), gps.Table().WriteFile(ctx, filepath.Join(folder, "gps.csv")))
}

func writePoints(ctx context.Context, folder string, rows int) error {
	drawn := planted.Mixture{Rows: rows, Columns: 10, Clusters: 8, Noise: 1.5, Stretch: 3, Units: true}.Draw(commandsSeed)
	return plantedTable(drawn).WriteFile(ctx, filepath.Join(folder, "points.csv"))
}
