package sequences

import (
	"math/rand/v2"

	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/sequences/internal/chains"
)

// explorer walks the tree of a user's futures with a budget of paths. At each step it adds the exact
// chance of the goal, and shares the budget among the other events. Those likely enough for a whole
// path keep their exact weight, and the rest are sampled (Fearnhead and Clifford 2003), so the
// estimate has no bias.
type explorer struct {
	*quest
	random rand.PCG
	// levels is the scratch space for each number of steps left.
	levels []level
}

type level struct {
	chances []float64
	next    tracker
}

func (e *explorer) explore(t *tracker) float64 {
	if e.levels == nil {
		e.levels = make([]level, e.Within+1)
	}
	e.random.Seed(1, 1)
	return min(max(e.reach(t, e.Within, e.Paths), 0), 1)
}

func (e *explorer) reach(t *tracker, steps, paths int) float64 {
	ending := 0.0
	if e.End || e.SameVisit {
		ending = t.model.Global.Ending(t.last, t.visit)
	}
	here := &e.levels[steps]
	if here.chances == nil {
		here.chances = make([]float64, t.model.Global.Size-1)
	}
	reached := 0.0
	if t.predictKnown(here.chances); e.worth != nil {
		return vec.Dot(here.chances, e.worth)
	}
	for _, target := range e.targets {
		reached, here.chances[target] = reached+here.chances[target], 0
	}
	if steps > 1 {
		reached += e.branch(t, steps, paths)
	}
	if e.End {
		return ending + (1-ending)*reached
	}
	return (1 - ending) * reached
}

// branch returns the chance of reaching the goal after one more event that is not the goal.
func (e *explorer) branch(t *tracker, steps, paths int) (reached float64) {
	here := &e.levels[steps]
	follow := func(symbol, paths int) float64 {
		here.next.set(t)
		here.next.observe(chains.Symbol(symbol))
		return e.reach(&here.next, steps-1, paths)
	}
	perPath, left, unlikely := vec.Sum(here.chances)/float64(paths), paths, 0.0
	for symbol, chance := range here.chances {
		if chance > 0 && (chance >= perPath || len(here.chances) <= paths) {
			share := max(1, int(chance/perPath))
			reached += chance * follow(symbol, share)
			left, here.chances[symbol] = left-share, 0
		}
		unlikely += here.chances[symbol]
	}
	// Systematic sampling: evenly spaced points, from a random first one, on the line of the chances.
	spacing := unlikely / float64(max(left, 1))
	point := spacing * rand.New(&e.random).Float64()
	for symbol, chance := range here.chances {
		hits := 0
		for point -= chance; point < 0 && spacing > 0; point += spacing {
			hits++
		}
		if hits > 0 {
			reached += float64(hits) * spacing * follow(symbol, hits)
		}
	}
	return reached
}
