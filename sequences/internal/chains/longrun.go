package chains

import (
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// Hitting returns, for each known symbol, the chance that it or one of so many known symbols after it
// is a target.
func (g *Global) Hitting(targets []Symbol, steps int) []float64 {
	chances, next := make([]float64, g.Size), make([]float64, g.Size)
	for step := 0; ; step++ {
		for _, target := range targets {
			chances[target] = 1
		}
		if step == steps {
			return chances[:g.New()]
		}
		anywhere := vec.Dot(g.Background, chances)
		for symbol := range g.New() {
			row := g.Context(symbol)
			sum := g.Rest[row] * anywhere
			for pair, end := g.Row(row); pair < end; pair++ {
				sum += g.Own[pair] * chances[g.Next[pair]]
			}
			next[symbol] = sum / (1 - g.Rest[row]*g.Background[g.New()])
		}
		chances, next = next, chances
	}
}

// Chain returns one chain of a mixture by itself. Its Counts are those of all the data.
func (b *Bases) Chain(g *Global, k int) *Global {
	chain := *g
	chain.Own, chain.Rest = b.column(b.Own, k), b.column(b.Rest, k)
	return &chain
}

// VisitsOf returns the number of transitions that one chain made from each symbol.
func (b *Bases) VisitsOf(k int) []float64 { return b.column(b.Visits, k) }

func (b *Bases) column(values []float64, k int) []float64 {
	column := make([]float64, len(values)/len(b.Prior))
	for i := range column {
		column[i] = values[i*len(b.Prior)+k]
	}
	return column
}

// Chance returns the probability of a transition.
func (g *Global) Chance(pair Pair) float64 {
	sink := Sink{Target: pair.To()}
	g.Predict(&sink, g.Context(pair.From()), 1)
	return sink.Finish(g)
}

// Entropy returns the bits for each step of the chain, if its rows are used in the given shares.
func (g *Global) Entropy(shares []float64) (bits float64) {
	surprise := func(p float64) float64 { return -p * math.Log2(max(p, math.SmallestNonzeroFloat64)) }
	ofBackground := 0.0
	for _, p := range g.Background {
		ofBackground += surprise(p)
	}
	for symbol, share := range shares {
		// The entropy of the rest alone, with the terms of the seen transitions then replaced.
		rest := g.Rest[symbol]
		entropy := rest*ofBackground + surprise(rest)
		for pair, end := g.Row(Symbol(symbol)); pair < end; pair++ {
			unseen := rest * g.Background[g.Next[pair]]
			entropy += surprise(g.Own[pair]+unseen) - surprise(unseen)
		}
		bits += share * entropy
	}
	return bits
}

// Stationary finds the long-run share of each row by power iteration. Staying put half the time
// keeps a periodic chain from cycling. The work is bounded for chains that mix very slowly.
func (g *Global) Stationary() []float64 {
	const settled, work = 1e-9, 20_000_000
	if g.Memoryless {
		return []float64{1}
	}
	shares, next := slices.Clone(g.Background), make([]float64, g.Size)
	for range max(100, work/(len(g.Next)+g.Size)) {
		clear(next)
		vec.Axpy(next, vec.Dot(shares, g.Rest), g.Background)
		for symbol, share := range shares {
			for pair, end := g.Row(Symbol(symbol)); pair < end; pair++ {
				next[g.Next[pair]] += share * g.Own[pair]
			}
		}
		vec.Axpy(next, -1, shares)
		if vec.Axpy(shares, 0.5, next); vec.Dot(next, next) < settled*settled {
			break
		}
	}
	return shares
}
