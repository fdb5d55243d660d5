package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/habitcast/habitcast/internal/cluster"
	"github.com/habitcast/habitcast/spill"
	"github.com/habitcast/habitcast/table"
)

const (
	leastMemory = 100_000_000
	// programBytes are resident besides what the Go runtime counts: the program's own code and constants.
	programBytes = 32 << 20
)

func (j *job) addScaleFlags(flags *pflag.FlagSet) {
	if j.groups.has(scales | distributes | usesMemory) {
		flags.Func("memory", "use at most this `SIZE` of memory, such as 8GB (default: three quarters of the machine's)", j.setMemory)
	}
	if j.groups.has(scales | distributes) {
		flags.StringVar(&j.site.WorkDir, "work-dir", "", "keep data that does not fit in memory in this `FOLDER` (default: the one for temporary files)")
	}
	if j.groups.has(distributes) {
		flags.StringVar(&j.site.Address, "temporal", "", "run on the workers of the Temporal server at `ADDRESS`, which share the --work-dir")
	}
	if j.groups.has(joinsSite) {
		flags.StringVar(&j.site.Address, "temporal", "", "the `ADDRESS` of the Temporal server, such as localhost:7233 (required)")
		flags.StringVar(&j.site.WorkDir, "work-dir", "", "the `FOLDER` that clients and workers share (required)")
	}
}

func (j *job) setMemory(text string) error {
	size, err := humanize.ParseBytes(text)
	if j.memory = int64(size); err != nil || j.memory < leastMemory {
		return fmt.Errorf("write it like 512MB or 8GB, and give at least %s", humanize.Bytes(leastMemory))
	}
	return nil
}

// limitMemory makes the collector keep to --memory. It returns the bytes left for the work, and the way back.
func (j *job) limitMemory() (memory int64, restore func()) {
	if memory = j.memory; memory == 0 {
		const share, unknown = 0.75, 4 << 30
		machine, _ := memlimit.FromSystem()
		if container, err := memlimit.FromCgroup(); err == nil && container < machine {
			machine = container
		}
		memory = max(int64(share*float64(cmp.Or(machine, unknown))), leastMemory)
	}
	// The collector may overshoot its limit for a moment.
	memory = memory*9/10 - programBytes
	before := debug.SetMemoryLimit(min(memory, debug.SetMemoryLimit(-1)))
	return memory, func() { debug.SetMemoryLimit(before) }
}

func (j *job) withinMemory(work func(*job) error) error {
	if j.site.Address != "" && j.site.WorkDir == "" {
		return usagef("--temporal needs a --work-dir that the workers share")
	}
	// A hang-up must not leave work files behind. But a run on workers outlives it, as does one under nohup.
	if j.site.Address == "" && !signal.Ignored(syscall.SIGHUP) {
		var stop func()
		j.ctx, stop = signal.NotifyContext(j.ctx, syscall.SIGHUP)
		defer stop()
	}
	memory, restore := j.limitMemory()
	defer restore()
	var remove func() error
	j.ctx, remove = spill.Within(j.ctx, memory, j.site.WorkDir)
	return errors.Join(work(j), remove())
}

// compute runs the job that prepare returns, here or under --temporal on the workers, and gives its
// result to collect. prepare must read its inputs with j.ctx, and is not called if a run is rejoined.
func compute[R any](j *job, prepare func() (cluster.Job[R], error), collect func(R) error) error {
	if j.site.Address == "" {
		work, err := prepare()
		if err != nil {
			return err
		}
		result, err := work.Run(j.ctx)
		if err != nil {
			return err
		}
		return collect(result)
	}
	return cluster.Run(j.ctx, j.site, cluster.Request[R]{
		Key: j.runKey(), Collect: collect, Note: func(note string) { j.note(note) },
		Prepare: func(ctx context.Context) (cluster.Job[R], error) {
			defer func(own context.Context) { j.ctx = own }(j.ctx)
			j.ctx = ctx
			return prepare()
		},
	})
}

// commandLineKey finds the arguments of the process in a context.
type commandLineKey struct{}

// runKey is the command line, with the size and time of every file that it may read.
func (j *job) runKey() string {
	var key strings.Builder
	fmt.Fprintf(&key, "%q", j.ctx.Value(commandLineKey{}))
	for _, name := range j.possibleInputs() {
		files, _ := table.Files(name) // What is no file is only a word.
		for _, file := range files {
			if info, err := os.Stat(file); file == "-" || err == nil && !info.Mode().IsRegular() {
				return rand.Text() // A pipe may bring anything.
			} else if err == nil {
				path, _ := filepath.Abs(file)
				fmt.Fprintln(&key, path, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	return key.String()
}
