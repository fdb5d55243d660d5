package pointspage

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	mostDrawn      = 4000
	leastOfCluster = 20 // so that a small cluster shows in a large table
)

// drawnCluster is evenly spaced rows of a cluster, on the scales of the fit.
type drawnCluster struct {
	rows   [][]float64
	centre []float64
	// standings has, for each column, the mean rank of the rows among all, from −0.5 for the lowest to
	// 0.5 for the highest. Unlike a standard score it says as much of a count that is mostly zero.
	standings []float64
}

func (f findings) drawClusters() []drawnCluster {
	drawn, seen := make([]drawnCluster, len(f.profiles)), make([]int, len(f.profiles))
	for row, cluster := range f.Clustering.Clusters {
		k := cluster - 1
		quota := max(leastOfCluster, int(math.Ceil(f.share(k)*mostDrawn)))
		if seen[k]++; len(drawn[k].rows)*f.profiles[k].Rows < seen[k]*quota {
			drawn[k].rows = append(drawn[k].rows, f.values(row))
		}
	}
	for k := range drawn {
		c := &drawn[k]
		c.centre, c.standings = make([]float64, len(f.sources)), make([]float64, len(f.sources))
		for _, values := range c.rows {
			floats.AddScaled(c.centre, 1/float64(len(c.rows)), values)
		}
	}
	for j := range f.sources {
		f.rank(drawn, j)
	}
	return drawn
}

// values returns the used columns of a row, with its cluster's means for missing cells.
func (f findings) values(row int) []float64 {
	values := slices.Clone(f.profiles[f.Clustering.Clusters[row]-1].Means)
	for j, source := range f.sources {
		if value := f.Data.Row(row)[source]; !math.IsNaN(value) {
			values[j] = value
		}
		if f.knees[j] > 0 {
			values[j] = math.Asinh(values[j] / f.knees[j])
		}
	}
	return values
}

// rank sets the standings in one column. Equal values share their middle rank.
func (f findings) rank(drawn []drawnCluster, column int) {
	type cell struct {
		value   float64
		cluster int
	}
	var cells []cell
	for k, c := range drawn {
		for _, values := range c.rows {
			cells = append(cells, cell{values[column], k})
		}
	}
	slices.SortFunc(cells, func(a, b cell) int { return cmp.Compare(a.value, b.value) })
	for below := -0.5; len(cells) > 0; {
		tied, share := 0, 0.0
		for ; tied < len(cells) && cells[tied].value == cells[0].value; tied++ {
			k := cells[tied].cluster
			share += f.share(k) / float64(len(drawn[k].rows))
		}
		for _, c := range cells[:tied] {
			drawn[c.cluster].standings[column] += (below + share/2) / float64(len(drawn[c.cluster].rows))
		}
		below, cells = below+share, cells[tied:]
	}
}
