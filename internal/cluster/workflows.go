package cluster

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/habitcast/habitcast/internal/shard"
)

// The names by which Temporal knows the workflows, the activities and their one kind of final error.
const (
	runWorkflowName  = "habitcast.Run"
	passWorkflowName = "habitcast.Pass"
	leadActivity     = "Lead"
	workActivity     = "Work"
	tidyActivity     = "Tidy"
	badData          = "BadData"
)

// run refers to a job.
type run struct {
	// Folder is within the work folder.
	Folder string
	// Kernels is the set that all must use, since the sets round differently.
	Kernels string
}

// share is the chunks of an order whose index, modulo Of, lies from From up to To.
type share struct {
	Run          run
	Order        shard.Order
	From, To, Of int
	// Worker has had these shards before.
	Worker string
}

func (s share) holds(chunk int) bool { return s.From <= chunk%s.Of && chunk%s.Of < s.To }

const (
	// silenceTime without a heartbeat means that a worker is gone.
	silenceTime = 10 * time.Second
	// offerTime is how long a share waits for the worker that has it warm.
	offerTime = 5 * time.Second
	// mostAttempts ends a job that kills every worker that takes it, or whose disk stays full.
	mostAttempts = 8
	longestJob   = 30 * 24 * time.Hour
)

func patiently(ctx workflow.Context) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: longestJob, HeartbeatTimeout: silenceTime, WaitForCancellation: true,
		RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: mostAttempts, MaximumInterval: silenceTime},
	})
}

func isBadData(err error) bool {
	failure, ok := errors.AsType[*temporal.ApplicationError](err)
	return ok && failure.Type() == badData
}

func runWorkflow(ctx workflow.Context, r run) error {
	err := workflow.ExecuteActivity(patiently(ctx), leadActivity, r).Get(ctx, nil)
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	regardless, _ := workflow.NewDisconnectedContext(ctx)
	regardless = workflow.WithActivityOptions(regardless, workflow.ActivityOptions{ScheduleToCloseTimeout: time.Hour})
	// The client tidies too, and a result is good whether or not this works.
	_ = workflow.ExecuteActivity(regardless, tidyActivity, r, err == nil || isBadData(err)).Get(regardless, nil)
	return err
}

// passWorkflow offers each share to its worker, and failing that to any. It returns the workers that failed.
func passWorkflow(ctx workflow.Context, shares []share) (lost []string, failure error) {
	all := workflow.NewWaitGroup(ctx)
	for _, s := range shares {
		all.Go(ctx, func(ctx workflow.Context) {
			offer := workflow.WithScheduleToStartTimeout(workflow.WithTaskQueue(patiently(ctx), s.Worker), offerTime)
			err := workflow.ExecuteActivity(workflow.WithRetryPolicy(offer, temporal.RetryPolicy{MaximumAttempts: 1}), workActivity, s).Get(ctx, nil)
			if err != nil && !isBadData(err) && ctx.Err() == nil {
				lost = append(lost, s.Worker)
				err = workflow.ExecuteActivity(patiently(ctx), workActivity, s).Get(ctx, nil)
			}
			if err != nil && !isBadData(failure) {
				failure = err
			}
		})
	}
	all.Wait(ctx)
	return lost, failure
}
