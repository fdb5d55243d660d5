package sequences

import (
	"github.com/habitcast/habitcast/sequences/internal/blend"
	"github.com/habitcast/habitcast/sequences/internal/chains"
)

// State is what a model keeps of one user. Its predictions allocate nothing and may run concurrently,
// but not while it observes.
//
// Under the blend a state takes at most about 20 kB, and the work for an event is bounded, however
// long the history. Under Individual and the simplicial kinds it has a count for each distinct
// transition that the user has made.
type State struct {
	symbols []string
	tracker tracker
}

// NewState returns the state of a user with no history.
func (m *Model) NewState() *State {
	s := &State{symbols: m.about.Symbols}
	s.tracker.reset(m.predictor)
	return s
}

// Observe takes in the user's next event. It may be one that the model does not know, or an empty
// string if its kind is missing.
func (s *State) Observe(event string) { s.tracker.observe(symbolOf(event, s.symbols)) }

func symbolOf(event string, symbols []string) chains.Symbol {
	if event = canonical(event); event == "" {
		return chains.Missing
	}
	return numberOf(event, symbols)
}

// EndVisit records that the user left. Their habits are kept, and their next event starts a visit.
func (s *State) EndVisit() { s.tracker.observe(chains.Break) }

// Predict returns the chance that each of [Model.Symbols] comes next, given that one of them does.
// It writes them to dst if that has the capacity.
func (s *State) Predict(dst []float64) []float64 {
	if cap(dst) < len(s.symbols) {
		dst = make([]float64, len(s.symbols))
	}
	return s.tracker.predictKnown(dst[:len(s.symbols)])
}

// Probability returns the chance that the next event is this one. Unlike [State.Predict] it leaves
// room for events that the model does not know, and for any of them it returns their joint chance.
func (s *State) Probability(event string) float64 {
	return s.tracker.predict(nil, numberOf(canonical(event), s.symbols))
}

// Clone returns a state that goes on from here by itself.
func (s *State) Clone() *State {
	clone := &State{symbols: s.symbols}
	clone.tracker.set(&s.tracker)
	return clone
}

// tracker follows one user over numbered symbols.
type tracker struct {
	model *predictor
	last  chains.Symbol
	// visit counts the events since the last break.
	visit int

	blend   blend.State
	weights []float64
	own     chains.Individual
	// inferAt is the number of transitions at which the weights are next inferred from all of them.
	inferAt int
	// foreseen has those weights for the rest of a sequence that is being followed, in the memory of all.
	foreseen, all []float64
	batch         chains.Batch
}

func (t *tracker) reset(p *predictor) {
	if t.set(&tracker{model: p, last: chains.Break, weights: p.Bases.Prior}); p.Kind == Blend {
		t.blend.Reset(&p.Blend.Parts)
	}
}

func (t *tracker) set(other *tracker) {
	t.model, t.last, t.visit, t.inferAt = other.model, other.last, other.visit, other.inferAt
	t.weights = append(t.weights[:0], other.weights...)
	t.blend.Set(&other.blend)
	t.own.Set(&other.own)
}

// context returns the row of the chains that applies, or a mark if there is none.
func (t *tracker) context() chains.Symbol { return t.model.Global.Context(t.last) }

func (t *tracker) observe(symbol chains.Symbol) {
	p := t.model
	symbol = p.Global.Known(symbol)
	from := t.context()
	switch pair := chains.PairOf(from, symbol); {
	case p.Kind == Blend:
		t.blend.Observe(&p.Blend.Parts, symbol)
	case chains.IsMark(from) || chains.IsMark(symbol) || p.Kind == Global:
	case p.Kind == Individual:
		t.own.Observe(pair)
	case p.Kind == Mixture:
		p.Bases.Update(t.weights, p.Global, pair)
	default:
		t.updateProportions(pair)
	}
	if t.last, t.visit = symbol, t.visit+1; symbol == chains.Break {
		t.visit = 0
	}
}

// updateProportions infers the weights anew from time to time. In between, a transition is shared out once.
func (t *tracker) updateProportions(pair chains.Pair) {
	p, count := t.model, t.own.Observe(pair)
	switch {
	case count < t.inferAt:
		p.Bases.Update(t.weights, p.Global, pair)
		return
	case len(t.foreseen) > 0:
		t.foreseen = t.foreseen[copy(t.weights, t.foreseen):]
	default:
		t.batch.Add(t.weights, p.Bases, p.Global, &t.own)
		t.batch.Finish(p.Bases)
	}
	t.inferAt = chains.NextInference(count)
}

// predict sets all, which may be nil, to the chances of the known symbols, and returns that of target.
func (t *tracker) predict(all []float64, target chains.Symbol) float64 {
	clear(all)
	p, from := t.model, t.context()
	sink := chains.Sink{All: all, Target: p.Global.Known(target)}
	switch {
	case chains.IsMark(from) || p.Kind == Global:
		p.Global.Predict(&sink, from, 1)
	case p.Kind == Blend:
		p.Blend.Predict(&sink, &t.blend)
	case p.Kind == Individual:
		t.own.Predict(&sink, p.Global, from, p.Smoothing)
	default:
		p.Bases.Predict(&sink, p.Global, from, t.weights, 1)
	}
	return sink.Finish(p.Global)
}

// predictKnown sets dst to the chances of the known symbols, given that one of them comes.
func (t *tracker) predictKnown(dst []float64) []float64 {
	t.predict(dst, 0)
	return chains.Normalise(dst)
}

// follow starts anew and takes in a sequence. If before is not nil, it is called ahead of each
// transition that is to be scored, with the index of the event that the transition reaches.
func (t *tracker) follow(p *predictor, sequence chains.Sequence, before func(index int)) {
	if t.reset(p); p.Kind == Simplicial || p.Kind == SimplicialMAP {
		t.all = t.batch.Along(t.all[:0], p.Bases, p.Global, sequence.Events)
		t.foreseen = t.all
	}
	for i, symbol := range sequence.Events {
		if before != nil && i >= sequence.Given && !chains.IsMark(t.last) && !chains.IsMark(symbol) {
			before(i)
		}
		t.observe(symbol)
	}
}
