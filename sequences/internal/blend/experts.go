package blend

import (
	"github.com/habitcast/habitcast/sequences/internal/chains"
)

// expert is one way to predict the next symbol. Each gives a whole distribution.
type expert int

const (
	simplicial expert = iota
	singleCause
	globalChain
	background
	afterTwo
	afterThree
	afterFive
	afterRun
	// The next three divide the usual prediction, which is that of [situation.usual].
	stay
	revisit
	explore
	ownChain
	ownLatest
	ownLongest
	ownMoves
	favourites
	recents
	goBack
	favouredMoves
	newSymbol
	experts
)

// ExpertNames are in the order of the weights.
var ExpertNames = [experts]string{
	simplicial: "simplicial mixture", singleCause: "single-cause mixture", globalChain: "global chain", background: "any event",
	afterTwo: "all users, after the last 2", afterThree: "all users, after the last 3", afterFive: "all users, after the last 5",
	afterRun: "all users, after such a run", stay: "the same again", revisit: "a usual move to a recent event",
	explore: "a usual move to another event", ownChain: "own transitions", ownLatest: "own latest transitions",
	ownLongest: "own longest contexts", ownMoves: "own moves", favourites: "own favourites", recents: "own recent events",
	goBack: "the event before", favouredMoves: "a usual move to a favourite", newSymbol: "a new kind of event",
}

// recentHabits is the number of the user's latest distinct symbols that count as recent.
const recentHabits = 16

// situation is what the experts and the gate need to know of a user whose last event is no mark.
type situation struct {
	*Parts
	*State
	symbol  chains.Symbol
	rows    [contextKinds]int
	matched [mostMatches]match
	found   int
	// usualOf is the usual chance of each recent symbol, the last one first.
	usualOf [recentHabits]float64
	recent  int
}

func (s *situation) assess(parts *Parts, state *State) {
	s.Parts, s.State, s.symbol = parts, state, state.last[0]
	for kind, key := range state.contextKeys() {
		s.rows[kind] = parts.Contexts[kind].find(key)
	}
	s.found, s.recent = len(state.matches(s.matched[:0])), min(len(state.habits), recentHabits)
	for i, habit := range state.habits[:s.recent] {
		sink := chains.Sink{Target: habit.symbol}
		s.usual(&sink, 1)
		s.usualOf[i] = sink.Finish(s.Global)
	}
}

// usual adds what other users do here.
func (s *situation) usual(sink *chains.Sink, weight float64) {
	left := s.Contexts[lastRun].predict(sink, s.rows[lastRun], weight/2)
	s.Simplicial.Predict(sink, s.Global, s.symbol, s.proportions, left+weight/2)
}

// predict adds the experts' distributions under the given weights. An expert with nothing to say
// leaves its weight to the simplicial mixture, as does a context that was not seen.
func (s *situation) predict(sink *chains.Sink, weights *[experts]float64) {
	left := weights[simplicial]
	for e := stay; e < experts; e++ {
		if weights[e] > 0 && !s.personal(sink, e, weights[e]) {
			left += weights[e]
		}
	}
	shorter := 0.0
	for kind := lastFive; kind >= lastTwo; kind-- {
		if shorter += weights[afterTwo+expert(kind)]; shorter > 0 {
			shorter = s.Contexts[kind].predict(sink, s.rows[kind], shorter)
		}
	}
	if left += shorter; weights[afterRun] > 0 {
		left += s.Contexts[lastRun].predict(sink, s.rows[lastRun], weights[afterRun])
	}
	if left > 0 {
		s.Simplicial.Predict(sink, s.Global, s.symbol, s.proportions, left)
	}
	if weights[singleCause] > 0 {
		s.Mixture.Predict(sink, s.Global, s.symbol, s.posterior, weights[singleCause])
	}
	if weights[globalChain] > 0 {
		s.Global.Predict(sink, s.symbol, weights[globalChain])
	}
	sink.AddBackground(weights[background])
}

// personal adds an expert that rests on the user's history, and reports whether it had anything to say.
func (s *situation) personal(sink *chains.Sink, e expert, weight float64) bool {
	var v votes
	switch e {
	case stay:
		v.cast(s.symbol, 1)
	case newSymbol:
		v.cast(s.Global.New(), 1)
	case explore:
		return s.explore(sink, weight)
	case ownChain, ownLatest, ownLongest, ownMoves:
		s.voteByMatches(&v, e)
	default:
		s.voteByHabits(&v, e)
	}
	for i, symbol := range v.symbols[:v.count] {
		sink.Add(symbol, weight*float64(v.weights[i])/v.total)
	}
	return v.count > 0
}

// explore adds the usual prediction without the recent symbols.
func (s *situation) explore(sink *chains.Sink, weight float64) bool {
	const least = 1e-4 // below this, rounding would show in the difference
	rest := s.usualElsewhere()
	if rest < least {
		return false
	}
	s.usual(sink, weight/rest)
	for i, chance := range s.usualOf[:s.recent] {
		sink.Add(s.habits[i].symbol, -chance*weight/rest)
	}
	return true
}

func (s *situation) usualElsewhere() float64 {
	rest := 1.0
	for _, chance := range s.usualOf[:s.recent] {
		rest -= chance
	}
	return rest
}

// votes is a distribution in the making. A symbol may be listed more than once.
type votes struct {
	symbols [max(mostMatches, mostHabits)]chains.Symbol
	weights [max(mostMatches, mostHabits)]float32
	count   int
	total   float64
}

func (v *votes) cast(symbol chains.Symbol, weight float32) {
	if weight > 0 {
		v.symbols[v.count], v.weights[v.count] = symbol, weight
		v.count++
		v.total += float64(weight)
	}
}

func (s *situation) voteByMatches(v *votes, e expert) {
	recency := float32(1)
	for _, m := range s.matched[:s.found] {
		length := float32(m.length)
		switch {
		case e == ownChain:
			v.cast(m.next, 1)
		case e == ownLatest:
			v.cast(m.next, recency*length)
			recency *= 0.6
		case e == ownLongest:
			v.cast(m.next, recency*length*length*float32(int(1)<<m.length))
			recency *= 0.95
		case m.next != s.symbol:
			v.cast(m.next, recency*length*length)
			recency *= 0.9
		}
	}
}

func (s *situation) voteByHabits(v *votes, e expert) {
	others := s.habits[1:]
	if e != favourites {
		others = s.habits[1:s.recent]
	}
	for i, habit := range others {
		age := s.length - habit.last
		switch e {
		case favourites:
			v.cast(habit.symbol, habit.runs*fading(age))
		case recents:
			v.cast(habit.symbol, 1/float32(i+1))
		case goBack:
			v.cast(habit.symbol, share(i == 0))
		case revisit:
			v.cast(habit.symbol, float32(s.usualOf[i+1]))
		default:
			v.cast(habit.symbol, float32(s.usualOf[i+1])*habit.runs/float32(i+2))
		}
	}
}
