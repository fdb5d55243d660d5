package mixture

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// maxPairwiseValues bounds the table, and the products of its columns, that Pairwise stores: 2 GB.
const maxPairwiseValues = 1 << 28

// pairwise is Algorithm 1 of Takahashi (2014). It knows nothing of the components but their
// columns, so the nearest neighbour of a component is the one with the nearest column.
type pairwise struct {
	shares   []float64
	columns  vec.Matrix // the table transposed
	products vec.Matrix // of each two columns
	mixed    []float64
}

func pairwiseUpdate(t *table, _ float64) update {
	var p *pairwise
	return func(ctx context.Context, current point) (weights []float64, err error) {
		if p == nil {
			if p, err = newPairwise(ctx, t); err != nil {
				return nil, err
			}
		}
		if current.starved {
			return current.blended(0.01), nil
		}
		return p.sweep(ctx, slices.Clone(current.weights))
	}
}

func newPairwise(ctx context.Context, t *table) (*pairwise, error) {
	if t.rows+t.columns > maxPairwiseValues/t.columns {
		return nil, fmt.Errorf("the pairwise method would need over 2 GB for %d rows and %d columns: use the default method", t.rows, t.columns)
	}
	p := &pairwise{t.shares, vec.NewMatrix(t.columns, t.rows), vec.NewMatrix(t.columns, t.columns), make([]float64, t.rows)}
	_, err := t.view(nil).sum(ctx, 0, func(_ []float64, b *block, rows shard.Range, _ []float64) error {
		for row := range b.rows {
			if t.shares[rows.From+row] == 0 {
				continue
			}
			for place, v := range b.row(row) {
				p.columns.Row(b.column(row, place))[rows.From+row] = v
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	const columnsPerShard = 192
	return p, shard.Each(ctx, shard.Ranges(t.columns, columnsPerShard), func(part shard.Range) error {
		vec.MatMulT(p.products.Slice(part.From, part.To), p.columns.Slice(part.From, part.To), p.columns)
		return nil
	})
}

// sweep lets each column in use, the lightest first, trade weight with its nearest neighbour in use.
func (p *pairwise) sweep(ctx context.Context, weights []float64) ([]float64, error) {
	clear(p.mixed)
	order := positive(weights)
	for _, column := range order {
		vec.Axpy(p.mixed, weights[column], p.columns.Row(column))
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weights[a], weights[b]) })
	for _, column := range order {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if neighbour := p.nearest(column, order, weights); weights[column] > 0 && neighbour >= 0 {
			moved := p.bestMove(column, neighbour, weights)
			weights[column] += moved
			weights[neighbour] -= moved
			vec.Axpy(p.mixed, moved, p.columns.Row(column))
			vec.Axpy(p.mixed, -moved, p.columns.Row(neighbour))
		}
	}
	return normalise(weights), nil
}

func (p *pairwise) nearest(column int, among []int, weights []float64) int {
	nearest, least := -1, math.Inf(1)
	for _, other := range among {
		distance := p.products.Row(other)[other] - 2*p.products.Row(column)[other] // squared, less a constant
		if other != column && weights[other] > 0 && distance < least {
			nearest, least = other, distance
		}
	}
	return nearest
}

// bestMove returns the weight to move to a column from its neighbour: all that one of them has if
// the likelihood still rises there (3.5, 3.6), and otherwise a Newton step that stays inside.
func (p *pairwise) bestMove(column, neighbour int, weights []float64) float64 {
	least, most := -weights[column], weights[neighbour]
	if slope, _ := p.derivatives(column, neighbour, least); slope <= 0 {
		return least
	}
	if slope, _ := p.derivatives(column, neighbour, most); slope >= 0 {
		return most
	}
	slope, curvature := p.derivatives(column, neighbour, 0)
	return min(max(slope/(curvature+likelihoodFloor), least/2), most/2)
}

func (p *pairwise) derivatives(column, neighbour int, moved float64) (slope, curvature float64) {
	to, from := p.columns.Row(column), p.columns.Row(neighbour)
	for row, mixed := range p.mixed {
		difference := to[row] - from[row]
		ratio := difference / max(mixed+moved*difference, likelihoodFloor)
		slope += p.shares[row] * ratio
		curvature += p.shares[row] * ratio * ratio
	}
	return slope, curvature
}
