package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"strings"
	"time"

	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// Work serves as a worker, with so many bytes of memory, until the context ends.
func (s Site) Work(ctx context.Context, memory int64, logger *slog.Logger) error {
	own, err := s.team()
	if err != nil {
		return err
	}
	server, err := s.dial(ctx, slog.New(warnings{logger.Handler()}))
	if err != nil {
		return err
	}
	defer server.Close()
	host, _ := os.Hostname()
	name := fmt.Sprintf("%s-%d-%s", host, os.Getpid(), strings.ToLower(rand.Text()[:4]))
	self := member{Name: name, team: own, WorkDir: s.WorkDir, Kernels: vec.Supported(), Threads: runtime.GOMAXPROCS(0)}
	identity, err := json.Marshal(self)
	if err != nil {
		return err
	}
	queues := []string{name, own.queue(), rollQueue} // The roll comes last, so that a worker on it is ready.
	failures := make(chan error, len(queues))
	work := &activities{server: server, self: self, cache: shard.NewCache(memory), logger: logger}
	for _, queue := range queues {
		poller := worker.New(server, queue, worker.Options{
			Identity: string(identity), DisableWorkflowWorker: queue != own.queue(), OnFatalError: func(err error) { failures <- err },
			// Heartbeats also carry progress, and bring word of cancellation.
			MaxHeartbeatThrottleInterval: heartbeatPause,
			// A workflow shares its threads with passes, so a pause is no sign of deadlock.
			DeadlockDetectionTimeout: time.Minute,
		})
		poller.RegisterActivity(work)
		if queue == own.queue() {
			poller.RegisterWorkflowWithOptions(runWorkflow, workflow.RegisterOptions{Name: runWorkflowName})
			poller.RegisterWorkflowWithOptions(passWorkflow, workflow.RegisterOptions{Name: passWorkflowName})
		}
		if err := poller.Start(); err != nil {
			return fmt.Errorf("starting to poll the Temporal server at %s: %w", s.Address, err)
		}
		defer poller.Stop()
	}
	logger.Info("waiting for work", "worker", name, "version", own.Version, "threads", self.Threads)
	select {
	case <-ctx.Done():
		return nil
	case err := <-failures:
		return err
	}
}

// warnings passes on only what went wrong.
type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}

func (w warnings) WithAttrs(attributes []slog.Attr) slog.Handler {
	return warnings{w.Handler.WithAttrs(attributes)}
}
