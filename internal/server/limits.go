package server

import (
	"cmp"
	"fmt"
	"net/http"
	"runtime"
	"time"
)

// Limits bound what one request, and all together, can ask for. A zero stands for that of [DefaultLimits].
type Limits struct {
	BodyBytes int64
	// Rows bounds the rows of a request, and those of its answer.
	Rows int
	// Batch bounds the customers, users, points or trips of a request. Route queries get a tenth of it.
	Batch   int
	Horizon time.Duration
	// Time bounds the work on a request, and apart from that the wait for its body.
	Time time.Duration
	// Concurrent bounds the requests that are worked on at once. Each operation has its own count, so
	// that slow ones do not hold up quick ones.
	Concurrent int
}

// The limits that have no setting.
const (
	// mostRequests may be under way: arriving, waiting or worked on.
	mostRequests = 1024
	// longestWait for a turn to work ends in a refusal.
	longestWait = time.Second
	// Bodies above smallBody share room for largeBodies of the greatest size.
	smallBody, largeBodies = 64 << 10, 2
	mostQuantiles          = 100
)

// DefaultLimits returns the limits of a server that is given none.
func DefaultLimits() Limits {
	return Limits{
		BodyBytes: 32 << 20, Rows: 1_000_000, Batch: 10_000, Horizon: 156 * 7 * 24 * time.Hour,
		Time: 30 * time.Second, Concurrent: 2 * runtime.GOMAXPROCS(0),
	}
}

func (l Limits) withDefaults() Limits {
	d := DefaultLimits()
	return Limits{
		cmp.Or(l.BodyBytes, d.BodyBytes), cmp.Or(l.Rows, d.Rows), cmp.Or(l.Batch, d.Batch), cmp.Or(l.Horizon, d.Horizon),
		cmp.Or(l.Time, d.Time), cmp.Or(l.Concurrent, d.Concurrent),
	}
}

func (l Limits) routeBatch() int { return max(l.Batch/10, 1) }

// atMost refuses a count past its limit.
func atMost(limit, count int, what string) error {
	if count <= limit {
		return nil
	}
	return newProblem(http.StatusRequestEntityTooLarge, fmt.Sprintf("there are %d %s, and the limit is %d; ask for less at a time", count, what, limit))
}
