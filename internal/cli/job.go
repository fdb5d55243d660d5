package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/events"
	"github.com/habitcast/habitcast/internal/cluster"
	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/table"
)

// job is one run of a command, with the values of the shared flags.
type job struct {
	// ctx is cancelled by Ctrl-C, and shows the progress of the work that it is given to.
	ctx context.Context
	// reading holds the reading flags, and the standard input.
	reading table.Options
	seed    uint64
	// output and report are the paths of -o and --report, or empty.
	output, report string
	json           bool

	command *cobra.Command
	groups  flagGroups
	args    map[string][]string
	exports []events.Source
	threads int
	memory  int64
	site    cluster.Site
	quiet   bool
	display *display
}

// newCommand gives a command its shared flags and its work. The arguments are those that Use names,
// as in "compare MODEL EVENTS SCENARIO..." or "demo [DOMAIN]". By the time work is called, they are
// all there, and the output paths have been checked.
func newCommand(command *cobra.Command, groups flagGroups, work func(*job) error) *cobra.Command {
	j := &job{command: command, groups: groups}
	j.addFlags()
	command.Args = func(_ *cobra.Command, args []string) error { return j.nameArguments(args) }
	command.RunE = func(*cobra.Command, []string) error {
		if err := j.run(work); err != nil {
			return workError{err}
		}
		return nil
	}
	return command
}

func (j *job) run(work func(*job) error) error {
	if err := j.checkOutputs(); err != nil {
		return err
	}
	if j.threads > 0 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(j.threads))
	}
	j.reading.Stdin = j.command.InOrStdin()
	j.display = newDisplay(j.command.ErrOrStderr())
	defer j.display.clear()
	if j.ctx = j.command.Context(); !j.quiet {
		j.ctx = progress.With(j.ctx, j.display.show)
	}
	if j.groups.has(scales | distributes) {
		return j.withinMemory(work)
	}
	return work(j)
}

const eventsArgument = "EVENTS"

func (j *job) nameArguments(args []string) error {
	j.args = map[string][]string{}
	if from := slices.Index(args, "-"); from >= 0 && slices.Contains(args[from+1:], "-") {
		return errors.New("only one argument can be -, the standard input")
	}
	for _, word := range strings.Fields(j.command.Use)[1:] {
		name := strings.Trim(word, "[].")
		switch {
		case strings.HasPrefix(name, "-"):
			// From here on, Use shows flags.
			return j.refuseExtra(args)
		case name == eventsArgument && len(j.exports) > 0:
		case len(args) == 0 && !strings.HasPrefix(word, "["):
			return fmt.Errorf("%s is missing; the usage is: %s", name, j.command.UseLine())
		case strings.Contains(word, "..."):
			j.args[name], args = args, nil
		case len(args) > 0:
			j.args[name], args = args[:1], args[1:]
		}
	}
	return j.refuseExtra(args)
}

func (j *job) refuseExtra(args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case len(j.exports) > 0:
		return fmt.Errorf("unexpected argument %q; --events stands for %s, so give every file with it", args[0], eventsArgument)
	}
	return fmt.Errorf("unexpected argument %q; the usage is: %s", args[0], j.command.UseLine())
}

// arg returns the argument of that name in Use, or "" if an optional one was left out.
func (j *job) arg(name string) string {
	if values := j.args[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// note tells the user something on the standard error, unless --quiet is set.
func (j *job) note(notes ...string) {
	if j.quiet {
		return
	}
	for _, note := range notes {
		j.display.clear()
		fmt.Fprintln(j.command.ErrOrStderr(), "note:", note)
	}
}

// stdout returns the standard output, with the progress bar out of its way.
func (j *job) stdout() io.Writer {
	j.display.clear()
	return j.command.OutOrStdout()
}

// eventSources are the argument EVENTS, or the files of --events.
func (j *job) eventSources() []events.Source {
	if len(j.exports) > 0 {
		return j.exports
	}
	return []events.Source{{Path: j.arg(eventsArgument)}}
}

// readEvents reads the events into memory, and shows the reader's notes.
func (j *job) readEvents() (*events.Log, error) {
	log, err := events.ReadSources(j.ctx, j.eventSources(), j.reading)
	if err != nil {
		return nil, err
	}
	j.note(log.Notes...)
	return log, nil
}

// openEvents is readEvents for a command that scales.
func (j *job) openEvents() (*events.Parted, error) {
	log, err := events.Open(j.ctx, j.eventSources(), j.reading)
	if err != nil {
		return nil, err
	}
	j.note(log.Notes...)
	return log, nil
}

// loadModel calls a domain's Load on the file at path, where "-" is the standard input.
func loadModel[M any](j *job, path string, load func(io.Reader) (M, error)) (model M, err error) {
	source := j.reading.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return model, err
		}
		defer file.Close()
		source = file
	}
	if model, err = load(source); err != nil {
		return model, fmt.Errorf("%s: %w", path, err)
	}
	return model, nil
}
