package plan

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/internal/report"
	"github.com/habitcast/habitcast/internal/shard"
)

// The measures that strategic segments are made of.
const (
	recency = iota
	frequency
	spend
	measures
)

var measureNames = [measures]string{"recency", "frequency", "spend"}

// noSale is the recency of a customer who has never bought.
const noSale = 1e6

func (s Segment) ranges() [measures]Range {
	return [measures]Range{s.Recency, s.Frequency, s.Spend}
}

// segmentation is the strategic segments, with percentiles turned into numbers.
type segmentation struct {
	Names  []string
	Window int // days
	// Bounds holds the least and the greatest measures of each segment but the last.
	Bounds [][measures][2]float64
}

// measurePass gives the measures of every stride-th customer at the start.
type measurePass struct {
	segments segmentation
	stride   int
}

// Run implements shard.Pass.
func (p measurePass) Run(_ context.Context, panel *customers.Panel) (values [measures][]float64, _ error) {
	for customer := 0; customer < panel.Len(); customer += p.stride {
		for measure, value := range p.segments.measure(panel, customer, 0) {
			values[measure] = append(values[measure], value)
		}
	}
	return values, nil
}

// mostMeasured bounds the customers whose measures give the percentiles.
const mostMeasured = 1 << 20

func newSegmentation(ctx context.Context, s *Scenario, everyone *customers.Population) (g segmentation, err error) {
	g = segmentation{Names: s.segmentNames(), Window: int(cmp.Or(s.SegmentWindow, 16*7))}
	sorted := sync.OnceValue(func() (all [measures][]float64) {
		err = shard.Fold(ctx, everyone.Panels, measurePass{segmentation{Window: g.Window}, 1 + everyone.Size/mostMeasured}, func(part [measures][]float64) {
			for measure := range all {
				all[measure] = append(all[measure], part[measure]...)
			}
		})
		for _, values := range all {
			slices.Sort(values)
		}
		return all
	})
	percentile := func(measure int, share float64) float64 {
		values := sorted()[measure]
		if err != nil {
			return 0
		}
		return values[max(0, int(math.Ceil(share*float64(len(values))-1e-9))-1)]
	}
	g.Bounds = make([][measures][2]float64, len(g.Names)-1)
	for i := range g.Bounds {
		for measure, r := range s.Segments[i].ranges() {
			low, high := valueOr(r.Min, Threshold{Value: math.Inf(-1)}), valueOr(r.Max, Threshold{Value: math.Inf(1)})
			if low.Relative {
				low.Value = math.Nextafter(percentile(measure, low.Value), math.Inf(1))
			}
			if high.Relative {
				high.Value = percentile(measure, high.Value)
			}
			g.Bounds[i][measure] = [2]float64{low.Value, high.Value}
		}
	}
	return g, err
}

// measure describes a customer at the start of a day.
func (g *segmentation) measure(panel *customers.Panel, customer, day int) [measures]float64 {
	values := [measures]float64{recency: noSale}
	for e := range panel.Before(customer, day) {
		if e.Revenue > 0 {
			values[recency] = min(values[recency], float64(day-e.Day))
		}
		if day-e.Day > g.Window {
			if values[recency] < noSale {
				break
			}
		} else if values[spend] += e.Revenue; e.Revenue > 0 {
			values[frequency]++
		}
	}
	return values
}

// of returns a customer's segment at the start of a day.
func (g *segmentation) of(panel *customers.Panel, customer, day int) int {
	if len(g.Bounds) == 0 {
		return 0
	}
	values := g.measure(panel, customer, day)
	for segment, bounds := range g.Bounds {
		fits := true
		for measure, value := range values {
			fits = fits && bounds[measure][0] <= value && value <= bounds[measure][1]
		}
		if fits {
			return segment
		}
	}
	return len(g.Bounds)
}

func (g *segmentation) describe(segment int) string {
	switch {
	case len(g.Bounds) == 0:
		return "everyone"
	case segment == len(g.Bounds):
		return "everyone else"
	}
	var parts []string
	window := daysText(g.Window)
	for measure, subject := range [measures]string{"days since a sale", "sales in " + window, "spend in " + window} {
		low, high := g.Bounds[segment][measure][0], g.Bounds[segment][measure][1]
		if below := math.Nextafter(low, math.Inf(-1)); len(fmt.Sprint(below)) < len(fmt.Sprint(low)) {
			parts = append(parts, subject+" > "+report.Number(below))
		} else if !math.IsInf(low, 0) {
			parts = append(parts, subject+" ≥ "+report.Number(low))
		}
		if !math.IsInf(high, 0) {
			parts = append(parts, subject+" ≤ "+report.Number(high))
		}
	}
	return strings.Join(parts, ", ")
}
