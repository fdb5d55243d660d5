package roads

import (
	"math"
	"sort"

	"github.com/habitcast/habitcast/roads/network"
)

// bins is the number of ranges into which log paces are counted.
const bins = 64

// binEdges returns the bins+1 edges for a survey's histogram. They mostly follow its quantiles, and
// partly are evenly spaced, so that the tails keep their detail.
func binEdges(paces []int) []float64 {
	const evenShare, ignoredTail, leastRange = 0.4, 1e-4, 1.0
	cumulative := make([]float64, len(paces)+1)
	for cell, count := range paces {
		cumulative[cell+1] = cumulative[cell] + float64(count)
	}
	total := cumulative[len(paces)]
	reaching := func(share float64) int { return sort.SearchFloat64s(cumulative, share*total) }
	median, margin := reaching(0.5), int(leastRange/surveyStep)
	low := max(min(reaching(ignoredTail)-1, median-margin), 0)
	high := min(max(reaching(1-ignoredTail), median+margin), len(paces))
	blended := func(cell int) float64 {
		return lerp((cumulative[cell]-cumulative[low])/(cumulative[high]-cumulative[low]), float64(cell-low)/float64(high-low), evenShare)
	}
	edges, cell := make([]float64, bins+1), low
	for i := range edges {
		share := float64(i) / bins
		for cell+1 < high && blended(cell+1) < share {
			cell++
		}
		edges[i] = (float64(cell)+(share-blended(cell))/(blended(cell+1)-blended(cell)))*surveyStep - surveyReach
	}
	return edges
}

// Links fall into classes by length and speed limit. Drives over a small part of a link have
// classes of their own, by length alone.
const (
	lengthClasses, speedClasses = 9, 5
	linkClasses                 = lengthClasses * speedClasses
	classes                     = linkClasses + lengthClasses
)

func lengthClass(metres float64) int {
	_, exponent := math.Frexp(metres) // below 4 m, 8 m, 16 m, and so on
	return min(max(exponent-2, 0), lengthClasses-1)
}

func classOf(net *network.Network, link network.Link) int {
	speedClass := min(max(int(net.Speed(link)-15)/20, 0), speedClasses-1)
	return speedClass*lengthClasses + lengthClass(net.Length(link))
}
