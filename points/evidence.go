package points

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"github.com/habitcast/habitcast/internal/vec"
)

// strengths are the numbers of observations that a prior guess of a covariance may be worth. They
// are equally likely a priori, so each cluster decides for itself how closely it follows the guess.
var strengths = []float64{1.0 / 64, 0.5, 4, 32, 256, 4096}

// shrunk is a covariance estimated from a scatter matrix and a prior guess.
type shrunk struct {
	estimate spread
	strength float64
	evidence float64 // log marginal likelihood of the scatter
}

// shrink integrates a covariance out under inverse-Wishart priors whose mean is the guess. For a
// diagonal scatter each column has its own inverse-gamma prior.
func shrink(scatter, guess spread, dof float64) shrunk {
	size, blocks := 1, float64(scatter.Width)
	if scatter.full() {
		size, blocks = scatter.Width, 1
	}
	width, guessLogDet := float64(scatter.Width), guess.logDet()
	posterior := spread{scatter.Width, make([]float64, len(scatter.Values))}
	evidences := make([]float64, len(strengths))
	for i, strength := range strengths {
		copy(posterior.Values, scatter.Values)
		posterior.add(strength, guess)
		before := (strength + float64(size) + 1) / 2
		after := before + dof/2
		evidences[i] = blocks*(mathext.MvLgamma(after, size)-mathext.MvLgamma(before, size)) - dof*width/2*math.Log(math.Pi) +
			before*(guessLogDet+width*math.Log(strength)) - after*posterior.logDet()
	}
	strength := strengths[floats.MaxIdx(evidences)]
	estimate := scatter.times(1 / (strength + dof))
	estimate.add(strength/(strength+dof), guess)
	return shrunk{estimate, strength, floats.LogSumExp(evidences) - math.Log(float64(len(strengths)))}
}

// logLikelihood of dof Gaussian observations, from tr(Σ⁻¹ scatter) and log |Σ|.
func logLikelihood(trace, logDet, dof float64, width int) float64 {
	return -(trace + dof*(logDet+float64(width)*math.Log(2*math.Pi))) / 2
}

// prior is what the clusters of a partition have in common. A cluster's covariance is the template
// times a size of its own; unless the shape is spherical, it may also depart from that.
type prior struct {
	shape     Shape
	template  spread
	precision spread // of the template
	logDet    float64
	cost      float64 // log evidence paid for having learnt the template from the data
}

// learnPrior estimates the template from the pooled scatter of the clusters. It is shrunk toward
// its diagonal, and that toward the identity, as far as the evidence says.
func learnPrior(shape Shape, clusters []*cluster) prior {
	first := clusters[0].scatter
	pooled := newSpread(first.Width, first.full())
	var dof, logSizes, voters float64
	for _, c := range clusters {
		pooled.add(1/c.size, c.scatter)
		vote := min(c.dof(), 20) + 1e-9
		dof, logSizes, voters = dof+c.dof(), logSizes+vote*math.Log(c.size), voters+vote
	}
	pooled, dof = pooled.times(math.Exp(logSizes/voters)), max(dof, 1)
	diagonal := pooled.diagonal()
	learnt := shrink(diagonal, isotropic(first.Width, vec.Sum(diagonal.Values)/dof/float64(first.Width)), dof)
	p := newPrior(shape, learnt.estimate)
	cost := p.logLikelihood(diagonal, dof) - learnt.evidence
	if pooled.full() {
		learnt = shrink(pooled, p.template, dof)
		p = newPrior(shape, learnt.estimate)
		cost += p.logLikelihood(pooled, dof) - learnt.evidence
	}
	p.cost = cost
	return p
}

func newPrior(shape Shape, template spread) prior {
	precision, logDet := template.invert()
	return prior{shape: shape, template: template, precision: precision, logDet: logDet}
}

func (p prior) logLikelihood(scatter spread, dof float64) float64 {
	return logLikelihood(vec.Dot(p.precision.Values, scatter.Values), p.logDet, dof, scatter.Width)
}

// cluster is a set of points with what the prior makes of them.
type cluster struct {
	members
	moments
	entropy    float64
	size       float64 // of the covariance, relative to the template
	strength   float64 // of the template's hold on the covariance
	trust      float64 // how far the centre lies from the overall mean to the points' mean
	predictive component
	evidence   float64 // log marginal likelihood of the points, plus the entropy
	// unsplitAt is the count at which the cluster last resisted a split.
	unsplitAt float64
}

// fit sets all that follows from the moments. The evidence is that of the scatter, with the
// covariance integrated out, times that of the mean given the estimated covariance.
func (p prior) fit(c *cluster) {
	width := c.scatter.Width
	dof, trace := c.dof(), max(0, vec.Dot(p.precision.Values, c.scatter.Values))
	size := shrink(isotropic(1, trace), isotropic(1, 1), dof*float64(width))
	c.size, c.strength = size.estimate.Values[0], math.Inf(1)
	covariance, tail := p.template.times(c.size), size.strength+dof*float64(width)
	evidence := size.evidence - dof/2*p.logDet
	if p.shape != Spherical {
		own := shrink(c.scatter, covariance, dof)
		evidence += own.evidence - logLikelihood(trace/c.size, p.logDet+float64(width)*math.Log(c.size), dof, width)
		covariance, c.strength = own.estimate, own.strength
	}
	if covariance.full() {
		tail = min(tail, c.strength+dof)
	}
	count := max(c.count, 1)
	centre, trust, centreEvidence := shrinkMean(c.mean, covariance, count)
	c.trust, c.predictive = trust, component{c.count, centre, covariance.times(tail * (1 + trust/count)), tail + 2}
	c.evidence = (evidence+centreEvidence)*min(c.count, 1) + c.entropy
}

// shrinkMean is the empirical-Bayes step of Algorithm 3: the centre has a normal prior around the
// overall mean, which is 0, with the variance that makes the observed mean most likely.
func shrinkMean(mean []float64, covariance spread, count float64) (centre []float64, trust, evidence float64) {
	width := float64(len(mean))
	noise := covariance.diagonal().times(1 / count)
	between := max(0, vec.Dot(mean, mean)-vec.Sum(noise.Values)) / width
	total, trace := isotropic(len(mean), between), 0.0
	total.add(1, noise)
	centre = slices.Clone(mean)
	for j, variance := range total.Values {
		trace += mean[j] * mean[j] / variance
		kept := between / variance
		if covariance.full() { // moving one column alone could leave a thin cluster
			kept = 1
		}
		centre[j], trust = kept*mean[j], trust+kept/width
	}
	return centre, trust, logLikelihood(trace, total.logDet(), 1, len(mean)) - width/2*math.Log(count)
}

// concentrations bound the Dirichlet parameter α/m of each cluster, which equal clusters would
// drive to infinity.
var concentrations = []float64{0.5, 2, 8}

// sizeEvidence is the log probability of an assignment with the given counts, with the weights
// integrated out.
func sizeEvidence(counts []float64) float64 {
	total, clusters, best := vec.Sum(counts), float64(len(counts)), math.Inf(-1)
	for _, each := range concentrations {
		evidence := logGamma(clusters*each) - logGamma(clusters*each+total) - clusters*logGamma(each)
		for _, count := range counts {
			evidence += logGamma(each + count)
		}
		best = max(best, evidence)
	}
	return best
}
