package customers

import (
	"slices"
	"sort"
)

// warp stretches time by a factor for each day. A rate that is multiplied by those factors is
// constant in warped time, so a busy day needs no row of its own.
type warp struct {
	Factors []float64 // by day, and one more
	Before  []float64 // the sum of the factors of earlier days
}

func newWarp(factors []float64) *warp {
	w := &warp{Factors: append(slices.Clone(factors), 1), Before: make([]float64, len(factors)+1)}
	for d, factor := range factors {
		w.Before[d+1] = w.Before[d] + factor
	}
	return w
}

// at returns the warped time of a time in days.
func (w *warp) at(days float64) float64 {
	d := int(days)
	return w.Before[d] + w.Factors[d]*(days-float64(d))
}

// perDay turns seconds into days sooner than a division.
const perDay = 1.0 / day

func (w *warp) atSecond(seconds int32) float64 {
	d := uint32(seconds) / day
	return w.Before[d] + w.Factors[d]*(float64(uint32(seconds)-d*day)*perDay)
}

// inverse returns the time in days at which a warped time is reached, looking from a time that is no later.
func (w *warp) inverse(warped, from float64) float64 {
	d := int(from)
	if last := len(w.Before) - 1; d < last && w.Before[d+1] < warped { // busy customers mostly act again that day
		d += 1 + sort.SearchFloat64s(w.Before[d+2:], warped)
	}
	return float64(d) + (warped-w.Before[d])/w.Factors[d]
}
