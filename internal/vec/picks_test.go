package vec

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPickKernelsMatchDefinitions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	forEachSet(t, func(t *testing.T) {
		for columns := range 20 {
			const rows = 3
			a, x := View(rows, columns, guarded(t, normals(random, rows*columns))), guarded(t, normals(random, columns))
			picks := []Pick{{2, 0.5}, {0, -3}, {2, 7}, {1, 1}}[:columns%5]
			sum, added := slices.Clone(x), slices.Clone(a.Data)
			for _, pick := range picks {
				for j := range columns {
					sum[j] += pick.Weight * a.Row(pick.Row)[j]
					added[pick.Row*columns+j] += pick.Weight * x[j]
				}
			}
			got := guarded(t, x)
			AddPicked(got, a, picks)
			requireClose(t, "AddPicked", got, sum, 1e-12)
			AddToPicked(a, picks, x)
			requireClose(t, "AddToPicked", a.Data, added, 1e-12)
		}
	})
}
