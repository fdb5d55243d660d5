package pointspage

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/habitcast/habitcast/internal/report"
)

func (f findings) pointsSection() report.Section {
	section := report.Section{
		Heading: "The rows by cluster", Text: "Each dot is a row, coloured by its cluster.",
		Notes: slices.Concat(f.Notes, f.summary.Notes),
	}
	chart := report.Chart{Title: "The rows", Tall: true, X: f.columnAxis(0)}
	place := func(values []float64, _ int) (x, y float64) { return values[0], values[1] }
	switch width := len(f.sources); width {
	case 1:
		chart.Y = report.Axis{Label: "cluster", Unit: report.Integers}
		place = func(values []float64, cluster int) (x, y float64) { return values[0], float64(cluster + 1) }
	case 2:
		chart.Y = f.columnAxis(1)
	default:
		p := f.project()
		chart.X, chart.Y = f.directionAxis(p.across), f.directionAxis(p.up)
		place = func(values []float64, _ int) (x, y float64) {
			return floats.Dot(p.scaled(values), p.across), floats.Dot(p.scaled(values), p.up)
		}
		section.Text += fmt.Sprintf(" The %d columns are seen from the angle that best separates the clusters, so clusters that overlap here may still lie apart.", width)
	}
	for k, cluster := range f.drawn {
		series := report.Series{Kind: report.Scatter, Color: report.Nth(k)}
		if f.summary.Rows <= 200 {
			series.Kind = report.Dots
		}
		for _, values := range cluster.rows {
			x, y := place(values, k)
			series.X, series.Y = append(series.X, x), append(series.Y, y)
		}
		chart.Series = append(chart.Series, series)
		if x, y := place(cluster.centre, k); k < mostListed && len(f.drawn) > 1 {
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
	if section.Charts = []report.Graphic{chart}; len(f.drawn) > 1 {
		section.Charts = append(section.Charts, f.sizes())
	}
	return section
}

// columnAxis labels a log scale in the column's own units, at zero and at powers of ten.
func (f findings) columnAxis(j int) report.Axis {
	const mostTicks = 6
	axis, knee := report.Axis{Label: f.summary.Columns[j]}, f.knees[j]
	if knee == 0 {
		return axis
	}
	farthest := 0.0
	for _, cluster := range f.drawn {
		for _, values := range cluster.rows {
			farthest = max(farthest, math.Abs(values[j]))
		}
	}
	axis.Label, axis.Ticks = axis.Label+", on a log scale", []report.Tick{{Label: "0"}}
	first, last := math.Ceil(math.Log10(knee)), math.Log10(knee*math.Sinh(farthest))
	for power := first; power <= last; power += math.Floor((last-first)/mostTicks) + 1 {
		size := math.Pow(10, power)
		for _, value := range []float64{size, -size} {
			axis.Ticks = append(axis.Ticks, report.Tick{At: math.Asinh(value / knee), Label: report.Compact(value)})
		}
	}
	slices.SortFunc(axis.Ticks, func(a, b report.Tick) int { return cmp.Compare(a.At, b.At) })
	return axis
}

// dropFarPoints blanks the few points that would squeeze all others into a corner.
func dropFarPoints(chart *report.Chart) (drawn, far int) {
	var xs, ys []float64
	for _, series := range chart.Series {
		xs, ys = append(xs, series.X...), append(ys, series.Y...)
	}
	drawn = len(xs)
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
	xs, ys = slices.DeleteFunc(xs, func(x float64) bool { return !xNear(x) }), slices.DeleteFunc(ys, func(y float64) bool { return !yNear(y) })
	chart.Labels = legible(chart.Labels, slices.Max(xs)-slices.Min(xs), slices.Max(ys)-slices.Min(ys))
	return drawn - far, far
}

// legible leaves out the labels that would cover an earlier one, in a picture of this width and height.
func legible(labels []report.Label, width, height float64) (kept []report.Label) {
	const room = 0.05
	for _, label := range labels {
		if !slices.ContainsFunc(kept, func(other report.Label) bool {
			return math.Abs(label.X-other.X) <= room*width && math.Abs(label.Y-other.Y) <= room*height
		}) {
			kept = append(kept, label)
		}
	}
	return kept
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
func (f findings) project() projection {
	const joining, faint = 200, 0.01
	width := len(f.sources)
	p := projection{means: make([]float64, width), units: make([]float64, width)}
	for k, cluster := range f.drawn {
		floats.AddScaled(p.means, f.share(k), cluster.centre)
	}
	for j, mean := range p.means {
		p.units[j] = f.unit(j, mean)
	}
	var stacked []float64
	add := func(values []float64, weight float64) {
		scaled := p.scaled(values)
		floats.Scale(math.Sqrt(weight), scaled)
		stacked = append(stacked, scaled...)
	}
	for k, cluster := range f.drawn {
		add(cluster.centre, f.share(k))
		for _, values := range cluster.rows[:min(len(cluster.rows), int(f.share(k)*joining)+1)] {
			add(values, faint/joining)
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

// unit is a column's spread within clusters, but no less than keeps their centres near the mean. Small
// clusters would otherwise take the picture wherever a column is zero for all the others.
func (f findings) unit(j int, mean float64) float64 {
	const farthest = 4
	within, reach := 0.0, 0.0
	for k, cluster := range f.drawn {
		reach = max(reach, math.Abs(cluster.centre[j]-mean))
		for _, values := range cluster.rows {
			offset := values[j] - cluster.centre[j]
			within += f.share(k) * offset * offset / float64(len(cluster.rows))
		}
	}
	return cmp.Or(max(math.Sqrt(within), reach/farthest), 1)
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
