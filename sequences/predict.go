package sequences

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/sequences/internal/chains"
	"github.com/habitcast/habitcast/table"
)

// eachShard does work on the data's shards, numbered as the model numbers symbols.
func (m *Model) eachShard(ctx context.Context, name string, data *Data, work func(chains.Shard) error) error {
	task := progress.Start(ctx, name, data.Len())
	pass := shard.Func[chains.Shard, int](func(_ context.Context, s chains.Shard) (int, error) { return s.Len(), work(s) })
	return shard.Fold(ctx, data.numbered(m.about.Symbols), pass, task.Advance)
}

// notesOn says which of the data's events the model does not know.
func (m *Model) notesOn(data *Data) []string {
	return notesOnUnknown(slices.DeleteFunc(slices.Clone(data.symbols), func(name string) bool {
		return int(numberOf(name, m.about.Symbols)) < len(m.about.Symbols)
	}))
}

func notesOnUnknown(unknown []string) []string {
	if len(unknown) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("kinds of event that the model has not seen: %d, such as %q; they count as one new kind", len(unknown), unknown[0])}
}

// maxRows bounds the length of a result.
const maxRows = 500_000_000

// Predictions is the likeliest next events of each user.
type Predictions struct {
	// Top is the number of events for each user.
	Top   int
	Notes []string

	data          *Data
	symbols       []string
	events        []int32
	probabilities []float64
}

// Predict ranks the events that may follow each user's history, as [State.Predict] does, and keeps
// the top ones. With top at 0 it keeps all.
func (m *Model) Predict(ctx context.Context, data *Data, top int) (*Predictions, error) {
	top, err := m.checkTop(top)
	if err != nil {
		return nil, err
	}
	symbols := m.about.Symbols
	if top*data.Len() > maxRows {
		return nil, fmt.Errorf("%d events for each of %d users are more than the limit of %d rows; ask for fewer", top, data.Len(), maxRows)
	}
	p := &Predictions{top, m.notesOn(data), data, symbols, make([]int32, top*data.Len()), make([]float64, top*data.Len())}
	return p, m.eachShard(ctx, "predicting", data, func(s chains.Shard) error {
		var t tracker
		chances, order := make([]float64, len(symbols)), make([]int32, 0, len(symbols))
		events, probabilities := p.events[s.First*top:], p.probabilities[s.First*top:]
		for i, twin := range s.Twins() {
			if twin < i {
				copy(events[i*top:][:top], events[twin*top:])
				copy(probabilities[i*top:][:top], probabilities[twin*top:])
				continue
			}
			t.follow(m.predictor, s.At(i), nil)
			t.predictKnown(chances)
			for rank, event := range likeliest(order, chances, top) {
				events[i*top+rank], probabilities[i*top+rank] = event, chances[event]
			}
		}
		return nil
	})
}

// likeliest returns the indices of the top chances, in the space of order. Ties go to the lower index.
func likeliest(order []int32, chances []float64, top int) []int32 {
	order, bar := order[:0], math.Inf(-1)
	trim := func() {
		slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(chances[b], chances[a]), int(a-b)) })
		order = order[:min(top, len(order))]
	}
	for i, chance := range chances {
		if chance <= bar {
			continue
		}
		if order = append(order, int32(i)); len(order) > 2*top {
			trim()
			bar = chances[order[top-1]]
		}
	}
	trim()
	return order
}

// At returns a user's event of the given rank, and its probability. Both count from 0.
func (p *Predictions) At(user, rank int) (event string, probability float64) {
	return p.symbols[p.events[user*p.Top:][:p.Top][rank]], p.probabilities[user*p.Top+rank]
}

// Table returns the columns user, rank, event and probability.
func (p *Predictions) Table() *table.Table {
	users := make([]int32, len(p.events))
	for i := range users {
		users[i] = int32(i / p.Top)
	}
	return rankingTable(p.data.userColumn(users), p.Top, p.symbols, p.events, p.probabilities)
}

func rankingTable(users table.Column, top int, symbols []string, events []int32, probabilities []float64) *table.Table {
	ranks := make([]int32, len(events))
	for i := range ranks {
		ranks[i] = int32(i%top + 1)
	}
	return table.New(users, table.Wholes("rank", ranks), table.Coded("event", symbols, events), table.Numbers("probability", probabilities))
}
