package match

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/roads/internal/source"
	"github.com/habitcast/habitcast/table"
)

// ReadFiles reads tables, and GPX files if their names end in .gpx or .gpx.gz. A path may be a folder
// or a pattern, and "-" is a table on the standard input. Fixes with the same id form one trace,
// whichever file they are in, but GPX tracks of the same name are numbered. See [FromTable] for the ids.
//
// Under a context from package spill, fixes that are too many for its memory go to disk.
func ReadFiles(ctx context.Context, paths []string, options table.Options) (*GPS, error) {
	r := &reader{options: options, pieces: shard.NewBuilder[*table.Table](ctx), owners: table.NewSorter(ctx, "trip"), tracks: map[string]bool{}}
	for _, path := range paths {
		if err := r.readPath(ctx, path); err != nil {
			return nil, err
		}
	}
	byID, err := r.sortByID(ctx)
	if err != nil {
		return nil, err
	}
	if r.rows > byID.PieceRows() || shard.Spilling(ctx) {
		return &r.gps, r.store(ctx, byID)
	}
	return &r.gps, byID.Each(ctx, fixShape(), func(all *table.Table) error {
		r.gps.Traces = tracesOf(all.Column("trip"), all)
		return nil
	})
}

// reader gathers pieces whose ids are in the column trip, whatever they name.
type reader struct {
	options table.Options
	gps     GPS
	pieces  *shard.Builder[*table.Table]
	rows    int
	// first is the file that settled whether traces are trips or vehicles.
	first string
	// owners has the trip and vehicle of the rows that have both.
	owners    *table.Sorter
	hasOwners bool
	tracks    map[string]bool
}

// fixShape returns the columns of fixes while they are sorted.
func fixShape(more ...table.Column) *table.Table {
	return table.New(append(more, table.Texts("trip", nil), table.Times("time", nil, nil), table.Numbers("lon", nil), table.Numbers("lat", nil))...)
}

func fixTable(ids *table.Column, fixes *table.Table, more ...table.Column) *table.Table {
	return table.New(append(more, table.Coded("trip", ids.Labels, ids.Codes), *fixes.Column("time"), *fixes.Column("lon"), *fixes.Column("lat"))...)
}

func isGPX(path string) bool { return source.Has(path, ".gpx") }

func (r *reader) readPath(ctx context.Context, path string) error {
	files, err := table.Files(path)
	if err != nil || !slices.ContainsFunc(files, isGPX) {
		return r.readTable(ctx, path)
	}
	for _, file := range files {
		read := r.readTable
		if isGPX(file) {
			read = r.readTracks
		}
		if err := read(ctx, file); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readTable(ctx context.Context, path string) error {
	shape, err := table.ReadPieces(ctx, path, Schema(), r.options, r.owners.PieceRows(), r.add)
	if err != nil {
		return err
	}
	r.gps.Location, r.gps.Notes = cmp.Or(r.gps.Location, shape.Column("time").Location), append(r.gps.Notes, shape.Notes...)
	_, err = idsOf(shape)
	return err
}

func (r *reader) readTracks(ctx context.Context, path string) error {
	gps, err := readGPX(ctx, path)
	if err != nil {
		return err
	}
	for i := range gps.Traces {
		trace := &gps.Traces[i]
		for name, number := trace.ID, 2; r.tracks[trace.ID]; number++ {
			trace.ID = fmt.Sprintf("%s (%d)", name, number)
		}
		r.tracks[trace.ID] = true
	}
	fixes := gps.Table()
	fixes.Source, r.gps.Location = path, cmp.Or(r.gps.Location, r.options.Location)
	return r.add(fixes)
}

func (r *reader) add(fixes *table.Table) error {
	ids, err := idsOf(fixes)
	if err != nil {
		return err
	}
	if r.first == "" {
		r.first, r.gps.Vehicles = fixes.Source, ids.Name == "vehicle"
	} else if ids.Name != r.gps.idColumn() {
		return fmt.Errorf("%s has a trace for each %s, and %s for each %s; match them separately", r.first, r.gps.idColumn(), fixes.Source, ids.Name)
	}
	piece := fixTable(ids, fixes)
	if owners := ownersOf(fixes); owners != nil {
		piece.Columns, r.hasOwners = append(piece.Columns, *owners), true
		err = r.owners.Add(table.New(*ids, *owners))
	}
	r.rows += piece.Len()
	return cmp.Or(err, r.pieces.Add(piece))
}

// sortByID gives the rows their final ids, and their numbers.
func (r *reader) sortByID(ctx context.Context) (_ *table.Sorter, err error) {
	shared := false
	if r.hasOwners {
		err = r.owners.Each(ctx, table.New(table.Texts("trip", nil), table.Texts("vehicle", nil)), func(part *table.Table) error {
			shared = shared || sharesTrips(part.Column("trip"), part.Column("vehicle"))
			return nil
		})
	}
	pieces, setErr := r.pieces.Set()
	if err := cmp.Or(err, setErr); err != nil {
		return nil, err
	}
	sorter, passed := table.NewSorter(ctx, "trip"), 0
	for index := range pieces.Len() {
		piece, err := pieces.Take(index)
		if err != nil {
			return nil, err
		}
		ids, numbers := piece.Column("trip"), make([]int64, piece.Len())
		if owners := piece.Column("vehicle"); shared && owners != nil {
			ids = withOwners(ids, owners)
		}
		for row := range numbers {
			numbers[row], passed = int64(passed), passed+1
		}
		if err := cmp.Or(ctx.Err(), sorter.Add(fixTable(ids, piece, table.Wholes("row", numbers)))); err != nil {
			return nil, err
		}
	}
	return sorter, nil
}

// store sorts once more, by each trace's first row, so that the traces come in the same order as in memory.
func (r *reader) store(ctx context.Context, byID *table.Sorter) error {
	const digits = 12
	byFirstRow := table.NewSorter(ctx, "trip")
	err := byID.Each(ctx, fixShape(table.Wholes("row", []int64{})), func(part *table.Table) error {
		ids, rows := part.Column("trip"), part.Column("row").Wholes
		numbered := make([]string, len(ids.Labels))
		for row, code := range ids.Codes {
			if numbered[code] == "" {
				numbered[code] = fmt.Sprintf("%0*x%s", digits, rows[row], ids.Labels[code])
			}
		}
		return byFirstRow.Add(fixTable(new(table.Coded("trip", numbered, ids.Codes)), part))
	})
	if err != nil {
		return err
	}
	b := newBatcher(ctx, r.rows)
	err = byFirstRow.Each(ctx, fixShape(), func(part *table.Table) error {
		traces := tracesOf(part.Column("trip"), part)
		slices.SortFunc(traces, func(a, b Trace) int { return cmp.Compare(a.ID, b.ID) })
		for i := range traces {
			traces[i].ID = traces[i].ID[digits:]
		}
		return b.add(traces)
	})
	if r.gps.storedFixes = r.rows; err == nil {
		r.gps.stored, err = b.finish()
	}
	return err
}
