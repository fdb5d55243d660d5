package cluster

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/habitcast/habitcast/internal/shard"
)

// crew hands the passes of one run to the workers.
type crew struct {
	server client.Client
	self   member
	run    run

	mutex   sync.Mutex
	members []member
	listed  time.Time
	// lost holds, for each worker that failed, when it had last been seen. Temporal goes on listing it for minutes.
	lost map[string]time.Time
}

// Do implements shard.Crew.
func (c *crew) Do(ctx context.Context, order shard.Order) error {
	pass, err := c.server.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: c.run.Folder + "/" + order.Name, TaskQueue: c.self.queue(), EnableEagerStart: true, WorkflowExecutionTimeout: longestJob,
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}, passWorkflowName, c.divide(ctx, order))
	if err != nil {
		return err
	}
	var lost []string
	err = pass.Get(ctx, &lost)
	if c.lose(lost); isBadData(err) {
		return shard.ErrBadData
	}
	if isCancelled(ctx) {
		brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), offerTime)
		defer cancel()
		_ = c.server.CancelWorkflow(brief, pass.GetID(), pass.GetRunID()) // Otherwise it fails when its files go.
	}
	return err
}

// divide gives each worker chunks in proportion to its threads, and the same ones in every pass.
func (c *crew) divide(ctx context.Context, order shard.Order) (shares []share) {
	// Temporal lets a workflow have 2,000 activities pending.
	const mostShares = 1000
	workers, threads := c.present(ctx), 0
	workers = workers[:min(len(workers), mostShares)]
	for _, w := range workers {
		if threads < order.Chunks {
			shares = append(shares, share{Run: c.run, Order: order, From: threads, To: threads + w.Threads, Worker: w.Name})
			threads += w.Threads
		}
	}
	// Workers of one size take turns chunk by chunk, which shares few chunks more evenly.
	unit := workers[0].Threads
	if slices.ContainsFunc(workers, func(w member) bool { return w.Threads%unit != 0 }) {
		unit = 1
	}
	for i := range shares {
		shares[i].From, shares[i].To, shares[i].Of = shares[i].From/unit, shares[i].To/unit, threads/unit
	}
	return shares
}

// present returns the workers that can take part now.
func (c *crew) present(ctx context.Context) []member {
	const freshTime = 2 * time.Second
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if time.Since(c.listed) > freshTime {
		if listed, err := members(ctx, c.server, c.self.queue()); err == nil {
			c.members, c.listed = listed, time.Now()
		}
	}
	workers := slices.DeleteFunc(slices.Clone(c.members), func(m member) bool {
		return !m.lastSeen.After(c.lost[m.Name]) || !slices.Contains(m.Kernels, c.run.Kernels)
	})
	if !slices.ContainsFunc(workers, func(m member) bool { return m.Name == c.self.Name }) {
		workers = append(workers, c.self)
	}
	return workers
}

func (c *crew) lose(names []string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, m := range c.members {
		if slices.Contains(names, m.Name) {
			c.lost[m.Name] = m.lastSeen
		}
	}
}
