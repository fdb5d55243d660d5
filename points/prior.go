package points

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/habitcast/habitcast/internal/vec"
)

// prior is what the clusters of a partition have in common. A cluster's covariance is the template
// times a size of its own; unless the shape is spherical, it may also depart from that.
type prior struct {
	shape     Shape
	template  spread
	precision spread // of the template
	logDet    float64
	cost      float64 // log evidence paid for having learnt the template from the data
}

func newPrior(shape Shape, template spread) prior {
	precision, logDet := template.invert()
	return prior{shape: shape, template: template, precision: precision, logDet: logDet}
}

// firstPrior has the identity as its template.
func firstPrior(shape Shape, width int) prior {
	template := newSpread(width, shape == Full)
	template.add(1, isotropic(width, 1))
	return newPrior(shape, template)
}

// trace is tr(template⁻¹ scatter).
func (p prior) trace(scatter spread) float64 {
	return max(leastBlur*leastBlur, vec.Dot(p.precision.Values, scatter.Values))
}

func (p prior) logLikelihood(scatter spread, dof float64) float64 {
	return logLikelihood(p.trace(scatter), p.logDet, dof, scatter.Width)
}

// learn estimates the next template from the scatter of the clusters, each divided by its size. It
// is shrunk toward its diagonal, and that toward the identity, as far as the evidence says.
func (p prior) learn(clusters []*cluster) prior {
	width := p.template.Width
	pooled, dof := newSpread(width, p.template.full()), 0.0
	var logSizes, votes []float64
	for _, c := range clusters {
		if c.dof() > 0.5 {
			size := p.trace(c.scatter) / (c.dof() * float64(width))
			pooled.add(1/size, c.scatter)
			dof, logSizes, votes = dof+c.dof(), append(logSizes, math.Log(size)), append(votes, min(c.dof(), 20))
		}
	}
	if dof == 0 {
		return firstPrior(p.shape, width)
	}
	pooled = pooled.times(math.Exp(robustMean(logSizes, votes)))
	diagonal := pooled.diagonal()
	learnt := shrink(diagonal, isotropic(width, vec.Sum(diagonal.Values)/dof/float64(width)), dof)
	next := newPrior(p.shape, learnt.estimate)
	cost := next.logLikelihood(diagonal, dof) - learnt.evidence
	if pooled.full() {
		learnt = shrink(pooled, next.template, dof)
		next = newPrior(p.shape, learnt.estimate)
		cost += next.logLikelihood(pooled, dof) - learnt.evidence
	}
	next.cost = cost
	return next
}

// robustMean first pulls the logarithms to within a factor of 100 of their median, so that one
// cluster with a wild value does not set the size of the template.
func robustMean(logs, weights []float64) float64 {
	stat.SortWeighted(logs, weights)
	median, reach := stat.Quantile(0.5, stat.Empirical, logs, weights), math.Log(100)
	for k, value := range logs {
		logs[k] = max(median-reach, min(value, median+reach))
	}
	return stat.Mean(logs, weights)
}
