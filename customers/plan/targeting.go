package plan

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/habitcast/habitcast/internal/budget"
	"github.com/habitcast/habitcast/internal/vec"
)

// targeting is the policy of the segment planner: a number of contacts for each micro-segment.
type targeting struct {
	Trees forest
	// Targets holds, by period and micro-segment, how many get each channel, and last how many get none.
	Targets [][][]float64
}

// observe finds each person's micro-segment.
func (t *targeting) observe(_ context.Context, r *rules, a *audience) error {
	f := newFeatures(len(a.panel.Events()))
	for i, p := range a.people {
		f.observe(a.panel, p.customer, a.period*r.Days)
		a.people[i].leaf = t.Trees.leafOf(p.segment, f)
	}
	return nil
}

// members lists the people in each micro-segment, in random order.
func (t *targeting) members(r *rules, a *audience) [][]int {
	members := make([][]int, len(t.Trees.Leaves))
	for i, p := range a.people {
		members[p.leaf] = append(members[p.leaf], i)
	}
	random := rand.New(rand.NewPCG(r.Seed, 2+uint64(a.period)))
	for _, list := range members {
		random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	}
	return members
}

// allocate comes as near to the targets as the budgets and the customers who are really there allow.
func (t *targeting) allocate(ctx context.Context, r *rules, at moment, people []budget.Group) (*decision, error) {
	var groups [][]budget.Group
	for period := at.period; period < r.periods(); period++ {
		targets, classes := t.bySegment(r, period)
		if period == at.period {
			classes = classesOf(people)
		}
		groups = append(groups, earmark(classes, targets, r.Terms.Tariffs[period]))
	}
	return newDecision(ctx, r.problem(at, groups))
}

func (t *targeting) choose(r *rules, a *audience, d *decision) {
	s := spill{t, a, d.choices, t.members(r, a)}
	for segment, root := range t.Trees.Roots {
		s.fill(t.Trees.Nodes[root], d.quota(a, segment))
	}
}

// bySegment sums a period's targets, and its expected customers, by strategic segment.
func (t *targeting) bySegment(r *rules, period int) (targets [][]float64, classes []budget.Group) {
	for segment, root := range t.Trees.Roots {
		sums := make([]float64, len(r.Channels)+1)
		for _, actions := range t.Targets[period][t.Trees.Nodes[root].First:t.Trees.Nodes[root].End] {
			vec.Axpy(sums, 1, actions)
		}
		targets = append(targets, sums[:len(r.Channels)])
		classes = append(classes, budget.Group{Segment: segment, Size: vec.Sum(sums), Blocked: r.Unproven})
	}
	return targets, classes
}

// classesOf merges groups by segment and blocked channels alone.
func classesOf(groups []budget.Group) []budget.Group {
	groups = slices.Clone(groups)
	for i := range groups {
		groups[i].Gains = nil
	}
	return mergeGroups(groups, 0)
}

// earmark splits classes into a group for each channel, of its target's size and with a gain that
// only that channel brings, and a group of the rest. The best allocation of those is the targets.
func earmark(classes []budget.Group, targets [][]float64, tariffs []budget.Tariff) (groups []budget.Group) {
	for _, class := range classes {
		shares := make([]float64, len(tariffs))
		for channel := range shares {
			open := 0.0
			for _, other := range classes {
				if other.Segment == class.Segment && !other.Blocked.Has(channel) {
					open += other.Size
				}
			}
			if open > 0 && !class.Blocked.Has(channel) {
				shares[channel] = targets[class.Segment][channel] / open
			}
		}
		taken := vec.Sum(shares)
		for channel, tariff := range tariffs {
			g := class
			g.Size, g.Gains = class.Size*shares[channel]/max(taken, 1), reluctance(tariffs)
			g.Gains[channel] = cmp.Or(2*tariff[len(tariff)-1].Cost, 1)
			groups = append(groups, g)
		}
		class.Size, class.Gains = class.Size*max(0, 1-taken), reluctance(tariffs)
		groups = append(groups, class)
	}
	return groups
}

// reluctance is gains that keep free channels from being sent beyond their targets.
func reluctance(tariffs []budget.Tariff) []float64 {
	gains := make([]float64, len(tariffs))
	for channel, tariff := range tariffs {
		if tariff[0].Cost == 0 {
			gains[channel] = -1
		}
	}
	return gains
}

// spill hands out contacts by micro-segment.
type spill struct {
	*targeting
	audience *audience
	choices  []int
	members  [][]int
}

// fill shares a strategic segment's quota among its leaves, first in the channel that the fewest can get.
func (s spill) fill(root node, quota []float64) {
	channels, blocked := make([]int, len(quota)), make([]int, len(quota))
	for channel := range channels {
		channels[channel] = channel
		for _, person := range slices.Concat(s.members[root.First:root.End]...) {
			if s.audience.people[person].blocked.Has(channel) {
				blocked[channel]++
			}
		}
	}
	slices.SortStableFunc(channels, func(a, b int) int { return blocked[b] - blocked[a] })
	for _, channel := range channels {
		targets := each(s.Targets[s.audience.period][root.First:root.End], func(actions []float64) float64 { return actions[channel] })
		s.spread(root.First, channel, apportion(int(quota[channel]), targets))
	}
}

// spread gives consecutive leaves their counts. What a leaf has no customers for goes to its sibling,
// then to its cousins, and so on up the tree.
func (s spill) spread(first, channel int, counts []int) {
	for i, count := range counts {
		counts[i] = s.take(node{First: first + i, End: first + i + 1}, channel, count)
	}
	for i, count := range counts {
		for _, above := range slices.Backward(s.Trees.Leaves[first+i].Path) {
			count = s.take(s.Trees.Nodes[above], channel, count)
		}
	}
}

// take contacts up to count people under a node, and returns how many it did not find.
func (s spill) take(within node, channel, count int) int {
	for _, members := range s.members[within.First:within.End] {
		for _, person := range members {
			if count == 0 {
				return 0
			}
			if s.choices[person] == noContact && !s.audience.people[person].blocked.Has(channel) {
				s.choices[person], count = channel, count-1
			}
		}
	}
	return count
}

// apportion divides a whole number in proportion to weights, or evenly if they are all zero.
func apportion(total int, weights []float64) []int {
	if vec.Sum(weights) <= 0 {
		weights = ones(len(weights))
	}
	parts, sum, soFar, given := make([]int, len(weights)), vec.Sum(weights), 0.0, 0
	for i, weight := range weights {
		soFar += weight
		parts[i] = int(math.Round(float64(total)*soFar/sum)) - given
		given += parts[i]
	}
	return parts
}
