package sequences

import (
	"fmt"
	"slices"
	"sync"

	"github.com/habitcast/habitcast/sequences/internal/chains"
	"github.com/habitcast/habitcast/table"
)

// nextScratch is the working memory of one prediction.
type nextScratch struct {
	tracker tracker
	chances []float64
	order   []int32
}

var spareScratch = sync.Pool{New: func() any { return new(nextScratch) }}

// Next returns the table and notes of [Model.Predict] for one user's history, without the cost of
// making [Data] of it.
func (m *Model) Next(history []string, top int) (*table.Table, error) {
	top, err := m.checkTop(top)
	if err != nil {
		return nil, err
	}
	s, symbols := spareScratch.Get().(*nextScratch), m.about.Symbols
	defer spareScratch.Put(s)
	var unknown []string
	s.tracker.reset(m.predictor)
	for _, event := range history {
		symbol := symbolOf(event, symbols)
		if s.tracker.observe(symbol); symbol == chains.Symbol(len(symbols)) {
			unknown = append(unknown, canonical(event))
		}
	}
	s.chances = s.tracker.predictKnown(slices.Grow(s.chances[:0], len(symbols))[:len(symbols)])
	s.order = likeliest(s.order, s.chances, top)
	probabilities := make([]float64, len(s.order))
	for rank, event := range s.order {
		probabilities[rank] = s.chances[event]
	}
	result := rankingTable(table.Coded("user", []string{"1"}, make([]int32, len(s.order))), top, symbols, slices.Clone(s.order), probabilities)
	slices.Sort(unknown)
	result.Notes = notesOnUnknown(slices.Compact(unknown))
	return result, nil
}

// checkTop returns the number of events to rank.
func (m *Model) checkTop(top int) (int, error) {
	if top < 0 {
		return 0, fmt.Errorf("cannot keep the top %d events; give a positive number, or 0 for all", top)
	}
	if top == 0 {
		return len(m.about.Symbols), nil
	}
	return min(top, len(m.about.Symbols)), nil
}
