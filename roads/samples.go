package roads

import (
	"context"
	"time"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

const (
	// maxSeconds is the longest time on one link that counts as driving.
	maxSeconds = 24 * secondsPerHour
	// leastMetres stands for shorter stretches, whose pace would have no bound.
	leastMetres = 1
	// wholeShare is how much of a link a drive must cover to speak for the link.
	wholeShare = 0.5
	shardRows  = 1 << 15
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
	shards      shard.Set[tripShard]
	trips, rows int
	// tableRows counts the rows that were left out too. It is 0 unless they all came in one table.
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
	b := newSamplesBuilder(ctx, net)
	if err := b.add(ctx, rows); err != nil {
		return nil, err
	}
	return b.finish(rows.Source)
}

// ReadSamples reads a file, a folder or a pattern with the columns of [SampleSchema]. Under a context
// from package spill, samples that are too many for its memory go to disk.
func ReadSamples(ctx context.Context, net *network.Network, path string, options table.Options) (*Samples, error) {
	b := newSamplesBuilder(ctx, net)
	shape, err := table.ReadSorted(ctx, path, SampleSchema(), options, "trip", func(part *table.Table) error { return b.add(ctx, part) })
	if err != nil {
		return nil, err
	}
	samples, err := b.finish(shape.Source)
	if err == nil {
		samples.Notes = append(shape.Notes, samples.Notes...)
	}
	return samples, err
}

// Len returns the number of samples.
func (s *Samples) Len() int { return s.rows }

// Trips returns the number of trips.
func (s *Samples) Trips() int { return s.trips }

// Split holds out every fifth trip, in the order of the trips' ids.
func (s *Samples) Split() (training, heldOut *Samples) {
	return s.part(foldPass{validationFold, true}), s.part(foldPass{validationFold, false})
}

func (s Samples) part(pass foldPass) *Samples {
	s.shards, s.trips, s.rows = shard.Map(s.shards, pass), 0, 0
	for index := range s.shards.Len() {
		part, _ := s.shards.Load(index) // The first pass reports a shard that cannot be read.
		s.trips, s.rows = s.trips+len(part.Trips), s.rows+part.rows()
	}
	return &s
}

func (t tripShard) rows() (rows int) {
	for _, trip := range t.Trips {
		rows += len(trip)
	}
	return rows
}

// eachTrip visits the trips in order, in this process.
func eachTrip(ctx context.Context, shards shard.Set[tripShard], visit func(trip []sample)) error {
	return eachShard(ctx, shards, func(part tripShard) {
		for _, trip := range part.Trips {
			visit(trip)
		}
	})
}

func (s *Samples) allTrips(ctx context.Context) (trips [][]sample, _ error) {
	err := eachTrip(ctx, s.shards, func(trip []sample) { trips = append(trips, trip) })
	return trips, err
}
