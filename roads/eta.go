package roads

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/roads/network"
	"github.com/habitcast/habitcast/table"
)

// DefaultChance is the chance of being on time that a latest departure is found for.
const DefaultChance = 0.95

// Step is a drive over some metres of a link, and the wait that follows it.
type Step struct {
	Link   network.Link
	Metres float64
	Dwell  time.Duration
}

func (m *Model) sharing(link network.Link) float64 { return lengthen(m.saved.Timetable.Sharing[link]) }

func (m *Model) sum(steps []Step, depart time.Time) routeSums {
	sums := routeSums{start: m.weekTime(depart)}
	for _, step := range steps {
		sums.add(m.net, m.saved.Timetable, step.Link, step.Metres, m.sharing(step.Link))
		sums.dwell += step.Dwell.Seconds()
	}
	return sums
}

// Arrival returns the distribution of the seconds from a departure to the end of the steps.
func (m *Model) Arrival(steps []Step, depart time.Time) Arrival {
	return m.saved.Trips.arrival(m.sum(steps, depart))
}

// LatestDeparture returns the last whole second at which to leave, to meet a deadline with a chance.
func (m *Model) LatestDeparture(steps []Step, deadline time.Time, chance float64) time.Time {
	const longest = 1 << 30
	end := deadline.Truncate(time.Second).In(m.location)
	leave := func(early int) time.Time { return end.Add(-time.Duration(early) * time.Second) }
	needed := func(early int) float64 { return m.Arrival(steps, leave(early)).Quantile(chance) }
	tooLate, enough := 0, int(min(needed(0), longest))+1
	for enough < longest && needed(enough) > float64(enough) {
		tooLate, enough = enough, enough+enough/4+1
	}
	for enough-tooLate > 1 {
		if middle := (tooLate + enough) / 2; needed(middle) > float64(middle) {
			tooLate = middle
		} else {
			enough = middle
		}
	}
	return leave(enough)
}

// RouteSchema returns the columns trip, link and time, and the optional piece, length_m and deadline.
func RouteSchema() table.Schema {
	schema := SampleSchema()
	// A table of samples serves as routes. Its seconds are named here, so that they are not taken for a misspelt column.
	schema.Fields[slices.IndexFunc(schema.Fields, func(field table.Field) bool { return field.Name == "seconds" })].Optional = true
	schema.Fields = append(schema.Fields, table.Field{Name: "deadline", Type: table.Time, Optional: true, AllowEmpty: true})
	return schema
}

// EtaOptions are the settings of [Model.Eta].
type EtaOptions struct {
	// Quantiles are chances to give besides the usual five.
	Quantiles []float64
	// Deadline is for the trips that have none in their first row.
	Deadline time.Time
	// Chance is that of meeting the deadline from the latest departure. The default is DefaultChance.
	Chance float64
}

// Check reports a chance that is not between 0 and 1.
func (o EtaOptions) Check() error {
	return checkChances(append([]float64{cmp.Or(o.Chance, DefaultChance)}, o.Quantiles...)...)
}

func checkChances(chances ...float64) error {
	for _, chance := range chances {
		if !(chance > 0 && chance < 1) {
			return fmt.Errorf("%v is not a chance; give one between 0 and 1, such as 0.95", chance)
		}
	}
	return nil
}

// withQuantiles returns the usual chances, followed by the others that are not among them.
func withQuantiles(usual, others []float64) []float64 {
	all := slices.Clone(usual)
	for _, chance := range others {
		if !slices.Contains(all, chance) {
			all = append(all, chance)
		}
	}
	return all
}

// QuantileName returns the name of a quantile's column, such as p95 or p99.5.
func QuantileName(chance float64) string { return "p" + strconv.FormatFloat(100*chance, 'g', 10, 64) }

// Eta takes a table with the columns of [RouteSchema], in which a trip's links are in driving order
// and only its first time is read. It returns the columns trip, mean, p5, p25, p50, p75 and p95 in
// seconds, and with deadlines on_time and latest_departure.
//
// A route that cannot be driven leaves its cells empty. The table then has a column problem, and a note.
func (m *Model) Eta(ctx context.Context, routes *table.Table, options EtaOptions) (*table.Table, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	columns, err := tripColumnsOf(m.net, routes)
	if err != nil {
		return nil, err
	}
	trips, deadlines := columns.groupRows(func(int32) bool { return true }), routes.Column("deadline")
	answers, ids := newArrivalColumns(len(trips), options.Quantiles), make([]string, len(trips))
	latest, problems := slices.Repeat([]int64{table.NoTime}, len(trips)), make([]string, len(trips))
	err = shard.Each(ctx, shard.Ranges(len(trips), 256), func(part shard.Range) error {
		for i := part.From; i < part.To; i++ {
			first := trips[i][0]
			ids[i] = columns.id.Text(int(first))
			steps, err := columns.steps(trips[i])
			if err != nil {
				problems[i] = err.Error()
				continue
			}
			depart, deadline := columns.timeAt(first), cmp.Or(timeIn(deadlines, int(first)), options.Deadline)
			answers.set(i, m.Arrival(steps, depart), depart, deadline)
			if !deadline.IsZero() {
				latest[i] = m.LatestDeparture(steps, deadline, cmp.Or(options.Chance, DefaultChance)).UnixMicro()
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	result := table.New(append([]table.Column{table.Texts("trip", ids)}, answers.columns()...)...)
	if deadlines != nil || !options.Deadline.IsZero() {
		result.Columns = append(result.Columns, table.Numbers("on_time", answers.onTime), table.Times("latest_departure", latest, m.location))
	}
	return result, addProblems(result, "trip", problems)
}

// timeIn returns the zero time for a column or a cell that is missing.
func timeIn(column *table.Column, row int) time.Time {
	if column == nil || column.Type != table.Time || column.Missing(row) {
		return time.Time{}
	}
	return time.UnixMicro(column.Times[row])
}

// steps turns a trip's rows into steps. Links need not meet where the piece changes, nor on a network
// that knows its turns only from trips.
func (c *tripColumns) steps(rows []int32) ([]Step, error) {
	if c.time.Missing(int(rows[0])) {
		return nil, fmt.Errorf("its first row, on line %d, has no time of departure", c.rows.Line(int(rows[0])))
	}
	steps := make([]Step, len(rows))
	for i, row := range rows {
		link, line := c.linkAt(row), c.rows.Line(int(row))
		switch {
		case link == noLink:
			return nil, fmt.Errorf("link %q, on line %d, is not in the network", c.link.Text(int(row)), line)
		case !validMetres(c.metresAt(row)):
			return nil, fmt.Errorf("length_m, on line %d, is negative or too large", line)
		case i > 0 && c.net.HasNodes() && c.samePiece(rows[i-1], row) && steps[i-1].Link != link && !c.net.Meet(steps[i-1].Link, link):
			return nil, fmt.Errorf("the route is broken: link %q, on line %d, does not start where link %q ends", c.net.ID(link), line, c.net.ID(steps[i-1].Link))
		}
		steps[i] = Step{Link: link, Metres: c.metresAt(row)}
	}
	return steps, nil
}

// ErrNoAnswer is wrapped by the error for a table in which no row could be answered.
var ErrNoAnswer = errors.New("nothing could be answered")

// addProblems adds a column and a note if some rows have a problem, and returns an error if all have.
// The table's first column names the rows.
func addProblems(t *table.Table, noun string, problems []string) error {
	first := slices.IndexFunc(problems, func(problem string) bool { return problem != "" })
	if first < 0 {
		return nil
	}
	failed := len(slices.DeleteFunc(slices.Clone(problems), func(problem string) bool { return problem == "" }))
	example := fmt.Sprintf("%s %q: %s", noun, t.Columns[0].Text(first), problems[first])
	if failed == len(problems) {
		return fmt.Errorf("%w; %s", ErrNoAnswer, example)
	}
	t.Columns = append(t.Columns, table.Texts("problem", problems))
	t.Notes = append(t.Notes, fmt.Sprintf("%d of %d rows have no answer; the first is %s", failed, len(problems), example))
	return nil
}

// arrivalColumns holds the mean and the quantiles of an arrival in each row.
type arrivalColumns struct {
	chances       []float64
	means, onTime []float64
	quantiles     [][]float64
}

func newArrivalColumns(rows int, others []float64) *arrivalColumns {
	c := &arrivalColumns{chances: withQuantiles(reportedChances, others), means: blanks(rows), onTime: blanks(rows)}
	for range c.chances {
		c.quantiles = append(c.quantiles, blanks(rows))
	}
	return c
}

func blanks(rows int) []float64 { return slices.Repeat([]float64{math.NaN()}, rows) }

func (c *arrivalColumns) set(row int, arrival Arrival, depart, deadline time.Time) {
	c.means[row] = rounded(arrival.Mean())
	for i, chance := range c.chances {
		c.quantiles[i][row] = rounded(arrival.Quantile(chance))
	}
	if !deadline.IsZero() {
		c.onTime[row] = rounded(arrival.CDF(deadline.Sub(depart).Seconds()))
	}
}

func (c *arrivalColumns) columns() []table.Column {
	columns := []table.Column{table.Numbers("mean", c.means)}
	for i, chance := range c.chances {
		columns = append(columns, table.Numbers(QuantileName(chance), c.quantiles[i]))
	}
	return columns
}

// rounded keeps four decimals, which is more than any time or chance here can claim.
func rounded(value float64) float64 { return math.Round(value*1e4) / 1e4 }
