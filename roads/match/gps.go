package match

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/habitcast/habitcast/roads/internal/source"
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
	Traces []Trace
	// Vehicles says that each trace follows a vehicle over many trips.
	Vehicles bool
	// Location is the clock on which times are written. The default is UTC.
	Location *time.Location
	// Notes say what the reader skipped or assumed.
	Notes []string
}

// Fixes returns the number of fixes.
func (g *GPS) Fixes() (count int) {
	for _, trace := range g.Traces {
		count += len(trace.Fixes)
	}
	return count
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
	times, lons, lats := fixes.Column("time"), fixes.Column("lon").Numbers, fixes.Column("lat").Numbers
	gps := &GPS{Vehicles: fixes.Column("trip") == nil, Location: times.Location, Notes: fixes.Notes}
	ids, err := traceIDs(fixes)
	if err != nil {
		return nil, err
	}
	sizes := make([]int, len(ids.Labels))
	for _, code := range ids.Codes {
		sizes[code]++
	}
	free := make([]Fix, fixes.Len())
	gps.Traces = make([]Trace, len(sizes))
	for code, size := range sizes {
		gps.Traces[code], free = Trace{ids.Labels[code], free[:0:size]}, free[size:]
	}
	for row, code := range ids.Codes {
		trace := &gps.Traces[code]
		trace.Fixes = append(trace.Fixes, Fix{times.Times[row], network.Point{Lon: lons[row], Lat: lats[row]}})
	}
	return gps, nil
}

func traceIDs(fixes *table.Table) (*table.Column, error) {
	trips, vehicles := fixes.Column("trip"), fixes.Column("vehicle")
	switch {
	case trips == nil && vehicles == nil:
		return nil, &table.Error{File: fixes.Source, Problem: `there is no column "trip" or "vehicle"`, Mend: "add one, or name it as in --columns trip=HEADER"}
	case trips == nil:
		if row := slices.Index(vehicles.Codes, table.NoCode); row >= 0 {
			return nil, fixes.ErrorAt(row, "vehicle", "the cell is empty", "name the vehicle, or remove the row")
		}
		return vehicles, nil
	case vehicles == nil || !sharesTrips(trips, vehicles):
		return trips, nil
	}
	names := make([]string, fixes.Len())
	for row := range names {
		names[row] = vehicles.Text(row) + "/" + trips.Text(row)
	}
	return new(table.Texts("trip", names)), nil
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

// Table returns the fixes in the columns of [Schema].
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

// ReadFiles reads tables, and GPX files if their names end in .gpx or .gpx.gz. The path "-" is a table
// on the standard input. Rows with the same id form one trace, whichever table they are in. Each GPX
// track is a trip of its own.
func ReadFiles(ctx context.Context, paths []string, options table.Options) (*GPS, error) {
	all := &GPS{}
	positions := map[string]int{}
	for i, path := range paths {
		gps, err := readFile(ctx, path, options)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			all.Vehicles, all.Location = gps.Vehicles, gps.Location
		} else if gps.Vehicles != all.Vehicles {
			return nil, fmt.Errorf("%s has a trace for each %s, and %s for each %s; match them separately", paths[0], all.idColumn(), path, gps.idColumn())
		}
		all.Notes = append(all.Notes, gps.Notes...)
		for _, trace := range gps.Traces {
			at, known := positions[trace.ID]
			if known && !isGPX(path) {
				all.Traces[at].Fixes = append(all.Traces[at].Fixes, trace.Fixes...)
				continue
			}
			for name, number := trace.ID, 2; known; number++ {
				trace.ID = fmt.Sprintf("%s (%d)", name, number)
				_, known = positions[trace.ID]
			}
			positions[trace.ID] = len(all.Traces)
			all.Traces = append(all.Traces, trace)
		}
	}
	return all, nil
}

func isGPX(path string) bool { return source.Has(path, ".gpx") }

func readFile(ctx context.Context, path string, options table.Options) (*GPS, error) {
	if isGPX(path) {
		return readGPX(ctx, path, options)
	}
	fixes, err := table.ReadFile(ctx, path, Schema(), options)
	if err != nil {
		return nil, err
	}
	return FromTable(fixes)
}
