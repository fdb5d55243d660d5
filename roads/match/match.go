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
	"sync"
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
	traces, err := gps.shards(ctx)
	if err != nil {
		return nil, err
	}
	job := &job{graph: newGraph(net), options: options, vehicles: gps.Vehicles}
	if options.Noise == 0 {
		if err := job.estimateNoise(ctx, traces); err != nil {
			return nil, err
		}
	}
	result := &Result{Noise: job.options.Noise, network: net, location: gps.Location}
	if err := result.gather(ctx, job, traces, progress.Start(ctx, "matching", gps.Fixes())); err != nil {
		return nil, err
	}
	if err := result.checkOverlap(); err != nil {
		return nil, err
	}
	return result, nil
}

func init() {
	shard.Register(&job{})
	shard.Register(totalsPass{})
}

// job is the pass that matches traces.
type job struct {
	graph    *graph
	options  Options
	vehicles bool
	// trial is set while the noise is estimated.
	trial bool
	// idle keeps matchers between shards, as each has arrays of the network's size.
	idle sync.Pool `wire:"-"`
	// report is told of the fixes that were matched in the process that set it.
	report func(fixes int) `wire:"-"`
}

// batch is what became of a shard of traces.
type batch struct {
	trips  []Trip
	totals Totals
	// errors are the distances of some fixes from their matched roads, in a trial match.
	errors []float64
}

func (j *job) Run(ctx context.Context, traces []Trace) (done batch, _ error) {
	m, _ := j.idle.Get().(*matcher)
	if m == nil {
		m = &matcher{job: j, lattice: lattice{search: newSearch(j.graph)}}
	}
	defer j.idle.Put(m)
	m.lattice.model = newModel(j.options.Noise)
	for i := range traces {
		matched := m.matchTrace(ctx, &traces[i])
		done.trips = append(done.trips, matched.trips...)
		done.totals.add(matched.totals())
		done.errors = append(done.errors, matched.errors...)
	}
	if j.report != nil {
		j.report(done.totals.Fixes)
	}
	return done, ctx.Err()
}

type totalsPass struct{}

func (totalsPass) Run(_ context.Context, done batch) (Totals, error) { return done.totals, nil }
