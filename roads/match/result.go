package match

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

// Traversal is one drive over a link, or over a part of it.
type Traversal struct {
	Link network.Link
	// Time is when the vehicle entered, in Unix microseconds.
	Time int64
	// Seconds is above 0. Length is the metres driven.
	Seconds, Length float64
}

// Trip is the route of a trace, or of a vehicle from one stop to the next.
type Trip struct {
	// ID is that of the trace, followed for a vehicle by "-1", "-2" and so on.
	ID    string
	Trace string
	// Pieces are connected runs of links. Between two of them lies a stop, a gap, a jump or a stretch
	// off the map.
	Pieces [][]Traversal
}

// Result holds the routes, in the order of their traces, and a count of what has none.
type Result struct {
	// Trips is nil if the fixes were on disk. The routes then are too, and [Result.Pieces] gives them.
	Trips []Trip
	// Noise is the standard deviation of a fix that was used, in metres.
	Noise float64
	Totals

	batches  shard.Set[batch]
	network  *network.Network
	location *time.Location
}

func (r *Result) gather(ctx context.Context, j *job, traces shard.Set[[]Trace], task *progress.Task) (err error) {
	var mutex sync.Mutex
	j.report = func(fixes int) {
		mutex.Lock()
		defer mutex.Unlock()
		task.Advance(fixes)
	}
	if r.batches, err = shard.Keep(ctx, traces, j); err != nil {
		return err
	}
	if r.batches.OnDisk() {
		return shard.Fold(ctx, r.batches, totalsPass{}, r.add)
	}
	for index := range r.batches.Len() {
		done, _ := r.batches.Load(index) // They are in memory.
		r.add(done.totals)
		r.Trips = append(r.Trips, done.trips...)
	}
	return nil
}

// Matched returns the number of fixes that are part of a route.
func (r *Result) Matched() int {
	matched := r.Fixes
	for _, omitted := range r.Omitted {
		matched -= omitted.Fixes
	}
	return matched
}

// checkOverlap explains why fixes and network have nothing in common.
func (r *Result) checkOverlap() error {
	if r.onMap {
		return nil
	}
	low, high := r.network.Bounds()
	where := func(reason Reason) string {
		return fmt.Sprintf("a fix is at %v, and the network spans %v to %v", r.Omitted[reason].First.Point, low, high)
	}
	if r.Omitted[Swapped].Fixes > 0 {
		return fmt.Errorf("longitude and latitude are swapped in the fixes or in the network: %s; for the fixes, use --columns lon=lat,lat=lon", where(Swapped))
	}
	for _, reason := range []Reason{OffMap, Alone, Parked} {
		if r.Omitted[reason].Fixes > 0 {
			return fmt.Errorf("no fix is near a road: %s; give a network that covers the fixes", where(reason))
		}
	}
	return errors.New("no fix has a time and a position on the globe; give lon and lat in degrees of WGS 84, and check that they are not swapped")
}

// Notes describes what was left out, and names the first case of each kind.
func (r *Result) Notes() (notes []string) {
	for reason, omitted := range r.Omitted {
		if omitted.Fixes == 0 {
			continue
		}
		first := fmt.Sprintf("the first is in %q", omitted.Trace)
		if omitted.First.Time != table.NoTime {
			first += " at " + time.UnixMicro(omitted.First.Time).In(table.Options{Location: r.location}.Clock()).Format(time.RFC3339)
		}
		notes = append(notes, fmt.Sprintf("left out %d of %d fixes: %s (%s)", omitted.Fixes, r.Fixes, reasonTexts[reason].meaning, first))
	}
	if len(r.Unrouted) > 0 {
		notes = append(notes, fmt.Sprintf("%d of %d traces gave no route (the first is %q)", r.Traces-r.Routed, r.Traces, r.Unrouted[0]))
	}
	return notes
}

// Size returns the number of pieces and of traversals.
func (r *Result) Size() (pieces, traversals int) { return r.pieces, r.traversals }

func size(trips []Trip) (pieces, traversals int) {
	for _, trip := range trips {
		pieces += len(trip.Pieces)
		for _, piece := range trip.Pieces {
			traversals += len(piece)
		}
	}
	return pieces, traversals
}

// Table returns Trips in the columns trip, piece, link, time, seconds and length_m. Pieces count from 1.
func (r *Result) Table() *table.Table { return Table(r.network, r.Trips, r.location) }

// Pieces is [Result.Table] in runs of rows, which serves for routes on disk too.
func (r *Result) Pieces(ctx context.Context) table.Pieces {
	codes := make([]int32, r.network.Links())
	return table.PiecesOf(ctx, r.batches, func(done batch) *table.Table {
		piece := Table(r.network, done.trips, r.location)
		keepUsedLabels(piece.Column("link"), codes)
		return piece
	})
}

// keepUsedLabels spares a writer the ids of a whole network in every piece. codes is zero between calls.
func keepUsedLabels(column *table.Column, codes []int32) {
	var used []int32
	all := column.Labels
	column.Labels = nil
	for row, code := range column.Codes {
		if codes[code] == 0 {
			used, column.Labels = append(used, code), append(column.Labels, all[code])
			codes[code] = int32(len(used))
		}
		column.Codes[row] = codes[code] - 1
	}
	for _, code := range used {
		codes[code] = 0
	}
}

// Table is [Result.Table] for any trips, with times on the clock of a location.
func Table(net *network.Network, trips []Trip, location *time.Location) *table.Table {
	_, rows := size(trips)
	names := make([]string, len(trips))
	owners, pieces, links := make([]int32, 0, rows), make([]int64, 0, rows), make([]int32, 0, rows)
	times, seconds, lengths := make([]int64, 0, rows), make([]float64, 0, rows), make([]float64, 0, rows)
	for i, trip := range trips {
		names[i] = trip.ID
		for number, piece := range trip.Pieces {
			for _, t := range piece {
				owners, pieces, links = append(owners, int32(i)), append(pieces, int64(number+1)), append(links, int32(t.Link))
				times, seconds, lengths = append(times, t.Time), append(seconds, t.Seconds), append(lengths, t.Length)
			}
		}
	}
	return table.New(
		table.Coded("trip", names, owners), table.Wholes("piece", pieces), table.Coded("link", net.Spec().IDs, links),
		table.Times("time", times, location), table.Numbers("seconds", seconds), table.Numbers("length_m", lengths))
}
