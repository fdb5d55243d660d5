package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

// medianSeconds runs the work several times and returns the median wall time.
func medianSeconds(runs int, work func() error) (float64, error) {
	times := make([]float64, runs)
	for i := range times {
		runtime.GC()
		start := time.Now()
		if err := work(); err != nil {
			return 0, err
		}
		times[i] = time.Since(start).Seconds()
	}
	return median(times), nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// usage is what one run of habitcast printed and cost.
type usage struct {
	Output    []byte
	Seconds   float64
	PeakBytes int64 // 0 where the system does not tell
}

// A child starts with its parent's peak memory, and a suite may hold gigabytes. So habitcast is run
// by a fresh copy of this program, which this variable turns into a launcher.
const launcherVariable = "HABITCAST_BENCH_LAUNCHER"

// build makes the command, unless that is done.
func (b *bench) build(ctx context.Context) (err error) {
	if b.binary == "" {
		const program = "github.com/habitcast/habitcast/cmd/habitcast"
		b.binary = filepath.Join(b.work, "habitcast")
		_, err = output(exec.CommandContext(ctx, "go", "build", "-o", b.work, program))
	}
	return err
}

// habitcast runs the command.
func (b *bench) habitcast(ctx context.Context, args ...any) (used usage, err error) {
	if err := b.build(ctx); err != nil {
		return used, err
	}
	self, err := os.Executable()
	if err != nil {
		return used, err
	}
	launcher := exec.CommandContext(ctx, self, append([]string{b.binary}, words(args)...)...)
	launcher.Env = append(os.Environ(), launcherVariable+"=1")
	printed, err := output(launcher)
	if err != nil {
		return used, err
	}
	err = json.Unmarshal(printed, &used)
	return used, err
}

func launch() error {
	command := exec.Command(os.Args[1], os.Args[2:]...)
	start := time.Now()
	printed, err := output(command)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(usage{printed, time.Since(start).Seconds(), peakBytes(command.ProcessState)})
}

// results is a table to print: newResults, a row for each measurement, and print.
type results struct{ writer *tabwriter.Writer }

func newResults(title string, headers ...any) results {
	fmt.Printf("\n%s\n", title)
	r := results{tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}
	r.row(headers...)
	return r
}

// row adds a line. It rounds each float64 to three digits; give a string for other forms.
func (r results) row(cells ...any) {
	texts := words(cells)
	for i, cell := range cells {
		if value, ok := cell.(float64); ok && math.Abs(value) >= 999.5 && math.Abs(value) < 1e6 {
			texts[i] = strconv.FormatFloat(value, 'f', 0, 64)
		} else if ok {
			texts[i] = strconv.FormatFloat(value, 'g', 3, 64)
		}
	}
	fmt.Fprintln(r.writer, strings.Join(texts, "\t"))
}

func (r results) print() error { return r.writer.Flush() }
