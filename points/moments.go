package points

import (
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// members lists the rows of a sample that belong to a cluster, in order, and the weight of each
// that does.
type members struct {
	rows    []int32
	weights []float64
}

func (m *members) add(row int32, weight float64) {
	m.rows, m.weights = append(m.rows, row), append(m.weights, weight)
}

// entropy is −Σ w log w. Summed over clusters it is the entropy of the assignment, up to a constant.
func (m members) entropy() float64 {
	logs := make([]float64, len(m.weights))
	vec.Log(logs, m.weights)
	return -vec.Dot(logs, m.weights)
}

// doubt is Σ q(1 − q) over the shares q: the variance of the count, were each row drawn by its share.
func (m members) doubt() (sum float64) {
	for _, weight := range m.weights {
		if weight < 1 {
			sum += weight * (1 - weight)
		}
	}
	return sum
}

func (m members) union(other members) members {
	size := len(m.rows) + len(other.rows)
	both := members{make([]int32, 0, size), make([]float64, 0, size)}
	next := 0
	for i, row := range m.rows {
		for ; next < len(other.rows) && other.rows[next] < row; next++ {
			both.add(other.rows[next], other.weights[next])
		}
		weight := m.weights[i]
		if next < len(other.rows) && other.rows[next] == row {
			weight += other.weights[next]
			next++
		}
		both.add(row, weight)
	}
	return members{append(both.rows, other.rows[next:]...), append(both.weights, other.weights[next:]...)}
}

// moments are all that the evidence needs to know of a cluster's points.
type moments struct {
	count   float64
	mean    []float64
	scatter spread // Σ w (x − mean)(x − mean)ᵀ, with the blur of the sample
}

// dof is the number of observations that are left for the covariance after the mean.
func (m moments) dof() float64 { return max(0, m.count-1) }

func (s sample) moments(of members, full bool) moments {
	width := s.width()
	m := moments{vec.Sum(of.weights), make([]float64, width), newSpread(width, full)}
	for i, row := range of.rows {
		vec.Axpy(m.mean, of.weights[i]/m.count, s.points.Row(int(row)))
	}
	chunk := vec.NewMatrix(min(len(of.rows), max(8, 2048/width)), width)
	for from := 0; from < len(of.rows); from += chunk.Rows {
		rows := of.rows[from:min(from+chunk.Rows, len(of.rows))]
		centred, weights := chunk.Slice(0, len(rows)), of.weights[from:][:len(rows)]
		for i, row := range rows {
			copy(centred.Row(i), s.points.Row(int(row)))
			vec.Axpy(centred.Row(i), -1, m.mean)
		}
		if m.scatter.full() {
			vec.AddGram(vec.View(width, width, m.scatter.Values), centred, weights)
		} else {
			vec.Mul(chunk.Data, chunk.Data, chunk.Data)
			vec.AddMatTVec(m.scatter.Values, centred, weights)
		}
	}
	if m.scatter.full() {
		vec.MirrorLower(vec.View(width, width, m.scatter.Values))
	}
	m.scatter.add(m.count, spread{width, s.blur})
	return m
}

func (m moments) union(other moments) moments {
	both := moments{m.count + other.count, slices.Clone(m.mean), m.scatter.times(1)}
	apart := slices.Clone(other.mean)
	vec.Axpy(apart, -1, m.mean)
	vec.Axpy(both.mean, other.count/both.count, apart)
	both.scatter.add(1, other.scatter)
	both.scatter.addOuter(m.count*other.count/both.count, apart)
	return both
}
