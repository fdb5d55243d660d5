package roads

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

// WriteLinksGeoJSON writes a table of [Model.Export] as a collection of lines (RFC 7946), one for each row.
func (m *Model) WriteLinksGeoJSON(ctx context.Context, w io.Writer, export *table.Table) error {
	if !m.net.HasCoordinates() {
		return fmt.Errorf("%w; export a table instead", ErrNoCoordinates)
	}
	return writeGeoJSON(ctx, w, export.Columns, func(row int) []network.Point {
		return m.net.AppendShape(nil, network.Link(export.Column("link").Codes[row]))
	})
}

// WriteRoutesGeoJSON writes replies and their [Model.RouteTable] as a collection of lines (RFC 7946). A
// query without an answer has no geometry.
func (m *Model) WriteRoutesGeoJSON(ctx context.Context, w io.Writer, replies []Reply, rows *table.Table) error {
	listed := routeRows(replies)
	columns := slices.DeleteFunc(slices.Clone(rows.Columns), func(c table.Column) bool { return c.Name == "geometry" })
	return writeGeoJSON(ctx, w, columns, func(row int) []network.Point {
		if listed[row].Err != nil {
			return nil
		}
		return m.Line(listed[row].route())
	})
}

// RouteRecords returns each row of the replies' [Model.RouteTable] in a form for JSON, with the links as
// a list and the geometry as in GeoJSON.
func (m *Model) RouteRecords(replies []Reply, rows *table.Table) (records []map[string]any) {
	for i, row := range routeRows(replies) {
		record := map[string]any{}
		fillRecord(record, rows.Columns, i)
		if row.Err == nil {
			record["links"], record["geometry"] = m.LinkIDs(row.route()), newLineString(m.Line(row.route()))
			record["exact"] = row.exact()
		}
		records = append(records, record)
	}
	return records
}

type lineString struct {
	Type        string       `json:"type"`
	Coordinates [][2]float64 `json:"coordinates"`
}

// newLineString returns nil for no points.
func newLineString(points []network.Point) *lineString {
	if len(points) == 0 {
		return nil
	}
	line := &lineString{"LineString", make([][2]float64, len(points))}
	for i, point := range points {
		line.Coordinates[i] = [2]float64{degrees(point.Lon), degrees(point.Lat)}
	}
	return line
}

func writeGeoJSON(ctx context.Context, w io.Writer, columns []table.Column, line func(row int) []network.Point) error {
	type feature struct {
		Type       string         `json:"type"`
		Geometry   *lineString    `json:"geometry"`
		Properties map[string]any `json:"properties"`
	}
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, `{"type":"FeatureCollection","features":[`)
	encoder, properties := json.NewEncoder(out), map[string]any{}
	for row := range columns[0].Len() {
		fillRecord(properties, columns, row)
		if row > 0 {
			fmt.Fprint(out, ",")
		}
		if err := cmp.Or(ctx.Err(), encoder.Encode(feature{"Feature", newLineString(line(row)), properties})); err != nil {
			return err
		}
	}
	fmt.Fprintln(out, "]}")
	return out.Flush()
}

func fillRecord(record map[string]any, columns []table.Column, row int) {
	for i := range columns {
		record[columns[i].Name] = jsonValue(&columns[i], row)
	}
}

func jsonValue(column *table.Column, row int) any {
	switch {
	case column.Missing(row):
		return nil
	case column.Type == table.Number:
		return column.Numbers[row]
	case column.Type == table.Whole:
		return column.Wholes[row]
	}
	return column.Text(row)
}
