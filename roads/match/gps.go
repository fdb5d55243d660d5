package match

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

// Fix is one reading of a GPS receiver.
type Fix struct {
	// Time is in Unix microseconds.
	Time int64
	network.Point
}

func (f Fix) secondsAfter(earlier Fix) float64 { return float64(f.Time-earlier.Time) / 1e6 }

// Trace is the fixes of one trip or vehicle, in any order.
type Trace struct {
	ID    string
	Fixes []Fix
}

// GPS is a set of traces with distinct ids.
type GPS struct {
	// Traces is nil if [ReadFiles] put them on disk.
	Traces []Trace
	// Vehicles says that each trace follows a vehicle over many trips.
	Vehicles bool
	// Location is the clock on which times are written. The default is UTC.
	Location *time.Location
	// Notes say what the reader skipped or assumed.
	Notes []string

	stored      shard.Set[[]Trace]
	storedFixes int
}

// Fixes returns the number of fixes.
func (g *GPS) Fixes() int { return g.storedFixes + fixesIn(g.Traces) }

func fixesIn(traces []Trace) (count int) {
	for _, trace := range traces {
		count += len(trace.Fixes)
	}
	return count
}

func (g *GPS) shards(ctx context.Context) (shard.Set[[]Trace], error) {
	if g.storedFixes > 0 {
		return g.stored, nil
	}
	b := newBatcher(ctx, g.Fixes())
	if err := b.add(g.Traces); err != nil {
		return g.stored, err
	}
	return b.finish()
}

// batcher cuts traces into shards: enough for threads to share, but few enough for files.
type batcher struct {
	shards      *shard.Builder[[]Trace]
	open        []Trace
	fixes, size int
}

func newBatcher(ctx context.Context, fixes int) *batcher {
	const wanted, least, most = 256, 500, 8192
	return &batcher{shards: shard.NewBuilder[[]Trace](ctx), size: min(max(fixes/wanted, least), most)}
}

func (b *batcher) add(traces []Trace) error {
	for _, trace := range traces {
		if b.fixes >= b.size {
			if err := b.shards.Add(b.open); err != nil {
				return err
			}
			b.open, b.fixes = nil, 0
		}
		b.open, b.fixes = append(b.open, trace), b.fixes+len(trace.Fixes)
	}
	return nil
}

func (b *batcher) finish() (shard.Set[[]Trace], error) {
	addErr := b.shards.Add(b.open)
	set, err := b.shards.Set()
	return set, cmp.Or(addErr, err)
}

// Schema returns the columns of a table of fixes: trip or vehicle, time, lon and lat.
func Schema() table.Schema {
	return table.Schema{Fields: []table.Field{
		{Name: "trip", Type: table.Text, Optional: true},
		{Name: "vehicle", Type: table.Text, Optional: true, AllowEmpty: true},
		{Name: "time", Type: table.Time, AllowEmpty: true},
		{Name: "lon", Type: table.Number, AllowEmpty: true},
		{Name: "lat", Type: table.Number, AllowEmpty: true},
	}}
}

// FromTable groups the rows of a table that was read with [Schema], in order of first appearance.
// If it has both trip and vehicle, and two vehicles have a trip of the same id, all traces are named
// "vehicle/trip".
func FromTable(fixes *table.Table) (*GPS, error) {
	ids, err := idsOf(fixes)
	if err != nil {
		return nil, err
	}
	if owners := ownersOf(fixes); owners != nil && sharesTrips(ids, owners) {
		ids = withOwners(ids, owners)
	}
	return &GPS{Traces: tracesOf(ids, fixes), Vehicles: fixes.Column("trip") == nil, Location: fixes.Column("time").Location, Notes: fixes.Notes}, nil
}

// tracesOf returns a trace for each id, in order of first appearance.
func tracesOf(ids *table.Column, fixes *table.Table) (traces []Trace) {
	times, lons, lats := fixes.Column("time").Times, fixes.Column("lon").Numbers, fixes.Column("lat").Numbers
	sizes, places := make([]int, len(ids.Labels)), slices.Repeat([]int{none}, len(ids.Labels))
	for _, code := range ids.Codes {
		sizes[code]++
	}
	free := make([]Fix, fixes.Len())
	for row, code := range ids.Codes {
		if size := sizes[code]; places[code] == none {
			places[code], traces, free = len(traces), append(traces, Trace{ids.Labels[code], free[:0:size]}), free[size:]
		}
		trace := &traces[places[code]]
		trace.Fixes = append(trace.Fixes, Fix{times[row], network.Point{Lon: lons[row], Lat: lats[row]}})
	}
	return traces
}

// idsOf returns the column trip, or without one the column vehicle.
func idsOf(fixes *table.Table) (*table.Column, error) {
	ids := cmp.Or(fixes.Column("trip"), fixes.Column("vehicle"))
	if ids == nil {
		return nil, &table.Error{File: fixes.Source, Problem: `there is no column "trip" or "vehicle"`, Mend: "add one, or name it as in --columns trip=HEADER"}
	}
	if row := slices.Index(ids.Codes, table.NoCode); row >= 0 {
		return nil, fixes.ErrorAt(row, ids.Name, "the cell is empty", "name the "+ids.Name+", or remove the row")
	}
	return ids, nil
}

// ownersOf returns the column vehicle of a table that has trips too.
func ownersOf(fixes *table.Table) *table.Column {
	if fixes.Column("trip") == nil {
		return nil
	}
	return fixes.Column("vehicle")
}

func withOwners(trips, vehicles *table.Column) *table.Column {
	names := make([]string, trips.Len())
	for row := range names {
		if row > 0 && trips.Codes[row] == trips.Codes[row-1] && vehicles.Codes[row] == vehicles.Codes[row-1] {
			names[row] = names[row-1]
		} else {
			names[row] = vehicles.Text(row) + "/" + trips.Text(row)
		}
	}
	return new(table.Texts("trip", names))
}

func sharesTrips(trips, vehicles *table.Column) bool {
	owners := slices.Repeat([]int32{table.NoCode}, len(trips.Labels))
	for row, trip := range trips.Codes {
		switch vehicle := vehicles.Codes[row]; {
		case owners[trip] == table.NoCode:
			owners[trip] = vehicle
		case vehicle != table.NoCode && vehicle != owners[trip]:
			return true
		}
	}
	return false
}

// Table returns the fixes of Traces in the columns of [Schema].
func (g *GPS) Table() *table.Table {
	var ids []string
	var times []int64
	var lons, lats []float64
	for _, trace := range g.Traces {
		for _, fix := range trace.Fixes {
			ids, times, lons, lats = append(ids, trace.ID), append(times, fix.Time), append(lons, fix.Lon), append(lats, fix.Lat)
		}
	}
	return table.New(table.Texts(g.idColumn(), ids), table.Times("time", times, g.Location), table.Numbers("lon", lons), table.Numbers("lat", lats))
}

func (g *GPS) idColumn() string {
	if g.Vehicles {
		return "vehicle"
	}
	return "trip"
}
