package roads

import (
	"context"
	"math/bits"
	"slices"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
)

// A tally stands for one sample: its owner, and below that its cell, which is slot × bins + bin. The
// owners are the links, and after them the classes of partial drives.
type tally uint64

const cellBits = 12

func (t tally) owner() int   { return int(t >> cellBits) }
func (t tally) cell() uint16 { return uint16(t & (1<<cellBits - 1)) }

// countPass turns samples into tallies.
type countPass struct {
	Edges []float64
	Links int
}

func (p countPass) Run(_ context.Context, part tripShard) ([]tally, error) {
	tallies := make([]tally, 0, part.rows())
	for _, trip := range part.Trips {
		for _, s := range trip {
			owner := int(s.Link)
			if s.Partial {
				owner = p.Links + lengthClass(float64(s.Metres))
			}
			bin, _ := slices.BinarySearch(p.Edges[1:bins], float64(s.LogPace))
			tallies = append(tallies, tally(owner)<<cellBits|tally(s.when().slot()*bins+bin))
		}
	}
	return tallies, nil
}

// sortTallies is a radix sort, which takes a fifth of the time of slices.Sort.
func sortTallies(tallies, spare []tally, owners int) (sorted, free []tally) {
	spare = slices.Grow(spare[:0], len(tallies))[:len(tallies)]
	for shift := 0; shift < cellBits+bits.Len(uint(owners)); shift += cellBits {
		var next [1<<cellBits + 1]int
		for _, t := range tallies {
			next[(t>>shift).cell()+1]++
		}
		for digit := range 1 << cellBits {
			next[digit+1] += next[digit]
		}
		for _, t := range tallies {
			place := &next[(t >> shift).cell()]
			spare[*place], *place = t, *place+1
		}
		tallies, spare = spare, tallies
	}
	return tallies, spare
}

// counts holds, for each owner, the cells that have samples in rising order, and how many.
type counts struct {
	Starts packed[uint32]
	Cells  packed[uint16]
	Counts packed[float32]
}

// inBatches gives the tallies of the trips to take, sorted within batches of at least so many.
func (p countPass) inBatches(ctx context.Context, trips shard.Set[tripShard], least func() int, take func([]tally)) error {
	var batch, spare []tally
	flush := func() {
		batch, spare = sortTallies(batch, spare, p.Links+lengthClasses)
		take(batch)
		batch = batch[:0]
	}
	err := shard.Fold(ctx, trips, p, func(part []tally) {
		if batch = append(batch, part...); len(batch) >= least() {
			flush()
		}
	})
	flush()
	return err
}

const leastBatch = 1 << 19

// count needs no more memory than about twice its result, however many trips there are.
func (p countPass) count(ctx context.Context, trips shard.Set[tripShard], task *progress.Task) (counts, error) {
	c := counts{Starts: make([]uint32, p.Links+lengthClasses+1)}
	err := p.inBatches(ctx, trips, func() int { return max(leastBatch, len(c.Cells)/8) }, func(batch []tally) {
		c.add(batch)
		task.Advance(len(batch))
	})
	return c, err
}

// add merges sorted tallies into the counts, from the back so that it needs no second copy.
func (c *counts) add(tallies []tally) {
	fresh := c.unseen(tallies)
	from, to := len(c.Cells), len(c.Cells)+fresh
	c.Cells = lengthened(c.Cells, to) // One at a time, so that only one is ever held twice.
	c.Counts = lengthened(c.Counts, to)
	for owner := len(c.Starts) - 2; owner >= 0; owner-- {
		start, end := int(c.Starts[owner]), to
		c.Starts[owner+1] = uint32(end)
		for ; len(tallies) > 0 && tallies[len(tallies)-1].owner() == owner; tallies = tallies[:len(tallies)-1] {
			cell := tallies[len(tallies)-1].cell()
			for from > start && c.Cells[from-1] >= cell {
				from, to = from-1, to-1
				c.Cells[to], c.Counts[to] = c.Cells[from], c.Counts[from]
			}
			if to == end || c.Cells[to] != cell {
				to--
				c.Cells[to], c.Counts[to] = cell, 0
			}
			c.Counts[to]++
		}
		to -= from - start
		copy(c.Cells[to:], c.Cells[start:from])
		copy(c.Counts[to:], c.Counts[start:from])
		from = start
	}
}

// lengthened leaves no spare room, which append would and the model would keep.
func lengthened[T any](values []T, length int) []T {
	if length == len(values) {
		return values
	}
	longer := make([]T, length)
	copy(longer, values)
	return longer
}

// locate calls visit with each of the sorted tallies and its place among the cells, or -1.
func (c *counts) locate(tallies []tally, visit func(i, place int)) {
	place := 0
	for i, t := range tallies {
		end := int(c.Starts[t.owner()+1])
		for place = max(place, int(c.Starts[t.owner()])); place < end && c.Cells[place] < t.cell(); {
			place++
		}
		if place < end && c.Cells[place] == t.cell() {
			visit(i, place)
		} else {
			visit(i, -1)
		}
	}
}

// unseen counts the cells that sorted tallies would add.
func (c *counts) unseen(tallies []tally) (cells int) {
	c.locate(tallies, func(i, place int) {
		if place < 0 && (i == 0 || tallies[i] != tallies[i-1]) {
			cells++
		}
	})
	return cells
}

// recount adds a change to the counts for each sample of some of the trips that made them. Cells that become empty remain.
func (p countPass) recount(ctx context.Context, c counts, trips shard.Set[tripShard], change float32) error {
	return p.inBatches(ctx, trips, func() int { return leastBatch / 2 }, func(batch []tally) {
		c.locate(batch, func(_, place int) { c.Counts[place] = max(c.Counts[place]+change, 0) })
	})
}

func (c *counts) of(owner int) (cells []uint16, counts []float32) {
	from, to := c.Starts[owner], c.Starts[owner+1]
	return c.Cells[from:to], c.Counts[from:to]
}

// weekTotals adds up counts over the slots.
type weekTotals struct {
	// samples holds those of each owner.
	samples []float64
	// busy holds the histograms of the owners with busyCells or more, and places says where each starts.
	busy   []float32
	places []int32
}

// busyCells take four times the room of a histogram.
const busyCells = 170

func (c *counts) totals() weekTotals {
	t := weekTotals{samples: make([]float64, len(c.Starts)-1), places: make([]int32, len(c.Starts)-1)}
	size := int32(0)
	for owner := range t.places {
		if cells, _ := c.of(owner); len(cells) >= busyCells {
			t.places[owner], size = size, size+bins
		}
	}
	t.busy = make([]float32, size)
	for owner := range t.samples {
		cells, counts := c.of(owner)
		total := 0.0
		for _, count := range counts {
			total += float64(count)
		}
		if t.samples[owner] = total; len(cells) >= busyCells {
			addCells((*[bins]float32)(t.busy[t.places[owner]:]), cells, counts, 1)
		}
	}
	return t
}

// addAllDay adds an owner's counts to a histogram that has no slots.
func (t *weekTotals) addAllDay(histogram *[bins]float64, c *counts, owner int, weight float64) {
	if cells, counts := c.of(owner); len(cells) < busyCells {
		addCells(histogram, cells, counts, weight)
		return
	}
	for bin, count := range (*[bins]float32)(t.busy[t.places[owner]:]) {
		histogram[bin] += weight * float64(count)
	}
}

func addCells[T float32 | float64](histogram *[bins]T, cells []uint16, counts []float32, weight T) {
	for i, cell := range cells {
		histogram[cell%bins] += weight * T(counts[i])
	}
}

func (c *counts) valid(links int) bool {
	return len(c.Starts) == links+lengthClasses+1 && slices.IsSorted(c.Starts) && int(c.Starts[len(c.Starts)-1]) == len(c.Cells) &&
		len(c.Counts) == len(c.Cells) && !slices.ContainsFunc(c.Cells, func(cell uint16) bool { return cell >= slots*bins })
}

// profile is a weighted sum of owners' counts.
type profile struct {
	bySlot [slots][bins]float64
	allDay [bins]float64
	// used has a bit for each slot with counts.
	used uint64
}

func (p *profile) reset() {
	for ; p.used != 0; p.used &= p.used - 1 {
		p.bySlot[bits.TrailingZeros64(p.used)] = [bins]float64{}
	}
	p.allDay = [bins]float64{}
}

func (p *profile) add(c *counts, owner int, weight float64) {
	cells, counts := c.of(owner)
	for i, cell := range cells {
		amount := weight * float64(counts[i])
		p.bySlot[cell/bins][cell%bins] += amount
		p.allDay[cell%bins] += amount
		p.used |= 1 << (cell / bins)
	}
}
