package plan

import (
	"fmt"
	"slices"
	"sort"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/internal/report"
)

// featureWindows are the days over which a tree sees counts and spend.
var featureWindows = [...]int{7, 14, 28, 56, 112, 364}

// features describe a customer to a tree, in units that a person can read. There is a block of
// windows for each event, channels first, then one for spend, and last the days since a sale.
type features []float32

func newFeatures(events int) features { return make(features, (events+1)*len(featureWindows)+1) }

func (f features) spendBlock() int { return (len(f)-1)/len(featureWindows) - 1 }

func (f features) block(event int) features {
	return f[event*len(featureWindows):][:len(featureWindows)]
}

// observe describes a customer at the start of a day.
func (f features) observe(panel *customers.Panel, customer, day int) {
	clear(f)
	silence, window, spend := featureWindows[len(featureWindows)-1]+1, 0, f.block(f.spendBlock())
	for e := range panel.Before(customer, day) {
		for window < len(featureWindows) && day-e.Day > featureWindows[window] {
			window++
		}
		if window == len(featureWindows) {
			break
		}
		f.block(e.Event)[window]++
		if spend[window] += float32(e.Revenue); e.Revenue > 0 {
			silence = min(silence, day-e.Day)
		}
	}
	for event := range f.spendBlock() + 1 {
		for block, window := f.block(event), 1; window < len(block); window++ {
			block[window] += block[window-1]
		}
	}
	f[len(f)-1] = float32(silence)
}

// addContacts counts more contacts, made just now.
func (f features) addContacts(channel int, count float32) {
	for window := range featureWindows {
		f.block(channel)[window] += count
	}
}

func featureName(feature int, events []string) string {
	event, window := feature/len(featureWindows), featureWindows[feature%len(featureWindows)]
	if event > len(events) {
		return "days since a sale"
	}
	return fmt.Sprintf("%s in %s", append(slices.Clip(events), "spend")[event], daysText(window))
}

// forest has a regression tree for each strategic segment. Its leaves are the micro-segments,
// numbered so that those under any node are consecutive.
type forest struct {
	Roots  []int
	Nodes  []node
	Leaves []leaf
}

// node holds the leaves from First up to End. With more than one, those whose feature is at most
// Threshold go to the next node, and the others to Right.
type node struct {
	First, End     int
	Feature, Right int
	Threshold      float32
}

func (n node) isLeaf() bool { return n.End-n.First == 1 }

type leaf struct {
	Segment int
	Path    []int // the nodes above it, from the root
}

func (t *forest) leafOf(segment int, f features) int {
	at := t.Roots[segment]
	for n := &t.Nodes[at]; !n.isLeaf(); n = &t.Nodes[at] {
		if at++; f[n.Feature] > n.Threshold {
			at = n.Right
		}
	}
	return t.Nodes[at].First
}

// describe writes a leaf's rule, without the conditions that later ones imply.
func (t *forest) describe(index int, events []string) (conditions []string) {
	var subjects []string
	for _, at := range t.Leaves[index].Path {
		n := t.Nodes[at]
		subject := featureName(n.Feature, events) + " ≤ "
		if index >= t.Nodes[n.Right].First {
			subject = featureName(n.Feature, events) + " > "
		}
		place := slices.Index(subjects, subject)
		if place < 0 {
			place, subjects, conditions = len(subjects), append(subjects, subject), append(conditions, "")
		}
		conditions[place] = subject + report.Number(float64(n.Threshold))
	}
	return conditions
}

// snapshot is a simulated customer at the start of a period.
type snapshot struct {
	customer, period, segment int
	features                  features
	// worth is the revenue that is expected in the period.
	worth customers.Worth
	// target is what the tree predicts.
	target float64
}

// grower fits trees by least squares, on features that are cut into bins.
type grower struct {
	forest
	snapshots []snapshot
	cuts      [][]float32 // by feature; nil for one that is not used
	bins      [][]uint8   // by feature and snapshot
}

// growForest uses the features from first on.
func growForest(snapshots []snapshot, segments, depth, first, count int) forest {
	g := grower{snapshots: snapshots, cuts: make([][]float32, count), bins: make([][]uint8, count)}
	for feature := first; feature < count; feature++ {
		g.cut(feature)
	}
	members := make([][]int, segments)
	for i, s := range snapshots {
		members[s.segment] = append(members[s.segment], i)
	}
	for segment := range segments {
		g.Roots = append(g.Roots, len(g.Nodes))
		g.grow(members[segment], depth, leaf{Segment: segment})
	}
	return g.forest
}

const mostCuts = 96

func (g *grower) cut(feature int) {
	var values, cuts []float32
	for i := 0; i < len(g.snapshots); i += 1 + len(g.snapshots)/4096 {
		values = append(values, g.snapshots[i].features[feature])
	}
	slices.Sort(values)
	for k := range min(mostCuts, len(values)) {
		cuts = append(cuts, values[k*len(values)/min(mostCuts, len(values))])
	}
	cuts = slices.Compact(cuts)
	g.cuts[feature], g.bins[feature] = cuts, make([]uint8, len(g.snapshots))
	for i, s := range g.snapshots {
		g.bins[feature][i] = uint8(sort.Search(len(cuts), func(k int) bool { return cuts[k] >= s.features[feature] }))
	}
}

func (g *grower) grow(members []int, depth int, place leaf) {
	at := len(g.Nodes)
	g.Nodes = append(g.Nodes, node{First: len(g.Leaves)})
	if feature, bin, found := g.bestSplit(members, depth); found {
		var left, right []int
		for _, i := range members {
			if int(g.bins[feature][i]) <= bin {
				left = append(left, i)
			} else {
				right = append(right, i)
			}
		}
		place.Path = append(slices.Clip(place.Path), at)
		g.grow(left, depth-1, place)
		g.Nodes[at].Feature, g.Nodes[at].Threshold, g.Nodes[at].Right = feature, g.cuts[feature][bin], len(g.Nodes)
		g.grow(right, depth-1, place)
	} else {
		g.Leaves = append(g.Leaves, place)
	}
	g.Nodes[at].End = len(g.Leaves)
}

// bestSplit leaves each side enough snapshots to be split again, as far as the depth asks.
func (g *grower) bestSplit(members []int, depth int) (feature, bin int, found bool) {
	const leastLeaf = 10
	if depth == 0 {
		return 0, 0, false
	}
	size, total, best := float64(len(members)), 0.0, 0.0
	least := max(leastLeaf, min(float64(int(4*leastLeaf)<<(depth-1)), size/3))
	for _, i := range members {
		total += g.snapshots[i].target
	}
	for candidate, cuts := range g.cuts {
		if cuts == nil {
			continue
		}
		var counts, sums [mostCuts + 1]float64
		for _, i := range members {
			counts[g.bins[candidate][i]]++
			sums[g.bins[candidate][i]] += g.snapshots[i].target
		}
		var count, sum float64
		for k := range cuts {
			count, sum = count+counts[k], sum+sums[k]
			gap := sum - total*count/size
			if gain := gap * gap / (count * (size - count)); min(count, size-count) >= least && gain > best*(1+1e-9) {
				feature, bin, best = candidate, k, gain
			}
		}
	}
	return feature, bin, best > 0
}
