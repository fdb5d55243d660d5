package points

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/mixture"
)

// candidates are the leading rows of a sample, as the centres of Gaussian kernels.
type candidates struct {
	sample sample
	// metric is the covariance of a kernel whose variance is 1.
	metric spread
	// distances holds the squared distance of every row from every candidate.
	distances vec.Matrix
	// nearest is, for each candidate, the squared distance to its nearest other row.
	nearest []float64
}

func newCandidates(ctx context.Context, s sample, count int, metric spread) (candidates, error) {
	count = min(count, s.size())
	c := candidates{s, metric, vec.NewMatrix(s.size(), count), make([]float64, count)}
	units := make([]float64, s.width())
	for j := range units {
		units[j] = 1 / math.Sqrt(metric.variance(j))
	}
	points, norms := vec.NewMatrix(s.size(), s.width()), make([]float64, s.size())
	for i := range norms {
		vec.Mul(points.Row(i), s.points.Row(i), units)
		norms[i] = vec.Dot(points.Row(i), points.Row(i))
	}
	err := shard.Each(ctx, shard.Ranges(s.size(), 128), func(part shard.Range) error {
		vec.MatMulT(c.distances.Slice(part.From, part.To), points.Slice(part.From, part.To), points.Slice(0, count))
		for i := part.From; i < part.To; i++ {
			row := c.distances.Row(i)
			for k, product := range row {
				row[k] = math.Abs(norms[i] + norms[k] - 2*product)
			}
		}
		return nil
	})
	return c, err
}

// localVariances returns the variance (3.7) of each kernel from its nearest rows, for each number
// of neighbours, which must not rise. It also sets nearest.
func (c candidates) localVariances(ctx context.Context, neighbours ...int) ([][]float64, error) {
	variances := make([][]float64, len(neighbours))
	for n := range variances {
		variances[n] = make([]float64, c.distances.Cols)
	}
	precision, _ := c.metric.invert()
	blur := vec.Dot(precision.Values, c.sample.blur)
	return variances, shard.Each(ctx, shard.Ranges(c.distances.Cols, 32), func(part shard.Range) error {
		buffer := make([]float64, 0, c.distances.Rows)
		for k := part.From; k < part.To; k++ {
			others := buffer
			for i := range c.distances.Rows {
				if i != k {
					others = append(others, c.distances.Data[i*c.distances.Stride+k])
				}
			}
			if len(others) == 0 {
				others = append(others, 0)
			}
			for n, count := range neighbours {
				others = smallest(others, max(1, count))
				variances[n][k] = (vec.Sum(others)/float64(len(others)) + blur) / float64(c.sample.width())
			}
			c.nearest[k] = slices.Min(others)
		}
		return nil
	})
}

// smallest moves the count smallest values to the front, by quickselect, and returns them.
func smallest(values []float64, count int) []float64 {
	count = min(count, len(values))
	for low, high := 0, len(values)-1; low < high; {
		pivot, i, j := values[(low+high)/2], low, high
		for i <= j {
			for values[i] < pivot {
				i++
			}
			for values[j] > pivot {
				j--
			}
			if i <= j {
				values[i], values[j] = values[j], values[i]
				i, j = i+1, j-1
			}
		}
		switch {
		case count-1 <= j:
			high = j
		case count-1 >= i:
			low = i
		default:
			return values[:count]
		}
	}
	return values[:count]
}

// logKernels returns β log κ of (3.8) and (3.9), up to a constant. A candidate's own row is put at
// the distance in nearest.
func (c candidates) logKernels(variances []float64, tempering float64) mixture.Dense {
	peaks, slopes := make([]float64, len(variances)), make([]float64, len(variances))
	for k, variance := range variances {
		peaks[k], slopes[k] = -tempering*float64(c.sample.width())/2*math.Log(variance), -tempering/(2*variance)
	}
	logs := vec.NewMatrix(c.distances.Rows, len(variances))
	for i := range logs.Rows {
		row := logs.Row(i)
		vec.Mul(row, c.distances.Row(i)[:len(row)], slopes)
		if i < len(row) {
			row[i] = c.nearest[i] * slopes[i]
		}
		vec.Axpy(row, 1, peaks)
	}
	return mixture.Dense{Rows: logs.Rows, Columns: logs.Cols, Values: logs.Data, Log: true}
}

// kernels returns a Gaussian component for each candidate with a positive weight.
func (c candidates) kernels(weights, variances []float64) []component {
	var components []component
	total := vec.Sum(weights)
	for k, weight := range weights {
		if weight > 0 {
			components = append(components, component{weight / total, slices.Clone(c.sample.points.Row(k)), c.metric.times(variances[k] * gaussianDof), gaussianDof})
		}
	}
	return components
}

// exemplars solves the convex problem (3.9), and returns the kernels that keep a weight with the
// solver's optimality gap.
func (c candidates) exemplars(ctx context.Context, variances []float64, tempering float64) ([]component, float64, error) {
	solved, err := mixture.Solve(ctx, c.logKernels(variances, tempering), mixture.Options{RowWeights: c.sample.weights})
	if err != nil {
		return nil, 0, err
	}
	// A tempered kernel is a Gaussian of variance σ²/β whose mass is proportional to σ^(d(1−β)).
	masses, widened := make([]float64, len(variances)), make([]float64, len(variances))
	for k, variance := range variances {
		masses[k] = math.Log(solved.Weights[k]) + float64(c.sample.width())/2*(1-tempering)*math.Log(variance)
		widened[k] = variance / tempering
	}
	largest := slices.Max(masses)
	for k, mass := range masses {
		if masses[k] = 0; solved.Weights[k] > 0 {
			masses[k] = math.Exp(max(mass-largest, -700))
		}
	}
	return c.kernels(masses, widened), solved.Gap, nil
}

// reweigh returns the components with the weights that maximise the likelihood of the sample
// (3.11), and the solver's optimality gap. Some weights may be 0.
func (s sample) reweigh(ctx context.Context, components []component) ([]component, float64, error) {
	components = slices.Clone(components)
	start := make([]float64, len(components))
	for k := range components {
		start[k], components[k].Weight = components[k].Weight, 1
	}
	e, all := newEvaluator(components), indexes(len(components))
	fill := func(dst []float64, from, to int, columns []int) {
		if columns == nil {
			columns = all
		}
		for _, part := range e.blocks(to - from) {
			b := e.evaluate(s.points.Slice(from+part.From, from+part.To))
			for place, k := range columns {
				for i, value := range b.logs.Row(k) {
					dst[(part.From+i)*len(columns)+place] = value
				}
			}
			b.release()
		}
	}
	var likelihoods mixture.Likelihoods = mixture.Kernel{Rows: s.size(), Columns: len(all), Fill: fill, Log: true}
	if values := s.size() * len(all); values <= mostStored {
		dense := mixture.Dense{Rows: s.size(), Columns: len(all), Values: make([]float64, values), Log: true}
		if err := shard.Each(ctx, e.blocks(s.size()), func(part shard.Range) error {
			fill(dense.Values[part.From*len(all):], part.From, part.To, nil)
			return nil
		}); err != nil {
			return nil, 0, err
		}
		likelihoods = dense
	}
	solved, err := mixture.Solve(ctx, likelihoods, mixture.Options{RowWeights: s.weights, Start: start})
	for k, weight := range solved.Weights {
		components[k].Weight = weight
	}
	return components, solved.Gap, err
}

// mostStored is the largest table of likelihoods that is held in memory instead of recomputed.
const mostStored = 1 << 22
