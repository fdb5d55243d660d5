// Package planted simulates points around known centres, for tests, benchmarks and the demo.
package planted

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Mixture describes equally likely Gaussian clusters, as in Takahashi (2014, section 3.5.1): the
// centres are drawn from N(0, 5² I), and each variance is Noise² · 5/χ²(5).
type Mixture struct {
	Rows, Columns, Clusters int
	Noise                   float64
	// Stretch, if above 1, turns each cluster at random and spaces the standard deviations along
	// its axes evenly on a log scale, the longest being Stretch times the shortest.
	Stretch float64
	// Parallel gives all stretched clusters the same axes.
	Parallel bool
	// Units multiplies each column by its own factor between 0.001 and 1,000.
	Units bool
}

const centreSpread, varianceDof = 5, 5

// Points is a draw from a mixture.
type Points struct {
	Names  []string
	Values []float64 // row after row
	Labels []int     // the cluster that each row was drawn from
	blobs  []blob
	units  []float64
}

type blob struct {
	centre     []float64
	deviations []float64
	axes       *mat.Dense // nil for the columns themselves
}

// Draw simulates the mixture.
func (m Mixture) Draw(seed uint64) Points {
	random := rand.New(rand.NewPCG(seed, 0))
	p := Points{Values: make([]float64, m.Rows*m.Columns), Labels: make([]int, m.Rows)}
	for j := range m.Columns {
		unit := math.Pow(10, 6*random.Float64()-3)
		if !m.Units {
			unit = 1
		}
		p.Names, p.units = append(p.Names, fmt.Sprint("x", j+1)), append(p.units, unit)
	}
	for k := range m.Clusters {
		b := m.drawBlob(random)
		if m.Parallel && k > 0 {
			b.axes = p.blobs[0].axes
		}
		p.blobs = append(p.blobs, b)
	}
	for i := range p.Labels {
		p.Labels[i] = random.IntN(m.Clusters)
		b, row := p.blobs[p.Labels[i]], p.Values[i*m.Columns:][:m.Columns]
		for j, deviation := range b.deviations {
			row[j] = deviation * random.NormFloat64()
		}
		if b.axes != nil {
			turn(row, b.axes)
		}
		floats.Add(row, b.centre)
		floats.Mul(row, p.units)
	}
	return p
}

func (m Mixture) drawBlob(random *rand.Rand) blob {
	b := blob{centre: normals(random, m.Columns, centreSpread), deviations: make([]float64, m.Columns)}
	size := m.Noise * math.Sqrt(varianceDof/distuv.ChiSquared{K: varianceDof, Src: random}.Rand())
	for j := range b.deviations {
		b.deviations[j] = size * math.Pow(max(1, m.Stretch), float64(j)/float64(max(1, m.Columns-1))-0.5)
	}
	if m.Stretch > 1 {
		var qr mat.QR
		qr.Factorize(mat.NewDense(m.Columns, m.Columns, normals(random, m.Columns*m.Columns, 1)))
		b.axes = new(mat.Dense)
		qr.QTo(b.axes)
	}
	return b
}

func normals(random *rand.Rand, count int, deviation float64) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = deviation * random.NormFloat64()
	}
	return values
}

func turn(row []float64, axes mat.Matrix) {
	var turned mat.VecDense
	turned.MulVec(axes, mat.NewVecDense(len(row), row))
	copy(row, turned.RawVector().Data)
}

// Oracle returns the likeliest cluster of each row under the true parameters.
func (p Points) Oracle() []int {
	width := len(p.Names)
	best, offset, logs := make([]int, len(p.Labels)), make([]float64, width), make([]float64, len(p.blobs))
	logDets := make([]float64, len(p.blobs))
	for k, b := range p.blobs {
		for _, deviation := range b.deviations {
			logDets[k] += 2 * math.Log(deviation)
		}
	}
	for i := range best {
		for k, b := range p.blobs {
			floats.Sub(floats.DivTo(offset, p.Values[i*width:][:width], p.units), b.centre)
			if b.axes != nil {
				turn(offset, b.axes.T())
			}
			floats.Div(offset, b.deviations)
			logs[k] = -floats.Dot(offset, offset) - logDets[k]
		}
		best[i] = floats.MaxIdx(logs)
	}
	return best
}

// NMI is the normalised mutual information 2 I(a, b) / (H(a) + H(b)) of two labellings: 1 if they
// agree up to the names of the labels, and near 0 if they are unrelated.
func NMI(a, b []int) float64 {
	pairs := make([][2]int, len(a))
	for i := range pairs {
		pairs[i] = [2]int{a[i], b[i]}
	}
	apart := entropy(a) + entropy(b)
	if apart < 1e-12 {
		return 1
	}
	return 2 * (apart - entropy(pairs)) / apart
}

func entropy[Label comparable](labels []Label) float64 {
	places := map[Label]int{}
	var shares []float64
	for _, label := range labels {
		if _, seen := places[label]; !seen {
			places[label], shares = len(shares), append(shares, 0)
		}
		shares[places[label]] += 1 / float64(len(labels))
	}
	return stat.Entropy(shares)
}

// Informed returns the likeliest cluster of each row for someone who knows the true cluster of
// every other row, and all parameters but the centres. No clustering can expect to place more rows
// rightly. It is for mixtures without Stretch or Units.
func (p Points) Informed() []int {
	width := len(p.Names)
	sums, counts := mat.NewDense(len(p.blobs), width, nil), make([]float64, len(p.blobs))
	move := func(i int, sign float64) {
		floats.AddScaled(sums.RawRowView(p.Labels[i]), sign, p.Values[i*width:][:width])
		counts[p.Labels[i]] += sign
	}
	for i := range p.Labels {
		move(i, 1)
	}
	best, offset, logs := make([]int, len(p.Labels)), make([]float64, width), make([]float64, len(p.blobs))
	for i := range best {
		move(i, -1)
		for k, b := range p.blobs {
			noise := b.deviations[0] * b.deviations[0]
			rows := counts[k] + noise/(centreSpread*centreSpread) // the prior of the centre counts as rows at 0
			floats.AddScaledTo(offset, p.Values[i*width:][:width], -1/rows, sums.RawRowView(k))
			variance := noise * (1 + 1/rows)
			logs[k] = -floats.Dot(offset, offset)/variance - float64(width)*math.Log(variance)
		}
		best[i] = floats.MaxIdx(logs)
		move(i, 1)
	}
	return best
}
