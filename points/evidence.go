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

// cluster is a set of points with what the prior makes of them.
type cluster struct {
	members
	moments
	entropy, doubt float64 // of the members
	strength       float64 // of the template's hold on the covariance
	trust          float64 // how far the centre lies from the overall mean to the points' mean
	predictive     component
	evidence       float64 // log marginal likelihood of the points, plus the entropy
	// unsplitAt is the count at which the cluster last resisted a split.
	unsplitAt float64
}

func newCluster(of members, with moments) *cluster {
	return &cluster{members: of, moments: with, entropy: of.entropy(), doubt: of.doubt()}
}

// fit sets all that follows from the moments. The evidence is that of the scatter, with the
// covariance integrated out, times that of the mean given the estimated covariance.
func (p prior) fit(c *cluster) {
	width := c.scatter.Width
	dof, trace := c.dof(), p.trace(c.scatter)
	sized := shrink(isotropic(1, trace), isotropic(1, 1), dof*float64(width))
	size := sized.estimate.Values[0]
	c.strength = math.Inf(1)
	covariance, tail := p.template.times(size), sized.strength+dof*float64(width)
	evidence := sized.evidence - dof/2*p.logDet
	if p.shape != Spherical {
		own := shrink(c.scatter, covariance, dof)
		evidence += own.evidence - logLikelihood(trace/size, p.logDet+float64(width)*math.Log(size), dof, width)
		covariance, c.strength = own.estimate, own.strength
	}
	if covariance.full() {
		tail = min(tail, c.strength+dof)
	}
	count := max(c.count, 1)
	centre, trust, centreEvidence := shrinkMean(c.mean, covariance, count)
	c.trust, c.predictive = trust, component{c.count, centre, covariance.times(tail * (1 + trust/count)), tail + 2}
	// The centre would follow whichever doubtful rows are really members, which the collapsed bound
	// credits to second order. Without it faint clusters in many columns are merged.
	following := c.doubt * trust * float64(width) / (2 * count)
	c.evidence = (evidence+centreEvidence+following)*min(c.count, 1) + c.entropy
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
// integrated out. Each cluster also has prior odds of one in the number of rows against it, so that
// slight departures from a Gaussian do not count as clusters.
func sizeEvidence(counts []float64) float64 {
	total, clusters, best := vec.Sum(counts), float64(len(counts)), math.Inf(-1)
	for _, each := range concentrations {
		evidence := logGamma(clusters*each) - logGamma(clusters*each+total) - clusters*logGamma(each)
		for _, count := range counts {
			evidence += logGamma(each + count)
		}
		best = max(best, evidence)
	}
	return best - (clusters-1)*math.Log(max(1, total))
}
