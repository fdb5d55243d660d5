package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/client"
)

// rollQueue is polled by all workers and carries no tasks. It lets a client say why none will do.
const rollQueue = "habitcast"

// team is the processes that can work together.
type team struct {
	Version string `json:"version"`
	Folder  string `json:"folder"`
}

func (s Site) team() (t team, err error) {
	if t.Version, err = version(); err == nil {
		t.Folder, err = s.folderID()
	}
	return t, err
}

// queue is shared by the team's workers, so no other worker is ever given its tasks.
func (t team) queue() string {
	return rollQueue + "-" + t.Folder + "-" + strings.ReplaceAll(t.Version, "/", "-")
}

// member describes a worker. As JSON it is the worker's identity in Temporal.
type member struct {
	// Name is also the worker's own queue, through which it gets the shards that it has warm.
	Name string `json:"name"`
	team
	WorkDir string   `json:"work_dir"`
	Kernels []string `json:"kernels"`
	Threads int      `json:"threads"`

	lastSeen time.Time
}

// members lists those who have polled a queue in the last minutes, by name. The plain description of a
// queue would miss some, as it covers only the first of the queue's partitions.
func members(ctx context.Context, server client.Client, queue string) (list []member, _ error) {
	described, err := server.DescribeTaskQueueEnhanced(ctx, client.DescribeTaskQueueEnhancedOptions{
		TaskQueue: queue, TaskQueueTypes: []client.TaskQueueType{client.TaskQueueTypeActivity}, ReportPollers: true,
	})
	unversioned := described.VersionsInfo[""] //nolint:staticcheck // Its successor lists no pollers.
	for _, poller := range unversioned.TypesInfo[client.TaskQueueTypeActivity].Pollers {
		m := member{lastSeen: poller.LastAccessTime}
		if json.Unmarshal([]byte(poller.Identity), &m) == nil && m.Threads > 0 {
			list = append(list, m)
		}
	}
	slices.SortFunc(list, func(a, b member) int { return cmp.Or(strings.Compare(a.Name, b.Name), b.lastSeen.Compare(a.lastSeen)) })
	return slices.CompactFunc(list, func(a, b member) bool { return a.Name == b.Name }), err
}

// unfit says why a worker is not in the team, or returns nil.
func (t team) unfit(m member, workDir string) error {
	switch {
	case m.Version != t.Version:
		return fmt.Errorf("the worker %s is of another version, %s, and this is %s; run the same build everywhere", m.Name, m.Version, t.Version)
	case m.Folder != t.Folder:
		return fmt.Errorf("the worker %s cannot see the folder %s, as its --work-dir %s is another one; give both the same shared folder", m.Name, workDir, m.WorkDir)
	}
	return nil
}

// muster returns the team's workers, and what is wrong with the others. Workers that were started a
// moment ago are waited for.
func (t team) muster(ctx context.Context, server client.Client, site Site) (fit []member, others []error, _ error) {
	// The server may repeat its last list for five seconds.
	const patience, pause = 8 * time.Second, 200 * time.Millisecond
	for deadline := time.Now().Add(patience); ; time.Sleep(pause) {
		all, err := members(ctx, server, rollQueue)
		if err != nil {
			return nil, nil, fmt.Errorf("asking the Temporal server at %s for workers: %w", site.Address, err)
		}
		others = nil
		for _, m := range all {
			// Temporal lists a worker for minutes after it has stopped, and a live one polls every minute.
			if err := t.unfit(m, site.WorkDir); err == nil {
				fit = append(fit, m)
			} else if time.Since(m.lastSeen) < 90*time.Second {
				others = append(others, err)
			}
		}
		switch {
		case fit != nil:
			return fit, others, nil
		case time.Now().Before(deadline):
		case others != nil:
			return nil, nil, fmt.Errorf("%w\nNo other worker is running; %s", errors.Join(others[:min(len(others), mostNamed)]...), site.startAdvice())
		default:
			return nil, nil, fmt.Errorf("no workers are running; %s", site.startAdvice())
		}
	}
}

// mostNamed bounds the workers that a message names.
const mostNamed = 5

func (s Site) startAdvice() string {
	return fmt.Sprintf("start one with: habitcast worker --temporal %s --work-dir %s", s.Address, s.WorkDir)
}
