package blend

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/mixture"
	"github.com/habitcast/habitcast/sequences/internal/chains"
)

// Gate weighs the experts by the signs of a situation. It is the mean of a few decision trees, in
// each leaf of which the weights are those of highest likelihood on held-out transitions.
type Gate struct {
	Trees [][]Node
	// Overall is the mean of the weights over those transitions.
	Overall [experts]float64
}

// Node is a leaf if it has weights. Otherwise it leads to the next node if its sign is at most
// Level, and else to the node Above.
type Node struct {
	Weights     []float64 `cbor:",omitempty"`
	Sign, Level uint8     `cbor:",omitempty"`
	Above       int       `cbor:",omitempty"`
}

const (
	trees = 8
	// signsTried is the number of signs that a node may split on.
	signsTried = 7
	// A split must gain this many nats, and leave this many trials on each side.
	leastGain, leastTrials = 2, 150
	// pull is the number of trials that a parent's weights count for in its children.
	pull = 15
)

func (g *Gate) weigh(situation signs) (weights [experts]float64) {
	for _, tree := range g.Trees {
		at := 0
		for tree[at].Weights == nil {
			if node := &tree[at]; situation[node.Sign] <= node.Level {
				at++
			} else {
				at = node.Above
			}
		}
		vec.Axpy(weights[:], 1/float64(len(g.Trees)), tree[at].Weights)
	}
	return weights
}

func (g *Gate) valid() bool {
	for _, tree := range g.Trees {
		for at, node := range tree {
			leaf := chains.Weights(node.Weights, int(experts)) && node.Weights[simplicial] > 0
			if !leaf && (node.Weights != nil || node.Sign >= signCount || node.Above <= at || node.Above >= len(tree)) {
				return false
			}
		}
	}
	return len(g.Trees) > 0 && !slices.ContainsFunc(g.Trees, func(tree []Node) bool { return len(tree) == 0 })
}

// FitGate fits the weights to trials. Without any, all weight goes to the simplicial mixture.
func FitGate(ctx context.Context, trials []Trial) (gate Gate, err error) {
	task := progress.Start(ctx, "weighing the experts", trees)
	start := make([]float64, experts)
	start[simplicial] = 1.0 / pull // The root has no parent, and is pulled by one trial.
	pass := shard.Func[shard.Range, *grower](func(ctx context.Context, tree shard.Range) (*grower, error) {
		g := &grower{trials: trials, random: rand.New(rand.NewPCG(uint64(tree.From), 0))}
		members := make([]int32, len(trials))
		for i := range members {
			members[i] = int32(i)
		}
		return g, g.grow(progress.With(ctx, nil), members, start)
	})
	err = shard.Fold(ctx, shard.Ranges(trees, 1), pass, func(g *grower) {
		gate.Trees = append(gate.Trees, g.nodes)
		vec.Axpy(gate.Overall[:], 1, g.overall[:])
		task.Advance(1)
	})
	chains.Normalise(gate.Overall[:])
	return gate, err
}

// grower grows one tree. Trees differ in the signs that each node may split on.
type grower struct {
	trials  []Trial
	random  *rand.Rand
	nodes   []Node
	overall [experts]float64

	chances, rowWeights []float64
	spare               []int32
}

func (g *grower) grow(ctx context.Context, members []int32, parent []float64) error {
	weights, err := g.solve(ctx, members, parent)
	if err != nil {
		return err
	}
	split, found := g.bestSplit(members, weights)
	if !found {
		g.nodes = append(g.nodes, Node{Weights: weights})
		vec.Axpy(g.overall[:], float64(len(members)+1), weights)
		return nil
	}
	sides := g.divide(members, split)
	at := len(g.nodes)
	g.nodes = append(g.nodes, split)
	if err := g.grow(ctx, sides[0], weights); err != nil {
		return err
	}
	g.nodes[at].Above = len(g.nodes)
	return g.grow(ctx, sides[1], weights)
}

// divide sorts the members into the two sides of a split, in place and keeping their order.
func (g *grower) divide(members []int32, split Node) [2][]int32 {
	below, above := members[:0], g.spare[:0]
	for _, member := range members {
		if g.trials[member].Signs[split.Sign] > split.Level {
			above = append(above, member)
		} else {
			below = append(below, member)
		}
	}
	copy(members[len(below):], above)
	g.spare = above
	return [2][]int32{below, members[len(below):]}
}

// solve returns the weights of a node. They are pulled toward the parent's by a Dirichlet prior,
// which is the same as one more row for each expert, that only this expert explains. A large node,
// which will be split anyway, is fitted to a part of its trials.
func (g *grower) solve(ctx context.Context, members []int32, parent []float64) ([]float64, error) {
	const mostRows, tolerance, leastSimplicial = 2000, 1e-3, 1e-4
	stride := 1 + len(members)/mostRows
	g.chances, g.rowWeights = g.chances[:0], g.rowWeights[:0]
	for i := 0; i < len(members); i += stride {
		chances := g.trials[members[i]].widened()
		g.chances, g.rowWeights = append(g.chances, chances[:]...), append(g.rowWeights, 1)
	}
	for e, weight := range parent {
		var alone [experts]float64
		alone[e] = 1
		g.chances, g.rowWeights = append(g.chances, alone[:]...), append(g.rowWeights, pull*weight+0.01)
	}
	table := mixture.Dense{Rows: len(g.rowWeights), Columns: int(experts), Values: g.chances}
	result, err := mixture.Solve(ctx, table, mixture.Options{RowWeights: g.rowWeights, Start: parent, Tolerance: tolerance})
	if err != nil {
		return nil, err
	}
	result.Weights[simplicial] += leastSimplicial // so that no symbol is impossible
	return chains.Normalise(result.Weights), nil
}

// credits is the number of trials that each expert is expected to have explained.
type credits [experts]float64

// worth is Σ c log(c / Σc). Its rise from a split estimates what one step of EM on each side gains.
func (c *credits) worth() (worth, trials float64) {
	var logs credits
	trials = vec.Sum(c[:])
	vec.Shift(logs[:], c[:], 1e-9)
	vec.Log(logs[:], logs[:])
	return vec.Dot(c[:], logs[:]) - trials*math.Log(trials), trials
}

func (g *grower) bestSplit(members []int32, weights []float64) (best Node, found bool) {
	if len(members) < 2*leastTrials {
		return best, false
	}
	// Signs that are constant here would waste the node's draw.
	candidates := slices.DeleteFunc(g.random.Perm(signCount), func(sign int) bool {
		return !slices.ContainsFunc(members, func(member int32) bool { return g.trials[member].Signs[sign] != g.trials[members[0]].Signs[sign] })
	})
	candidates = candidates[:min(signsTried, len(candidates))]
	byLevel := make([][levels]credits, len(candidates))
	var all, one credits
	const hearing, mostTried = 0.02, 8000
	var heard credits // An expert without weight here may deserve some on one side.
	vec.Shift(heard[:], weights, hearing)
	for i := 0; i < len(members); i += 1 + len(members)/mostTried {
		trial := &g.trials[members[i]]
		one = trial.widened()
		vec.Mul(one[:], one[:], heard[:])
		scale := 1 / vec.Sum(one[:])
		vec.Axpy(all[:], scale, one[:])
		for i, sign := range candidates {
			vec.Axpy(byLevel[i][trial.Signs[sign]][:], scale, one[:])
		}
	}
	together, _ := all.worth()
	bestGain := float64(leastGain)
	for i, sign := range candidates {
		var below, above credits
		for level := range byLevel[i] {
			if byLevel[i][level] == (credits{}) {
				continue
			}
			for e, credit := range byLevel[i][level] {
				below[e] += credit
				above[e] = max(all[e]-below[e], 0)
			}
			low, fewer := below.worth()
			high, more := above.worth()
			if gain := low + high - together; gain > bestGain && min(fewer, more) >= leastTrials {
				best, bestGain, found = Node{Sign: uint8(sign), Level: uint8(level)}, gain, true
			}
		}
	}
	return best, found
}
