// Package blend predicts a user's next symbol from many experts: the mixtures of package chains,
// longer contexts over all users, and the user's own history. A gate gives the experts weights that
// depend on the situation.
package blend

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/sequences/internal/chains"
)

// Parts is what the experts learned from the training users.
type Parts struct {
	Global              *chains.Global
	Mixture, Simplicial *chains.Bases
	Contexts            [contextKinds]Contexts
}

// Model is the experts and their gate.
type Model struct {
	Parts
	Gate Gate
}

// Valid reports whether a model that was read from a file is safe to use.
func (m *Model) Valid() bool {
	if m.Global == nil || m.Mixture == nil || m.Simplicial == nil || !m.Global.Valid() || m.Global.Memoryless {
		return false
	}
	return m.Mixture.Valid(m.Global) && m.Simplicial.Valid(m.Global) && m.Gate.valid() &&
		!slices.ContainsFunc(m.Contexts[:], func(c Contexts) bool { return !c.valid(m.Global.Size) })
}

// State is what the experts keep of one user. Its size is bounded.
type State struct {
	history
	proportions, posterior []float64
}

// Reset makes s the state of a user with no events.
func (s *State) Reset(p *Parts) {
	s.Set(&State{trail: newTrail(), proportions: p.Simplicial.Prior, posterior: p.Mixture.Prior})
}

// Set makes s a copy of other, in the memory that it has.
func (s *State) Set(other *State) {
	s.set(&other.history)
	s.proportions, s.posterior = append(s.proportions[:0], other.proportions...), append(s.posterior[:0], other.posterior...)
}

// Observe takes in a known symbol or a mark.
func (s *State) Observe(p *Parts, symbol chains.Symbol) {
	if last := s.last[0]; !chains.IsMark(last) && !chains.IsMark(symbol) {
		p.Simplicial.Update(s.proportions, p.Global, chains.PairOf(last, symbol))
		p.Mixture.Update(s.posterior, p.Global, chains.PairOf(last, symbol))
		forget(s.proportions, p.Simplicial.Prior)
		forget(s.posterior, p.Mixture.Prior)
	}
	s.observe(symbol)
}

// forget moves weights a little toward their prior, since users change what they are doing.
func forget(weights, prior []float64) {
	const rate = 0.025
	for k := range weights {
		weights[k] += rate * (prior[k] - weights[k])
	}
}

// Predict adds the distribution of the next symbol of a user whose last event is no mark.
func (m *Model) Predict(sink *chains.Sink, state *State) {
	var s situation
	s.assess(&m.Parts, state)
	weights := m.Gate.weigh(s.signs())
	s.predict(sink, &weights)
}

// Trial is how the experts did on one held-out transition.
type Trial struct {
	Signs signs
	// Chances is what each expert gave to the symbol that came.
	Chances [experts]roughChance
}

// roughChance keeps the exponent and the first 10 bits of a chance, which is all that the gate needs.
// Trials are most of the memory of a fit.
type roughChance uint16

// The leading bits that are dropped are the same in all numbers from leastChance up to 2.
const (
	leastChance = 0x1p-63
	droppedBits = 42
)

func roughen(chance float64) roughChance {
	return roughChance((math.Float64bits(min(max(chance, leastChance), 1)) + 1<<(droppedBits-1)) >> droppedBits)
}

func (r roughChance) value() float64 {
	return math.Float64frombits(math.Float64bits(leastChance) | uint64(r)<<droppedBits)
}

// widened returns the chances as the vector kernels take them.
func (t *Trial) widened() (chances [experts]float64) {
	for e, chance := range t.Chances {
		chances[e] = chance.value()
	}
	return chances
}

// Try runs the experts on held-out transitions, and appends how they did to trials.
func (p *Parts) Try(ctx context.Context, trials []Trial, heldOut shard.Slice[chains.Shard]) ([]Trial, error) {
	most := 0
	for _, s := range heldOut {
		most += s.MostScored()
	}
	trials = slices.Grow(trials, most)
	err := shard.Fold(ctx, heldOut, trialPass{p}, func(more []Trial) { trials = append(trials, more...) })
	return trials, err
}

type trialPass struct{ Parts *Parts }

// Run tries the experts on one shard.
func (p trialPass) Run(_ context.Context, s chains.Shard) ([]Trial, error) {
	var state State
	trials := make([]Trial, 0, s.MostScored())
	for _, sequence := range s.All() {
		state.Reset(p.Parts)
		for i, symbol := range sequence.Events {
			symbol = p.Parts.Global.Known(symbol)
			if i >= sequence.Given && !chains.IsMark(symbol) && !chains.IsMark(state.last[0]) {
				trials = append(trials, p.Parts.try(&state, symbol))
			}
			state.Observe(p.Parts, symbol)
		}
	}
	return trials, nil
}

func (p *Parts) try(state *State, next chains.Symbol) Trial {
	var s situation
	s.assess(p, state)
	trial := Trial{Signs: s.signs()}
	for e := range experts {
		var alone [experts]float64
		alone[e] = 1
		sink := chains.Sink{Target: next}
		s.predict(&sink, &alone)
		trial.Chances[e] = roughen(sink.Finish(p.Global))
	}
	return trial
}
