package roads

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

var rowFaults = [...]string{
	"the link is not in the network", "the time is missing",
	"the seconds are missing, not above zero or above a day", "length_m is negative or too large",
}

// fault returns an index into rowFaults, or -1.
func (c *tripColumns) fault(row int32) int {
	switch seconds := c.seconds.Numbers[row]; {
	case c.linkAt(row) == noLink:
		return 0
	case c.time.Missing(int(row)):
		return 1
	case !(seconds > 0 && seconds <= maxSeconds):
		return 2
	case !validMetres(c.metresAt(row)):
		return 3
	}
	return -1
}

// faultyRows counts the rows with one fault, and says where the first is.
type faultyRows struct {
	count, line int
	link        string
}

// samplesBuilder takes tables of whole trips, with rising ids from one table to the next.
type samplesBuilder struct {
	samples      Samples
	shards       *shard.Builder[tripShard]
	open         tripShard
	openRows     int
	faults       [len(rowFaults)]faultyRows
	tables, read int
}

func newSamplesBuilder(ctx context.Context, net *network.Network) *samplesBuilder {
	return &samplesBuilder{samples: Samples{net: net}, shards: shard.NewBuilder[tripShard](ctx)}
}

func (b *samplesBuilder) add(ctx context.Context, rows *table.Table) error {
	columns, err := tripColumnsOf(b.samples.net, rows, "seconds")
	if err != nil {
		return err
	}
	b.tables, b.read = b.tables+1, b.read+rows.Len()
	byTrip := columns.groupRows(func(row int32) bool { return b.accept(columns, row) })
	slices.SortFunc(byTrip, func(a, b []int32) int { return cmp.Compare(columns.id.Text(int(a[0])), columns.id.Text(int(b[0]))) })
	convert := shard.Func[shard.Range, [][]sample](func(_ context.Context, part shard.Range) (trips [][]sample, _ error) {
		for _, rows := range byTrip[part.From:part.To] {
			trips = append(trips, columns.trip(rows))
		}
		return trips, nil
	})
	var failure error
	err = shard.Fold(ctx, shard.Ranges(len(byTrip), 64), convert, func(trips [][]sample) {
		for _, trip := range trips {
			failure = cmp.Or(failure, b.addTrip(trip, columns.timeAt(trip[0].Row), columns.timeAt(trip[len(trip)-1].Row)))
		}
	})
	return cmp.Or(err, failure)
}

func (b *samplesBuilder) accept(columns *tripColumns, row int32) bool {
	fault := columns.fault(row)
	if fault < 0 {
		return true
	}
	faulty, line := &b.faults[fault], columns.rows.Line(int(row))
	if faulty.count++; faulty.count == 1 || line < faulty.line {
		faulty.line, faulty.link = line, columns.link.Text(int(row))
	}
	return false
}

func (b *samplesBuilder) addTrip(trip []sample, first, last time.Time) error {
	s := &b.samples
	if s.trips == 0 || first.Before(s.first) {
		s.first = first
	}
	if s.trips == 0 || last.After(s.last) {
		s.last = last
	}
	s.trips, s.rows = s.trips+1, s.rows+len(trip)
	if b.open.Trips, b.openRows = append(b.open.Trips, trip), b.openRows+len(trip); b.openRows < shardRows {
		return nil
	}
	return b.closeShard()
}

func (b *samplesBuilder) closeShard() error {
	full := b.open
	b.open, b.openRows = tripShard{First: b.samples.trips}, 0
	if len(full.Trips) == 0 {
		return nil
	}
	return b.shards.Add(full)
}

func (b *samplesBuilder) finish(source string) (_ *Samples, err error) {
	s := b.samples
	for fault, faulty := range b.faults {
		if faulty.count > 0 {
			s.Notes = append(s.Notes, fmt.Sprintf("left out %d of %d rows: %s (the first is on line %d, link %q)",
				faulty.count, b.read, rowFaults[fault], faulty.line, faulty.link))
		}
	}
	if s.trips == 0 {
		problem := "there are no samples"
		if len(s.Notes) > 0 {
			problem = "no row can be used: " + s.Notes[0]
		}
		return nil, &table.Error{File: source, Problem: problem, Mend: "give the table that roads match wrote for this network"}
	}
	if b.tables == 1 {
		s.tableRows = b.read
	}
	if err = b.closeShard(); err == nil {
		s.shards, err = b.shards.Set()
	}
	return &s, err
}
