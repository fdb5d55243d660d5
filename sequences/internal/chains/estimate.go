package chains

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// Method is a kind of mixture and the way to estimate it.
type Method int

const (
	// SingleCause gives each user one chain. It is fitted by EM.
	SingleCause Method = iota
	// MAP lets each user draw a chain anew at every step, and fits their proportions as parameters.
	MAP
	// Variational is the same model with a Dirichlet distribution of proportions, by variational Bayes.
	Variational
)

// Estimate is a fitted mixture before its chains are smoothed.
type Estimate struct {
	Method Method
	Global *Global
	// Counts has a row for each pair: the transitions that each component is expected to have made.
	Counts []float64
	// Prior is α for variational Bayes, and otherwise the mean of the users' proportions.
	Prior []float64
	Convergence
}

// Convergence says how a fit went.
type Convergence struct {
	Passes    int
	Converged bool
	// Objectives is the objective for each transition, after each pass that was kept.
	Objectives []float64
}

const (
	// A fit has converged when its last passes raised the objective by less than this many nats for
	// each transition and pass.
	tolerance    = 5e-5
	passesJudged = 3
	// fittingStrength is the number of pseudo-transitions in each row of a chain during the fit.
	fittingStrength = 1
	// The bounds of α. Below, exp ψ(α) would vanish; above, all users are alike anyway.
	leastAlpha, mostAlpha = 0.01, 1000
)

// Fit estimates a mixture from a start that depends on the data alone.
func (t *Training) Fit(ctx context.Context, method Method, components, maxPasses int) (*Estimate, error) {
	const startingPasses = 10
	start := t.perturbed(components)
	if method != SingleCause && components > 1 {
		// Clusters of users are cheap to find, and lie toward the corners of the simplex.
		clusters, err := t.Refit(ctx, start, startingPasses)
		if err != nil {
			return nil, err
		}
		start = clusters.softened()
	}
	start.Method = method
	return t.Refit(ctx, start, maxPasses)
}

// perturbed shares each count out unevenly, by fixed noise.
func (t *Training) perturbed(components int) *Estimate {
	e := &Estimate{Global: t.Global, Prior: Normalise(slices.Repeat([]float64{1}, components))}
	e.Counts = make([]float64, len(t.Global.Counts)*components)
	for i := range e.Counts {
		e.Counts[i] = t.Global.Counts[i/components] * (0.9 + 0.2*noise(i/components, uint64(i%components))) / float64(components)
	}
	return e
}

// softened gives each component a part of all transitions, since multiplicative updates are slow to
// leave zero.
func (e *Estimate) softened() *Estimate {
	const part = 0.2
	soft := &Estimate{Global: e.Global, Counts: e.Counts, Prior: slices.Repeat([]float64{0.5}, len(e.Prior))}
	for i := range soft.Counts {
		soft.Counts[i] += part * e.Global.Counts[i/len(e.Prior)] / float64(len(e.Prior))
	}
	return soft
}

// Refit goes on from an estimate, which may be of other data with the same alphabet.
//
// Each pass tries a longer step than EM's, and a step that lowers the objective is taken back
// (Salakhutdinov and Roweis 2003).
func (t *Training) Refit(ctx context.Context, start *Estimate, maxPasses int) (*Estimate, error) {
	const growth, longestStride = 1.5, 8
	task := progress.Start(ctx, "fitting the chains", 0)
	best := &Estimate{Method: start.Method, Global: t.Global}
	trial := expectPass{start.Method, t.chainsOf(start.countsOn(t.Global), len(start.Prior)), start.Prior}
	var plain expectPass
	for stride := 1.0; best.Passes < maxPasses && !best.Converged; task.Advance(1) {
		e, err := t.expect(ctx, trial)
		if err != nil {
			return nil, err
		}
		best.Passes++
		if kept := len(best.Objectives); kept > 0 && !(e.Objective >= best.Objectives[kept-1]) {
			// After a plain step, only the inner tolerance is left to lose.
			best.Converged, trial, stride = stride == 1, plain, 1
			continue
		}
		plain = t.maximise(trial, e)
		best.keep(e, plain.Prior)
		stride = min(stride*growth, longestStride)
		trial = t.extrapolate(trial, plain, stride)
	}
	return best, nil
}

func (e *Estimate) keep(step *expectation, prior []float64) {
	e.Counts, e.Prior, e.Objectives = step.Counts, prior, append(e.Objectives, step.Objective)
	earlier := len(e.Objectives) - 1 - passesJudged
	e.Converged = len(prior) == 1 || earlier > 0 && step.Objective-e.Objectives[earlier] < tolerance*passesJudged
}

// countsOn shares out the counts of another chain as the estimate shares out its own.
func (e *Estimate) countsOn(g *Global) []float64 {
	if g == e.Global {
		return e.Counts
	}
	counts, usual := vec.NewMatrix(len(g.Next), len(e.Prior)), Normalise(slices.Clone(e.Prior))
	for symbol := range Symbol(g.Size) {
		for pair, end := g.Row(symbol); pair < end; pair++ {
			row := counts.Row(pair)
			copy(row, usual)
			if known, found := e.Global.find(PairOf(symbol, g.Next[pair])); found {
				vec.Axpy(row, 1, e.Counts[known*len(row):][:len(row)])
			}
			vec.Axpy(row, g.Counts[pair]/vec.Sum(row)-1, row)
		}
	}
	return counts.Data
}

// expect sums a pass over all shards. Its objective is for each transition, and includes the prior
// of the chains.
func (t *Training) expect(ctx context.Context, pass expectPass) (*expectation, error) {
	components := len(pass.Prior)
	all := &expectation{Counts: make([]float64, len(pass.Chains)), Shares: make([]float64, components), LogShares: make([]float64, components)}
	logs := make([]float64, len(pass.Chains))
	vec.Log(logs, pass.Chains)
	if pass.Method == SingleCause {
		pass.Chains = logs
	}
	err := shard.Fold(ctx, t.Shards, pass, func(part *expectation) {
		for i, pair := range part.Pairs {
			vec.Axpy(all.Counts[int(pair)*components:][:components], 1, part.Counts[i*components:][:components])
		}
		vec.Axpy(all.Shares, 1, part.Shares)
		vec.Axpy(all.LogShares, 1, part.LogShares)
		all.Objective += part.Objective
	})
	if pass.Method != SingleCause {
		vec.Mul(all.Counts, all.Counts, pass.Chains)
	}
	t.eachPseudoCount(func(pair int, count float64) {
		all.Objective += count * vec.Sum(logs[pair*components:][:components])
	})
	all.Objective /= float64(max(t.Transitions, 1))
	return all, err
}

func (t *Training) eachPseudoCount(do func(pair int, count float64)) {
	for symbol := range Symbol(t.Global.Size) {
		from, to := t.Global.Row(symbol)
		scale := fittingStrength / vec.Sum(t.Global.Counts[from:to])
		for pair := from; pair < to; pair++ {
			do(pair, scale*t.Global.Counts[pair])
		}
	}
}

func (t *Training) maximise(current expectPass, e *expectation) expectPass {
	next := expectPass{Method: current.Method, Chains: t.chainsOf(e.Counts, len(e.Shares))}
	if current.Method == Variational {
		next.Prior = learnAlpha(current.Prior, e.LogShares, float64(t.Movers))
	} else {
		vec.Shift(e.Shares, e.Shares, 1e-9) // no component may die for good
		next.Prior = Normalise(e.Shares)
	}
	return next
}

// chainsOf returns the most probable chains, given expected counts.
func (t *Training) chainsOf(counts []float64, components int) []float64 {
	chains := vec.NewMatrix(len(t.Global.Next), components)
	t.eachPseudoCount(func(pair int, count float64) {
		vec.Shift(chains.Row(pair), counts[pair*components:][:components], count)
	})
	return t.normaliseRows(chains)
}

func (t *Training) normaliseRows(chains vec.Matrix) []float64 {
	totals := make([]float64, chains.Cols)
	for symbol := range Symbol(t.Global.Size) {
		from, to := t.Global.Row(symbol)
		clear(totals)
		for pair := from; pair < to; pair++ {
			vec.Axpy(totals, 1, chains.Row(pair))
		}
		for pair := from; pair < to; pair++ {
			vec.Div(chains.Row(pair), chains.Row(pair), totals)
		}
	}
	return chains.Data
}

// extrapolate returns from × (to / from)^stride, with no value far from that of to.
func (t *Training) extrapolate(from, to expectPass, stride float64) expectPass {
	const furthest = 1.0 // in logarithms
	beyond := func(from, to []float64) []float64 {
		result := make([]float64, len(to))
		vec.Div(result, to, from)
		vec.Log(result, result)
		for i, step := range result {
			result[i] = min(max(step*(stride-1), -furthest), furthest)
		}
		vec.Exp(result, result)
		vec.Mul(result, result, to)
		return result
	}
	next := expectPass{to.Method, t.normaliseRows(vec.View(len(t.Global.Next), len(to.Prior), beyond(from.Chains, to.Chains))), to.Prior}
	if to.Method == Variational {
		next.Prior = beyond(from.Prior, to.Prior)
		for k, alpha := range next.Prior {
			next.Prior[k] = min(max(alpha, leastAlpha), mostAlpha)
		}
	}
	return next
}

// learnAlpha raises the bound over α by the fixed point ψ(α[k]) = ψ(Σα) + mean E log λ[k] (Minka 2000).
func learnAlpha(current, logShares []float64, users float64) []float64 {
	const rounds = 50
	alpha := slices.Clone(current)
	if len(alpha) == 1 || users == 0 {
		return alpha
	}
	for range rounds {
		whole := mathext.Digamma(vec.Sum(alpha))
		for k := range alpha {
			alpha[k] = min(max(inverseDigamma(whole+logShares[k]/users), leastAlpha), mostAlpha)
		}
	}
	return alpha
}

// inverseDigamma takes Newton steps from the start of Minka (2000, appendix C).
func inverseDigamma(y float64) float64 {
	x := math.Exp(y) + 0.5
	if y < -2.22 {
		x = -1 / (y - mathext.Digamma(1))
	}
	for range 5 {
		slope := 1/(x*x) + 1/(x+0.5) // close to ψ′
		x -= (mathext.Digamma(x) - y) / slope
	}
	return x
}
