// Package match finds the roads that GPS traces drove, and the time spent on each link.
//
// It is the hidden Markov model of Newson and Krumm (2009): the hidden state of a fix is a place on
// a nearby road, and a move is less likely the more its route exceeds the straight line. Here that
// excess is a sum along the route, so one search from all the places of a fix reaches all those of
// the next. Further states let a fix be wrong and a vehicle leave the map.
package match

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/roads/network"
)

const (
	// DefaultStop is longer than the wait at a traffic light.
	DefaultStop = 3 * time.Minute
	// MinNoise is the least noise that can be set, in metres.
	MinNoise = 1
	// MaxNoise is the most that can be set or estimated.
	MaxNoise = 200

	fixesPerShard = 500
)

// Options adjust matching. The zero value is the recommended setting.
type Options struct {
	// Noise is the standard deviation of a fix along each axis, in metres. By default it is estimated.
	Noise float64
	// Stop is the shortest standstill that counts as parked. The default is DefaultStop.
	Stop time.Duration
	// Gap is the longest time without a fix over which a route is filled in. The default is three
	// times a trace's median interval, but from 3 to 15 minutes.
	Gap time.Duration
}

// Check says whether the options are within their bounds.
func (o Options) Check() error {
	switch {
	case o.Noise != 0 && !(o.Noise >= MinNoise && o.Noise <= MaxNoise):
		return fmt.Errorf("the noise is %v; give from %d to %d metres, or 0 to estimate it", o.Noise, MinNoise, MaxNoise)
	case o.Stop < 0 || o.Gap < 0:
		return errors.New("the stop and the gap cannot be negative")
	}
	return nil
}

// Match matches every trace, in parallel. Whatever cannot be matched is counted in the result. It
// fails if no fix at all is near the network, and then says whether the coordinates look swapped.
func Match(ctx context.Context, net *network.Network, gps *GPS, options Options) (*Result, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	if !net.HasCoordinates() {
		return nil, errors.New("the network has no coordinates; matching needs OpenStreetMap, or the columns from_lon, from_lat, to_lon and to_lat")
	}
	if gps.Fixes() == 0 {
		return nil, errors.New("there are no fixes to match")
	}
	options.Stop = cmp.Or(options.Stop, DefaultStop)
	job := &job{graph: newGraph(net), options: options, vehicles: gps.Vehicles, idle: make(chan *matcher, runtime.GOMAXPROCS(0))}
	if options.Noise == 0 {
		if err := job.estimateNoise(ctx, gps.Traces); err != nil {
			return nil, err
		}
	}
	result := &Result{Noise: job.options.Noise, Traces: len(gps.Traces), Fixes: gps.Fixes(), network: net, location: gps.Location}
	task := progress.Start(ctx, "Matching", result.Fixes)
	err := job.each(ctx, gps.Traces, func(matched outcome) {
		result.add(matched)
		task.Advance(len(matched.trace.Fixes))
	})
	if err != nil {
		return nil, err
	}
	if err := result.checkOverlap(); err != nil {
		return nil, err
	}
	return result, nil
}

// job is what the threads of one call share.
type job struct {
	graph    *graph
	options  Options
	vehicles bool
	// idle keeps matchers between shards, as each has arrays of the network's size.
	idle chan *matcher
}

// each matches the traces and gives their outcomes to add, in order.
func (j *job) each(ctx context.Context, traces []Trace, add func(outcome)) error {
	pass := shard.Func[[]Trace, []outcome](func(ctx context.Context, traces []Trace) ([]outcome, error) {
		m := j.borrow()
		defer j.release(m)
		outcomes := make([]outcome, len(traces))
		for i := range traces {
			outcomes[i] = m.matchTrace(ctx, &traces[i])
		}
		return outcomes, ctx.Err()
	})
	return shard.Fold(ctx, batches(traces), pass, func(outcomes []outcome) {
		for _, matched := range outcomes {
			add(matched)
		}
	})
}

func (j *job) borrow() (m *matcher) {
	select {
	case m = <-j.idle:
	default:
		m = &matcher{job: j, lattice: lattice{search: newSearch(j.graph)}}
	}
	m.lattice.model = newModel(j.options.Noise)
	return m
}

func (j *job) release(m *matcher) {
	select {
	case j.idle <- m:
	default:
	}
}

func batches(traces []Trace) (shards shard.Slice[[]Trace]) {
	first, fixes := 0, 0
	for i, trace := range traces {
		if fixes += len(trace.Fixes); fixes >= fixesPerShard || i == len(traces)-1 {
			shards = append(shards, traces[first:i+1])
			first, fixes = i+1, 0
		}
	}
	return shards
}
