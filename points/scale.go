package points

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/habitcast/habitcast/internal/progress"
)

// column is a column in use. Fits work on (value − Centre) / Scale.
type column struct {
	Name          string
	Centre, Scale float64
	// Knee, if positive, puts the column on a log scale: asinh(value / Knee) stands for the value. That
	// is a logarithm beyond the knee and a line within it, so zero and the other sign have a place too.
	Knee float64 `cbor:",omitempty"`
	// Limits, if set, are the least and the most that is drawn or predicted.
	Limits *[2]float64 `cbor:",omitempty"`
}

// farthest bounds scaled values, which keeps every sum of squares finite.
const farthest = 1e30

func (c *column) scaled(value float64) float64 {
	if c.Knee > 0 {
		value = math.Asinh(value / c.Knee)
	}
	return max(-farthest, min((value-c.Centre)/c.Scale, farthest))
}

func (c *column) unscaled(scaled float64) float64 {
	value := c.Centre + c.Scale*scaled
	if c.Knee > 0 {
		value = c.Knee * math.Sinh(value)
	}
	if c.Limits != nil {
		return max(c.Limits[0], min(value, c.Limits[1]))
	}
	return value
}

// unit is a size in the column's own units, in which squares neither overflow nor vanish.
func (c *column) unit() float64 { return cmp.Or(c.Knee, c.Scale) }

// limit keeps what is drawn on the side of zero that all the data is on. Heavy tails on a log scale
// would give absurd values, so there it also stays within ten times the data.
func (c *column) limit(seen profile) {
	const reach = 10
	limits := [2]float64{-MaxValue, MaxValue}
	if c.Knee > 0 {
		limits = [2]float64{reach * seen.low, reach * seen.high}
	}
	if seen.low >= 0 {
		limits[0] = 0
	} else if seen.high <= 0 {
		limits[1] = 0
	}
	c.Limits = &limits
}

func columnNames(columns []column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

// knees returns those of the columns that are on a log scale, by name.
func knees(columns []column) (byName map[string]float64) {
	for _, c := range columns {
		if c.Knee > 0 && byName == nil {
			byName = map[string]float64{}
		}
		if c.Knee > 0 {
			byName[c.Name] = c.Knee
		}
	}
	return byName
}

// stretch is what scaling some columns adds to a log density.
type stretch struct {
	constant float64
	// logColumns are those on a log scale, and places their indexes in a point.
	logColumns []column
	places     []int
}

// stretchOf is for points whose entries are the columns, of which the first few are given.
func stretchOf(columns []column, given int) (s stretch) {
	for j := given; j < len(columns); j++ {
		c := columns[j]
		if s.constant += math.Log(c.Scale); c.Knee > 0 {
			s.constant, s.logColumns, s.places = s.constant+math.Log(c.Knee/2), append(s.logColumns, c), append(s.places, j)
		}
	}
	return s
}

func (s stretch) at(point []float64) float64 {
	sum := s.constant
	for i, c := range s.logColumns {
		far := math.Abs(c.Centre + c.Scale*point[s.places[i]])
		sum += far + math.Log1p(math.Exp(-2*far)) // log 2cosh
	}
	return sum
}

// trimmed pulls the outer hundredths of sorted values in, so that a few wild ones do not set a scale.
// It returns their places between the new ends, which are 0 and 1.
func trimmed(sorted []float64) (places []float64, low, high float64) {
	last := len(sorted) - 1
	trim := (last + 80) / 100
	if low, high = sorted[trim], sorted[last-trim]; low == high {
		low, high = sorted[0], sorted[last]
	}
	places = make([]float64, len(sorted))
	for i := 0; i < len(sorted) && low < high; i++ {
		places[i] = (max(low, min(sorted[i], high)) - low) / (high - low)
	}
	return places, low, high
}

func measureColumn(name string, sorted []float64, knee float64) column {
	if knee > 0 {
		sorted = slices.Clone(sorted)
		for i, value := range sorted {
			sorted[i] = math.Asinh(value / knee)
		}
	}
	places, low, high := trimmed(sorted)
	if low == high {
		return column{Name: name, Centre: low, Scale: 1, Knee: knee}
	}
	mean, deviation := stat.PopMeanStdDev(places, nil)
	return column{Name: name, Centre: low + mean*(high-low), Scale: deviation * (high - low), Knee: knee}
}

// kneeFor returns a knee if the sorted values are amounts or counts with a long tail, and otherwise 0.
// Such values lie on one side of zero, are skewed away from it, and differ by a large factor.
func kneeFor(sorted []float64) float64 {
	const fewestRows, leastSkew, leastFactor, mostFactor = 30, 1, 4, 1e12
	places, low, high := trimmed(sorted)
	if len(sorted) < fewestRows || low == high || low < 0 && high > 0 {
		return 0
	}
	side := math.Copysign(1, low+high)
	var sizes []float64
	for _, value := range sorted {
		if side*value > 0 {
			sizes = append(sizes, side*value)
		}
	}
	slices.Sort(sizes)
	small, large := sizes[len(sizes)/50], sizes[len(sizes)-1]
	if side*stat.Skew(places, nil) < leastSkew || large < leastFactor*small {
		return 0
	}
	return max(small, large/mostFactor) / 2
}

// chooseScales takes the logged columns, whose long tails are on a log scale, if the clusters of a small
// sample then have more evidence. A tail would otherwise be covered by cluster after cluster.
func (p *prepared) chooseScales(ctx context.Context, data Data, rows []int, logged []column) error {
	const judgedRows = 1024
	if knees(logged) == nil {
		return nil
	}
	progress.Start(ctx, "trying log scales", 0)
	rows = rows[:min(len(rows), judgedRows)]
	var evidences [2]float64
	for i, columns := range [][]column{p.columns, logged} {
		small := *p
		small.columns, small.weights = columns, slices.Clone(p.weights[:len(rows)])
		if err := small.fill(ctx, data, rows); err != nil {
			return err
		}
		small.capRepeats()
		begun, err := small.bestStart(progress.With(ctx, nil), ClusterOptions{})
		if err != nil {
			return err
		}
		evidences[i] = begun.evidence()
		scaling := stretchOf(columns, 0)
		for row, weight := range small.weights {
			evidences[i] -= weight * scaling.at(small.points.Row(row))
		}
	}
	if evidences[1] > evidences[0] {
		p.columns = logged
	}
	return nil
}
