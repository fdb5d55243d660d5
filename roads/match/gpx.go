package match

import (
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/habitcast/habitcast/roads/internal/source"
	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

// gpxFile is the part of GPX 1.0 and 1.1 that matching needs.
type gpxFile struct {
	XMLName xml.Name `xml:"gpx"`
	Tracks  []struct {
		Name   string     `xml:"name"`
		Points []gpxPoint `xml:"trkseg>trkpt"`
	} `xml:"trk"`
}

type gpxPoint struct {
	Lon  *float64 `xml:"lon,attr"`
	Lat  *float64 `xml:"lat,attr"`
	Time string   `xml:"time"`
}

// readGPX names each trace after its track or, failing that, after the file.
func readGPX(ctx context.Context, path string) (*GPS, error) {
	var file gpxFile
	err := source.With(ctx, path, "GPX", func(r io.Reader) error {
		decoder := xml.NewDecoder(r)
		decoder.CharsetReader = charset.NewReaderLabel
		return decoder.Decode(&file)
	})
	if err != nil {
		return nil, err
	}
	if len(file.Tracks) == 0 {
		return nil, &table.Error{File: path, Problem: "the file has no track", Mend: "export a recorded track, since routes and waypoints are not driven"}
	}
	gps := &GPS{}
	name := source.Unpacked(filepath.Base(path))
	name = strings.TrimSuffix(name, filepath.Ext(name))
	for _, track := range file.Tracks {
		trace := Trace{cmp.Or(strings.TrimSpace(track.Name), name), make([]Fix, len(track.Points))}
		for i, point := range track.Points {
			if trace.Fixes[i], err = point.fix(); err != nil {
				return nil, &table.Error{File: path, Problem: fmt.Sprintf("point %d of track %q: %v", i+1, trace.ID, err)}
			}
		}
		gps.Traces = append(gps.Traces, trace)
	}
	return gps, nil
}

// fix reads a time without an offset as UTC, which GPX prescribes.
func (p gpxPoint) fix() (Fix, error) {
	fix := Fix{table.NoTime, network.Point{Lon: math.NaN(), Lat: math.NaN()}}
	if p.Lon != nil && p.Lat != nil {
		fix.Point = network.Point{Lon: *p.Lon, Lat: *p.Lat}
	}
	if text := strings.TrimSpace(p.Time); text != "" {
		when, err := table.ParseTime(text, table.Options{})
		if err != nil {
			return fix, err
		}
		fix.Time = when.UnixMicro()
	}
	return fix, nil
}
