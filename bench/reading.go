package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/simulated/plainlog"
	"github.com/habitcast/habitcast/table"
)

const readingRuns = 3

// readingSuite reads a simulated log of 5 million events beside pandas, and then times each format.
func readingSuite(ctx context.Context, b *bench) error {
	path := filepath.Join(b.work, "reading.csv")
	if err := os.WriteFile(path, plainlog.CSV(5_000_000), 0o644); err != nil {
		return err
	}
	log, seconds, err := timeReading(ctx, path)
	if err != nil {
		return err
	}
	if err := compareReading(ctx, b, path, log, seconds); err != nil {
		return err
	}
	return timeFormats(ctx, b, log)
}

func timeReading(ctx context.Context, path string) (log *table.Table, seconds float64, err error) {
	seconds, err = medianSeconds(readingRuns, func() (err error) {
		log, err = table.ReadFile(ctx, path, plainlog.Schema(), table.Options{})
		return err
	})
	return log, seconds, err
}

func compareReading(ctx context.Context, b *bench, path string, log *table.Table, seconds float64) error {
	peers, err := runPeer[struct {
		Engine, Version string
		Seconds, Total  float64
		Rows            int
	}](ctx, b, "reading.py", path, readingRuns)
	if err != nil {
		return err
	}
	total := 0.0
	for row, amount := range log.Column("amount").Numbers {
		if !log.Column("amount").Missing(row) {
			total += amount
		}
	}
	out := newResults("Reading 5 million events from CSV", "reader", "seconds", "times table.ReadFile")
	out.row("table.ReadFile", seconds, 1.0)
	for _, other := range []struct {
		name string
		read func() error
	}{
		{"table.ReadPieces of a million rows", func() error {
			_, err := table.ReadPieces(ctx, path, plainlog.Schema(), table.Options{}, 1_000_000, func(*table.Table) error { return nil })
			return err
		}},
		{"events.ReadFile, which also groups by user", func() error {
			_, err := events.ReadFile(ctx, path, table.Options{})
			return err
		}},
	} {
		own, err := medianSeconds(readingRuns, other.read)
		if err != nil {
			return err
		}
		out.row(other.name, own, own/seconds)
	}
	for _, peer := range peers {
		if peer.Rows != log.Len() || math.Abs(peer.Total-total) > 1e-9*total {
			return fmt.Errorf("pandas read %d rows that sum to %g, and table %d that sum to %g", peer.Rows, peer.Total, log.Len(), total)
		}
		out.row(fmt.Sprintf("pandas %s, engine %s", peer.Version, peer.Engine), peer.Seconds, peer.Seconds/seconds)
	}
	return out.print()
}

func timeFormats(ctx context.Context, b *bench, log *table.Table) error {
	out := newResults("The same log in each format", "format", "MB", "seconds to write", "seconds to read")
	for _, extension := range []string{".csv", ".csv.gz", ".jsonl", ".parquet"} {
		path := filepath.Join(b.work, "written"+extension)
		writing, err := medianSeconds(1, func() error { return log.WriteFile(ctx, path) })
		if err != nil {
			return err
		}
		_, reading, err := timeReading(ctx, path)
		if err != nil {
			return err
		}
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		out.row(extension, float64(info.Size())/1e6, writing, reading)
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return out.print()
}
