package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/budget"
	"github.com/habitcast/habitcast/internal/vec"
)

// cluster is some groups that will be merged into one, and the best way to split them.
type cluster struct {
	members []int
	channel int
	cut     float64
	scatter float64 // in that channel, about the cut
}

// merger splits customers by their gains, like a k-d tree.
type merger struct {
	groups []budget.Group
	// places are the signed square roots of the gains. On the gains themselves, most splits would go
	// to the few best customers, about whom there is no doubt.
	places vec.Matrix
}

// mergeGroups returns about the given number of groups. It never mixes segments or blocked channels.
func mergeGroups(groups []budget.Group, count int) []budget.Group {
	if len(groups) == 0 {
		return nil
	}
	m := merger{groups, vec.NewMatrix(len(groups), len(groups[0].Gains))}
	for i, group := range groups {
		for channel, gain := range group.Gains {
			if !group.Blocked.Has(channel) {
				m.places.Row(i)[channel] = math.Copysign(math.Sqrt(math.Abs(gain)), gain)
			}
		}
	}
	clusters := m.classes()
	for count = max(count, 3*len(clusters)); len(clusters) < count; {
		widest := 0
		for i, c := range clusters {
			if c.scatter > clusters[widest].scatter {
				widest = i
			}
		}
		below, above := m.split(clusters[widest])
		if len(below) == 0 || len(above) == 0 {
			break
		}
		clusters[widest] = m.measure(below)
		clusters = append(clusters, m.measure(above))
	}
	merged := make([]budget.Group, len(clusters))
	for i, c := range clusters {
		merged[i] = m.merge(c.members)
	}
	return merged
}

func (m merger) classes() (clusters []cluster) {
	type class struct {
		segment int
		blocked budget.Set
	}
	index := map[class]int{}
	for i, group := range m.groups {
		at, known := index[class{group.Segment, group.Blocked}]
		if !known {
			at, clusters = len(clusters), append(clusters, cluster{})
			index[class{group.Segment, group.Blocked}] = at
		}
		clusters[at].members = append(clusters[at].members, i)
	}
	for i, c := range clusters {
		clusters[i] = m.measure(c.members)
	}
	return clusters
}

func (m merger) measure(members []int) cluster {
	best := cluster{members: members}
	for channel := range m.places.Cols {
		var size, sum, squares float64
		for _, i := range members {
			weight, place := m.groups[i].Size, m.places.Data[i*m.places.Cols+channel]
			size, sum, squares = size+weight, sum+weight*place, squares+weight*place*place
		}
		if scatter := squares - sum*sum/size; scatter > max(best.scatter, 1e-9*squares) {
			best.channel, best.cut, best.scatter = channel, sum/size, scatter
		}
	}
	return best
}

func (m merger) split(c cluster) (below, above []int) {
	count := 0
	for k, i := range c.members {
		if c.scatter > 0 && m.places.Row(i)[c.channel] < c.cut {
			c.members[k], c.members[count] = c.members[count], i
			count++
		}
	}
	return c.members[:count], c.members[count:]
}

func (m merger) merge(members []int) budget.Group {
	first := m.groups[members[0]]
	merged := budget.Group{Segment: first.Segment, Blocked: first.Blocked, Gains: make([]float64, len(first.Gains))}
	for _, i := range members {
		merged.Size += m.groups[i].Size
	}
	for _, i := range members {
		vec.Axpy(merged.Gains, m.groups[i].Size/merged.Size, m.groups[i].Gains)
	}
	return merged
}

// noContact is the choice of no channel.
const noContact = -1

// picker gives each channel its number of customers so that their gains sum to as much as they can.
// That is a transport problem, which a threshold for each channel solves: a customer gets the
// channel whose gain is furthest above its threshold.
type picker struct {
	groups     []budget.Group // one for each person
	counts     []float64
	thresholds []float64
}

// bid is how much a person prefers a channel to their next best choice, thresholds apart.
type bid struct {
	person int
	margin float64
}

// pick fills in the choices of some people. thresholds is a first guess.
func pick(choices []int, people []int, groups []budget.Group, counts, thresholds []float64) {
	const sweeps = 3
	p := picker{groups, counts, slices.Clone(thresholds)}
	var wanted []int
	open := make([]int, len(counts))
	for channel, count := range counts {
		if count > 0 {
			wanted = append(wanted, channel)
		}
	}
	for range sweeps {
		for _, channel := range wanted {
			bids, count := p.bids(people, channel, wanted), int(counts[channel])
			if open[channel] = len(bids); count < len(bids) {
				p.thresholds[channel] = (bids[count-1].margin + bids[count].margin) / 2
			}
		}
	}
	// The channel with the fewest customers to spare chooses first.
	slices.SortStableFunc(wanted, func(a, b int) int { return cmp.Compare(open[a], open[b]) })
	for i, channel := range wanted {
		bids := p.bids(people, channel, wanted[i:])
		for _, b := range bids[:min(int(counts[channel]), len(bids))] {
			choices[b.person] = channel
		}
		people = slices.DeleteFunc(people, func(person int) bool { return choices[person] != noContact })
	}
}

// bids ranks those who can get a channel, the keenest first.
func (p *picker) bids(people []int, channel int, rivals []int) []bid {
	bids := make([]bid, 0, len(people))
	for _, person := range people {
		group, otherwise := &p.groups[person], 0.0
		if group.Blocked.Has(channel) {
			continue
		}
		for _, rival := range rivals {
			if rival != channel && !group.Blocked.Has(rival) {
				otherwise = max(otherwise, group.Gains[rival]-p.thresholds[rival])
			}
		}
		bids = append(bids, bid{person, group.Gains[channel] - otherwise})
	}
	slices.SortFunc(bids, func(a, b bid) int {
		if a.margin != b.margin {
			return cmp.Compare(b.margin, a.margin)
		}
		return a.person - b.person
	})
	return bids
}
