package chains

import (
	"slices"
	"sync"

	"github.com/habitcast/habitcast/internal/vec"
)

// The inference of one user ends as in scikit-learn's LDA.
const (
	// innerTolerance bounds the mean change of the user's weights.
	innerTolerance = 1e-3
	innerSteps     = 100
)

const lanes = vec.Lanes

// inference finds users' weights over the bases of a simplicial mixture, by repeating
//
//	weight[k] = prior[k] + factor[k] Σ count × likelihood[k] / Σₗ factor[l] likelihood[l]
//
// over each user's transitions. For variational Bayes the weights are γ and the factors exp ψ(γ).
// For MAP the prior is zero, and the factors are the weights.
//
// One user's problem is too small to fill a vector, so each lane of the vectors holds a user. A lane
// whose user has settled takes the next one.
type inference struct {
	method     Method
	components int
	// By component and lane.
	prior, weights, previous, factors []float64
	// By cell and lane. Lanes with fewer cells than others have counts of zero there.
	counts, chances, ratios []float64
	// By cell, component and lane.
	likelihoods []float64
	// user is nil in an idle lane.
	user  [lanes]*CountedUser
	steps [lanes]int
}

var inferences = sync.Pool{New: func() any { return new(inference) }}

// infer calls settled for each user, whose values are then in the given lane. The table has a row of
// likelihoods for each of the shard's pairs.
func infer(method Method, prior []float64, table vec.Matrix, c Counted, settled func(in *inference, lane int)) {
	users := c.Users
	if len(users) == 0 {
		return
	}
	in := inferences.Get().(*inference)
	defer inferences.Put(in)
	in.reset(method, prior, len(c.cellsOf(&users[0])))
	for {
		height := 0
		for lane := range lanes {
			if in.user[lane] == nil && len(users) > 0 {
				in.load(lane, &users[0], table, &c)
				users = users[1:]
			}
			if in.user[lane] != nil {
				height = max(height, int(in.user[lane].To-in.user[lane].From))
			}
		}
		if height == 0 {
			return
		}
		for lane, done := range in.stepUntilOneSettles(height) {
			if done {
				settled(in, lane)
				in.user[lane] = nil
			}
		}
	}
}

func (in *inference) reset(method Method, prior []float64, height int) {
	in.method, in.components = method, len(prior)
	ones := func(buffer *[]float64, length int) {
		*buffer = slices.Grow((*buffer)[:0], length)[:length]
		for i := range *buffer {
			(*buffer)[i] = 1
		}
	}
	for _, buffer := range []*[]float64{&in.prior, &in.weights, &in.previous, &in.factors} {
		ones(buffer, len(prior)*lanes)
	}
	for _, buffer := range []*[]float64{&in.counts, &in.chances, &in.ratios} {
		ones(buffer, height*lanes)
	}
	ones(&in.likelihoods, height*len(prior)*lanes)
	for i := range in.prior {
		if in.prior[i] = prior[i/lanes]; method == MAP {
			in.prior[i] = leastWeight
		}
	}
}

// leastWeight keeps weights that die away clear of subnormal numbers, which are slow.
const leastWeight = 1e-100

func (in *inference) load(lane int, user *CountedUser, table vec.Matrix, c *Counted) {
	cells := c.cellsOf(user)
	in.user[lane], in.steps[lane] = user, 0
	for i, cell := range cells {
		in.counts[i*lanes+lane] = float64(cell.Count)
		spread := in.likelihoods[i*in.components*lanes+lane:]
		for k, likelihood := range table.Row(int(c.Pairs[cell.Pair])) {
			spread[k*lanes] = likelihood
		}
	}
	for i := len(cells)*lanes + lane; i < len(in.counts) && in.counts[i] != 0; i += lanes {
		in.counts[i] = 0
	}
	for k := range in.components {
		in.weights[k*lanes+lane] = 1
	}
}

// stepUntilOneSettles reports the lanes that have settled. Their previous weights are the ones that
// the factors, chances and ratios belong to, and are themselves the result of a step.
func (in *inference) stepUntilOneSettles(height int) (settled [lanes]bool) {
	chances, ratios := in.chances[:height*lanes], in.ratios[:height*lanes]
	var changes [lanes]float64
	for stop := false; !stop; {
		in.weights, in.previous = in.previous, in.weights
		if in.method == MAP {
			copy(in.factors, in.previous)
		} else {
			vec.ExpDigamma(in.factors, in.previous)
		}
		vec.LaneMatVec(chances, in.likelihoods, in.factors)
		vec.Div(ratios, in.counts[:len(ratios)], chances)
		vec.LaneMatTVec(in.weights, in.likelihoods, ratios)
		vec.Mul(in.weights, in.weights, in.factors)
		vec.Axpy(in.weights, 1, in.prior)
		vec.LaneDistances(&changes, in.weights, in.previous)
		for lane, change := range changes {
			in.steps[lane]++
			if in.user[lane] != nil && in.steps[lane] > 1 && (change < innerTolerance*float64(in.components) || in.steps[lane] == innerSteps) {
				settled[lane], stop = true, true
			}
		}
	}
	return settled
}

// column copies one lane of values to dst.
func column(dst, values []float64, lane int) []float64 {
	for i := range dst {
		dst[i] = values[i*lanes+lane]
	}
	return dst
}
