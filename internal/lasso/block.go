package lasso

import (
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// Block is some rows of a design with their exposures, few enough to stay in cache.
type Block interface {
	addMoments(batch *Batch, gradients bool)
	// addCurvature adds moments and products for a batch of one.
	addCurvature(batch *Batch)
}

// Batch holds up to vec.Lanes weight vectors, and sums over the blocks that they have met.
// Steps want the vectors side by side in lanes, and dense rows want each on its own.
type Batch struct {
	vectors  [][]float64
	lanes    vec.Matrix // features × lanes
	masses   [vec.Lanes]float64
	laneSums vec.Matrix // features × lanes
	rowSums  vec.Matrix // vectors × features
	// Products are kept as A + Aᵀ from steps, and as a lower triangle from dense rows.
	halves, lower vec.Matrix
	row           []float64
	// Scratch holds the scores of a block, and grows as needed. It may be handed on to another batch.
	Scratch []float64
}

// NewBatch returns a batch with empty sums.
func NewBatch(vectors [][]float64) *Batch {
	features, width := len(vectors[0]), vec.LaneWidth(len(vectors))
	b := &Batch{
		vectors: vectors, lanes: vec.NewMatrix(features, width),
		laneSums: vec.NewMatrix(features, width), rowSums: vec.NewMatrix(len(vectors), features),
	}
	for lane, weights := range vectors {
		for j, weight := range weights {
			b.lanes.Row(j)[lane] = weight
		}
	}
	return b
}

// Sums returns the mass and the feature sums of one weight vector.
func (b *Batch) Sums(lane int) (mass float64, features []float64) {
	features = slices.Clone(b.rowSums.Row(lane))
	for j := range features {
		features[j] += b.laneSums.Row(j)[lane]
	}
	return b.masses[lane], features
}

// Spread returns the sums and products of a batch of one.
func (b *Batch) Spread() Spread {
	n := b.lanes.Rows
	spread := NewSpread(n)
	spread.Mass, spread.Features = b.Sums(0)
	if b.lower.Data != nil {
		vec.MirrorLower(b.lower)
		copy(spread.Products, b.lower.Data)
	}
	for i := range b.halves.Rows {
		for j, half := range b.halves.Row(i) {
			spread.Products[i*n+j] += half
			spread.Products[j*n+i] += half
		}
	}
	return spread
}

func (b *Batch) space(rows, cols int) vec.Matrix {
	b.Scratch = slices.Grow(b.Scratch[:0], rows*cols)[:rows*cols]
	return vec.View(rows, cols, b.Scratch)
}

// Steps is a block whose rows differ little from one to the next.
type Steps struct {
	vec.Steps
	Exposures []float32
}

// Scores returns w·x with a row for each row of the block and a lane for each weight vector.
// The matrix is the batch's, and is overwritten by its next use.
func (b *Batch) Scores(block *Steps) vec.Matrix {
	scores := b.space(len(block.Exposures), b.lanes.Cols)
	vec.MulSteps(scores, block.Steps, b.lanes)
	return scores
}

// Rates returns exp(w·x), laid out as by Scores.
func (b *Batch) Rates(block *Steps) vec.Matrix {
	rates := b.Scores(block)
	vec.Exp(rates.Data, rates.Data)
	return rates
}

// AddFeatures adds each row's features, weighted in each lane, given the suffix sums of those weights.
func (b *Batch) AddFeatures(block *Steps, suffixSums vec.Matrix) {
	b.addMasses(suffixSums)
	vec.AddStepsTMul(b.laneSums, block.Steps, suffixSums)
}

// AddProducts is AddFeatures for a batch of one, with the products of features too.
func (b *Batch) AddProducts(block *Steps, suffixSums vec.Matrix) {
	if n := b.lanes.Rows; b.halves.Data == nil {
		b.halves, b.row = vec.NewMatrix(n, n), make([]float64, n)
	}
	b.AddFeatures(block, suffixSums)
	vec.AddStepsGram(b.halves, block.Steps, suffixSums.Data, b.row)
}

func (b *Batch) addMasses(suffixSums vec.Matrix) {
	for lane, mass := range suffixSums.Row(0) {
		b.masses[lane] += mass
	}
}

// expected returns the suffix sums of the rows' expected counts.
func (s *Steps) expected(batch *Batch) vec.Matrix {
	sums := batch.Rates(s)
	vec.SuffixSums(sums, s.Exposures)
	return sums
}

func (s *Steps) addMoments(batch *Batch, gradients bool) {
	if gradients {
		batch.AddFeatures(s, s.expected(batch))
	} else {
		batch.addMasses(s.expected(batch))
	}
}

func (s *Steps) addCurvature(batch *Batch) { batch.AddProducts(s, s.expected(batch)) }

// Dense is a block of rows that are stored whole.
type Dense struct {
	Features  vec.Matrix
	Exposures []float64
}

// denseRunBytes is how much of a dense block is worked on at once, so that it is read from memory
// once and from the first-level cache after that.
const denseRunBytes = 24 << 10

func (d *Dense) addMoments(batch *Batch, gradients bool) {
	run := max(8, denseRunBytes/8/d.Features.Cols&^7)
	for from := 0; from < d.Features.Rows; from += run {
		to := min(from+run, d.Features.Rows)
		part := Dense{d.Features.Slice(from, to), d.Exposures[from:to]}
		for lane := range batch.vectors {
			part.addLane(batch, lane, gradients)
		}
	}
}

// addLane adds the moments of one weight vector, and returns the rows' expected counts.
func (d *Dense) addLane(batch *Batch, lane int, gradients bool) []float64 {
	means := batch.space(d.Features.Rows, 1).Data
	vec.MatVec(means, d.Features, batch.vectors[lane])
	vec.Exp(means, means)
	vec.Mul(means, means, d.Exposures)
	batch.masses[lane] += vec.Sum(means)
	if gradients {
		vec.AddMatTVec(batch.rowSums.Row(lane), d.Features, means)
	}
	return means
}

func (d *Dense) addCurvature(batch *Batch) {
	if n := batch.lanes.Rows; batch.lower.Data == nil {
		batch.lower = vec.NewMatrix(n, n)
	}
	vec.AddGram(batch.lower, d.Features, d.addLane(batch, 0, true))
}
