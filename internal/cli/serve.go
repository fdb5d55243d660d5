package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/internal/server"
)

const tokenVariable = "HABITCAST_TOKEN"

type serveFlags struct {
	options   server.Options
	tokenFile string
	bodyMiB   int64
}

func serveCommand() *cobra.Command {
	f := serveFlags{options: server.Options{Limits: server.DefaultLimits()}}
	command := newCommand(&cobra.Command{
		Use:   "serve MODEL...",
		Short: "Answer forecasts, next events, scores and routes over HTTP",
		Long: `Answer forecasts, next events, scores and routes over HTTP.

The front page has a form to try each model, and /openapi.json describes the API. Operations are named
like the commands, as in POST /v1/sequences/predict. A model whose file is replaced is loaded again.

Any address but loopback needs a token, from --token-file or the variable ` + tokenVariable + `.
Callers then send the header "Authorization: Bearer TOKEN".`,
		Example: `  habitcast serve shop.model clicks.model
  curl localhost:8080/v1/sequences/predict --json '{"history": ["home", "search"]}'`,
	}, usesThreads, f.serve)
	flags, limits := command.Flags(), &f.options.Limits
	flags.StringVar(&f.options.Address, "listen", server.DefaultAddress, "listen on `HOST:PORT`; port 0 takes a free one")
	flags.StringVar(&f.tokenFile, "token-file", "", "require the token in `FILE`")
	flags.StringSliceVar(&f.options.Hosts, "allow-host", nil, "on loopback, also answer under these `NAMES`, as behind a proxy")
	flags.Int64Var(&f.bodyMiB, "max-body", limits.BodyBytes>>20, "refuse a body of more than `N` MiB")
	flags.IntVar(&limits.Rows, "max-rows", limits.Rows, "refuse a request or an answer of more than `N` rows")
	flags.IntVar(&limits.Batch, "max-batch", limits.Batch, "refuse more than `N` customers, users, points or trips, or a tenth as many route queries")
	flags.Var((*durationFlag)(&limits.Horizon), "max-horizon", "refuse a longer horizon")
	flags.Var((*durationFlag)(&limits.Time), "max-time", "give up on a request after so much work")
	flags.IntVar(&limits.Concurrent, "max-concurrent", 0, "work on `N` requests of each operation at once (default: twice the threads)")
	return command
}

func (f *serveFlags) check() error {
	const mostMiB, mostRows, longest = 1 << 14, 100_000_000, 24 * time.Hour
	switch l := f.options.Limits; {
	case f.bodyMiB < 1 || f.bodyMiB > mostMiB:
		return usagef("--max-body must be from 1 to %d", mostMiB)
	case min(l.Rows, l.Batch) < 1 || max(l.Rows, l.Batch) > mostRows:
		return usagef("--max-rows and --max-batch must be from 1 to %d", mostRows)
	case l.Concurrent < 0:
		return usagef("--max-concurrent must be at least 1")
	case l.Time > longest:
		return usagef("--max-time must be at most a day")
	case l.Horizon > customers.MaxHorizon:
		return usagef("--max-horizon must be at most %s", customers.DurationText(customers.MaxHorizon))
	}
	return nil
}

// token has no flag of its own, since other users can see a command line.
func (f *serveFlags) token() (string, error) {
	if f.tokenFile == "" {
		return strings.TrimSpace(os.Getenv(tokenVariable)), nil
	}
	text, err := os.ReadFile(f.tokenFile)
	token := strings.TrimSpace(string(text))
	if err == nil && token == "" {
		err = fmt.Errorf("%s holds no token; make one with: openssl rand -hex 32", f.tokenFile)
	}
	return token, err
}

func (f *serveFlags) serve(j *job) (err error) {
	if err := f.check(); err != nil {
		return err
	}
	options, level := f.options, slog.LevelInfo
	if j.quiet {
		level = slog.LevelWarn
	}
	options.Limits.BodyBytes, options.Log = f.bodyMiB<<20, slog.New(slog.NewTextHandler(j.command.ErrOrStderr(), &slog.HandlerOptions{Level: level}))
	if options.Token, err = f.token(); err != nil {
		return err
	}
	s, err := server.New(j.args["MODEL"], options)
	if errors.Is(err, server.ErrSetting) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	listener, err := s.Listen()
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	boundsItsStop.Store(true)
	fmt.Fprintf(j.stdout(), "Serving on http://%s/\n", listener.Addr())
	return s.Serve(j.command.Context(), listener)
}
