package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/habitcast/habitcast/internal/progress"
)

const (
	watchPause = 250 * time.Millisecond
	// A client gives up after so long without a worker, or without the server. A leader that is gone
	// is replaced after silenceTime, and workers find a server that is back within about as long.
	workerPatience = 3 * silenceTime
	serverPatience = 2 * time.Minute
)

// await shows the leader's progress until the run has an outcome. The run's files stay only if it
// has succeeded or may yet do so.
func (s *session) await(ctx context.Context) (done outcome, err error) {
	w := watch{session: s, reached: time.Now(), moved: time.Now()}
	// The outcome may come while the server is away, and a rejoined run may have ended long ago.
	for ticks := time.Tick(watchPause); !s.store.Has(outcomeFile); {
		select {
		case <-ctx.Done():
			return done, errors.Join(ctx.Err(), s.cancel(ctx))
		case <-ticks:
		}
		if ended, err := w.look(ctx); err != nil {
			return done, fmt.Errorf("%w. The run %s waits: the same command rejoins it, and habitcast cancel ends it", err, s.name)
		} else if ended && !s.store.Has(outcomeFile) {
			return done, errors.Join(s.whyEnded(ctx), s.store.Remove())
		}
	}
	// Removing the files before the workflow has ended would make it fail.
	brief, cancel := context.WithTimeout(ctx, offerTime)
	defer cancel()
	_ = s.server.GetWorkflow(brief, s.name, "").Get(brief, nil) // The outcome says all.
	if err = s.store.Read(outcomeFile, &done); err == nil && done.Failure != "" {
		err = errors.New(done.Failure)
	}
	if err != nil {
		return done, errors.Join(err, s.store.Remove())
	}
	return done, nil
}

func (s *session) whyEnded(ctx context.Context) error {
	err := s.server.GetWorkflow(ctx, s.name, "").Get(ctx, nil)
	if temporal.IsCanceledError(err) {
		return fmt.Errorf("the run %s was cancelled", s.name)
	}
	return errors.Join(fmt.Errorf("the run %s ended without a result", s.name), err)
}

// watch follows a run.
type watch struct {
	*session
	// reached is when the server last answered, and moved when the leader was last seen to live.
	reached, moved time.Time
	heartbeat      time.Time
}

func (w *watch) look(ctx context.Context) (ended bool, _ error) {
	brief, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	described, err := w.server.DescribeWorkflow(brief, w.name, "")
	if _, forgotten := errors.AsType[*serviceerror.NotFound](err); forgotten {
		return true, nil
	} else if err != nil {
		progress.Start(ctx, "waiting for the Temporal server", 0)
		if w.moved = time.Now(); time.Since(w.reached) > serverPatience {
			return false, fmt.Errorf("the Temporal server at %s has stopped answering: %w", w.Address, err)
		}
		return false, nil
	}
	w.reached = time.Now()
	now := status{Task: "waiting for a worker"}
	for _, pending := range described.RawResponse.GetPendingActivities() {
		if beat := pending.GetLastHeartbeatTime().AsTime(); !beat.Equal(w.heartbeat) {
			w.heartbeat, w.moved = beat, time.Now()
		}
		if pending.GetState() == enums.PENDING_ACTIVITY_STATE_STARTED {
			now.Task = "working"
			_ = converter.GetDefaultDataConverter().FromPayloads(pending.GetHeartbeatDetails(), &now) // There may be none yet.
		}
	}
	progress.Start(ctx, cmp.Or(now.Task, "working"), now.Total).Advance(now.Done)
	if time.Since(w.moved) > workerPatience {
		return false, fmt.Errorf("no workers are running; %s", w.startAdvice())
	}
	return described.Status != enums.WORKFLOW_EXECUTION_STATUS_RUNNING, nil
}
