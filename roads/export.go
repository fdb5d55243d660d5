package roads

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

// MaxExportRows bounds the table of [Model.Export].
const MaxExportRows = 50_000_000

// ExportOptions say which links and times [Model.Export] describes.
type ExportOptions struct {
	// Links are by default all, or with ObservedOnly those that had samples.
	Links        []network.Link
	ObservedOnly bool
	// Times are by default the middle of each hour of a weekday and of a weekend.
	Times []time.Time
	// Quantiles are chances to give besides 0.05, 0.5, 0.8 and 0.95.
	Quantiles []float64
}

func (m *Model) exportedLinks(options ExportOptions) []network.Link {
	if options.Links != nil {
		return options.Links
	}
	var links []network.Link
	for link := range network.Link(m.net.Links()) {
		if !options.ObservedOnly || m.SampleCount(link) > 0 {
			links = append(links, link)
		}
	}
	return links
}

func (m *Model) exportedTimes(options ExportOptions) (times []weekTime) {
	for _, t := range options.Times {
		times = append(times, m.weekTime(t))
	}
	for slot := 0; len(options.Times) == 0 && slot < slots; slot++ {
		times = append(times, middleOf(slot))
	}
	return times
}

// Export returns a row for each link and time, with the columns
//
//	link, day, time         the day is weekday or weekend, and the time is like 08:30
//	samples                 the link's, at all times
//	free_flow, mean         seconds at the speed limit, and expected
//	p5, p50, p80, p95       seconds
//	speed_kmh               at the median time
//	planning_time_index     p95 / free_flow
//	buffer_index            (p95 − mean) / mean
//	p80_p50_ratio
func (m *Model) Export(ctx context.Context, options ExportOptions) (*table.Table, error) {
	if err := checkChances(options.Quantiles...); err != nil {
		return nil, err
	}
	links, times := m.exportedLinks(options), m.exportedTimes(options)
	rows := len(links) * len(times)
	if rows > MaxExportRows {
		return nil, fmt.Errorf("the table would have %d rows, and the limit is %d; choose times with --at, or only links with samples with --observed", rows, MaxExportRows)
	}
	chances, names := withQuantiles([]float64{0.05, 0.5, 0.8, 0.95}, options.Quantiles), []string{"free_flow", "mean"}
	for _, chance := range chances {
		names = append(names, QuantileName(chance))
	}
	result := m.exportKeys(links, times)
	keys := len(result.Columns)
	for _, name := range append(names, "speed_kmh", "planning_time_index", "buffer_index", "p80_p50_ratio") {
		result.Columns = append(result.Columns, table.Numbers(name, make([]float64, rows)))
	}
	progress.Start(ctx, "finding quantiles", 0)
	return result, eachLink(ctx, m.links, links, func(r reader, i int) {
		var values []float64
		for j, when := range times {
			values = appendReliability(values[:0], r.at(when, m.net.Length(links[i])), chances, m.net.Speed(links[i]))
			for column, value := range values {
				result.Columns[keys+column].Numbers[i*len(times)+j] = rounded(value)
			}
		}
	})
}

func (m *Model) exportKeys(links []network.Link, times []weekTime) *table.Table {
	rows := len(links) * len(times)
	ids, days, clocks, counts := make([]int32, 0, rows), make([]int32, 0, rows), make([]int32, 0, rows), make([]int64, 0, rows)
	for _, link := range links {
		for j, when := range times {
			ids, days, clocks = append(ids, int32(link)), append(days, int32(when.slot()/hoursPerDay)), append(clocks, int32(j))
			counts = append(counts, int64(m.SampleCount(link)))
		}
	}
	var labels []string
	for _, when := range times {
		labels = append(labels, time.Unix(int64(when), 0).UTC().Format("15:04"))
	}
	return table.New(table.Coded("link", m.net.Spec().IDs, ids), table.Coded("day", []string{"weekday", "weekend"}, days),
		table.Coded("time", labels, clocks), table.Wholes("samples", counts))
}

// appendReliability appends the numbers of a row of Export. The chances start with 0.05, 0.5, 0.8 and 0.95.
func appendReliability(values []float64, d Distribution, chances []float64, speedLimit float64) []float64 {
	mean := d.Mean()
	values = append(values, d.free, mean)
	values = append(values, chances...)
	d.quantiles(values[2:], chances...)
	p50, p80, p95 := values[3], values[4], values[5]
	return append(values, speedLimit*d.free/p50, p95/d.free, (p95-mean)/mean, p80/p50)
}

// WriteOSRM writes a segment-speed file for OSRM: no header, and a line from_node,to_node,km/h for each
// pair of adjacent nodes in driving order. The speed is that at which a link takes the quantile of a
// chance of its time. It is a whole number and at least 1, since 0 would close the road.
func (m *Model) WriteOSRM(ctx context.Context, w io.Writer, at time.Time, chance float64, observedOnly bool) error {
	if !m.net.HasNodeIDs() {
		return errors.New("OSRM needs the ids of OpenStreetMap's nodes, and the model's network has none; fit on an OpenStreetMap extract")
	}
	if err := checkChances(chance); err != nil {
		return err
	}
	links, when := m.exportedLinks(ExportOptions{ObservedOnly: observedOnly}), m.weekTime(at)
	speeds := make([]float64, len(links))
	err := eachLink(ctx, m.links, links, func(r reader, i int) {
		d := r.at(when, m.net.Length(links[i]))
		speeds[i] = max(math.Round(m.net.Speed(links[i])*d.free/d.Quantile(chance)), 1)
	})
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	for i, link := range links {
		nodes := m.net.AppendNodes(nil, link)
		for j, node := range nodes[1:] {
			fmt.Fprintf(out, "%d,%d,%.0f\n", m.net.NodeID(nodes[j]), m.net.NodeID(node), speeds[i])
		}
	}
	return out.Flush()
}

// BusiestTime returns the middle of the hour with the most samples, in the week of the last sample.
func (m *Model) BusiestTime() time.Time {
	s := m.saved.Summary
	weekday, weekend := slices.Max(s.WeekdaySamples[:]), slices.Max(s.WeekendSamples[:])
	if weekday >= weekend {
		return m.TimeAt(false, float64(slices.Index(s.WeekdaySamples[:], weekday))+0.5)
	}
	return m.TimeAt(true, float64(slices.Index(s.WeekendSamples[:], weekend))+0.5)
}

// TimeAt returns an hour, such as 8.5, of the Wednesday or the Saturday in the week of the last sample.
func (m *Model) TimeAt(weekend bool, hour float64) time.Time {
	last, _ := time.Parse(time.RFC3339, m.saved.Summary.Last)
	day := time.Wednesday
	if weekend {
		day = time.Saturday
	}
	return time.Date(last.Year(), last.Month(), last.Day()+int(day-cmp.Or(last.Weekday(), 7)), 0, 0, int(hour*secondsPerHour), 0, m.location)
}
