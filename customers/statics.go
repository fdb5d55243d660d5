package customers

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/table"
)

// Static features never change for a customer. The first is the size of the amount that they arrived
// with, which is all that is known of most one-time buyers; the rest are their attributes.
const firstAmountName = "first_amount"

// attributes are the customers of a side table with their encoded attributes. A customer that the
// table lacks has zeros, which are the averages.
type attributes struct {
	Names  []string
	Users  []string // sorted
	Values []float32
}

func staticNames(a *attributes) []string {
	if a == nil {
		return []string{firstAmountName}
	}
	return append([]string{firstAmountName}, a.Names...)
}

func (c column) isAttribute() bool { return c.role == staticRole && c.other > 0 }

// withStatics returns the source with each customer's static features filled in.
func withStatics(source shard.Set[[]history], space *space, a *attributes) shard.Set[[]history] {
	if len(space.Statics) == 0 {
		return source
	}
	return shard.Map(source, staticsPass{space, a})
}

type staticsPass struct {
	Space      *space
	Attributes *attributes
}

// Run implements shard.Pass.
func (p staticsPass) Run(_ context.Context, histories []history) ([]history, error) {
	count, a := len(p.Space.Statics), p.Attributes
	histories, values := slices.Clone(histories), make([]float64, len(histories)*count)
	for i := range histories {
		h := &histories[i]
		h.Statics = values[i*count:][:count]
		h.Statics[0] = p.Space.firstAmount(h.Records)
		if a == nil {
			continue
		}
		if user, found := slices.BinarySearch(a.Users, h.User); found {
			for j, value := range a.Values[user*len(a.Names):][:len(a.Names)] {
				h.Statics[1+j] = float64(value)
			}
		}
	}
	return histories, nil
}

// firstAmount is the log size of the responses that a customer arrived with, squeezed into ±1.
func (s *space) firstAmount(records []record) float64 {
	if !s.Words.isResponse(records[0].Kind) {
		return 0
	}
	size := 0.0
	for _, r := range records {
		if r.Time == records[0].Time && r.Kind == records[0].Kind {
			size += float64(s.Scales[r.Kind].size(r.Amount))
		}
	}
	return roundFeature(math.Tanh(math.Log(max(size, 1e-3)) / 2))
}

// mostLevels bounds the values of a text attribute that get a feature; rarer ones count as none of them.
const mostLevels = 16

func encodeAttributes(source *table.Table) (*attributes, error) {
	if source == nil {
		return nil, nil //nolint:nilnil // no table means no attributes
	}
	users := source.Column("user")
	if users == nil {
		return nil, &table.Error{File: source.Source, Column: "user", Problem: "the attributes have no such column", Mend: "name the customers in it"}
	}
	order := make([]int, source.Len())
	for row := range order {
		order[row] = row
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(users.Text(a), users.Text(b)) })
	a := &attributes{}
	for i, row := range order {
		if i > 0 && users.Text(row) == a.Users[i-1] {
			problem := fmt.Sprintf("the customer is also on line %d", source.Line(order[i-1]))
			return nil, source.ErrorAt(row, "user", problem, "keep one row for each customer")
		}
		a.Users = append(a.Users, users.Text(row))
	}
	var features [][]float64
	for i := range source.Columns {
		if c := &source.Columns[i]; c != users {
			names, values := encodeColumn(c, order)
			a.Names, features = append(a.Names, names...), append(features, values...)
		}
	}
	for user := range a.Users {
		for _, values := range features {
			a.Values = append(a.Values, float32(roundFeature(values[user])))
		}
	}
	return a, nil
}

// encodeColumn turns numbers into their ranks, which no outlier or unit can upset, and text into
// indicators. All are centred, and missing values get an indicator of their own.
func encodeColumn(c *table.Column, order []int) (names []string, features [][]float64) {
	add := func(name string, value func(row int) float64) {
		values := make([]float64, len(order))
		for i, row := range order {
			values[i] = value(row)
		}
		if mean, variance := stat.MeanVariance(values, nil); variance > 0 {
			for i := range values {
				values[i] -= mean
			}
			names, features = append(names, name), append(features, values)
		}
	}
	add(c.Name+"_missing", func(row int) float64 { return indicator(c.Missing(row)) })
	if c.Type == table.Text {
		for _, level := range commonLevels(c) {
			add(c.Name+"="+level, func(row int) float64 { return indicator(c.Text(row) == level) })
		}
		return names, features
	}
	var sorted []float64
	for _, row := range order {
		if !c.Missing(row) {
			sorted = append(sorted, numberAt(c, row))
		}
	}
	slices.Sort(sorted)
	add(c.Name, func(row int) float64 {
		if c.Missing(row) {
			return 1
		}
		below, _ := slices.BinarySearch(sorted, numberAt(c, row))
		upTo, _ := slices.BinarySearch(sorted, math.Nextafter(numberAt(c, row), math.Inf(1)))
		return float64(below+upTo) / float64(len(sorted))
	})
	return names, features
}

func numberAt(c *table.Column, row int) float64 {
	switch c.Type {
	case table.Time:
		return float64(c.Times[row])
	case table.Whole:
		return float64(c.Wholes[row])
	default:
		return c.Numbers[row]
	}
}

// commonLevels returns the commonest values that more than a few customers share.
func commonLevels(c *table.Column) (levels []string) {
	const leastShared = 5
	counts := map[string]int{}
	for row := range c.Len() {
		if !c.Missing(row) {
			counts[c.Text(row)]++
		}
	}
	for level, count := range counts {
		if count >= leastShared {
			levels = append(levels, level)
		}
	}
	slices.SortFunc(levels, func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	return levels[:min(len(levels), mostLevels)]
}

func indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
