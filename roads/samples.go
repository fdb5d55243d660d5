package roads

import (
	"context"
	"time"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

const (
	// MaxSeconds is the longest time on one link that counts as driving.
	MaxSeconds = 24 * secondsPerHour
	// leastMetres stands for shorter stretches, whose pace would have no bound.
	leastMetres = 1
	// wholeShare is how much of a link a drive must cover to speak for the link.
	wholeShare = 0.5
	shardRows  = 1 << 16
)

// sample is one drive over a link.
type sample struct {
	Link network.Link
	// Row is its place in the table that it came from.
	Row     int32
	Seconds float64
	// When is a weekTime.
	When, Metres, LogPace float32
	Partial               bool
	// Follows says that the vehicle came straight from the link of the sample before.
	Follows bool
}

func (s sample) when() weekTime { return weekTime(s.When) }

// tripShard holds whole trips, which are numbered from First.
type tripShard struct {
	First int
	Trips [][]sample
}

// Samples are the times that trips took on the links of one network.
type Samples struct {
	// Notes say which rows were left out.
	Notes []string

	net         *network.Network
	shards      shard.Slice[tripShard]
	trips, rows int
	// tableRows counts the rows that were left out too.
	tableRows   int
	first, last time.Time
}

// SampleSchema returns the columns trip, link, time and seconds, and the optional piece and length_m.
func SampleSchema() table.Schema {
	return table.Schema{Shared: true, Fields: []table.Field{
		{Name: "trip", Type: table.Text},
		{Name: "piece", Type: table.Text, Optional: true, AllowEmpty: true},
		{Name: "link", Type: table.Text},
		{Name: "time", Type: table.Time, AllowEmpty: true},
		{Name: "seconds", Type: table.Number, AllowEmpty: true},
		{Name: "length_m", Type: table.Number, Optional: true, AllowEmpty: true},
	}}
}

// NewSamples takes a table with the columns of [SampleSchema], whose rows may be in any order. Hours
// and weekends follow the location of its time column.
func NewSamples(ctx context.Context, net *network.Network, rows *table.Table) (*Samples, error) {
	columns, err := tripColumnsOf(net, rows, "seconds")
	if err != nil {
		return nil, err
	}
	byTrip, notes := columns.usableRows()
	if len(byTrip) == 0 {
		problem := "there are no samples"
		if len(notes) > 0 {
			problem = "no row can be used: " + notes[0]
		}
		return nil, &table.Error{File: rows.Source, Problem: problem, Mend: "give the table that roads match wrote for this network"}
	}
	trips := make([][]sample, len(byTrip))
	err = shard.Each(ctx, shard.Ranges(len(trips), 256), func(part shard.Range) error {
		for i := part.From; i < part.To; i++ {
			trips[i] = columns.trip(byTrip[i])
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	first, last := byTrip[0][0], byTrip[0][0]
	for _, trip := range byTrip {
		if times := columns.time.Times; times[trip[0]] < times[first] {
			first = trip[0]
		}
		if times, end := columns.time.Times, trip[len(trip)-1]; times[end] > times[last] {
			last = end
		}
	}
	samples := Samples{Notes: notes, net: net, tableRows: rows.Len(), first: columns.timeAt(first), last: columns.timeAt(last)}
	return samples.with(trips), nil
}

// with returns samples of the same origin that hold the given trips.
func (s Samples) with(trips [][]sample) *Samples {
	s.shards, s.trips, s.rows = nil, len(trips), 0
	for first := 0; first < len(trips); {
		end, rows := first, 0
		for ; end < len(trips) && rows < shardRows; end++ {
			rows += len(trips[end])
		}
		s.shards, s.rows = append(s.shards, tripShard{first, trips[first:end]}), s.rows+rows
		first = end
	}
	return &s
}

// Len returns the number of samples.
func (s *Samples) Len() int { return s.rows }

// Trips returns the number of trips.
func (s *Samples) Trips() int { return s.trips }

// Split holds out every fifth trip, in the order of the trips' ids.
func (s *Samples) Split() (training, heldOut *Samples) {
	var parts [2][][]sample
	for i, trip := range s.allTrips() {
		if part := &parts[0]; i%5 < 4 {
			*part = append(*part, trip)
		} else {
			parts[1] = append(parts[1], trip)
		}
	}
	return s.with(parts[0]), s.with(parts[1])
}

func (s *Samples) allTrips() (trips [][]sample) {
	for _, part := range s.shards {
		trips = append(trips, part.Trips...)
	}
	return trips
}
