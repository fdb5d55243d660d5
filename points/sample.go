package points

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// sample is the distinct rows of a table, scaled and complete. They are ordered by a hash of their
// values, so any leading part is a fair subsample that does not depend on the order of the table.
type sample struct {
	points  vec.Matrix
	weights []float64
	// blur is a variance for each column that is added to every point. It stands for rounding, and
	// stops a cluster from collapsing onto rows that share a value.
	blur []float64
}

func (s sample) size() int  { return s.points.Rows }
func (s sample) width() int { return s.points.Cols }

func (s sample) head(rows int) sample {
	rows = min(rows, s.size())
	return sample{s.points.Slice(0, rows), s.weights[:rows], s.blur}
}

// subset copies some rows, and gives them the weights.
func (s sample) subset(rows []int32, weights []float64) sample {
	points := vec.NewMatrix(len(rows), s.width())
	for i, row := range rows {
		copy(points.Row(i), s.points.Row(int(row)))
	}
	return sample{points, weights, s.blur}
}

// prepared is a table made ready for a fit.
type prepared struct {
	sample
	layout
	columns []column
	ties    []float64 // for each column, the chance that two distinct rows agree on it
}

const (
	// leastBlur is the variance, in scaled units, below which nothing is resolved.
	leastBlur = 1e-10
	// scaleRows is how many rows set the scale of a column.
	scaleRows = 1 << 14
)

// prepare may put the first mayLog columns on a log scale.
func prepare(ctx context.Context, data Data, chosen layout, mayLog int, seed uint64) (prepared, error) {
	progress.Start(ctx, "preparing rows", 0)
	rows, repeats, empty, gaps := distinctRows(data, chosen.sources, seed)
	if len(rows) == 0 {
		return prepared{}, errors.New("every row is empty in the columns used")
	}
	width := len(chosen.sources)
	p := prepared{layout: chosen, columns: make([]column, width), ties: make([]float64, width)}
	p.weights, p.blur = repeats, make([]float64, width)
	logged := make([]column, width)
	err := inParallel(ctx, width, func(j int) {
		sorted := leadingValues(data, rows, p.sources[j])
		p.measure(j, data.Names[p.sources[j]], sorted)
		if logged[j] = p.columns[j]; j < mayLog {
			if knee := kneeFor(sorted); knee > 0 {
				logged[j] = measureColumn(logged[j].Name, sorted, knee)
			}
		}
	})
	if err = cmp.Or(err, p.chooseScales(ctx, data, rows, logged)); err != nil {
		return prepared{}, err
	}
	var long []string
	for j, source := range p.sources {
		if p.columns[j].limit(p.profiles[source]); p.columns[j].Knee > 0 {
			long = append(long, p.columns[j].Name)
		}
	}
	if long != nil {
		p.notes = append(p.notes, "put on a log scale for a long tail: "+someNames(long))
	}
	p.notes = empty.note(p.notes, "had no values and did not enter the fit")
	p.notes = gaps.note(p.notes, "had missing cells, which the fit took from the most similar row")
	return p, p.fill(ctx, data, rows)
}

// fill sets the points from rows of the data.
func (p *prepared) fill(ctx context.Context, data Data, rows []int) error {
	p.points = vec.NewMatrix(len(rows), len(p.columns))
	err := shard.Each(ctx, shard.Ranges(len(rows), 1024), func(part shard.Range) error {
		for i := part.From; i < part.To; i++ {
			scaleRow(p.points.Row(i), data.Row(rows[i]), p.sources, p.columns)
		}
		tame(p.points.Slice(part.From, part.To))
		return nil
	})
	return cmp.Or(err, p.fillGaps(ctx))
}

// tame pulls wild values in to where the expanded squares of an evaluator keep enough digits.
func tame(points vec.Matrix) {
	const wild = 1e5
	for i, value := range points.Data {
		if math.Abs(value) > wild {
			points.Data[i] = math.Copysign(wild, value)
		}
	}
}

func scaleRow(dst, row []float64, sources []int, columns []column) {
	for j, source := range sources {
		dst[j] = columns[j].scaled(row[source])
	}
}

func countMissing(row []float64, sources []int) (missing int) {
	for _, source := range sources {
		if math.IsNaN(row[source]) {
			missing++
		}
	}
	return missing
}

// distinctRows returns one row for each distinct point, in order of hash, and how often it occurs.
func distinctRows(data Data, sources []int, seed uint64) (rows []int, repeats []float64, empty, gaps tally) {
	type keyed struct {
		hash uint64
		row  int
	}
	keys := make([]keyed, 0, data.Rows())
	for row := range data.Rows() {
		if missing := countMissing(data.Row(row), sources); missing == len(sources) {
			empty.add(row)
			continue
		} else if missing > 0 {
			gaps.add(row)
		}
		keys = append(keys, keyed{hashRow(data.Row(row), sources, seed), row})
	}
	compare := func(a, b keyed) int {
		order := cmp.Compare(a.hash, b.hash)
		for j := 0; order == 0 && j < len(sources); j++ {
			order = cmp.Compare(data.Row(a.row)[sources[j]], data.Row(b.row)[sources[j]])
		}
		return order
	}
	slices.SortFunc(keys, compare)
	for i, key := range keys {
		if i == 0 || compare(keys[i-1], key) != 0 {
			rows, repeats = append(rows, key.row), append(repeats, 0)
		}
		repeats[len(repeats)-1]++
	}
	return rows, repeats, empty, gaps
}

func hashRow(row []float64, sources []int, seed uint64) uint64 {
	hash := scramble(seed)
	for _, source := range sources {
		if value := row[source]; value != 0 && !math.IsNaN(value) { // these have several bit patterns
			hash ^= math.Float64bits(value)
		}
		hash = scramble(hash)
	}
	return hash
}

// scramble is one step of SplitMix64. The hashes of the standard library are either seeded anew in
// every process or too regular to stand for a shuffle.
func scramble(bits uint64) uint64 {
	bits += 0x9e3779b97f4a7c15
	bits = (bits ^ bits>>30) * 0xbf58476d1ce4e5b9
	bits = (bits ^ bits>>27) * 0x94d049bb133111eb
	return bits ^ bits>>31
}

// leadingValues returns, in sorted order, enough of a column's values to measure it.
func leadingValues(data Data, rows []int, source int) []float64 {
	values := make([]float64, 0, min(len(rows), scaleRows))
	varies := false
	for _, row := range rows {
		value := data.Row(row)[source]
		if math.IsNaN(value) || (len(values) >= scaleRows && value == values[0]) {
			continue
		}
		values = append(values, value)
		if varies = varies || value != values[0]; varies && len(values) >= scaleRows {
			break
		}
	}
	slices.Sort(values)
	return values
}

// measure sets the scale and blur of one column.
func (p *prepared) measure(j int, name string, sorted []float64) {
	p.columns[j], p.ties[j] = measureColumn(name, sorted, 0), tieChance(sorted)
	// Rounding a unit normal to steps of δ gives ties with chance δ/(2√π) and adds variance δ²/12.
	// The last factor, which matters only for a few steps, keeps a yes-no column from making
	// clusters all by itself.
	ties := p.ties[j]
	p.blur[j] = leastBlur + math.Pi/3*ties*ties*(1+1.2*ties)
}

// chanceRepeats is how many copies of a typical row the ties in its columns would explain.
func (p *prepared) chanceRepeats() float64 {
	copies := vec.Sum(p.weights)
	for _, chance := range p.ties {
		copies *= chance
	}
	return copies
}

// capRepeats lets repeats count as weights only as far as rounding explains them. Further copies of
// a row say nothing new about the shape of its cluster, and would each become a cluster of their own.
func (p *prepared) capRepeats() {
	const allowance, leastTotal = 10, 50
	limit := max(1, allowance*p.chanceRepeats(), leastTotal/float64(p.size()))
	for i, weight := range p.weights {
		p.weights[i] = min(weight, limit)
	}
}

// fillGaps gives each missing cell the value of the nearest leading row that has one.
func (s sample) fillGaps(ctx context.Context) error {
	const donorRows = 512
	if !slices.ContainsFunc(s.points.Data, math.IsNaN) {
		return nil
	}
	donors := s.head(donorRows).points
	donors.Data = slices.Clone(donors.Data[:donors.Rows*donors.Stride])
	return shard.Each(ctx, shard.Ranges(s.size(), 256), func(part shard.Range) error {
		distances := make([]float64, donors.Rows)
		for i := part.From; i < part.To; i++ {
			if row := s.points.Row(i); slices.ContainsFunc(row, math.IsNaN) {
				fillRow(row, donors, distances)
			}
		}
		return nil
	})
}

func fillRow(row []float64, donors vec.Matrix, distances []float64) {
	for donor := range distances {
		sum, shared := 2.0, 1.0 // one column's worth of the usual distance, in case none is shared
		for j, value := range donors.Row(donor) {
			if difference := value - row[j]; !math.IsNaN(difference) {
				sum, shared = sum+difference*difference, shared+1
			}
		}
		distances[donor] = sum / shared
	}
	for j, value := range row {
		if !math.IsNaN(value) {
			continue
		}
		nearest := math.Inf(1)
		row[j] = 0
		for donor, distance := range distances {
			if offered := donors.Row(donor)[j]; distance < nearest && !math.IsNaN(offered) {
				nearest, row[j] = distance, offered
			}
		}
	}
}
