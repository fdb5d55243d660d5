package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/habitcast/habitcast/internal/simulated/market"
)

// shopFile returns a year's log of a simulated shop and its size. The file is kept in the work folder.
func (b *bench) shopFile(ctx context.Context, customers int) (path string, size int64, _ error) {
	path = filepath.Join(b.work, fmt.Sprintf("shop-%d.csv", customers))
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		log, err := market.After(market.Shop(2, customers), 52).Log()
		if err == nil {
			err = log.Table().WriteFile(ctx, path)
		}
		if debug.FreeOSMemory(); err != nil {
			return "", 0, err
		}
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", 0, err
	}
	return path, info.Size(), nil
}

// bothWays runs a command with each of two lists of further flags, and fails unless they write the same bytes.
func (b *bench) bothWays(ctx context.Context, out string, args []any, flags [2][]any) (used [2]usage, err error) {
	var written [2][]byte
	for way := range flags {
		if used[way], err = b.habitcast(ctx, append(append([]any{}, args...), append(flags[way], "-o", out)...)...); err != nil {
			return used, err
		}
		if written[way], err = os.ReadFile(out); err != nil {
			return used, err
		}
	}
	if !bytes.Equal(written[0], written[1]) {
		err = fmt.Errorf("%v wrote other bytes with %v", args, flags[1])
	}
	return used, err
}

const shopStimuli = "--stimuli=email,catalog,sms"

// memorySuite runs the customer commands with a quarter of the log's size as their memory.
func memorySuite(ctx context.Context, b *bench) error {
	const customers = 400_000
	log, size, err := b.shopFile(ctx, customers)
	model, scenario := filepath.Join(b.work, "shop.model"), filepath.Join(b.work, "quarter.yaml")
	if err := cmp.Or(err, os.WriteFile(scenario, []byte(shopScenario(market.Shop(2, customers), 13)), 0o644)); err != nil {
		return err
	}
	table := newResults(fmt.Sprintf("%d customers in %d MB of CSV, with --memory %d MB", customers, size/1e6, size/4e6),
		"command", "in memory, s", "peak MB", "from disk, s", "peak MB", "ratio")
	for _, job := range []struct {
		out  string
		args []any
	}{
		{model, []any{"customers", "fit", log, shopStimuli}},
		{filepath.Join(b.work, "out.csv"), []any{"customers", "forecast", model, log, "--horizon", "4w"}},
		{filepath.Join(b.work, "out.csv"), []any{"customers", "compare", model, log, scenario}},
	} {
		used, err := b.bothWays(ctx, job.out, job.args, [2][]any{nil, {"--memory", size / 4, "--work-dir", b.work}})
		if err != nil {
			return err
		}
		table.row(job.args[1], used[0].Seconds, used[0].PeakBytes/1e6, used[1].Seconds, used[1].PeakBytes/1e6, used[1].Seconds/used[0].Seconds)
	}
	return table.print()
}

// workersSuite fits a log with two threads, and then with two workers of one thread. It needs the command temporal.
func workersSuite(ctx context.Context, b *bench) error {
	const customers = 1_500_000
	log, size, err := b.shopFile(ctx, customers)
	if err := cmp.Or(err, b.build(ctx)); err != nil {
		return err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	address, err := startTemporal(running)
	site := []any{"--temporal", address, "--work-dir", filepath.Join(b.work, "site")}
	for range 2 {
		err = cmp.Or(err, exec.CommandContext(running, b.binary, words(append([]any{"worker", "--threads", 1, "--memory", "8GB"}, site...))...).Start())
	}
	if err != nil {
		return err
	}
	used, err := b.bothWays(ctx, filepath.Join(b.work, "shop.model"), []any{"customers", "fit", log, shopStimuli, "--threads", 2}, [2][]any{nil, site})
	if err != nil {
		return err
	}
	table := newResults(fmt.Sprintf("customers fit: %d customers in %d MB of CSV", customers, size/1e6), "two threads, s", "two workers, s", "ratio")
	table.row(used[0].Seconds, used[1].Seconds, used[1].Seconds/used[0].Seconds)
	return table.print()
}

// startTemporal starts a development server on loopback, which ends with the context.
func startTemporal(ctx context.Context) (address string, _ error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	address = free.Addr().String()
	server := exec.CommandContext(ctx, "temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", strconv.Itoa(free.Addr().(*net.TCPAddr).Port))
	server.Env = append(os.Environ(), "TEMPORAL_VERSION_CHECK_DISABLED=1")
	if err := cmp.Or(free.Close(), server.Start()); err != nil {
		return "", err
	}
	for range 60 {
		time.Sleep(time.Second)
		if err = exec.CommandContext(ctx, "temporal", "operator", "namespace", "describe", "--namespace", "default", "--address", address).Run(); err == nil {
			break
		}
	}
	return address, err
}
