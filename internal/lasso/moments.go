package lasso

import (
	"context"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// moments are sums over rows, each weighted by its expected count τ exp(w·x).
type moments struct {
	Mass      float64
	Features  []float64
	Curvature Spread // from a sample of the blocks
}

// momentsPass computes the moments of a shard at several weight vectors.
type momentsPass struct {
	Weights   [][]float64
	Strides   []int // for each vector, which blocks give curvature; see SampleStride
	Gradients bool  // whether Features is wanted
}

func init() { shard.Register(momentsPass{}) }

// Run implements shard.Pass.
func (p momentsPass) Run(_ context.Context, blocks []Block) ([]moments, error) {
	results := make([]moments, len(p.Weights))
	var batches []*Batch
	for weights := range slices.Chunk(p.Weights, vec.Lanes) {
		batches = append(batches, NewBatch(weights))
	}
	for _, block := range blocks {
		for _, batch := range batches {
			block.addMoments(batch, p.Gradients)
		}
	}
	for i := range results {
		results[i].Mass, results[i].Features = batches[i/vec.Lanes].Sums(i % vec.Lanes)
		if p.Strides[i] > 0 {
			batch := NewBatch(p.Weights[i : i+1])
			for _, block := range Sampled(blocks, p.Strides[i]) {
				block.addCurvature(batch)
			}
			results[i].Curvature = batch.Spread()
		}
	}
	return results, nil
}

// Sampled returns every stride-th block, but a few at least, so that no block stands for a shard alone.
func Sampled[B any](blocks []B, stride int) (sampled []B) {
	const least = 4
	for i := 0; i < len(blocks); i += max(1, min(stride, len(blocks)/least)) {
		sampled = append(sampled, blocks[i])
	}
	return sampled
}

func sumMoments(ctx context.Context, shards shard.Source[[]Block], pass momentsPass) ([]moments, error) {
	sums := make([]moments, len(pass.Weights))
	for i, weights := range pass.Weights {
		sums[i].Features = make([]float64, len(weights))
	}
	err := shard.Fold(ctx, shards, pass, func(results []moments) {
		for i, result := range results {
			sums[i].Mass += result.Mass
			vec.Axpy(sums[i].Features, 1, result.Features)
			sums[i].Curvature.Add(result.Curvature)
		}
	})
	return sums, err
}
