package chains

import (
	"cmp"
	"context"
	"slices"

	"github.com/habitcast/habitcast/internal/shard"
)

// Counted is a shard as the mixtures see it: how often each user made each transition.
type Counted struct {
	// Pairs gives each transition of this shard its number in the global chain. With numbers of its
	// own, a shard's result stays small however many transitions the other shards have.
	Pairs []int32
	// Users are those with a transition, by falling number of cells.
	Users []CountedUser
}

// CountedUser stands for all the users of a shard who have the same counts.
type CountedUser struct {
	Cells  []Cell
	Copies float64
}

// Cell is the count of one of a shard's transitions.
type Cell struct{ Pair, Count int32 }

// Training is a data set that is ready for fitting mixtures.
type Training struct {
	Totals
	Global *Global
	Shards shard.Source[Counted]
}

// Prepare fits the global chain and counts each user's transitions.
func Prepare(ctx context.Context, source Source, alphabet Alphabet) (*Training, error) {
	census, err := TakeCensus(ctx, source, alphabet)
	if err != nil {
		return nil, err
	}
	t := &Training{Totals: census.Totals, Global: NewGlobal(census, alphabet)}
	t.Shards, err = shard.Collect(ctx, source, countPass{t.Global})
	return t, err
}

type countPass struct{ Global *Global }

// Run counts the transitions of each user of a shard.
func (p countPass) Run(_ context.Context, s Shard) (Counted, error) {
	var counted Counted
	var cells []Cell
	var ends, lastCell []int
	local := map[Pair]int32{}
	for _, sequence := range s.Sequences {
		start := len(cells)
		for pair := range p.Global.transitions(sequence.Events) {
			number, seen := local[pair]
			if !seen {
				index, _ := p.Global.find(pair)
				number, local[pair] = int32(len(lastCell)), int32(len(lastCell))
				counted.Pairs, lastCell = append(counted.Pairs, int32(index)), append(lastCell, -1)
			}
			if lastCell[number] < start {
				lastCell[number], cells = len(cells), append(cells, Cell{Pair: number})
			}
			cells[lastCell[number]].Count++
		}
		if len(cells) > start {
			ends = append(ends, len(cells))
		}
	}
	counted.Users = distinctUsers(cells, ends)
	return counted, nil
}

// distinctUsers cuts the cells at the ends, sorts the users, and merges those who are alike.
func distinctUsers(cells []Cell, ends []int) []CountedUser {
	byCell := func(a, b Cell) int { return cmp.Or(int(a.Pair-b.Pair), int(a.Count-b.Count)) }
	lists, start := make([][]Cell, len(ends)), 0
	for i, end := range ends {
		lists[i], start = cells[start:end], end
		slices.SortFunc(lists[i], byCell)
	}
	slices.SortFunc(lists, func(a, b []Cell) int {
		if len(a) != len(b) {
			return len(b) - len(a)
		}
		return slices.CompareFunc(a, b, byCell)
	})
	var users []CountedUser
	packed := make([]Cell, 0, len(cells)) // in the order in which passes read them
	for i, list := range lists {
		if i == 0 || !slices.Equal(list, lists[i-1]) {
			packed = append(packed, list...)
			users = append(users, CountedUser{Cells: packed[len(packed)-len(list):]})
		}
		users[len(users)-1].Copies++
	}
	return users
}
