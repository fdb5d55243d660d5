package roads

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/roads/network"
)

// short is a positive number from 2⁻¹⁴ to 2¹⁸ in 16 bits, true to 1 part in 4,000.
type short = uint16

const shortDropped, shortBias = 12, (127 - 14) << 23

func shorten(value float64) short {
	bits := int64(math.Float32bits(float32(value))) - shortBias + 1<<(shortDropped-1)
	return short(min(max(bits>>shortDropped, 0), math.MaxUint16))
}

func lengthen(s short) float64 {
	return float64(math.Float32frombits(uint32(s)<<shortDropped + shortBias))
}

const leastSpreadRatio, codesPerLog = 0.01, 30

// spreadRatios holds the ratio of spread to mean that each byte stands for: 0.01 to about 50, in steps of 3.4%.
var spreadRatios = func() (ratios [256]float64) {
	for code := range ratios {
		ratios[code] = leastSpreadRatio * math.Exp(float64(code)/codesPerLog)
	}
	return ratios
}()

var leastLogRatio = math.Log(leastSpreadRatio)

func spreadCode(logRatio float64) byte {
	return byte(min(codesPerLog*(logRatio-leastLogRatio)+0.5, 255))
}

// timetable holds what trips and searches need of each link at each slot: the mean pace, and a
// spread. The spread is the standard deviation of the log-normal that has the same mean and mean
// logarithm, which unlike the true one is not ruled by one parked car.
type timetable struct {
	// Rows gives each link's row. Links of a class with no sample in reach share one.
	Rows packed[uint32]
	// Means and Spreads hold all rows for one slot, then for the next.
	Means   packed[short]
	Spreads packed[byte]
	// Sharing is the part of each link's spread that comes with delays on the links around it.
	Sharing packed[short]
}

// newTimetable gives the marked links a row each, and the other links one for each class.
func newTimetable(ctx context.Context, e estimator, marked []bool) (*timetable, error) {
	t := &timetable{Rows: make([]uint32, len(marked))}
	var links []network.Link
	classRows := map[int]uint32{}
	for link := range network.Link(len(marked)) {
		if !marked[link] {
			row, known := classRows[e.class(link)]
			if t.Rows[link] = row; known {
				continue
			}
			classRows[e.class(link)] = uint32(len(links))
		}
		t.Rows[link], links = uint32(len(links)), append(links, link)
	}
	t.Means, t.Spreads = make([]short, slots*len(links)), make([]byte, slots*len(links))
	builder := shard.NewBuilder[[]network.Link](ctx)
	for batch := range slices.Chunk(links, 2048) {
		if err := builder.Add(batch); err != nil {
			return nil, err
		}
	}
	batches, err := builder.Set()
	if err != nil {
		return nil, err
	}
	task, first := progress.Start(ctx, "tabulating links", len(links)), 0
	return t, shard.Fold(ctx, batches, tabulatePass{e}, func(part timetable) {
		rows := len(part.Means) / slots
		for slot := range slots {
			copy(t.Means[slot*len(links)+first:], part.Means[slot*rows:][:rows])
			copy(t.Spreads[slot*len(links)+first:], part.Spreads[slot*rows:][:rows])
		}
		first += rows
		task.Advance(rows)
	})
}

// tabulatePass gives the means and spreads of a timetable with a row for each link of its shard.
type tabulatePass struct{ estimator estimator }

func (p tabulatePass) Run(_ context.Context, links []network.Link) (timetable, error) {
	t, r := timetable{Means: make([]short, slots*len(links)), Spreads: make([]byte, slots*len(links))}, p.estimator.newReader()
	var means [slots]paceMeans
	var ratios [slots]float64
	for row, link := range links {
		r.load(link)
		r.means(&means)
		for slot, m := range means {
			ratios[slot] = -2 * m.meanLog
		}
		vec.Exp(ratios[:], ratios[:])
		for slot, m := range means {
			ratios[slot] = max(m.mean*m.mean*ratios[slot]-1, leastSpreadRatio*leastSpreadRatio)
		}
		vec.Log(ratios[:], ratios[:])
		for slot, m := range means {
			t.Means[slot*len(links)+row], t.Spreads[slot*len(links)+row] = shorten(m.mean), spreadCode(ratios[slot]/2)
		}
	}
	return t, nil
}

func (t *timetable) valid(links int) bool {
	return len(t.Rows) == links && len(t.Sharing) == links && len(t.Means)%slots == 0 && len(t.Spreads) == len(t.Means) && int(slices.Max(t.Rows)) < len(t.Means)/slots
}

// pace interpolates the mean and the spread between the two slots around a time.
func (t *timetable) pace(link network.Link, when weekTime) (mean, spread float64) {
	before, after, share := when.between()
	rows, row := len(t.Means)/slots, int(t.Rows[link])
	early, late := before*rows+row, after*rows+row
	mean = lerp(lengthen(t.Means[early]), lengthen(t.Means[late]), share)
	return mean, mean * lerp(spreadRatios[t.Spreads[early]], spreadRatios[t.Spreads[late]], share)
}

// leastPaces returns the lowest mean of each row, among some slots.
func (t *timetable) leastPaces(first, last int) []short {
	rows := len(t.Means) / slots
	least := slices.Clone(t.Means[first*rows:][:rows])
	for slot := first + 1; slot <= last; slot++ {
		for row, mean := range t.Means[slot*rows:][:rows] {
			least[row] = min(least[row], mean)
		}
	}
	return least
}

// sharingMetres is the distance over which delays on two links lose most of what they share.
const sharingMetres = 400

// routeSums adds up the links of a trip while its clock advances by their means.
type routeSums struct {
	start weekTime
	links int
	// All but the squares are in seconds. typical adds geometric means.
	mean, typical, free, dwell float64
	// spread is Σ sᵢ, ownSquares is Σ sᵢ², and nearSquares is Σᵢ≠ⱼ sᵢ sⱼ exp(−distance / sharingMetres).
	spread, ownSquares, nearSquares float64
	// shared is Σ sᵢ × sharing.
	shared float64
	// turning adds up the turns, from 0 for straight on to 1 for a U-turn, and facing is the last heading.
	turning float64
	facing  [2]float64
	// behind is the spreads so far, each faded by its distance.
	behind float64
}

func (s *routeSums) clock() weekTime { return s.start + weekTime(s.mean+s.dwell) }

// add returns the link's spread in seconds.
func (s *routeSums) add(net *network.Network, t *timetable, link network.Link, metres, sharing float64) float64 {
	free, now := metres*3.6/net.Speed(link), s.clock()
	meanPace, spreadPace := t.pace(link, now)
	mean, spread, fade := free*meanPace, free*spreadPace, math.Exp(-metres/(2*sharingMetres))
	east, north := heading(net, link)
	if s.links > 0 && net.HasCoordinates() {
		s.turning += (1 - east*s.facing[0] - north*s.facing[1]) / 2
	}
	s.links, s.facing = s.links+1, [2]float64{east, north}
	s.shared += sharing * spread
	s.mean, s.free = s.mean+mean, s.free+free
	s.typical += mean * meanPace / math.Sqrt(meanPace*meanPace+spreadPace*spreadPace)
	s.spread, s.ownSquares = s.spread+spread, s.ownSquares+spread*spread
	s.nearSquares += 2 * spread * s.behind * fade
	s.behind = (s.behind*fade + spread) * fade
	return spread
}
