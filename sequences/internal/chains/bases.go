package chains

import (
	"cmp"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// Bases is the smoothed chains of a mixture, in the form of [Global] with a column for each chain.
// The chains come by falling share.
type Bases struct {
	Method Method
	// Prior is α for variational Bayes, and otherwise the mean of the users' proportions.
	Prior []float64
	// Own has a row for each pair. Rest and Visits have one for each symbol.
	Own, Rest []float64
	// Visits is the number of transitions from each symbol that each chain made.
	Visits []float64
	// Smoothing is the pull toward the global chain, in pseudo-transitions for each pair of a row.
	Smoothing float64
	Convergence
}

// Smooth returns the chains of the estimate. Its counts are discounted as the global chain's are, so
// that a single chain is the global one.
func (e *Estimate) Smooth(smoothing float64) *Bases {
	g, components, order := e.Global, len(e.Prior), e.byFallingShare()
	own, rest, visits := vec.NewMatrix(len(g.Next), components), vec.NewMatrix(g.Size, components), vec.NewMatrix(g.Size, components)
	for symbol := range g.Size {
		from, to := g.Row(Symbol(symbol))
		strength, left, total := smoothing*float64(max(to-from, 1)), rest.Row(symbol), visits.Row(symbol)
		for pair := from; pair < to; pair++ {
			for k, source := range order {
				count := e.Counts[pair*components+source]
				given := count * g.Discount / g.Counts[pair]
				own.Row(pair)[k] = count - given + strength*g.Own[pair]
				left[k], total[k] = left[k]+given, total[k]+count
			}
		}
		for k := range left {
			left[k] = (left[k] + strength*g.Rest[symbol]) / (total[k] + strength)
			for pair := from; pair < to; pair++ {
				own.Row(pair)[k] /= total[k] + strength
			}
		}
	}
	b := &Bases{Method: e.Method, Own: own.Data, Rest: rest.Data, Visits: visits.Data, Smoothing: smoothing, Convergence: e.Convergence}
	for _, source := range order {
		b.Prior = append(b.Prior, e.Prior[source])
	}
	return b
}

func (e *Estimate) byFallingShare() []int {
	totals, order := make([]float64, len(e.Prior)), make([]int, len(e.Prior))
	for row := range slices.Chunk(e.Counts, len(totals)) {
		vec.Axpy(totals, 1, row)
	}
	for k := range order {
		order[k] = k
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(totals[b], totals[a]) })
	return order
}

func (b *Bases) row(values []float64, index int) []float64 {
	return values[index*len(b.Prior):][:len(b.Prior)]
}

// Predict adds the distribution of what follows a symbol, for a user with these weights.
func (b *Bases) Predict(sink *Sink, g *Global, last Symbol, weights []float64, weight float64) {
	weight /= vec.Sum(weights)
	start, end := g.Row(last)
	from, to := sink.wanted(g.Next[start:end])
	var buffer [32]float64
	for from, to = start+from, start+to; from < to; from += len(buffer) {
		chances := buffer[:min(to-from, len(buffer))]
		vec.MatVec(chances, vec.View(len(chances), len(weights), b.Own[from*len(weights):]), weights)
		sink.AddRow(g.Next[from:][:len(chances)], chances, weight)
	}
	sink.AddBackground(weight * vec.Dot(weights, b.row(b.Rest, int(last))))
}

// likelihoods sets dst to the chance of a transition under each chain.
func (b *Bases) likelihoods(dst []float64, g *Global, pair Pair) {
	clear(dst)
	if index, found := g.find(pair); found {
		copy(dst, b.row(b.Own, index))
	}
	vec.Axpy(dst, g.Background[pair.To()], b.row(b.Rest, int(pair.From())))
}

// MaxComponents bounds the number of chains in a mixture.
const MaxComponents = 128

// Update takes one transition into a user's weights, which start as Prior. For a single cause this
// is Bayes' rule. Otherwise the transition is shared among the chains once and for all.
func (b *Bases) Update(weights []float64, g *Global, pair Pair) {
	var buffer [MaxComponents]float64
	shares := buffer[:len(weights)]
	b.likelihoods(shares, g, pair)
	vec.Mul(shares, shares, weights)
	scale := 1 / vec.Sum(shares)
	if b.Method == SingleCause {
		for k, share := range shares {
			weights[k] = max(share*scale, leastWeight)
		}
		return
	}
	vec.Axpy(weights, scale, shares)
}
