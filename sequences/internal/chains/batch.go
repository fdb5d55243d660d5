package chains

import (
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// Batch infers weights of a simplicial mixture from users' transitions, as the fit does. It takes many
// problems at a time, since one would leave most of each vector idle. The zero value is empty.
type Batch struct {
	counted Counted
	// likelihoods has a row for each cell.
	likelihoods []float64
	// starts has each problem's first cell, and weights the place for its answer.
	starts  []int32
	weights [][]float64
}

// Add asks for the weights of a user with a transition. They are set by the time that Finish returns.
func (b *Batch) Add(weights []float64, bases *Bases, g *Global, own *Individual) {
	const enoughValues = 1 << 15
	c, from := &b.counted, int32(len(b.counted.Cells))
	for i, pair := range own.pairs {
		row, used := int32(len(c.Cells)), len(b.likelihoods)
		c.Pairs, c.Cells = append(c.Pairs, row), append(c.Cells, Cell{row, own.counts[i]})
		b.likelihoods = append(b.likelihoods, weights...)
		bases.likelihoods(b.likelihoods[used:], g, pair)
	}
	c.Users = append(c.Users, CountedUser{From: from, To: int32(len(c.Cells))})
	if b.starts, b.weights = append(b.starts, from), append(b.weights, weights); len(b.likelihoods) > enoughValues {
		b.Finish(bases)
	}
}

// Finish solves the problems that were added, and empties the batch.
func (b *Batch) Finish(bases *Bases) {
	c := b.counted
	slices.SortFunc(c.Users, func(x, y CountedUser) int { return int((y.To - y.From) - (x.To - x.From)) })
	infer(bases.Method, bases.Prior, vec.View(len(c.Cells), len(bases.Prior), b.likelihoods), c, func(in *inference, lane int) {
		problem, _ := slices.BinarySearch(b.starts, in.user[lane].From)
		column(b.weights[problem], in.weights, lane)
	})
	*b = Batch{Counted{c.Pairs[:0], c.Users[:0], c.Cells[:0]}, b.likelihoods[:0], b.starts[:0], b.weights[:0]}
}

// NextInference returns the number of transitions at which a user's weights are next inferred from all
// of them: when the history has grown by an eighth, which keeps the mean cost of an event from growing.
func NextInference(transitions int) int { return transitions + max(1, transitions/8) }

// Along appends to dst the weights at each such point of a user's history, starting with the first transition.
func (b *Batch) Along(dst []float64, bases *Bases, g *Global, events []Symbol) []float64 {
	points := 0
	for at := 1; at <= len(events); at = NextInference(at) {
		points++
	}
	dst = slices.Grow(dst, points*len(bases.Prior)) // so that the answers' places stay where they are
	var own Individual
	next := 1
	for pair := range g.knownTransitions(events) {
		if own.Observe(pair) == next {
			dst, next = append(dst, bases.Prior...), NextInference(next)
			b.Add(dst[len(dst)-len(bases.Prior):], bases, g, &own)
		}
	}
	b.Finish(bases)
	return dst
}

// Profile sets the proportions and the number of transitions of each user of a shard.
func (b *Bases) Profile(proportions vec.Matrix, transitions []int, g *Global, s Shard) {
	var batch Batch
	var own Individual
	twins := s.Twins()
	for user, sequence := range s.All() {
		if twins[user] < user {
			continue
		}
		weights := proportions.Row(user)
		copy(weights, b.Prior)
		own.Set(&Individual{})
		for pair := range g.knownTransitions(sequence.Events) {
			if transitions[user] = own.Observe(pair); b.Method == SingleCause {
				b.Update(weights, g, pair)
			}
		}
		if b.Method != SingleCause && transitions[user] > 0 {
			batch.Add(weights, b, g, &own)
		}
	}
	batch.Finish(b)
	for user, twin := range twins {
		if twin == user {
			Normalise(proportions.Row(user))
		}
		copy(proportions.Row(user), proportions.Row(twin))
		transitions[user] = transitions[twin]
	}
}
