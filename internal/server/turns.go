package server

import (
	"context"
	"sync/atomic"
	"time"
)

// turns bounds the requests that an operation works on at once.
type turns struct {
	taken chan struct{}
	// gaveUp is when a request last waited in vain.
	gaveUp atomic.Pointer[time.Time]
}

func newTurns(count int) *turns { return &turns{taken: make(chan struct{}, count)} }

// jammed reports that a wait would probably be in vain, so that a request is better refused at once.
func (t *turns) jammed() bool {
	last := t.gaveUp.Load()
	return last != nil && len(t.taken) == cap(t.taken) && time.Since(*last) < longestWait
}

// take waits for a turn, in order of arrival.
func (t *turns) take(ctx context.Context) error {
	select {
	case t.taken <- struct{}{}:
		return nil
	default:
	}
	select {
	case t.taken <- struct{}{}:
		return nil
	case <-time.After(longestWait):
		t.gaveUp.Store(new(time.Now()))
		return errBusy
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *turns) giveBack() { <-t.taken }
