package chains

import (
	"cmp"
	"context"
	"slices"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
)

// Counted is a shard as the mixtures see it: how often each user made each transition.
type Counted struct {
	// Pairs gives each transition of this shard its number in the global chain. With numbers of its
	// own, a shard's result stays small however many transitions the other shards have.
	Pairs []int32
	// Users are those with a transition, by falling number of cells.
	Users []CountedUser
	// Cells has those of each user in turn.
	Cells []Cell
}

func (c *Counted) cellsOf(user *CountedUser) []Cell { return c.Cells[user.From:user.To] }

// CountedUser stands for all the users of a shard who have the same counts.
type CountedUser struct {
	// From and To bound the cells.
	From, To int32
	Copies   float64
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
	progress.Start(ctx, "counting transitions", 0)
	census, err := TakeCensus(ctx, source, alphabet)
	if err != nil {
		return nil, err
	}
	t := &Training{Totals: census.Totals, Global: NewGlobal(census, alphabet)}
	t.Shards, err = shard.Keep(ctx, source, countPass{t.Global})
	return t, err
}

type countPass struct{ Global *Global }

// Run counts the transitions of each user of a shard.
func (p countPass) Run(_ context.Context, s Shard) (Counted, error) {
	g, local := p.Global, newNumbering(p.Global.Size*p.Global.Size)
	all := Counted{Cells: make([]Cell, 0, len(s.Events)), Users: make([]CountedUser, 0, s.Len())}
	var cellsBefore []int // the number of cells up to each pair's latest
	for _, sequence := range s.All() {
		start := len(all.Cells)
		for pair := range g.transitions(sequence.Events) {
			number := local.of(g.key(pair))
			latest := grownTo(&cellsBefore, number)
			if *latest <= start {
				all.Cells = append(all.Cells, Cell{Pair: int32(number)})
				*latest = len(all.Cells)
			}
			all.Cells[*latest-1].Count++
		}
		if len(all.Cells) > start {
			all.Users = append(all.Users, CountedUser{From: int32(start), To: int32(len(all.Cells))})
		}
	}
	counted := all.distinctUsers()
	for _, key := range local.keys {
		index, _ := g.find(g.pair(key))
		counted.Pairs = append(counted.Pairs, int32(index))
	}
	return counted, nil
}

// distinctUsers sorts the users, and merges those who are alike.
func (c *Counted) distinctUsers() (distinct Counted) {
	byCell := func(a, b Cell) int { return cmp.Or(int(a.Pair-b.Pair), int(a.Count-b.Count)) }
	for i := range c.Users {
		slices.SortFunc(c.cellsOf(&c.Users[i]), byCell)
	}
	slices.SortFunc(c.Users, func(a, b CountedUser) int {
		if longer := (b.To - b.From) - (a.To - a.From); longer != 0 {
			return int(longer)
		}
		return slices.CompareFunc(c.cellsOf(&a), c.cellsOf(&b), byCell)
	})
	distinct.Cells = make([]Cell, 0, len(c.Cells)) // in the order in which passes read them
	var previous []Cell
	for i := range c.Users {
		if cells := c.cellsOf(&c.Users[i]); !slices.Equal(cells, previous) {
			from := int32(len(distinct.Cells))
			distinct.Users = append(distinct.Users, CountedUser{From: from, To: from + int32(len(cells))})
			distinct.Cells, previous = append(distinct.Cells, cells...), cells
		}
		distinct.Users[len(distinct.Users)-1].Copies++
	}
	distinct.Cells = slices.Clone(distinct.Cells)
	return distinct
}
