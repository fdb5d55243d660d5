package points

import (
	"math"
	"slices"
	"sync"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// component is a weighted Student t distribution, which is what a Gaussian cluster predicts once
// its mean and covariance are integrated out. Its density is proportional to (1 + u)^−(Dof+d)/2,
// where u = (x − Mean)ᵀ Spread⁻¹ (x − Mean) is called the distance of x.
type component struct {
	Weight float64
	Mean   []float64
	Spread spread
	Dof    float64
}

// gaussianDof makes a component Gaussian for every practical purpose.
const gaussianDof = 1e7

// marginals returns the distributions of some columns.
func marginals(components []component, columns []int) []component {
	picked := make([]component, len(components))
	for k, c := range components {
		picked[k] = component{c.Weight, pick(c.Mean, columns), c.Spread.pick(columns), c.Dof}
	}
	return picked
}

func logGamma(x float64) float64 {
	value, _ := math.Lgamma(x)
	return value
}

// logPeak is the log density at the mean of a component whose spread has determinant 1.
func logPeak(dof float64, width int) float64 {
	half := float64(width) / 2
	return logGamma(dof/2+half) - logGamma(dof/2) - half*math.Log(math.Pi)
}

// evaluator computes the densities of many components on blocks of rows. A distance is linear in
// the terms 1, xᵢ and xᵢxⱼ of a row, so all of them come from one matrix product.
type evaluator struct {
	full         bool
	coefficients vec.Matrix // a row for each component
	logDets      []float64
	peaks        []float64 // log of weight × density at the mean
	powers       []float64
}

func newEvaluator(components []component) *evaluator {
	width := len(components[0].Mean)
	e := &evaluator{full: slices.ContainsFunc(components, func(c component) bool { return c.Spread.full() })}
	terms := 1 + 2*width
	if e.full {
		terms = 1 + width + width*(width+1)/2
	}
	e.coefficients = vec.NewMatrix(len(components), terms)
	for k, c := range components {
		precision, logDet := c.Spread.invert()
		e.expand(e.coefficients.Row(k), c.Mean, precision)
		e.logDets = append(e.logDets, logDet)
		e.peaks = append(e.peaks, math.Log(c.Weight)+logPeak(c.Dof, width)-logDet/2)
		e.powers = append(e.powers, (c.Dof+float64(width))/2)
	}
	return e
}

// expand writes the coefficients of (x − mean)ᵀ precision (x − mean).
func (e *evaluator) expand(dst, mean []float64, precision spread) {
	width := len(mean)
	linear, quadratic := dst[1:1+width], dst[1+width:]
	precision.apply(linear, mean)
	dst[0] = vec.Dot(linear, mean)
	for j := range linear {
		linear[j] *= -2
	}
	if !e.full {
		copy(quadratic, precision.Values)
		return
	}
	for i := range width {
		if precision.full() {
			vec.Axpy(quadratic[:i], 2, precision.Values[i*width:][:i])
		}
		quadratic[i] = precision.variance(i)
		quadratic = quadratic[i+1:]
	}
}

func (e *evaluator) writeTerms(dst, row []float64) {
	dst[0] = 1
	quadratic := dst[1+copy(dst[1:], row):]
	if !e.full {
		vec.Mul(quadratic, row, row)
		return
	}
	for i, value := range row {
		products := quadratic[:i+1]
		for j, other := range row[:i+1] {
			products[j] = value * other
		}
		quadratic = quadratic[i+1:]
	}
}

// leastBlockRows fills a few vectors, however many components there are.
const leastBlockRows = 24

// blocks cuts rows into ranges whose work fits the processor's cache.
func (e *evaluator) blocks(rows int) shard.Slice[shard.Range] {
	const cacheValues = 1 << 16
	size := cacheValues / (e.coefficients.Cols + 2*e.coefficients.Rows)
	return shard.Ranges(rows, max(leastBlockRows, min(size/8*8, 512)))
}

// block is the evaluation of some rows. Its matrices have a row for each component and a column
// for each point.
type block struct {
	distances vec.Matrix
	logs      vec.Matrix // log of weight × density, until normalise turns them into shares
	totals    []float64  // log density of the mixture, set by normalise
	sums      []float64
	memory    []float64
}

var spareBlocks = sync.Pool{New: func() any { return new(block) }}

// release hands the block's memory back.
func (b *block) release() { spareBlocks.Put(b) }

func (e *evaluator) evaluate(points vec.Matrix) *block {
	components, rows := e.coefficients.Rows, points.Rows
	b := spareBlocks.Get().(*block)
	b.memory = slices.Grow(b.memory[:0], rows*(e.coefficients.Cols+2*components+2))
	take := func(height, width int) vec.Matrix {
		used := len(b.memory)
		b.memory = b.memory[:used+height*width]
		return vec.View(height, width, b.memory[used:])
	}
	terms := take(rows, e.coefficients.Cols)
	b.distances, b.logs, b.totals, b.sums = take(components, rows), take(components, rows), take(1, rows).Data, take(1, rows).Data
	for i := range rows {
		e.writeTerms(terms.Row(i), points.Row(i))
	}
	vec.MatMulT(b.distances, e.coefficients, terms)
	vec.ZeroBelow(b.distances.Data, b.distances.Data, 0) // negative by rounding
	vec.Shift(b.logs.Data, b.distances.Data, 1)
	vec.Log(b.logs.Data, b.logs.Data)
	for k, peak := range e.peaks {
		vec.Affine(b.logs.Row(k), b.logs.Row(k), -e.powers[k], peak)
	}
	return b
}

// normalise turns logs into each component's share of each point, and sets totals. A component
// whose log is more than reach below the best gets no share.
func (b *block) normalise(reach float64) (shares vec.Matrix) {
	best, sums := b.totals, b.sums
	copy(best, b.logs.Row(0))
	for k := 1; k < b.logs.Rows; k++ {
		vec.Greater(best, b.logs.Row(k), best)
	}
	for k := range b.logs.Rows {
		vec.Axpy(b.logs.Row(k), -1, best)
	}
	vec.Exp(b.logs.Data, b.logs.Data)
	vec.ZeroBelow(b.logs.Data, b.logs.Data, math.Exp(-reach))
	clear(sums)
	for k := range b.logs.Rows {
		vec.Axpy(sums, 1, b.logs.Row(k))
	}
	for i, sum := range sums {
		sums[i] = 1 / sum
		b.totals[i] += math.Log(sum)
	}
	for k := range b.logs.Rows {
		vec.Mul(b.logs.Row(k), b.logs.Row(k), sums)
	}
	return b.logs
}

// exactReach drops only shares that float64 could not add to 1.
const exactReach = 40

// each evaluates the points block by block. It gives visit the first point of the block, the
// shares of the components and the log densities of the mixture.
func (e *evaluator) each(points vec.Matrix, visit func(first int, shares vec.Matrix, totals []float64)) {
	for _, part := range e.blocks(points.Rows) {
		b := e.evaluate(points.Slice(part.From, part.To))
		visit(part.From, b.normalise(exactReach), b.totals)
		b.release()
	}
}
