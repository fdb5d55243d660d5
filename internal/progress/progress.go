// Package progress lets long work say how far it is, without knowing who listens.
package progress

import "context"

// Listener is told which task is running and how much of it is done. A total of 0 means that the
// size of the task is unknown.
type Listener func(task string, done, total int)

type listenerKey struct{}

// With returns a context whose work reports to the listener. A nil listener silences the work.
func With(ctx context.Context, listener Listener) context.Context {
	return context.WithValue(ctx, listenerKey{}, listener)
}

// Within returns a context whose tasks are named as parts of a larger one.
func Within(ctx context.Context, whole string) context.Context {
	listener, _ := ctx.Value(listenerKey{}).(Listener)
	if listener == nil {
		return ctx
	}
	return With(ctx, func(task string, done, total int) { listener(whole+", "+task, done, total) })
}

// Task is one stage of work. It is not safe for concurrent use: advance it where a pass's results
// are added.
type Task struct {
	listener    Listener
	name        string
	done, total int
}

// Start announces a task of total steps.
func Start(ctx context.Context, name string, total int) *Task {
	listener, _ := ctx.Value(listenerKey{}).(Listener)
	task := &Task{listener: listener, name: name, total: total}
	task.Advance(0)
	return task
}

// Advance records that more steps are done.
func (t *Task) Advance(steps int) {
	t.done += steps
	if t.listener != nil {
		t.listener(t.name, t.done, t.total)
	}
}
