package roads

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/roads/network"
)

// bins is the number of ranges into which log paces are counted.
const bins = 64

// binEdges returns the bins+1 edges for a survey's histogram. They mostly follow its quantiles, and
// partly are evenly spaced, so that the tails keep their detail.
func binEdges(paces []int) []float64 {
	const evenShare, ignoredTail, leastRange = 0.4, 1e-4, 1.0
	cumulative := make([]float64, len(paces)+1)
	for cell, count := range paces {
		cumulative[cell+1] = cumulative[cell] + float64(count)
	}
	total := cumulative[len(paces)]
	reaching := func(share float64) int { return sort.SearchFloat64s(cumulative, share*total) }
	median, margin := reaching(0.5), int(leastRange/surveyStep)
	low := max(min(reaching(ignoredTail)-1, median-margin), 0)
	high := min(max(reaching(1-ignoredTail), median+margin), len(paces))
	blended := func(cell int) float64 {
		return lerp((cumulative[cell]-cumulative[low])/(cumulative[high]-cumulative[low]), float64(cell-low)/float64(high-low), evenShare)
	}
	edges, cell := make([]float64, bins+1), low
	for i := range edges {
		share := float64(i) / bins
		for cell+1 < high && blended(cell+1) < share {
			cell++
		}
		edges[i] = (float64(cell)+(share-blended(cell))/(blended(cell+1)-blended(cell)))*surveyStep - surveyReach
	}
	return edges
}

// Links fall into classes by length and speed limit. Drives over a small part of a link have
// classes of their own, by length alone.
const (
	lengthClasses, speedClasses = 9, 5
	linkClasses                 = lengthClasses * speedClasses
	classes                     = linkClasses + lengthClasses
)

func lengthClass(metres float64) int {
	_, exponent := math.Frexp(metres) // below 4 m, 8 m, 16 m, and so on
	return min(max(exponent-2, 0), lengthClasses-1)
}

func classOf(net *network.Network, link network.Link) int {
	speedClass := min(max(int(net.Speed(link)-15)/20, 0), speedClasses-1)
	return speedClass*lengthClasses + lengthClass(net.Length(link))
}

// A tally packs an owner, a slot, a bin and a count, in that order from the top. The owners are the
// links, and after them the classes of partial drives.
const (
	countBits, cellBits = 23, 12
	countMask           = 1<<countBits - 1
)

// countPass counts the samples outside a fold by link, slot and bin.
type countPass struct {
	Edges []float64
	Links int
	Fold  fold
}

func (p countPass) Run(_ context.Context, part tripShard) (tallies []uint64, _ error) {
	for i, trip := range part.Trips {
		if p.Fold.holds(part.First + i) {
			continue
		}
		for _, s := range trip {
			owner := int(s.Link)
			if s.Partial {
				owner = p.Links + lengthClass(float64(s.Metres))
			}
			bin, _ := slices.BinarySearch(p.Edges[1:bins], float64(s.LogPace))
			tallies = append(tallies, (uint64(owner)<<cellBits|uint64(s.when().slot()*bins+bin))<<countBits|1)
		}
	}
	return tallies, nil
}

func mergeTallies(tallies []uint64) []uint64 {
	slices.Sort(tallies)
	merged := tallies[:0]
	for _, tally := range tallies {
		last := len(merged) - 1
		if last >= 0 && merged[last]>>countBits == tally>>countBits && merged[last]&countMask+tally&countMask <= countMask {
			merged[last] += tally & countMask
		} else {
			merged = append(merged, tally)
		}
	}
	return merged
}

// counts holds, for each owner, the cells (slot × bins + bin) that have samples, and how many.
type counts struct {
	Starts packed[uint32]
	Cells  packed[uint16]
	Counts packed[float32]
}

func (s *Samples) count(ctx context.Context, edges []float64, without fold) (counts, error) {
	var tallies []uint64
	mergeAt := 1 << 24
	err := shard.Fold(ctx, s.shards, countPass{edges, s.net.Links(), without}, func(part []uint64) {
		if tallies = append(tallies, part...); len(tallies) > mergeAt {
			tallies = mergeTallies(tallies)
			mergeAt = max(mergeAt, 2*len(tallies))
		}
	})
	tallies = mergeTallies(tallies)
	c := counts{make([]uint32, s.net.Links()+lengthClasses+1), make([]uint16, len(tallies)), make([]float32, len(tallies))}
	for i, tally := range tallies {
		c.Starts[tally>>(countBits+cellBits)+1]++
		c.Cells[i], c.Counts[i] = uint16(tally>>countBits&(1<<cellBits-1)), float32(tally&countMask)
	}
	for owner := range c.Starts[1:] {
		c.Starts[owner+1] += c.Starts[owner]
	}
	return c, err
}

func (c *counts) of(owner int) (cells []uint16, counts []float32) {
	from, to := c.Starts[owner], c.Starts[owner+1]
	return c.Cells[from:to], c.Counts[from:to]
}

// totals returns the samples of each owner.
func (c *counts) totals() []float64 {
	totals := make([]float64, len(c.Starts)-1)
	for owner := range totals {
		_, counts := c.of(owner)
		for _, count := range counts {
			totals[owner] += float64(count)
		}
	}
	return totals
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
	for slot := range p.bySlot {
		if p.used>>slot&1 != 0 {
			p.bySlot[slot] = [bins]float64{}
		}
	}
	p.allDay, p.used = [bins]float64{}, 0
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
