package table

import (
	"context"
	"slices"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
)

// ReadSorted reads a table that may be larger than memory; see package spill. If it fits, take is
// called once, with what [ReadFile] gives. Otherwise it is called as by [Sorter.Each]. The table that
// is returned is that of [ReadPieces].
func ReadSorted(ctx context.Context, path string, schema Schema, options Options, key string, take func(part *Table) error) (*Table, error) {
	sorter := NewSorter(ctx, key)
	shape, err := ReadPieces(ctx, path, schema, options, sorter.PieceRows(), sorter.Add)
	if err != nil {
		return nil, err
	}
	return shape, sorter.Each(ctx, shape, take)
}

// Sorter brings together the rows that share a key, such as a user, within the memory that its
// context allows. It stores the pieces, samples their keys to cut the keys into ranges of about a
// piece's rows, and deals each piece's rows out to the ranges.
type Sorter struct {
	key       string
	pieceRows int
	bounded   bool
	// held are the first pieces, while they may be all there is.
	held   []*Table
	rows   int
	stored *shard.Builder[*Table]
	// sample has the key of every so many rows.
	sample []string
}

const (
	// rowBytes is the memory that a row takes while it is read, sorted and fitted, garbage included.
	rowBytes = 320
	// keysPerPiece are sampled, which sets the sizes of the ranges to within about a tenth.
	keysPerPiece = 256
)

// NewSorter returns a sorter by the Text column of that name.
func NewSorter(ctx context.Context, key string) *Sorter {
	s := &Sorter{key: key, pieceRows: MaxRows / 2, stored: shard.NewBuilder[*Table](ctx)}
	if memory := shard.Memory(ctx); memory > 0 {
		s.pieceRows, s.bounded = int(min(max(memory/rowBytes, keysPerPiece), MaxRows/2)), true
	}
	return s
}

// PieceRows returns about how many rows a piece should have.
func (s *Sorter) PieceRows() int { return s.pieceRows }

// Add takes the next rows.
func (s *Sorter) Add(piece *Table) error {
	if !s.bounded && s.rows > MaxRows-piece.Len() {
		return tooManyRows()
	}
	// A lone piece is in memory already, whatever its size.
	if s.held, s.rows = append(s.held, piece), s.rows+piece.Len(); s.sample == nil && (s.rows <= s.pieceRows || len(s.held) == 1 || !s.bounded) {
		return nil
	}
	for _, t := range s.held {
		for row, keys := 0, t.Column(s.key); row < t.Len(); row += s.pieceRows / keysPerPiece {
			s.sample = append(s.sample, keys.Text(row))
		}
		if err := s.stored.AddToDisk(t); err != nil {
			return err
		}
	}
	s.held = nil
	return nil
}

// Each calls take with tables that have the columns of shape, and all the rows of a range of keys.
// The ranges rise in the order of strings. Within a table, rows keep their order and know their lines.
func (s *Sorter) Each(ctx context.Context, shape *Table, take func(part *Table) error) error {
	if s.sample == nil {
		return take(s.whole(shape))
	}
	slices.Sort(s.sample)
	var starts []string // of each range but the first
	for i := keysPerPiece; i < len(s.sample); i += keysPerPiece {
		starts = append(starts, s.sample[i])
	}
	hands, ofRange, err := s.deal(ctx, slices.Compact(starts))
	if err != nil {
		return err
	}
	task := progress.Start(ctx, "sorting by "+s.key, len(ofRange))
	for _, indices := range ofRange {
		part := make([]*Table, len(indices))
		err := shard.Each(ctx, shard.Ranges(len(part), 1), func(one shard.Range) (err error) {
			part[one.From], err = hands.Take(indices[one.From])
			return err
		})
		if err == nil && len(part) > 0 {
			err = take(concat(shape, part))
		}
		if err != nil {
			return err
		}
		task.Advance(1)
	}
	return nil
}

func (s *Sorter) whole(shape *Table) *Table {
	held := s.held
	if s.held = nil; len(held) == 1 {
		return held[0]
	}
	for _, t := range held {
		t.origins = t.findOrigins()
	}
	return concat(shape, held)
}

// deal returns the rows that each piece has of each range, and for each range which of those hands are its own.
func (s *Sorter) deal(ctx context.Context, starts []string) (hands shard.Set[*Table], ofRange [][]int, _ error) {
	pieces, err := s.stored.Set()
	if err != nil {
		return hands, nil, err
	}
	dealt, count := shard.NewBuilder[*Table](ctx), 0
	ofRange = make([][]int, len(starts)+1)
	task := progress.Start(ctx, "partitioning by "+s.key, pieces.Len())
	for index := range pieces.Len() {
		piece, err := pieces.Take(index)
		if err != nil {
			return hands, nil, err
		}
		split, err := piece.split(ctx, s.key, starts)
		for i := 0; err == nil && i < len(split); i++ {
			if split[i].Len() > 0 {
				err, ofRange[i], count = dealt.Add(split[i]), append(ofRange[i], count), count+1
			}
		}
		if err != nil {
			return hands, nil, err
		}
		task.Advance(1)
	}
	hands, err = dealt.Set()
	return hands, ofRange, err
}

// split returns the rows of each range of keys.
func (t *Table) split(ctx context.Context, key string, starts []string) ([]*Table, error) {
	keys := t.Column(key)
	rangeOf := make([]int32, 1+len(keys.Labels)) // A missing key comes first.
	const labelsPerShard = 1 << 14
	err := shard.Each(ctx, shard.Ranges(len(keys.Labels), labelsPerShard), func(codes shard.Range) error {
		for code := codes.From; code < codes.To; code++ {
			before, isStart := slices.BinarySearch(starts, keys.Labels[code])
			if rangeOf[1+code] = int32(before); isStart {
				rangeOf[1+code]++
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	rows, parts := make([][]int32, len(starts)+1), make([]*Table, len(starts)+1)
	for row, code := range keys.Codes {
		rows[rangeOf[1+code]] = append(rows[rangeOf[1+code]], int32(row))
	}
	read := t.findOrigins()
	for i := range parts {
		if parts[i] = (&Table{Columns: make([]Column, len(t.Columns))}); read != nil {
			parts[i].origins = &origins{read.files, pick(read.places, rows[i])}
		}
	}
	return parts, shard.Each(ctx, shard.Ranges(len(t.Columns), 1), func(one shard.Range) error {
		column := picker{Column: &t.Columns[one.From]}
		for i, part := range parts {
			part.Columns[one.From] = column.pick(rows[i])
		}
		return nil
	})
}
