package sequences

import (
	"context"
	"fmt"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/sequences/internal/chains"
	"github.com/habitcast/habitcast/table"
)

// Basis is one way of behaving: a chain of the model's mixture. The blend shows those of its
// simplicial mixture, and a model without a mixture has the global chain as its only basis.
type Basis struct {
	// Share is the part of all training transitions that it made.
	Share float64 `json:"share"`
	// EntropyRate is the bits for each step if this chain ran alone for long. Lower is more predictable.
	EntropyRate float64 `json:"entropy_rate"`
	// StepEntropy is the same over the steps that it really made. The two differ where the chain
	// alone would get stuck.
	StepEntropy float64 `json:"step_entropy"`
	// Strongest has the transitions that it made most.
	Strongest []Transition `json:"strongest"`

	symbols []string
	chain   *chains.Global
}

// Transition is a step from one event to the next. Under a memoryless model, From is empty.
type Transition struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Probability is that of To after From.
	Probability float64 `json:"probability"`
	// Flow is the part of the basis's steps that are this one.
	Flow float64 `json:"flow"`
}

// Probability returns the chance that the basis goes from one event to another.
func (b Basis) Probability(from, to string) float64 {
	return b.chain.Chance(chains.PairOf(numberOf(canonical(from), b.symbols), numberOf(canonical(to), b.symbols)))
}

// Bases is a model's bases, by falling share.
type Bases []Basis

// Bases describes the model's bases, each with so many of its strongest transitions.
func (m *Model) Bases(strongest int) Bases {
	p := m.predictor
	bases := make(Bases, len(p.Bases.Prior))
	for k := range bases {
		visits, chain := p.Bases.VisitsOf(k), p.Bases.Chain(p.Global, k)
		bases[k] = Basis{Share: 1 / float64(len(bases)), EntropyRate: chain.Entropy(chain.Stationary()), symbols: m.about.Symbols, chain: chain}
		if made := vec.Sum(visits); made > 0 {
			bases[k].Share = made / vec.Sum(p.Bases.Visits)
			bases[k].Strongest = bases[k].strongest(chains.Normalise(visits), strongest)
			bases[k].StepEntropy = chain.Entropy(visits)
		}
	}
	return bases
}

func (b Basis) strongest(visits []float64, count int) (strongest []Transition) {
	if count <= 0 {
		return nil
	}
	flows, origins := make([]float64, len(b.chain.Next)), make([]chains.Symbol, len(b.chain.Next))
	for symbol := range b.chain.New() {
		for pair, end := b.chain.Row(symbol); pair < end; pair++ {
			flows[pair], origins[pair] = visits[symbol]*b.chain.Chance(chains.PairOf(symbol, b.chain.Next[pair])), symbol
		}
	}
	for _, pair := range likeliest(nil, flows, min(count, len(flows))) {
		from, to := origins[pair], b.chain.Next[pair]
		step := Transition{b.symbols[from], b.symbols[to], b.chain.Chance(chains.PairOf(from, to)), flows[pair]}
		if b.chain.Memoryless {
			step.From = ""
		}
		strongest = append(strongest, step)
	}
	return strongest
}

// Table returns the columns basis, share, entropy_rate, step_entropy, rank, from, to, probability and flow.
func (bases Bases) Table() *table.Table {
	var numbers, ranks []int
	var from, to []string
	var shares, rates, entropies, probabilities, flows []float64
	for k, basis := range bases {
		for rank, step := range basis.Strongest {
			numbers, ranks, from, to = append(numbers, k+1), append(ranks, rank+1), append(from, step.From), append(to, step.To)
			shares, rates, entropies = append(shares, basis.Share), append(rates, basis.EntropyRate), append(entropies, basis.StepEntropy)
			probabilities, flows = append(probabilities, step.Probability), append(flows, step.Flow)
		}
	}
	return table.New(table.Wholes("basis", numbers), table.Numbers("share", shares), table.Numbers("entropy_rate", rates),
		table.Numbers("step_entropy", entropies), table.Wholes("rank", ranks),
		table.Texts("from", from), table.Texts("to", to), table.Numbers("probability", probabilities), table.Numbers("flow", flows))
}

// Profiles is how much of each basis each user is made of.
type Profiles struct {
	// Transitions counts those of each user. With none, a user has the proportions of the population.
	Transitions []int
	Notes       []string

	data        *Data
	proportions vec.Matrix
}

// Profile infers each user's proportions from their whole history. Under [Mixture] they are the
// chances that the user belongs to each chain.
func (m *Model) Profile(ctx context.Context, data *Data) (*Profiles, error) {
	p := m.predictor
	profiles := &Profiles{make([]int, data.Len()), m.notesOn(data), data, vec.NewMatrix(data.Len(), len(p.Bases.Prior))}
	return profiles, m.eachShard(ctx, "profiling", data, func(s chains.Shard) error {
		p.Bases.Profile(profiles.proportions.Slice(s.First, s.First+s.Len()), profiles.Transitions[s.First:], p.Global, s)
		return nil
	})
}

// Of returns the proportions of the user with the given index, in the order of [Model.Bases].
func (p *Profiles) Of(user int) []float64 { return slices.Clone(p.proportions.Row(user)) }

// Table returns the columns user and transitions, and basis_1, basis_2, … with the proportions.
func (p *Profiles) Table() *table.Table {
	result := table.New(p.data.allUsers(), table.Wholes("transitions", p.Transitions))
	for k := range p.proportions.Cols {
		values := make([]float64, p.proportions.Rows)
		for user := range values {
			values[user] = p.proportions.Row(user)[k]
		}
		result.Columns = append(result.Columns, table.Numbers(fmt.Sprint("basis_", k+1), values))
	}
	return result
}
