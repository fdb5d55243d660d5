package points

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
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
	chances := vec.NewMatrix(min(leastBlockRows, known.Rows), len(c.components))
	for from := 0; from < known.Rows; from += leastBlockRows {
		rows := known.Slice(from, min(from+leastBlockRows, known.Rows))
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
			for i := range shares.Cols {
				chances, weight := dst.Row(first + i)[offset:][:shares.Rows], c.weights[p]
				for k := range chances {
					chances[k] = weight * shares.Data[k*shares.Stride+i]
				}
			}
		})
		offset += len(e.peaks)
	}
}

// whiten sets the leading entries of z from the known values and clears the rest. It returns the
// factor 1 + u by which the targets' spread grows, and their degrees of freedom.
func (f *factored) whiten(z, known []float64) (growth, dof float64) {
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
func (f *factored) colour(z []float64) {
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
	f := &c.components[chosen]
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
	count := floats.Count(func(chance float64) bool { return !(chance < negligible) }, chances)
	for j := range outcomes {
		outcomes[j] = newOutcome(count)
	}
	for k, chance := range chances {
		if chance < negligible {
			continue
		}
		f := &c.components[k]
		centre, growth := f.given(point, known)
		dof := f.Dof + float64(len(known))
		for j, residual := range f.residuals {
			outcomes[j].add(studentT{chance, centre[j], math.Sqrt(residual * growth / dof), dof})
		}
	}
	return outcomes
}

// given returns the centre of the targets, which may lie in scratch, and the growth of their spread.
func (f *factored) given(scratch, known []float64) (centre []float64, growth float64) {
	if f.Spread.full() {
		growth, _ = f.whiten(scratch, known)
		f.colour(scratch)
		return scratch[len(known):], growth
	}
	for j, value := range known { // the case of kernels, of which there are thousands
		growth += (value - f.Mean[j]) * (value - f.Mean[j]) / f.Spread.Values[j]
	}
	return f.Mean[len(known):], 1 + growth
}
