// Package cluster runs a job on many machines, as Temporal workflows.
//
// The client puts the job and its data in a shared folder, and starts the workflow Run. Its one long
// activity, Lead, runs the job as one machine would, except that each pass over the data is a
// workflow Pass, with an activity Work for each worker. Every result is a file named after the pass
// that gives it. So when Temporal starts an activity again, it skips what is done, and a leader that
// starts again soon reaches the place where the last one stopped.
//
// Histories hold only names and counts. Each is short, since each pass has its own.
package cluster

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"github.com/habitcast/habitcast/internal/wire"
)

// Site is what a client and its workers have in common.
type Site struct {
	// Address is the Temporal server's. Its other settings come from Temporal's own environment
	// variables and configuration file.
	Address string
	// WorkDir is where this machine sees the shared folder.
	WorkDir string
}

// Job is work whose settings, data sets and result are plain values; see package wire.
type Job[R any] interface {
	Run(ctx context.Context) (R, error)
}

// outcome is what a job leaves in its folder. A failure stays out of Temporal, as it may quote the data.
type outcome struct {
	Result  []byte
	Failure string
}

// The files of a run's folder.
const (
	jobFile     = "job"
	outcomeFile = "outcome"
)

var runners sync.Map // of runner, by the job's reflect.Type

type runner func(ctx context.Context, job any) ([]byte, error)

// Register lets workers run jobs of the example's type. Call it from an init function.
func Register[R any](example Job[R]) {
	wire.Register(example)
	runners.Store(reflect.TypeOf(example), runner(func(ctx context.Context, job any) ([]byte, error) {
		result, err := job.(Job[R]).Run(ctx)
		if err != nil {
			return nil, err
		}
		return wire.Marshal(&result)
	}))
}

const dialTime = 10 * time.Second

func (s Site) dial(ctx context.Context, logger *slog.Logger) (client.Client, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, fmt.Errorf("reading Temporal's settings: %w", err)
	}
	options.HostPort, options.Logger = s.Address, log.NewStructuredLogger(logger)
	limited, cancel := context.WithTimeout(ctx, dialTime)
	defer cancel()
	server, err := client.DialContext(limited, options)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, fmt.Errorf("no Temporal server answers at %s; check the address, and the TLS and API key settings: %w", s.Address, err)
	}
	return server, nil
}

// folderID returns a name that all who see the folder share, wherever it is mounted.
func (s Site) folderID() (string, error) {
	const prefix = ".habitcast-id-"
	if err := os.MkdirAll(s.WorkDir, 0o700); err != nil {
		return "", fmt.Errorf("cannot use the work folder: %w", err)
	}
	// Of processes that race to name the folder, only one can rename a folder that has contents into place.
	named, offered := filepath.Join(s.WorkDir, ".habitcast"), filepath.Join(s.WorkDir, prefix+rand.Text())
	if _, err := os.Stat(named); errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(filepath.Join(offered, strings.ToLower(rand.Text()[:12])), 0o777); err != nil {
			return "", fmt.Errorf("cannot write to the work folder: %w", err)
		}
		if os.Rename(offered, named) != nil {
			_ = os.RemoveAll(offered) // Another process won.
		}
	}
	entries, err := os.ReadDir(named)
	if len(entries) == 0 {
		return "", errors.Join(fmt.Errorf("cannot read the name of the work folder in %s; delete that if no run is going on", named), err)
	}
	return entries[0].Name(), nil
}

// version names the builds that lay out values alike and compute the same bits.
var version = sync.OnceValues(func() (string, error) {
	if build, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(build.Main.Version, "v") && !strings.HasSuffix(build.Main.Version, "+dirty") {
		return build.Main.Version + "/" + build.GoVersion + "/" + runtime.GOARCH, nil
	}
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer program.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, program)
	return fmt.Sprintf("build-%x", hash.Sum(nil)[:6]), err
})
