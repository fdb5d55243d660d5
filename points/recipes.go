package points

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/mixture"
)

// recipe makes one estimate of a density. Every fold has the same recipes in the same order.
type recipe struct {
	name string
	make func(context.Context) ([]component, error)
}

// discreteTies is the chance of a tie from which a column may be discrete rather than rounded.
const discreteTies = 0.15

// mixtureRecipes clusters the sample in each shape. If some columns may be discrete, it does so
// again without blurring them.
func (p prepared) mixtureRecipes(ctx context.Context) ([]recipe, error) {
	recipes, err := p.clusterRecipes(ctx, "")
	if err != nil || slices.Max(p.ties) < discreteTies {
		return recipes, err
	}
	p.blur = slices.Clone(p.blur)
	for j, chance := range p.ties {
		if chance >= discreteTies {
			p.blur[j] = leastBlur
		}
	}
	sharp, err := p.clusterRecipes(ctx, " on repeated values")
	return append(recipes, sharp...), err
}

func (p prepared) clusterRecipes(ctx context.Context, suffix string) ([]recipe, error) {
	begun, err := p.bestStart(ctx, ClusterOptions{})
	if err != nil {
		return nil, err
	}
	shapes := possibleShapes(p.width())
	best, rivals, err := begun.search(ctx, p.sample, shapes)
	if err != nil {
		return nil, err
	}
	rivals[0] = best
	var recipes []recipe
	for _, shape := range shapes {
		rival := rivals[slices.IndexFunc(rivals, func(r partition) bool { return r.prior.shape == shape })]
		recipes = append(recipes, withTails(string(shape)+" clusters"+suffix, rival.components())...)
	}
	// The evidence is thrifty with clusters, and a density often gains from more.
	for _, more := range []string{"more", "many more"} {
		if best, err = best.finer(ctx); err != nil {
			return nil, err
		}
		recipes = append(recipes, withTails(more+" clusters"+suffix, best.components())...)
	}
	everyRow := members{weights: p.weights}
	for row := range p.size() {
		everyRow.rows = append(everyRow.rows, int32(row))
	}
	single, err := newPartition(ctx, p.sample, shapes[len(shapes)-1], []members{everyRow})
	if err != nil {
		return nil, err
	}
	return append(recipes, withTails("one cluster"+suffix, single.components())...), nil
}

// finer returns the partition with half as many clusters again, briefly settled.
func (p partition) finer(ctx context.Context) (partition, error) {
	const rounds = 4
	if err := p.refine(ctx, min(MaxClusters, (3*len(p.clusters)+1)/2), partition.halve, func(step partition) { p = step }); err != nil {
		return p, err
	}
	return p.settle(ctx, rounds)
}

// tails are Student t versions of a cluster, with the scale as a share of its covariance.
var tails = []struct {
	name       string
	dof, scale float64
}{{"mild tails", 10, 0.85}, {"heavy tails", 4, 0.65}, {"very heavy tails", 2, 1}}

func withTails(name string, components []component) []recipe {
	recipes := []recipe{{name, func(context.Context) ([]component, error) { return components, nil }}}
	for _, tail := range tails {
		recipes = append(recipes, recipe{name + ", " + tail.name, func(context.Context) ([]component, error) {
			heavier := slices.Clone(components)
			for k, c := range components {
				heavier[k].Spread, heavier[k].Dof = c.Spread.times(tail.dof*tail.scale/(c.Dof-2)), tail.dof
			}
			return heavier, nil
		}})
	}
	return recipes
}

const (
	mostKernels = 2048
	// mostKernelColumns is well past where kernel estimates stop competing with mixtures.
	mostKernelColumns = 64
)

// kernelRecipes puts a kernel on each leading row: of one bandwidth from a grid, or of a bandwidth
// that follows the distance to its neighbours (3.7).
func (p prepared) kernelRecipes(ctx context.Context, given int) ([]recipe, error) {
	if p.width() > mostKernelColumns {
		return nil, nil
	}
	centres := p.head(mostKernels)
	scott := math.Pow(vec.Sum(centres.weights), -1/float64(p.width()+4))
	var recipes []recipe
	for _, metric := range p.kernelMetrics(given) {
		for step := -7; step <= 1; step++ {
			factor := math.Pow(2, float64(step)/2)
			variances := slices.Repeat([]float64{factor * scott * factor * scott}, centres.size())
			recipes = append(recipes, recipe{fmt.Sprintf("kernels of %.2g times Scott's bandwidth%s", factor, metric.name), func(context.Context) ([]component, error) {
				return candidates{sample: centres, metric: metric.spread}.kernels(centres.weights, variances), nil
			}})
		}
	}
	adaptive, err := centres.adaptiveRecipes(ctx, given)
	return append(recipes, adaptive...), err
}

type namedMetric struct {
	name string
	spread
}

// kernelMetrics returns the proportions that a kernel may have.
func (p prepared) kernelMetrics(given int) []namedMetric {
	metrics := []namedMetric{{"", isotropic(p.width(), 1)}}
	switch {
	case given > 0:
		const ratio = 9
		wide, narrow := isotropic(p.width(), 1), isotropic(p.width(), 1)
		for j := range given {
			wide.Values[j], narrow.Values[j] = ratio, 1.0/ratio
		}
		return append(metrics, namedMetric{", wide in the given columns", wide}, namedMetric{", narrow in the given columns", narrow})
	case p.width() > 1:
		return append(metrics, namedMetric{", round in the columns' own units", p.ownUnits()})
	}
	return metrics
}

func (s sample) adaptiveRecipes(ctx context.Context, given int) ([]recipe, error) {
	const mostExemplars = 512
	metric := isotropic(s.width(), 1)
	pool, err := newCandidates(ctx, s, s.size(), metric)
	if err != nil {
		return nil, err
	}
	neighbours := []int{64, 16, 4}
	variances, err := pool.localVariances(ctx, neighbours...)
	if err != nil {
		return nil, err
	}
	var recipes []recipe
	for n, count := range neighbours {
		recipes = append(recipes, recipe{fmt.Sprintf("kernels as wide as their %d neighbours", count), func(context.Context) ([]component, error) {
			return candidates{sample: s, metric: metric}.kernels(s.weights, variances[n]), nil
		}})
	}
	return append(recipes, recipe{"exemplars with optimal weights", func(ctx context.Context) ([]component, error) {
		return pool.weighted(ctx, variances[0][:min(mostExemplars, s.size())], given)
	}}), nil
}

// weighted returns the leading kernels with the weights of highest likelihood (3.1). With given
// columns each kernel is first divided by its mean density in them, which solves (3.4).
func (c candidates) weighted(ctx context.Context, variances []float64, given int) ([]component, error) {
	logs, reach := c.logKernels(variances, 1), slices.Repeat([]float64{1}, len(variances))
	if given > 0 {
		inputs := c.sample.points
		inputs.Cols = given
		e := newEvaluator(marginals(c.kernels(reach, variances), indexes(given)))
		clear(reach)
		e.each(inputs, func(first int, shares vec.Matrix, totals []float64) {
			vec.Exp(totals, totals)
			vec.Mul(totals, totals, c.sample.weights[first:][:len(totals)])
			for k := range reach {
				reach[k] += vec.Dot(shares.Row(k), totals) + 1e-300
			}
		})
		logReach := make([]float64, len(reach))
		vec.Log(logReach, reach)
		for row := range slices.Chunk(logs.Values, logs.Columns) {
			vec.Axpy(row, -1, logReach)
		}
	}
	solved, err := mixture.Solve(ctx, logs, mixture.Options{RowWeights: c.sample.weights})
	if err != nil {
		return nil, err
	}
	vec.Div(solved.Weights, solved.Weights, reach)
	return c.kernels(solved.Weights, variances), nil
}
