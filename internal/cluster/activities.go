package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

const heartbeatPause = time.Second

// activities are what a worker does. Each can be done again after any failure.
type activities struct {
	server client.Client
	self   member
	cache  *shard.Cache
	logger *slog.Logger

	mutex sync.Mutex
	// computing counts the activities that rely on the process's set of kernels.
	computing int
}

// status is a leader's heartbeat.
type status struct {
	Task        string
	Done, Total int
}

var errBadData = temporal.NewNonRetryableApplicationError("the data or the settings are at fault; the client shows why", badData, nil)

// Lead runs a job, and leaves its outcome in its folder.
func (a *activities) Lead(ctx context.Context, r run) error {
	var latest atomic.Pointer[status]
	store, finish, err := a.begin(ctx, r, &crew{server: a.server, self: a.self, run: r, lost: map[string]time.Time{}}, func() any { return latest.Load() })
	if err != nil {
		return err
	}
	defer finish()
	var job any
	var done outcome
	if store.Has(outcomeFile) {
		if err := store.Read(outcomeFile, &done); err != nil {
			return err
		}
	} else {
		if err := store.Read(jobFile, &job); err != nil {
			return err
		}
		a.logger.Info("leading", "run", r.Folder, "attempt", activity.GetInfo(ctx).Attempt)
		reporting := progress.With(ctx, func(task string, done, total int) { latest.Store(&status{task, done, total}) })
		known, _ := runners.Load(reflect.TypeOf(job))
		done.Result, err = known.(runner)(shard.WithStore(reporting, store), job)
		// A job may turn an error into a note, so the store is asked whether the fault was the machines'.
		if passing := errors.Join(ctx.Err(), store.Trouble()); passing != nil {
			return passing
		} else if err != nil {
			done.Failure = err.Error()
		}
		if err := store.Write(outcomeFile, &done); err != nil {
			return err
		}
	}
	if done.Failure != "" {
		return errBadData
	}
	return nil
}

// Work does a share of a pass.
func (a *activities) Work(ctx context.Context, s share) error {
	store, finish, err := a.begin(ctx, s.Run, nil, func() any { return nil })
	if err != nil {
		return err
	}
	defer finish()
	if err = store.Work(ctx, s.Order, s.holds); errors.Is(err, shard.ErrBadData) {
		return errBadData
	}
	return err
}

// Tidy removes a run's files, except those that an outcome needs until the client has collected it.
func (a *activities) Tidy(_ context.Context, r run, hasOutcome bool) error {
	store, err := a.storeOf(r, nil)
	if err != nil {
		return err
	}
	a.logger.Info("tidying", "run", r.Folder)
	if hasOutcome {
		return store.RemovePasses()
	}
	return store.Remove()
}

func (a *activities) storeOf(r run, crew shard.Crew) (*shard.Store, error) {
	if isRun, _ := filepath.Match(runPrefix+"*", r.Folder); !isRun || !filepath.IsLocal(r.Folder) {
		return nil, temporal.NewNonRetryableApplicationError(fmt.Sprintf("%q is not the folder of a run", r.Folder), "", nil)
	}
	return shard.Join(filepath.Join(a.self.WorkDir, r.Folder), a.cache, crew), nil
}

// begin turns to a run's kernels, and sends heartbeats until finish is called.
func (a *activities) begin(ctx context.Context, r run, crew shard.Crew, details func() any) (store *shard.Store, finish func(), err error) {
	if store, err = a.storeOf(r, crew); err != nil {
		return nil, nil, err
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if vec.Kernels() != r.Kernels && (a.computing > 0 || !vec.Use(r.Kernels)) {
		return nil, nil, fmt.Errorf("the worker %s cannot use the kernels %s now", a.self.Name, r.Kernels)
	}
	a.computing++
	beating, stop := context.WithCancel(ctx)
	go func() {
		for ticks := time.Tick(heartbeatPause); ; {
			select {
			case <-ticks:
				activity.RecordHeartbeat(ctx, details())
			case <-beating.Done():
				return
			}
		}
	}()
	return store, func() {
		stop()
		a.mutex.Lock()
		defer a.mutex.Unlock()
		a.computing--
	}, nil
}

// isCancelled tells the cancellation of a run from the loss of this worker's turn.
func isCancelled(ctx context.Context) bool { return temporal.IsCanceledError(context.Cause(ctx)) }
