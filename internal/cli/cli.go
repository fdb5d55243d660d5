// Package cli is the habitcast command. It only translates: flags and files into calls of the
// public packages, and their results into tables, JSON and pages.
//
// A command is a cobra command given to newCommand, and a line in domains.go.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

// The exit statuses.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// The help lists commands in the order in which they are used.
func init() { cobra.EnableCommandSorting = false }

// Main runs the process's command line, which Ctrl-C and SIGTERM cancel, and returns the exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	status := make(chan int, 1)
	go func() { status <- Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr) }()
	select {
	case code := <-status:
		return code
	case <-ctx.Done():
		stop() // A second Ctrl-C ends the process at once.
	}
	if boundsItsStop.Load() {
		return <-status
	}
	// Work stops by itself, but a read from a silent pipe or terminal cannot be cancelled.
	const grace = 3 * time.Second
	select {
	case code := <-status:
		return code
	case <-time.After(grace):
		fmt.Fprintln(os.Stderr, interrupted)
		return exitFailed
	}
}

// boundsItsStop is set by a command that needs longer than the grace to stop, and has a limit of its own.
var boundsItsStop atomic.Bool

const interrupted = "habitcast: interrupted"

// Run runs a command line, without the program's name. It returns the exit status: 0 when done, 1
// on failure, and 2 for wrong usage.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return execute(ctx, commands(), args, stdin, stdout, stderr)
}

func execute(ctx context.Context, commands []*cobra.Command, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newGroup("habitcast", "Forecast behaviour from event logs", commands...)
	root.SilenceErrors, root.SilenceUsage = true, true
	if build, ok := debug.ReadBuildInfo(); ok {
		root.Version = build.Main.Version
	}
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra would read os.Args.
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(context.WithValue(ctx, commandLineKey{}, args))
	_, failed := errors.AsType[workError](err)
	_, misused := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(stderr, interrupted)
		return exitFailed
	case failed && !misused:
		fmt.Fprintf(stderr, "habitcast: %v\n", err)
		return exitFailed
	}
	fmt.Fprintf(stderr, "habitcast: %v\nSee '%s --help'.\n", err, command.CommandPath())
	return exitUsage
}

// workError marks what a command's work returned. All other errors are cobra's, and about usage.
type workError struct{ error }

func (e workError) Unwrap() error { return e.error }

type usageError struct{ error }

// usagef returns an error for wrong usage that only a command's work can see.
func usagef(format string, values ...any) error { return usageError{fmt.Errorf(format, values...)} }

// newGroup returns a command that only holds others.
func newGroup(name, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use: name, Short: short, Args: cobra.ArbitraryArgs, SuggestionsMinimumDistance: 2, DisableFlagsInUseLine: true,
		// Flags after a mistyped command must not hide the mistake.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE:               refuseGroup,
	}
	group.AddCommand(commands...)
	return group
}

func refuseGroup(group *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("a command is missing\n\n%s", group.UsageString())
	}
	if similar := group.SuggestionsFor(args[0]); len(similar) > 0 {
		return fmt.Errorf("unknown command %q; did you mean %s?", args[0], strings.Join(similar, " or "))
	}
	return fmt.Errorf("unknown command %q", args[0])
}
