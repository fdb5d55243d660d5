package chains

import (
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// Sink sums weighted distributions over the next symbol. It keeps either the whole sum or the
// chance of one target, so that each model says what it predicts in one place.
type Sink struct {
	// All has an entry for each known symbol. If it is nil, only Target is followed.
	All    []float64
	Target Symbol

	chance float64
	// background is the weight of [Global.Background], which is added last as it is dense.
	background float64
}

// Add gives weight to one symbol.
func (s *Sink) Add(symbol Symbol, weight float64) {
	if symbol == s.Target {
		s.chance += weight
	}
	if int(symbol) < len(s.All) {
		s.All[symbol] += weight
	}
}

// AddBackground gives weight to [Global.Background].
func (s *Sink) AddBackground(weight float64) { s.background += weight }

// AddRow adds weight × values[i] to symbols[i]. The symbols ascend.
func (s *Sink) AddRow(symbols []Symbol, values []float64, weight float64) {
	from, to := s.wanted(symbols)
	for i := from; i < to; i++ {
		s.Add(symbols[i], weight*values[i])
	}
}

// wanted returns the range of ascending symbols that the sink has a use for.
func (s *Sink) wanted(symbols []Symbol) (from, to int) {
	if s.All != nil {
		return 0, len(symbols)
	}
	if at, found := slices.BinarySearch(symbols, s.Target); found {
		return at, at + 1
	}
	return 0, 0
}

// Finish completes All, and returns the chance of Target.
func (s *Sink) Finish(g *Global) float64 {
	if s.All != nil {
		vec.Axpy(s.All, s.background, g.Background[:len(s.All)])
	}
	return s.chance + s.background*g.Background[s.Target]
}
