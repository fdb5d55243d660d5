package match

import (
	"cmp"
	"context"
	"slices"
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
func (j *job) estimateNoise(ctx context.Context, traces []Trace) error {
	windows := pilot(traces)
	var errors []float64
	for _, window := range windows {
		for i := 0; i < len(window.Fixes); i += 4 {
			if place, ok := j.graph.Snap(window.Fixes[i].Point, MaxNoise); ok {
				errors = append(errors, place.Distance)
			}
		}
	}
	nearest := deviation(errors)
	j.options.Noise, errors = min(1.5*nearest, MaxNoise), errors[:0]
	err := j.each(ctx, windows, func(matched outcome) { errors = append(errors, matched.errors...) })
	j.options.Noise = deviation(errors)
	return err
}

func deviation(errors []float64) float64 {
	if len(errors) == 0 {
		return leastNoise
	}
	slices.Sort(errors)
	return min(max(medianToDeviation*errors[len(errors)/2], leastNoise), MaxNoise)
}

// pilot returns windows of fixes from all over the traces. They do not depend on the order of the rows.
func pilot(traces []Trace) (windows []Trace) {
	traces = slices.Clone(traces)
	slices.SortStableFunc(traces, func(a, b Trace) int { return cmp.Compare(a.ID, b.ID) })
	chosen := min(len(traces), pilotWindows)
	for i := range chosen {
		all := drivingWindows(appendInOrder(nil, traces[i*len(traces)/chosen].Fixes, &tally{}))
		count := min((pilotWindows+chosen-1)/chosen, (len(all)+3)/4)
		for window := range count {
			windows = append(windows, Trace{Fixes: slices.Clone(all[len(all)*(2*window+1)/(2*count)])})
		}
	}
	return windows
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
