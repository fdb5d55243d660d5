package customers

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// splitGroups makes more groups of rows, by halving those that vary most along their direction of
// most variance. This takes the place of random starts.
func splitGroups(rows vec.Matrix, members []uint8, groups, more int) []uint8 {
	const powerSteps = 12
	upper, variances := make([]bool, len(members)), make([]float64, groups)
	means, sizes := vec.NewMatrix(groups, rows.Cols), make([]float64, groups)
	for row, g := range members {
		sizes[g]++
		vec.Axpy(means.Row(int(g)), 1, rows.Row(row))
	}
	directions := vec.NewMatrix(groups, rows.Cols)
	for g, size := range sizes {
		floats.Scale(1/max(size, 1), means.Row(g))
		for i := range rows.Cols {
			directions.Row(g)[i] = math.Cos(float64(i * i)) // any start with a share of every direction
		}
	}
	for range powerSteps {
		next, offsets := vec.NewMatrix(groups, rows.Cols), make([]float64, groups)
		for g := range groups {
			offsets[g] = vec.Dot(means.Row(g), directions.Row(g))
		}
		for row, g := range members {
			along := vec.Dot(rows.Row(row), directions.Row(int(g))) - offsets[g]
			vec.Axpy(next.Row(int(g)), along, rows.Row(row))
			upper[row] = along > 0
		}
		for g := range groups {
			variances[g] = floats.Norm(next.Row(g), 2)
			floats.Scale(1/max(variances[g], 1e-300), next.Row(g))
		}
		directions = next
	}
	order, split := make([]int, groups), slices.Clone(members)
	floats.ArgsortStable(variances, order)
	for row, g := range members {
		if place := slices.Index(order[groups-more:], int(g)); place >= 0 && upper[row] {
			split[row] = uint8(groups + place)
		}
	}
	return split
}

// refineGroups is m-medians clustering: it moves each row to the group whose column medians are
// nearest in L1 distance, until few rows move.
func refineGroups(ctx context.Context, rows vec.Matrix, members []uint8, groups int) error {
	const mostRounds, settledShare, rowsPerShard = 8, 0.01, 512
	for range mostRounds {
		centres, moved := groupMedians(rows, members, groups), 0
		reassign := shard.Func[shard.Range, int](func(_ context.Context, part shard.Range) (moved int, _ error) {
			for row := part.From; row < part.To; row++ {
				best := nearestCentre(rows.Row(row), centres)
				moved, members[row] = moved+int(indicator(best != members[row])), best
			}
			return moved, nil
		})
		err := shard.Fold(ctx, shard.Ranges(rows.Rows, rowsPerShard), reassign, func(part int) { moved += part })
		if err != nil || float64(moved) <= settledShare*float64(rows.Rows) {
			return err
		}
	}
	return nil
}

// nearestCentre passes over the groups that have none.
func nearestCentre(row []float64, centres [][]float64) (best uint8) {
	least := math.Inf(1)
	for g, centre := range centres {
		if centre == nil {
			continue
		}
		if distance := vec.Distance(row, centre); distance < least {
			best, least = uint8(g), distance
		}
	}
	return best
}

// groupMedians returns each group's column medians, from an even sample if it is large, or nil if it is empty.
func groupMedians(rows vec.Matrix, members []uint8, groups int) [][]float64 {
	const mostRows = 255
	listed, centres := make([][]int, groups), make([][]float64, groups)
	for row, g := range members {
		listed[g] = append(listed[g], row)
	}
	var values []float64
	for g, own := range listed {
		for column := 0; column < rows.Cols && own != nil; column++ {
			values = values[:0]
			for i, stride := 0, 1+len(own)/mostRows; i < len(own); i += stride {
				values = append(values, rows.Data[own[i]*rows.Stride+column])
			}
			centres[g] = append(centres[g], median(values))
		}
	}
	return centres
}

// median returns the value that sorting would put at len/2, and overwrites the values. It is
// quickselect, without a branch that depends on the data in its inner loop.
func median(values []float64) float64 {
	for rank := len(values) / 2; ; {
		a, b, c := values[0], values[len(values)/2], values[len(values)-1]
		pivot, below, above := max(min(a, b), min(max(a, b), c)), 0, 0
		for _, value := range values {
			below += oneIf(value < pivot)
			above += oneIf(value > pivot)
		}
		sign := 1.0
		if notAbove := len(values) - above; rank >= notAbove {
			sign, rank = -1, rank-notAbove
		} else if rank >= below {
			return pivot
		}
		kept := 0
		for _, value := range values {
			values[kept] = value
			kept += oneIf(sign*value < sign*pivot)
		}
		values = values[:kept]
	}
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
