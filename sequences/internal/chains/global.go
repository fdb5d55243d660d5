package chains

import (
	"iter"
	"maps"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// Global is one chain for all users, smoothed as by Kneser and Ney (1995):
//
//	P(to | from) = Own[pair] + Rest[from] × Background[to],
//
// where only the transitions that were seen have an entry in Own. Mixtures share its numbering of them.
type Global struct {
	Alphabet
	// The transitions from a symbol are those from Starts[symbol] up to Starts[symbol+1].
	Starts []int32
	Next   []Symbol
	Counts []float64
	// Discount is what each count gives up to the background.
	Discount  float64
	Own, Rest []float64
	// Background is zero for just those symbols that the data lacked, other than the last.
	Background []float64
	// First is the distribution of the symbol that starts a visit.
	First []float64
	// Endings is the chance that a visit ends, by [place].
	Endings []float64
}

// NewGlobal returns the chain of the counted data.
func NewGlobal(c *Census, alphabet Alphabet) *Global {
	g := &Global{Alphabet: alphabet, Starts: make([]int32, alphabet.Size+1), Endings: c.endings(alphabet.Size)}
	for _, pair := range slices.Sorted(maps.Keys(c.Pairs)) {
		g.Starts[pair.From()+1]++
		g.Next, g.Counts = append(g.Next, pair.To()), append(g.Counts, float64(c.Pairs[pair]))
	}
	for symbol := range g.Size {
		g.Starts[symbol+1] += g.Starts[symbol]
	}
	g.Discount, g.Background = Discount(g.Counts), g.background(c)
	g.Own, g.Rest, g.First = make([]float64, len(g.Next)), make([]float64, g.Size), slices.Clone(g.Background)
	for symbol := range g.Size {
		from, to := g.Row(Symbol(symbol))
		g.Rest[symbol] = DiscountRow(g.Own[from:to], g.Counts[from:to], g.Discount)
		g.First[symbol] += float64(c.Places[place(Symbol(symbol), 1)].Reached)
	}
	Normalise(g.First)
	return g
}

// Discount estimates the absolute discount from the counts of one and two (Ney et al. 1994).
func Discount(counts []float64) float64 {
	once, twice := 1.0, 1.0
	for _, count := range counts {
		switch count {
		case 1:
			once++
		case 2:
			twice++
		}
	}
	return min(max(once/(once+2*twice), 0.1), 0.95)
}

// DiscountRow sets dst to the discounted shares of the counts, and returns the share that is left.
func DiscountRow(dst, counts []float64, discount float64) float64 {
	if len(counts) == 0 {
		return 1
	}
	total := vec.Sum(counts)
	for i, count := range counts {
		dst[i] = (count - discount) / total
	}
	return discount * float64(len(counts)) / total
}

// background weighs a symbol by the number of symbols that it has followed, and new symbols by the
// number of those that were seen once (Good 1953).
func (g *Global) background(c *Census) []float64 {
	const leastNew = 0.01
	weights, seen := make([]float64, g.Size), make([]int, g.Size)
	for at, counts := range c.Places {
		seen[at/lengthClasses] += counts.Reached
	}
	for _, symbol := range g.Next {
		weights[symbol]++
	}
	weights[g.New()] += leastNew
	for symbol, count := range seen {
		if count > 0 {
			weights[symbol] += 0.5
		}
		if count == 1 {
			weights[g.New()]++
		}
	}
	return Normalise(weights)
}

// Known returns a mark or a symbol of the training data as it is, and any other as the new symbol.
func (g *Global) Known(symbol Symbol) Symbol {
	if !IsMark(symbol) && g.Background[symbol] == 0 {
		return g.New()
	}
	return symbol
}

// knownTransitions yields the transitions of events that the training data may have lacked.
func (g *Global) knownTransitions(events []Symbol) iter.Seq[Pair] {
	return func(yield func(Pair) bool) {
		for pair := range g.transitions(events) {
			if !yield(PairOf(g.Context(g.Known(pair.From())), g.Known(pair.To()))) {
				return
			}
		}
	}
}

// Row returns the range of the transitions from a symbol.
func (g *Global) Row(symbol Symbol) (from, to int) {
	return int(g.Starts[symbol]), int(g.Starts[symbol+1])
}

func (g *Global) find(pair Pair) (index int, found bool) {
	from, to := g.Row(pair.From())
	index, found = slices.BinarySearch(g.Next[from:to], pair.To())
	return from + index, found
}

// Predict adds the distribution of what follows a symbol or a mark.
func (g *Global) Predict(sink *Sink, last Symbol, weight float64) {
	switch last {
	case Break:
		for symbol, chance := range g.First {
			sink.Add(Symbol(symbol), weight*chance)
		}
	case Missing:
		sink.AddBackground(weight)
	default:
		from, to := g.Row(last)
		sink.AddRow(g.Next[from:to], g.Own[from:to], weight)
		sink.AddBackground(weight * g.Rest[last])
	}
}

// Ending returns the chance that a visit of the given length ends after its last symbol.
func (g *Global) Ending(last Symbol, length int) float64 {
	if length == 0 {
		return 0
	}
	return g.Endings[place(min(last, g.New()), length)]
}

// Normalise scales the values in place to sum to one, and returns them.
func Normalise(values []float64) []float64 {
	scale := 1 / vec.Sum(values)
	for i := range values {
		values[i] *= scale
	}
	return values
}
