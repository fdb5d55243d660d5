package sequences

import (
	"context"
	"math"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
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
	scores := &Scores{Notes: m.notesOn(data), data: data}
	task := progress.Start(ctx, "scoring", data.shards.Len())
	pass := shard.Func[chains.Shard, []float64](func(_ context.Context, s chains.Shard) ([]float64, error) {
		var t tracker
		probabilities, starts := make([]float64, len(s.Events)), make([]int, s.Len()+1)
		for i, twin := range s.Twins() {
			sequence := s.At(i)
			starts[i+1] = starts[i] + len(sequence.Events)
			if own := probabilities[starts[i]:starts[i+1]]; twin < i {
				copy(own, probabilities[starts[twin]:])
			} else {
				t.follow(m.predictor, sequence, func(index int) { own[index] = min(t.predict(nil, sequence.Events[index]), 1) })
			}
		}
		return probabilities, nil
	})
	err := shard.Fold(ctx, data.numbered(m.about.Symbols), pass, func(more []float64) {
		scores.probabilities = append(scores.probabilities, more...)
		task.Advance(1)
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

// Table returns the columns user, position, event and probability, in the order of the input. For a
// part of the data, or a table that was too large for memory, they go user by user. It is nil if the
// data's work files are gone.
func (s *Scores) Table() *table.Table {
	users, events := make([]int32, s.Transitions), make([]int32, s.Transitions)
	positions, probabilities := make([]int64, s.Transitions), make([]float64, s.Transitions)
	at, scored, places := 0, 0, s.places()
	err := s.data.each(func(user int, sequence chains.Sequence) {
		position := int64(0)
		for _, symbol := range sequence.Events {
			if symbol != chains.Break {
				position++
			}
			if probability := s.probabilities[at]; probability > 0 {
				row := scored
				if scored++; places != nil {
					row = int(places[s.data.rows[at]])
				}
				users[row], positions[row], events[row], probabilities[row] = int32(user), position, int32(symbol), probability
			}
			at++
		}
	})
	if err != nil {
		return nil
	}
	return table.New(s.data.userColumn(users), table.Wholes("position", positions), table.Coded("event", s.data.names, events), table.Numbers("probability", probabilities))
}

// places returns, for each row of the input, the number of scored rows before it.
func (s *Scores) places() []int32 {
	if s.data.rows == nil {
		return nil
	}
	places := make([]int32, len(s.data.rows)+1)
	for at, row := range s.data.rows {
		if s.probabilities[at] > 0 {
			places[row+1] = 1
		}
	}
	for row := range s.data.rows {
		places[row+1] += places[row]
	}
	return places
}
