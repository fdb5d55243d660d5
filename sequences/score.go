package sequences

import (
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/sequences/internal/chains"
	"github.com/habitcast/habitcast/table"
)

// Scores is the probability that a model gave to each transition.
type Scores struct {
	Transitions int `json:"transitions"`
	// LogLikelihood is the sum of their natural logarithms.
	LogLikelihood float64 `json:"log_likelihood"`
	// Perplexity is exp(−LogLikelihood / Transitions): the number of equally likely events that would
	// be as hard to guess.
	Perplexity float64  `json:"perplexity"`
	Notes      []string `json:"-"`

	data *Data
	// probabilities has an entry for each event and mark, user after user. It is 0 where nothing is scored.
	probabilities []float64
}

// Score gives each event the [State.Probability] that it had, given only the user's events before
// it. It leaves out the first event of each visit, and those that follow a missing one.
func (m *Model) Score(ctx context.Context, data *Data) (*Scores, error) {
	starts := make([]int, data.Len()+1)
	for user, sequence := range data.sequences {
		starts[user+1] = starts[user] + len(sequence.Events)
	}
	scores := &Scores{Notes: m.notesOn(data), data: data, probabilities: make([]float64, starts[data.Len()])}
	err := m.eachShard(ctx, "Scoring", data, func(s chains.Shard) error {
		var t tracker
		for i, sequence := range s.Sequences {
			own := scores.probabilities[starts[s.First+i]:]
			t.follow(m.predictor, sequence, func(index int) { own[index] = min(t.predict(nil, sequence.Events[index]), 1) })
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, probability := range scores.probabilities {
		if probability > 0 {
			scores.Transitions++
			scores.LogLikelihood += math.Log(probability)
		}
	}
	scores.Perplexity = perplexity(scores.LogLikelihood, scores.Transitions)
	return scores, nil
}

// Table returns the columns user, position, event and probability, in the order of the input.
func (s *Scores) Table() *table.Table {
	users, events := make([]int32, s.Transitions), make([]int32, s.Transitions)
	positions, probabilities := make([]int64, s.Transitions), make([]float64, s.Transitions)
	at, places := 0, s.places()
	for user, sequence := range s.data.sequences {
		position := int64(0)
		for _, symbol := range sequence.Events {
			if symbol != chains.Break {
				position++
			}
			if probability := s.probabilities[at]; probability > 0 {
				row := places[0]
				users[row], positions[row], events[row], probabilities[row] = int32(user), position, int32(symbol), probability
				places = places[1:]
			}
			at++
		}
	}
	return table.New(s.data.userColumn(users), table.Wholes("position", positions), table.Coded("event", s.data.symbols, events), table.Numbers("probability", probabilities))
}

// places returns the row of the table for each transition.
func (s *Scores) places() []int32 {
	places := make([]int32, 0, s.Transitions)
	for at, probability := range s.probabilities {
		switch {
		case probability == 0:
		case s.data.rows == nil:
			places = append(places, int32(len(places)))
		default:
			places = append(places, s.data.rows[at])
		}
	}
	if s.data.rows != nil {
		sorted := slices.Sorted(slices.Values(places))
		for i, row := range places {
			place, _ := slices.BinarySearch(sorted, row)
			places[i] = int32(place)
		}
	}
	return places
}
