package pointspage

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/habitcast/habitcast/internal/report"
)

const (
	mostDrawn      = 4000
	leastOfCluster = 20 // so that a small cluster shows in a large table
)

// drawnRows picks evenly spaced rows of each cluster.
func (f findings) drawnRows() [][]int {
	rows, seen := make([][]int, len(f.profiles)), make([]int, len(f.profiles))
	for row, cluster := range f.Clustering.Clusters {
		k := cluster - 1
		quota := max(leastOfCluster, int(math.Ceil(f.share(k)*mostDrawn)))
		if seen[k]++; len(rows[k])*f.profiles[k].Rows < seen[k]*quota {
			rows[k] = append(rows[k], row)
		}
	}
	return rows
}

// values returns the used columns of a row, with its cluster's means for missing cells.
func (f findings) values(row int) []float64 {
	values := slices.Clone(f.profiles[f.Clustering.Clusters[row]-1].Means)
	for j, source := range f.sources {
		if value := f.Data.Row(row)[source]; !math.IsNaN(value) {
			values[j] = value
		}
	}
	return values
}

func (f findings) pointsSection() report.Section {
	rows := f.drawnRows()
	section := report.Section{
		Heading: "The rows by cluster", Text: "Each dot is a row, coloured by its cluster.",
		Notes: slices.Concat(f.Notes, f.summary.Notes),
	}
	chart := report.Chart{Title: "The rows", Tall: true, X: report.Axis{Label: f.summary.Columns[0]}}
	place := func(values []float64, _ int) (x, y float64) { return values[0], values[1] }
	switch width := len(f.sources); width {
	case 1:
		chart.Y = report.Axis{Label: "cluster", Unit: report.Integers}
		place = func(values []float64, cluster int) (x, y float64) { return values[0], float64(cluster + 1) }
	case 2:
		chart.Y.Label = f.summary.Columns[1]
	default:
		p := f.project(rows)
		chart.X, chart.Y = f.directionAxis(p.across), f.directionAxis(p.up)
		place = func(values []float64, _ int) (x, y float64) {
			return floats.Dot(p.scaled(values), p.across), floats.Dot(p.scaled(values), p.up)
		}
		section.Text += fmt.Sprintf(" The %d columns are seen from the angle that best separates the clusters, so clusters that overlap here may still lie apart.", width)
	}
	for k, members := range rows {
		series := report.Series{Kind: report.Scatter, Color: report.Nth(k)}
		if f.summary.Rows <= 200 {
			series.Kind = report.Dots
		}
		for _, row := range members {
			x, y := place(f.values(row), k)
			series.X, series.Y = append(series.X, x), append(series.Y, y)
		}
		chart.Series = append(chart.Series, series)
		if x, y := place(f.profiles[k].Means, k); k < mostListed && len(rows) > 1 {
			chart.Labels = append(chart.Labels, report.Label{X: x, Y: y, Text: strconv.Itoa(k + 1)})
		}
	}
	drawn, far := dropFarPoints(&chart)
	if drawn+far < f.summary.Rows {
		chart.Caption = fmt.Sprintf("%s of the %s rows are drawn. ", report.Count(drawn), report.Count(f.summary.Rows))
	}
	if far > 0 {
		chart.Caption += "Far outside the picture: " + report.Counted(far, "row") + "."
	}
	if section.Charts = []report.Graphic{chart}; len(rows) > 1 {
		section.Charts = append(section.Charts, f.sizes())
	}
	return section
}

// dropFarPoints blanks the few points that would squeeze all others into a corner.
func dropFarPoints(chart *report.Chart) (drawn, far int) {
	var xs, ys []float64
	for _, series := range chart.Series {
		xs, ys = append(xs, series.X...), append(ys, series.Y...)
	}
	xNear, yNear := nearTheBulk(xs), nearTheBulk(ys)
	for _, series := range chart.Series {
		for i := range series.X {
			if !xNear(series.X[i]) || !yNear(series.Y[i]) {
				series.X[i], series.Y[i] = math.NaN(), math.NaN()
				far++
			}
		}
	}
	chart.Labels = slices.DeleteFunc(chart.Labels, func(label report.Label) bool { return !xNear(label.X) || !yNear(label.Y) })
	return len(xs) - far, far
}

// nearTheBulk tests whether a value lies within three spans of the middle 98% of the values.
func nearTheBulk(values []float64) func(float64) bool {
	slices.Sort(values)
	low, high := values[len(values)/100], values[len(values)-1-len(values)/100]
	return func(value float64) bool { return low == high || math.Abs(value-(low+high)/2) <= 3.5*(high-low) }
}

// projection is a plane through the overall mean, in units of the spread within clusters.
type projection struct {
	means, units []float64
	across, up   []float64
}

func (p projection) scaled(values []float64) []float64 {
	scaled := floats.SubTo(make([]float64, len(values)), values, p.means)
	floats.Div(scaled, p.units)
	return scaled
}

// project finds the principal axes of the cluster centres. Some rows join in with little weight, to
// settle the directions that fewer than three centres leave open.
func (f findings) project(rows [][]int) projection {
	const joining, faint = 200, 0.01
	width := len(f.sources)
	p := projection{means: f.means, units: make([]float64, width)}
	for j := range width {
		p.units[j] = max(f.within[j], f.overall[j]/4)
	}
	var stacked []float64
	add := func(values []float64, weight float64) {
		scaled := p.scaled(values)
		floats.Scale(math.Sqrt(weight), scaled)
		stacked = append(stacked, scaled...)
	}
	for k, profile := range f.profiles {
		add(profile.Means, f.share(k))
		for _, row := range rows[k][:min(len(rows[k]), int(f.share(k)*joining)+1)] {
			add(f.values(row), faint/joining)
		}
	}
	var svd mat.SVD
	var axes mat.Dense
	if !svd.Factorize(mat.NewDense(len(stacked)/width, width, stacked), mat.SVDThinV) {
		p.across, p.up = make([]float64, width), make([]float64, width)
		p.across[0], p.up[1] = 1, 1
		return p
	}
	svd.VTo(&axes)
	p.across, p.up = upright(mat.Col(nil, 0, &axes)), upright(mat.Col(nil, 1, &axes))
	return p
}

// upright turns a direction so that its largest entry is positive.
func upright(direction []float64) []float64 {
	if floats.Max(direction) < -floats.Min(direction) {
		floats.Scale(-1, direction)
	}
	return direction
}

// directionAxis names a direction after its two main columns. Its values have no unit, so no ticks.
func (f findings) directionAxis(direction []float64) report.Axis {
	main := ranked(len(direction), func(j int) float64 { return math.Abs(direction[j]) })
	first, second := direction[main[0]], direction[main[1]]
	label := "more " + f.summary.Columns[main[0]]
	switch {
	case first*first+second*second < 0.3:
		label = "a blend of many columns"
	case second > first/2:
		label += " and " + f.summary.Columns[main[1]]
	case second < -first/2:
		label += ", less " + f.summary.Columns[main[1]]
	}
	return report.Axis{Label: label, Ticks: []report.Tick{}}
}
