package cluster

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/internal/wire"
)

// runPrefix starts the name of each run. Its folder has that name, and a random ending.
const runPrefix = "habitcast-run-"

// Request asks for a job to be done.
type Request[R any] struct {
	// Key is all that the result depends on. A request with the key of an unfinished or uncollected run joins it.
	Key string
	// Prepare reads the data, in a context that puts it in the shared folder.
	Prepare func(ctx context.Context) (Job[R], error)
	// Collect uses the result, whose data sets last only until it returns. If it fails, the result waits for another try.
	Collect func(R) error
	// Note tells the user something.
	Note func(string)
}

// session is a client's hold on one run.
type session struct {
	Site
	server client.Client
	name   string
	store  *shard.Store
	note   func(string)
}

// Run has the workers do a job, and removes its files. Cancelling the context cancels the run.
func Run[R any](ctx context.Context, site Site, request Request[R]) error {
	server, err := site.dial(ctx, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer server.Close()
	own, err := site.team()
	if err != nil {
		return err
	}
	hash := sha256.Sum256([]byte(own.queue() + vec.Kernels() + request.Key))
	s := &session{Site: site, server: server, name: fmt.Sprintf("%s%x", runPrefix, hash[:8]), note: request.Note}
	if joined, err := s.rejoin(ctx); err != nil {
		return err
	} else if !joined {
		if err := s.start(ctx, own, func(ctx context.Context) (any, error) { return request.Prepare(ctx) }); err != nil {
			return err
		}
	}
	done, err := s.await(ctx)
	if err != nil {
		return err
	}
	var result R
	if err := wire.Unmarshal(done.Result, &result, s.store); err != nil {
		return errors.Join(err, s.store.Remove())
	}
	if err = request.Collect(result); err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w. The result of %s waits: the same command collects it, and habitcast cancel drops it", err, s.name)
	}
	return errors.Join(err, s.store.Remove())
}

func (s *session) folders() []string {
	names, _ := fs.Glob(os.DirFS(s.WorkDir), s.name+"-*") // Only a bad pattern is an error.
	for i, name := range names {
		names[i] = filepath.Join(s.WorkDir, name)
	}
	return names
}

// rejoin finds a run of this name that is going on, or whose outcome waits. It removes what is left of any other.
func (s *session) rejoin(ctx context.Context) (bool, error) {
	described, err := s.server.DescribeWorkflow(ctx, s.name, "")
	if _, unknown := errors.AsType[*serviceerror.NotFound](err); err != nil && !unknown {
		return false, fmt.Errorf("asking the Temporal server at %s: %w", s.Address, err)
	}
	running := err == nil && described.Status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING
	for _, folder := range s.folders() {
		if store := shard.NewStore(folder, shard.Memory(ctx)); store.Has(outcomeFile) || running && store.Has(jobFile) {
			s.store = store
			s.note("rejoined the run " + s.name)
			return true, nil
		} else if err := store.Remove(); err != nil {
			return false, err
		}
	}
	return false, nil
}

func (s *session) start(ctx context.Context, own team, prepare func(context.Context) (any, error)) error {
	workers, others, err := own.muster(ctx, s.server, s.Site)
	if err != nil {
		return err
	}
	for _, other := range others[:min(len(others), mostNamed)] {
		s.note(other.Error())
	}
	r := run{Folder: s.name + "-" + strings.ToLower(rand.Text()[:6]), Kernels: s.kernelsFor(workers)}
	s.store = shard.NewStore(filepath.Join(s.WorkDir, r.Folder), shard.Memory(ctx))
	s.store.Share()
	job, err := prepare(shard.WithStore(ctx, s.store))
	if err == nil {
		err = s.store.Write(jobFile, &job)
	}
	if err == nil {
		// A workflow of this name that still runs has lost its files.
		_, err = s.server.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
			ID: s.name, TaskQueue: own.queue(), WorkflowExecutionTimeout: longestJob,
			WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING,
		}, runWorkflowName, r)
	}
	if err != nil {
		return errors.Join(err, s.store.Remove())
	}
	s.note(fmt.Sprintf("started the run %s; Ctrl-C cancels it, and after any other break the same command rejoins it", s.name))
	return nil
}

// kernelsFor returns this process's kernels, so that the result is that of a local run, or else the best that all workers have.
func (s *session) kernelsFor(workers []member) string {
	usable := vec.Supported()
	usable = usable[:slices.Index(usable, vec.Kernels())+1]
	for _, w := range workers {
		usable = slices.DeleteFunc(usable, func(name string) bool { return !slices.Contains(w.Kernels, name) })
	}
	best := usable[len(usable)-1] // All have plain Go.
	if best != vec.Kernels() {
		s.note(fmt.Sprintf("some workers lack the kernels %s, so the run uses %s, whose last digits differ", vec.Kernels(), best))
	}
	return best
}

// Cancel stops the run of that name or folder, and removes its files.
func (s Site) Cancel(ctx context.Context, nameOrFolder string) error {
	name := regexp.MustCompile(runPrefix + "[0-9a-f]{16}").FindString(filepath.Base(nameOrFolder))
	if name == "" {
		return fmt.Errorf("%q is not the name of a run, which is %s and 16 characters", nameOrFolder, runPrefix)
	}
	server, err := s.dial(ctx, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer server.Close()
	return (&session{Site: s, server: server, name: name}).cancel(ctx)
}

func (s *session) cancel(ctx context.Context) error {
	const patience = 2 * time.Second
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer stop()
	err, folders := s.server.CancelWorkflow(ctx, s.name, ""), s.folders()
	if _, ended := errors.AsType[*serviceerror.NotFound](err); ended && folders == nil {
		return fmt.Errorf("there is no run %s", s.name)
	} else if ended {
		err = nil
	}
	for _, folder := range folders {
		err = errors.Join(err, shard.NewStore(folder, 0).Remove())
	}
	return err
}
