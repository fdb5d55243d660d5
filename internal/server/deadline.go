package server

import (
	"context"
	"sync"
	"time"
)

// deadline is a context with a time limit, whose timer is set only if the work asks about it. Setting
// one would be a tenth of the handler's time for a single next action, which never asks.
type deadline struct {
	parent context.Context
	at     time.Time
	once   sync.Once
	timed  context.Context
	cancel context.CancelFunc
}

func (d *deadline) start() context.Context {
	d.once.Do(func() { d.timed, d.cancel = context.WithDeadline(d.parent, d.at) })
	return d.timed
}

func (d *deadline) Deadline() (time.Time, bool) { return d.start().Deadline() }
func (d *deadline) Done() <-chan struct{}       { return d.start().Done() }
func (d *deadline) Err() error                  { return d.start().Err() }

// Value goes by the timed context too, since context.Cause finds its answer there.
func (d *deadline) Value(key any) any { return d.start().Value(key) }

// stop must follow the work.
func (d *deadline) stop() {
	if d.cancel != nil {
		d.cancel()
	}
}
