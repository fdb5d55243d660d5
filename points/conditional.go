package points

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/habitcast/habitcast/internal/vec"
)

// conditioner gives the distribution of a blend's targets, knowing some of its given columns.
type conditioner struct {
	weights    []float64    // of the parts
	marginals  []*evaluator // of the parts, in the known columns
	components []factored   // of all parts in turn
}

// factored is a component on the known columns followed by the targets. Its spread is UᵀU, so that
// a point is Mean + Uᵀz, and the known columns fix the leading entries of z.
type factored struct {
	component
	upper blas64.Triangular // unset for a diagonal spread
	// residuals are the spreads of the targets that the known columns leave.
	residuals []float64
}

func (b blend) conditioner(known []int) *conditioner {
	c := new(conditioner)
	order := slices.Concat(known, indexes(len(b.Columns))[b.Given:])
	for _, p := range b.Parts {
		c.weights, c.marginals = append(c.weights, p.Weight), append(c.marginals, newEvaluator(marginals(p.Components, known)))
		for _, ordered := range marginals(p.Components, order) {
			c.components = append(c.components, factor(ordered, len(known)))
		}
	}
	return c
}

func factor(c component, known int) factored {
	if !c.Spread.full() {
		return factored{component: c, residuals: c.Spread.Values[known:]}
	}
	width := len(c.Mean)
	f := factored{component: c, residuals: make([]float64, width-known)}
	f.upper, _ = c.Spread.cholesky()
	for i := known; i < width; i++ {
		for j := i; j < width; j++ {
			f.residuals[j-known] += f.upper.Data[i*width+j] * f.upper.Data[i*width+j]
		}
	}
	return f
}

// eachRow calls visit with the chance of every component, given each row of known values.
func (c *conditioner) eachRow(known vec.Matrix, visit func(row int, chances []float64)) {
	const blockRows = 32
	chances := vec.NewMatrix(blockRows, len(c.components))
	for from := 0; from < known.Rows; from += blockRows {
		rows := known.Slice(from, min(from+blockRows, known.Rows))
		if from == 0 || known.Cols > 0 { // knowing nothing, all rows are alike
			c.fillChances(chances, rows)
		}
		for i := range rows.Rows {
			visit(from+i, chances.Row(i))
		}
	}
}

func (c *conditioner) fillChances(dst, known vec.Matrix) {
	offset := 0
	for p, e := range c.marginals {
		e.each(known, func(first int, shares vec.Matrix, _ []float64) {
			for k := range shares.Rows {
				for i, share := range shares.Row(k) {
					dst.Row(first + i)[offset+k] = c.weights[p] * share
				}
			}
		})
		offset += len(e.peaks)
	}
}

// whiten sets the leading entries of z from the known values and clears the rest. It returns the
// factor 1 + u by which the targets' spread grows, and their degrees of freedom.
func (f factored) whiten(z, known []float64) (growth, dof float64) {
	clear(z)
	for j, value := range known {
		if z[j] = value - f.Mean[j]; !f.Spread.full() {
			z[j] /= math.Sqrt(f.Spread.Values[j])
		}
	}
	if leading := f.upper; f.Spread.full() && len(known) > 0 {
		leading.N = len(known)
		blas64.Trsv(blas.Trans, leading, blas64.Vector{N: len(known), Data: z, Inc: 1})
	}
	return 1 + vec.Dot(z, z), f.Dof + float64(len(known))
}

// colour turns z into the point Mean + Uᵀz.
func (f factored) colour(z []float64) {
	if f.Spread.full() {
		blas64.Trmv(blas.Trans, f.upper, blas64.Vector{N: len(z), Data: z, Inc: 1})
	} else {
		for j, variance := range f.Spread.Values {
			z[j] *= math.Sqrt(variance)
		}
	}
	vec.Axpy(z, 1, f.Mean)
}

// draw sets point to the known values followed by random targets.
func (c *conditioner) draw(point, known, chances []float64, random *rand.Rand) {
	chosen, left := 0, random.Float64()
	for k := 0; k < len(chances) && left >= 0; k++ {
		if chances[k] > 0 {
			chosen, left = k, left-chances[k]
		}
	}
	f := c.components[chosen]
	growth, dof := f.whiten(point, known)
	size := math.Sqrt(growth / distuv.ChiSquared{K: dof, Src: random}.Rand())
	for j := len(known); j < len(point); j++ {
		point[j] = size * random.NormFloat64()
	}
	f.colour(point)
}

// outcomes returns the distribution of each target. It leaves out components too unlikely to move
// a quantile.
func (c *conditioner) outcomes(known, chances []float64) []outcome {
	const negligible = 1e-7
	point := make([]float64, len(c.components[0].Mean))
	outcomes := make([]outcome, len(point)-len(known))
	for k, chance := range chances {
		if chance < negligible {
			continue
		}
		f := c.components[k]
		growth, dof := f.whiten(point, known)
		f.colour(point)
		for j, residual := range f.residuals {
			outcomes[j] = append(outcomes[j], studentT{chance, point[len(known)+j], math.Sqrt(residual * growth / dof), dof})
		}
	}
	return outcomes
}

// outcome is a mixture on one column.
type outcome []studentT

type studentT struct{ weight, centre, scale, dof float64 }

func (t studentT) cdf(value float64) float64 {
	z := (value - t.centre) / t.scale
	switch {
	case t.dof < 50:
		return distuv.StudentsT{Sigma: 1, Nu: t.dof}.CDF(z)
	case t.dof < gaussianDof: // within 1e-5, and many times faster
		z = math.Copysign(math.Sqrt((t.dof-0.5)*math.Log1p(z*z/t.dof)), z)
	}
	return math.Erfc(-z/math.Sqrt2) / 2
}

// average is the weighted mean of a function of the components.
func (o outcome) average(of func(studentT) float64) float64 {
	var sum, weight float64
	for _, t := range o {
		sum, weight = sum+t.weight*of(t), weight+t.weight
	}
	return sum / weight
}

func (o outcome) mean() float64 { return o.average(func(t studentT) float64 { return t.centre }) }

// quantile brackets the value by doubling steps from the mean, and closes in by the Illinois method.
func (o outcome) quantile(level float64) float64 {
	const tolerance, mostSteps = 1e-6, 200
	excess := func(value float64) float64 {
		return o.average(func(t studentT) float64 { return t.cdf(value) }) - level
	}
	near := o.mean()
	nearExcess := excess(near)
	step := math.Copysign(o.average(func(t studentT) float64 { return t.scale + math.Abs(t.centre-near) }), -nearExcess)
	far, farExcess := near, nearExcess
	for range mostSteps {
		if math.Abs(farExcess) < tolerance*min(level, 1-level) {
			break
		}
		next := far + step
		if step *= 2; nearExcess*farExcess < 0 {
			next = far - farExcess*(far-near)/(farExcess-nearExcess)
		}
		nextExcess := excess(next)
		if nextExcess*farExcess < 0 {
			near, nearExcess = far, farExcess
		} else {
			nearExcess /= 2
		}
		far, farExcess = next, nextExcess
	}
	return far
}
