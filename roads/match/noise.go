package match

import (
	"cmp"
	"context"
	"hash/crc32"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
)

const (
	// The noise is estimated on about pilotWindows runs of pilotWindow fixes.
	pilotWindows, pilotWindow = 48, 32
	// leastNoise allows for the width of a road, and for a map that is a few metres off.
	leastNoise = 4
	// medianToDeviation is the standard deviation of a normal over the median of its absolute value.
	medianToDeviation = 1.4826
)

// estimateNoise takes the median distance of fixes from their roads, as in Newson and Krumm (2009).
// The nearest road is often not the right one, so that gives only the noise for a trial match, from
// which the estimate is then taken.
func (j *job) estimateNoise(ctx context.Context, traces shard.Set[[]Trace]) error {
	windows, err := pilot(ctx, traces)
	if err != nil {
		return err
	}
	var errors []float64
	for _, window := range windows {
		for i := 0; i < len(window.Fixes); i += 4 {
			if place, ok := j.graph.Snap(window.Fixes[i].Point, MaxNoise); ok {
				errors = append(errors, place.Distance)
			}
		}
	}
	nearest := deviation(errors)
	j.options.Noise, j.trial, errors = min(1.5*nearest, MaxNoise), true, errors[:0]
	trials := shard.Slice[[]Trace](slices.Collect(slices.Chunk(windows, 8)))
	err = shard.Fold(ctx, trials, j, func(done batch) { errors = append(errors, done.errors...) })
	j.options.Noise, j.trial = deviation(errors), false
	return err
}

func deviation(errors []float64) float64 {
	if len(errors) == 0 {
		return leastNoise
	}
	slices.Sort(errors)
	return min(max(medianToDeviation*errors[len(errors)/2], leastNoise), MaxNoise)
}

// pick is a trace that may serve the pilot. Those whose ids have the lowest hashes do.
type pick struct {
	hash         uint32
	id           string
	shard, index int
}

func lowest(picks []pick) []pick {
	slices.SortFunc(picks, func(a, b pick) int { return cmp.Or(cmp.Compare(a.hash, b.hash), cmp.Compare(a.id, b.id)) })
	return picks[:min(len(picks), pilotWindows)]
}

// pilot returns windows of fixes from all over the traces. They do not depend on the order of the rows.
func pilot(ctx context.Context, traces shard.Set[[]Trace]) (windows []Trace, _ error) {
	var picks []pick
	for index := range traces.Len() {
		part, err := traces.Load(index)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for i, trace := range part {
			picks = append(picks, pick{crc32.ChecksumIEEE([]byte(trace.ID)), trace.ID, index, i})
		}
		picks = lowest(picks)
	}
	for _, p := range picks {
		part, err := traces.Load(p.shard)
		if err != nil {
			return nil, err
		}
		all := drivingWindows(appendInOrder(nil, part[p.index].Fixes, &tally{}))
		count := min((pilotWindows+len(picks)-1)/len(picks), (len(all)+3)/4)
		for window := range count {
			windows = append(windows, Trace{Fixes: slices.Clone(all[len(all)*(2*window+1)/(2*count)])})
		}
	}
	return windows, nil
}

// drivingWindows cuts fixes into windows, and returns those in which the vehicle went somewhere. A
// parked one may be far from any road.
func drivingWindows(fixes []Fix) (windows [][]Fix) {
	const leastSeconds, leastMetres = 30, 100
	first := 0
	for i, fix := range fixes {
		if i == len(fixes)-1 || i+1-first >= pilotWindow && fix.secondsAfter(fixes[first]) >= leastSeconds {
			if fixes[first].Distance(fix.Point) >= leastMetres {
				windows = append(windows, fixes[first:i+1])
			}
			first = i + 1
		}
	}
	return windows
}
