package roads

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

// tripColumns are the columns that samples and routes share.
type tripColumns struct {
	net                                    *network.Network
	rows                                   *table.Table
	id, piece, link, time, seconds, metres *table.Column
	// links holds the link of each label of the link column, or noLink.
	links []network.Link
}

const noLink network.Link = -1

func tripColumnsOf(net *network.Network, rows *table.Table, alsoNeeded ...string) (*tripColumns, error) {
	for _, field := range SampleSchema().Fields {
		column := rows.Column(field.Name)
		needed := !field.Optional && field.Name != "seconds" || slices.Contains(alsoNeeded, field.Name)
		if column == nil && needed || column != nil && column.Type != field.Type && field.Name != "piece" {
			return nil, missingColumn(rows, field.Name)
		}
	}
	c := &tripColumns{
		net: net, rows: rows, id: rows.Column("trip"), piece: rows.Column("piece"), link: rows.Column("link"),
		time: rows.Column("time"), seconds: rows.Column("seconds"), metres: rows.Column("length_m"),
	}
	for _, id := range c.link.Labels {
		link, _ := net.Find(id)
		c.links = append(c.links, link)
	}
	return c, nil
}

func missingColumn(t *table.Table, name string) error {
	return &table.Error{File: t.Source, Column: name, Problem: "the column is missing or has the wrong type", Mend: "read the table with its schema"}
}

func (c *tripColumns) linkAt(row int32) network.Link {
	if c.link.Missing(int(row)) {
		return noLink
	}
	return c.links[c.link.Codes[row]]
}

func (c *tripColumns) timeAt(row int32) time.Time {
	return time.UnixMicro(c.time.Times[row]).In(cmp.Or(c.time.Location, time.UTC))
}

func (c *tripColumns) metresAt(row int32) float64 {
	if c.metres == nil || c.metres.Missing(int(row)) {
		return c.net.Length(c.linkAt(row))
	}
	return c.metres.Numbers[row]
}

func (c *tripColumns) samePiece(a, b int32) bool {
	switch {
	case c.piece == nil:
		return true
	case c.piece.Type == table.Whole:
		return c.piece.Wholes[a] == c.piece.Wholes[b]
	}
	return c.piece.Text(int(a)) == c.piece.Text(int(b))
}

// groupRows lists the rows of each trip, with trips and rows in order of appearance.
func (c *tripColumns) groupRows(keep func(row int32) bool) (byTrip [][]int32) {
	places, code, place := map[string]int{}, table.NoCode-1, 0
	for row := range int32(c.rows.Len()) {
		if !keep(row) {
			continue
		}
		if c.id.Codes[row] != code {
			var known bool
			id := c.id.Text(int(row))
			if place, known = places[id]; !known {
				place, places[id], byTrip = len(byTrip), len(byTrip), append(byTrip, nil)
			}
			code = c.id.Codes[row]
		}
		byTrip[place] = append(byTrip[place], row)
	}
	return byTrip
}

func validMetres(metres float64) bool { return metres >= 0 && metres <= network.MaxLength }

// trip sorts the rows by time and returns their samples. Of two links entered within one tick of
// the clock, the quicker came first.
func (c *tripColumns) trip(rows []int32) []sample {
	times, seconds := c.time.Times, c.seconds.Numbers
	slices.SortFunc(rows, func(a, b int32) int {
		if times[a] != times[b] {
			return cmp.Compare(times[a], times[b])
		}
		return cmp.Or(cmp.Compare(seconds[a], seconds[b]), cmp.Compare(c.linkAt(a), c.linkAt(b)))
	})
	trip := make([]sample, len(rows))
	for i, row := range rows {
		link, metres := c.linkAt(row), c.metresAt(row)
		trip[i] = sample{
			Link: link, Row: row, Seconds: seconds[row], When: float32(weekTimeOf(c.timeAt(row))), Metres: float32(metres),
			LogPace: float32(math.Log(seconds[row]) - math.Log(freeSeconds(c.net, link, metres))),
			Partial: isPartial(c.net, link, metres), Follows: i > 0 && c.samePiece(rows[i-1], row),
		}
	}
	return trip
}

// freeSeconds returns the time that some metres of a link take at its speed limit.
func freeSeconds(net *network.Network, link network.Link, metres float64) float64 {
	return max(metres, leastMetres) * 3.6 / net.Speed(link)
}

func isPartial(net *network.Network, link network.Link, metres float64) bool {
	return metres < wholeShare*net.Length(link)
}
