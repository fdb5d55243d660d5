package customers

import (
	"context"
	"slices"

	"github.com/habitcast/habitcast/internal/lasso"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// marginalLoss is the negative log-likelihood per occasion, with each customer's own rate and
// leaving integrated out over a fixed prior. Its last weight is the intercept.
type marginalLoss struct {
	design  *design
	courses []course // one for each target
}

// Size implements lasso.Loss.
func (m marginalLoss) Size() int { return len(m.design.observed[0].Features) + 1 }

// Evaluate implements lasso.Loss.
func (m marginalLoss) Evaluate(ctx context.Context, queries []lasso.Query) ([]lasso.Point, error) {
	size, pass := m.Size(), marginalPass{During: m.design.period}
	sums := make([]marginalSums, len(queries))
	for i, query := range queries {
		c := m.courses[query.Target]
		c.Weights, c.Intercept = query.Weights[:size-1], query.Weights[size-1]
		pass.Courses, pass.Strides = append(pass.Courses, c), append(pass.Strides, lasso.SampleStride(size, query.Effort))
		sums[i].Expected = make([]float64, size)
	}
	err := shard.Fold(ctx, m.design.shards, pass, func(parts []marginalSums) {
		for i, part := range parts {
			sums[i].LogLikelihood += part.LogLikelihood
			vec.Axpy(sums[i].Expected, 1, part.Expected)
			sums[i].Curvature.Add(part.Curvature)
		}
	})
	points := make([]lasso.Point, len(queries))
	for i, query := range queries {
		observed := m.design.observed[pass.Courses[i].Response]
		occasions, point := observed.Count/pass.Courses[i].RowsPerOccasion, &points[i]
		point.Gradient = make([]float64, size)
		vec.Axpy(point.Gradient, -1/observed.Count, append(slices.Clip(observed.Features), observed.Count))
		point.Value = vec.Dot(point.Gradient, query.Weights) - sums[i].LogLikelihood/occasions
		vec.Axpy(point.Gradient, 1/occasions, sums[i].Expected)
		if curvature := sums[i].Curvature; query.Effort > 0 {
			point.Hessian = make([]float64, size*size)
			if curvature.Mass > 0 {
				vec.Axpy(point.Hessian, sums[i].Expected[size-1]/curvature.Mass/occasions, curvature.Products)
			}
		}
	}
	return points, err
}

// marginalSums are sums over customers. Features have a 1 appended, for the intercept.
type marginalSums struct {
	LogLikelihood float64      // without the log rates at the responses
	Expected      []float64    // Σ features × the count expected of their row
	Curvature     lasso.Spread // from a sample of the blocks
}

type marginalPass struct {
	During  period
	Courses []course
	Strides []int // for each course, which blocks give curvature
}

// Run implements shard.Pass.
func (p marginalPass) Run(_ context.Context, blocks []*block) ([]marginalSums, error) {
	sums, batches := make([]marginalSums, len(p.Courses)), newTraceBatches(p.Courses, p.During)
	defer release(batches...)
	for _, block := range blocks {
		for i, batch := range batches {
			batch.load(block)
			for lane, t := range batch.tracers {
				later := 0.0
				for stay := range slices.Backward(block.Stays) {
					t.trace(stay)
					belief := t.believe()
					sums[i*vec.Lanes+lane].LogLikelihood += belief.logLikelihood
					later = t.storeSuffixSums(belief, later)
				}
			}
			batch.AddFeatures(&block.Steps, batch.rates)
		}
	}
	for i := range sums {
		mass, features := batches[i/vec.Lanes].Sums(i % vec.Lanes)
		sums[i].Expected = slices.Concat(features, []float64{mass})
		if p.Strides[i] > 0 {
			sums[i].Curvature = p.curvature(lasso.Sampled(blocks, p.Strides[i]), p.Courses[i])
		}
	}
	return sums, nil
}

// mostDoubt keeps the curvature positive, as it need not be where leaving is in doubt.
const mostDoubt = 0.98

// curvature is that of a Poisson regression with known own rates, less what each customer's unknown
// rate could explain as well: doubt × m mᵀ, where m is the customer's share of Expected.
func (p marginalPass) curvature(blocks []*block, c course) lasso.Spread {
	batch, size := newTraceBatches([]course{c}, p.During)[0], len(c.Weights)+1
	defer release(batch)
	t, spread := batch.tracers[0], lasso.NewSpread(size)
	stays := countStays(blocks, 1)
	shares, doubts := make([]float64, 0, stays*size), make([]float64, 0, stays)
	for _, block := range blocks {
		batch.load(block)
		doubts = append(doubts, make([]float64, len(block.Stays))...)
		later, own := 0.0, doubts[len(doubts)-len(block.Stays):]
		for stay := range slices.Backward(block.Stays) {
			t.trace(stay)
			belief := t.believe()
			if sum := t.storeSuffixSums(belief, later); sum > later {
				own[stay], later = -min(belief.doubt, mostDoubt/(sum-later)), sum
			}
		}
		batch.AddProducts(&block.Steps, batch.rates)
		shares = appendShares(shares, block, batch.rates.Data, size)
	}
	spread.AddRows(vec.View(len(doubts), size, shares), doubts)
	known := batch.Spread()
	for i, sum := range known.Features {
		vec.Axpy(spread.Products[i*size:], 1, known.Products[i*(size-1):][:size-1])
		spread.Products[i*size+size-1] += sum
		spread.Products[(size-1)*size+i] += sum
	}
	spread.Products[size*size-1] += known.Mass
	spread.Mass = known.Mass
	return spread
}

// appendShares appends, for each customer of the block, Σ features × expected count over their rows.
func appendShares(shares []float64, block *block, suffixSums []float64, size int) []float64 {
	features, row := make([]float64, size), 0
	features[size-1] = 1
	for index, stay := range block.Stays {
		later := 0.0
		if int(stay.Rows) < len(suffixSums) {
			later = suffixSums[stay.Rows]
		}
		shares = append(shares, make([]float64, size)...)
		share := shares[len(shares)-size:]
		vec.Axpy(share, suffixSums[row]-later, features)
		for step := block.before(index).Steps; step < stay.Steps; step++ {
			column, delta := block.Columns[step], float64(block.Deltas[step])
			share[column%vec.RowEnd] += delta * (suffixSums[row] - later)
			features[column%vec.RowEnd] += delta
			row += int(column / vec.RowEnd)
		}
	}
	return shares
}
