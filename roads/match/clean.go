package match

import (
	"cmp"
	"slices"

	"github.com/habitcast/habitcast/table"
)

// A jump is undone if the trace is back within this many fixes.
const longestJump = 30

// appendInOrder appends the usable fixes by time. Of several at one time, it keeps the one that is
// closest to the fix before.
func appendInOrder(sorted, fixes []Fix, tally *tally) []Fix {
	for _, fix := range fixes {
		if fix.Time == table.NoTime || !fix.Valid() {
			tally.add(Unusable, fix)
		} else {
			sorted = append(sorted, fix)
		}
	}
	slices.SortFunc(sorted, func(a, b Fix) int {
		if a.Time != b.Time {
			return cmp.Compare(a.Time, b.Time)
		}
		return cmp.Or(cmp.Compare(a.Lon, b.Lon), cmp.Compare(a.Lat, b.Lat))
	})
	kept := sorted[:min(1, len(sorted))]
	for _, fix := range sorted[len(kept):] {
		last := len(kept) - 1
		if fix.Time != kept[last].Time {
			kept = append(kept, fix)
			continue
		}
		tally.add(RepeatedTime, fix)
		neighbour := sorted[len(sorted)-1]
		if last > 0 {
			neighbour = kept[last-1]
		}
		if neighbour.Distance(fix.Point) < neighbour.Distance(kept[last].Point) {
			kept[last] = fix
		}
	}
	return kept
}

// dropJumps removes the fixes between a move that no vehicle makes and the move back.
func (m *model) dropJumps(fixes []Fix, tally *tally) []Fix {
	possible := func(from, to Fix) bool { return from.Distance(to.Point) <= m.reach(to.secondsAfter(from)) }
	kept := fixes[:min(1, len(fixes))]
	for i := 1; i < len(fixes); i++ {
		if last := kept[len(kept)-1]; !possible(last, fixes[i]) {
			for back := i + 1; back < min(len(fixes), i+1+longestJump); back++ {
				if possible(last, fixes[back]) && !possible(fixes[back-1], fixes[back]) {
					tally.add(Jump, fixes[i:back]...)
					i = back
					break
				}
			}
		}
		kept = append(kept, fixes[i])
	}
	return kept
}
